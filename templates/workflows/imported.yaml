description: Approve, build and review a plan that `flow import` brought from another tool.
targets:
  # The plan is the source of the tasks, so nothing but a person's feedback makes them stale.
  tasks:
    phase: bridging
    role: spec-writer
    context: [request.md, source/*]
    out: tasks.md
    template: tasks.md
    validate: checklist
  contract:
    phase: bridging
    role: contract-builder
    in: request.md
    context: specs/**/*.md
    needs: tasks
    out: execution-contract.md
    template: [execution-contract.md, imported-contract.md]
    validate: contract
  approval:
    type: gate
    phase: bridging
    question: "Before building starts, you decide (the manual calls this DP-3): approve the imported plan, and the commands in it?"
    in: specs/**/*.md
    needs: contract
    afk: 1

  code:
    type: tasks
    phase_before: approved-for-build
    phase: executing
    needs: approval
    from: execution-contract.md
    checklist: tasks.md
    context: request.md
    role: build-executor
    on_fail: &debugging {role: bug-investigator, phase: debugging, rethink: tasks}

  checks:
    type: check
    phase: closing
    needs: code
    on_fail: *debugging
  review:
    type: verdict
    phase: closing
    role: code-reviewer
    in: [request.md, specs/**/*.md]
    needs: [tasks, contract, code, checks]
    on_fail: *debugging
  verification:
    type: verdict
    phase: closing
    by: report
    needs: [tasks, contract, code, checks, review]
    out: VERIFICATION.md
