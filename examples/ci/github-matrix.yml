# Builds each ready change on a runner of its own. One more runner accepts them, opens their pull requests and brings
# the open ones up to date. Nothing is pushed to the default branch, so it may be protected. See docs/scaling.md.
# Copy to .github/workflows/flow-run.yml, and set the repository variable FLOW_SOURCE to flow's git address or wheel:
# see docs/ci.md. Where it says so, install your agent and what your checks need.
name: flow run

on:
  workflow_dispatch:
  schedule:
    - cron: "17 1 * * *"

# One owner at a time.
concurrency: flow-run

permissions:
  contents: write
  pull-requests: write

env:
  FLOW_SOURCE: ${{ vars.FLOW_SOURCE }}
  FLOW_SKIP_WEB: "1"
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
        with:
          # Every branch, so that a change with an open pull request gets no job.
          fetch-depth: 0
      - run: pipx install "$FLOW_SOURCE"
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
      - run: pipx install "$FLOW_SOURCE" # And your agent, and what your checks need.
      - run: flow run --job --end pull-request --calls "$CALLS" --usd "$USD" -- "$CHANGE"
        env:
          CHANGE: ${{ matrix.change }}
          CALLS: ${{ matrix.calls }}
          USD: ${{ matrix.usd }}
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}

  pull-requests:
    needs: [plan, build]
    # A parked change fails its job, and the others still go out. So do updates, on a night with nothing to build.
    if: ${{ !cancelled() && needs.plan.result == 'success' }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          # What the job's own token pushes or opens starts no workflow, so the pull requests would get no checks.
          token: ${{ secrets.FLOW_GITHUB_TOKEN || github.token }}
      - run: pipx install "$FLOW_SOURCE" # And your agent, and what your checks need.
      - run: flow run --fetch --end pull-request ${CALLS:+--calls "$CALLS" --usd "$USD"}
        env:
          # The export keeps one share back for this job. With no build, the job has the whole budget.
          CALLS: ${{ fromJSON(needs.plan.outputs.matrix).include[0].calls }}
          USD: ${{ fromJSON(needs.plan.outputs.matrix).include[0].usd }}
          GH_TOKEN: ${{ secrets.FLOW_GITHUB_TOKEN || github.token }}
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
