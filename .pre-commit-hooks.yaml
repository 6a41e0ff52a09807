- id: flow-check
  name: flow check
  description: Fail if a staged change or spec is stale or invalid. Never calls an agent.
  language: python
  # The command is in `args`, so that a project below the repository's top can put `-C DIR` before it.
  entry: dodo-flow
  args: [check, --staged]
  pass_filenames: false
  # pre-commit does not count deleted files, and a deleted document makes others stale.
  always_run: true
  stages: [pre-commit]
  minimum_pre_commit_version: "3.2.0"
