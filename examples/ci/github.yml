# Copy to .github/workflows/flow.yml, and commit a copy of flow as .dodo-flow: see docs/ci.md.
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
      - uses: ./.dodo-flow
        with:
          # Leave this out to let unfinished changes merge, as long as their documents agree.
          targets: closing
