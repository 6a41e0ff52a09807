description: One plan, one batch and one review. For a bug in a file or two.
suits: [bug, crash, crashes, fix, hotfix, regression, broken]
upgrade:
  to: sflow
  tasks: 2
  files: 2
  paths:
    ["**/migrations", "**/*.sql", "**/*.proto", "**/*.graphql", "**/*.prisma", "**/schema.*", "**/openapi*", "**/api"]
targets:
  plan:
    phase: bridging
    role: quick-planner
    in: request.md
    out: [tasks.md, execution-contract.md]
    template: [tasks.md, execution-contract.md]
    validate: [checklist, contract]
    afk: 1
  approval:
    type: gate
    phase: bridging
    question: "Before building starts, you decide (the manual calls this DP-3): approve the contract, and the commands in it?"
    needs: plan
    afk: 1

  code:
    type: tasks
    phase_before: approved-for-build
    phase: executing
    needs: approval
    from: execution-contract.md
    checklist: tasks.md
    context: request.md
    mode: batch-inline
    role: build-executor
    on_fail: &debugging {role: bug-investigator, phase: debugging, rethink: plan}

  checks:
    type: check
    phase: closing
    needs: code
    on_fail: *debugging
  review:
    type: verdict
    phase: closing
    role: code-reviewer
    in: request.md
    needs: [plan, code, checks]
    on_fail: *debugging
  verification:
    type: verdict
    phase: closing
    by: report
    needs: [plan, code, checks, review]
    out: VERIFICATION.md
