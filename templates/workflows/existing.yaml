description: Write specs for code that exists, and prove them by its tests. Start it with --from-code or --from-diff.
targets:
  proposal:
    phase: specifying
    role: code-describer
    in: request.md
    context: source/*
    out: proposal.md
    template: proposal.md
    validate: proposal
  specs:
    phase: specifying
    role: code-describer
    needs: proposal
    context: [request.md, source/*]
    out: specs/**/*.md
    template: spec.md
    validate: deltas
  plan:
    phase: bridging
    role: proof-planner
    needs: specs
    context: request.md
    out: [tasks.md, execution-contract.md]
    template: [existing-tasks.md, existing-contract.md]
    validate: [checklist, contract, living.proofs]
    afk: 1
  approval:
    type: gate
    phase: bridging
    question: Do the specs say what the code should do, and may these commands run?
    needs: [proposal, specs, plan]
    afk: 1

  code:
    type: tasks
    phase_before: approved-for-build
    phase: executing
    needs: approval
    from: execution-contract.md
    checklist: tasks.md
    mode: inline
    role: build-executor

  checks:
    type: check
    phase: closing
    needs: code
  review:
    type: verdict
    phase: closing
    role: proof-reviewer
    needs: [specs, plan, code, checks]
    on_fail: {revise: plan}
  verification:
    type: verdict
    phase: closing
    by: report
    needs: [specs, plan, code, checks, review]
    out: VERIFICATION.md
