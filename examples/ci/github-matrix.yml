# Builds each ready change on a runner of its own, then merges them on one. See docs/scaling.md.
# Copy to .github/workflows/flow-run.yml, and commit a copy of flow as .dodo-flow: see docs/ci.md.
# Where it says so, install your agent and what your checks need.
name: flow run

on:
  workflow_dispatch:
  schedule:
    - cron: "17 1 * * *"

# One owner at a time.
concurrency: flow-run

permissions:
  contents: write

env:
  GIT_AUTHOR_NAME: flow
  GIT_AUTHOR_EMAIL: flow@users.noreply.github.com
  GIT_COMMITTER_NAME: flow
  GIT_COMMITTER_EMAIL: flow@users.noreply.github.com

jobs:
  plan:
    runs-on: ubuntu-latest
    outputs:
      matrix: ${{ steps.export.outputs.matrix }}
    steps:
      - uses: actions/checkout@v5
      - run: pipx install ./.dodo-flow
      - id: export
        run: |
          matrix=$(flow export matrix --most 8)
          echo "matrix=$matrix" >> "$GITHUB_OUTPUT"

  build:
    needs: plan
    # GitHub refuses an empty matrix.
    if: fromJSON(needs.plan.outputs.matrix).include[0]
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix: ${{ fromJSON(needs.plan.outputs.matrix) }}
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      - run: pipx install ./.dodo-flow # And your agent, and what your checks need.
      - run: flow run --job --calls "$CALLS" --usd "$USD" -- "$CHANGE"
        env:
          CHANGE: ${{ matrix.change }}
          CALLS: ${{ matrix.calls }}
          USD: ${{ matrix.usd }}
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}

  merge:
    needs: [plan, build]
    # A parked change fails its job, and the others are still merged.
    if: ${{ !cancelled() && needs.build.result != 'skipped' }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      - run: pipx install ./.dodo-flow # And your agent, and what your checks need.
      - run: flow run --fetch --calls "$CALLS" --usd "$USD"
        env:
          # The export keeps one share back for this job.
          CALLS: ${{ fromJSON(needs.plan.outputs.matrix).include[0].calls }}
          USD: ${{ fromJSON(needs.plan.outputs.matrix).include[0].usd }}
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
      - if: ${{ !cancelled() }}
        run: git push
