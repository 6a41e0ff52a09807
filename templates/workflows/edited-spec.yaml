description: Build the edits that were made in the main specs. `flow build proof` starts it.
targets:
  proposal:
    phase: specifying
    by: living.proposal
    in: "@living.edits"
    out: proposal.md
  specs:
    phase: specifying
    by: living.deltas
    in: "@living.edits"
    out: specs/**/*.md
    validate: deltas
  plan:
    phase: bridging
    role: edit-planner
    needs: specs
    context: request.md
    out: [tasks.md, execution-contract.md]
    template: [tasks.md, execution-contract.md]
    validate: [checklist, contract]
    afk: 1
  approval:
    type: gate
    phase: bridging
    question: "Before building starts, you decide (the manual calls this DP-3): approve the contract, and the commands in it?"
    needs: [proposal, specs, plan]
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
    needs: [specs, plan, code, checks]
    on_fail: *debugging
  verification:
    type: verdict
    phase: closing
    by: report
    needs: [specs, plan, code, checks, review]
    out: VERIFICATION.md
