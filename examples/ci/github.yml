# Copy to .github/workflows/flow.yml, and replace OWNER with the account that hosts dodo-flow.
name: flow

on:
  pull_request:
  merge_group:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      # `closing` runs the change's checks, so set up here whatever they need.
      - uses: OWNER/dodo-flow@v0.1.0
        with:
          # Leave this out to let unfinished changes merge, as long as their documents agree.
          targets: closing
