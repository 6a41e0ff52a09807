# Copy to .github/workflows/flow.yml, and say where your team keeps flow: see docs/ci.md.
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
      - uses: YOUR-TEAM/dodo-flow@COMMIT
        with:
          # A plan alone passes. Leave this out to let half-built changes merge too, if their documents agree.
          targets: closing
