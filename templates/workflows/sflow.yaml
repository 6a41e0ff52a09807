description: Specify, approve, build test-first, review and verify. For features.
targets:
  brief:
    phase: exploring
    role: need-explorer
    in: request.md
    out: brief.md
    template: brief.md
    optional: true
    validate: [brief, no-open-questions]

  proposal:
    phase: specifying
    role: spec-writer
    needs: brief
    context: request.md
    out: proposal.md
    template: proposal.md
    validate: proposal
  specs:
    phase: specifying
    role: spec-writer
    needs: proposal
    out: specs/**/*.md
    template: spec.md
    validate: deltas
    when: has-specs
  design:
    phase: specifying
    role: spec-writer
    needs: [proposal, specs]
    out: design.md
    template: design.md
    optional: true
    validate: design
  tasks:
    phase: specifying
    role: spec-writer
    needs: [specs, design]
    context: proposal.md
    out: tasks.md
    template: tasks.md
    validate: checklist

  contract:
    phase: bridging
    role: contract-builder
    needs: [proposal, specs, design, tasks]
    out: execution-contract.md
    template: execution-contract.md
    validate: contract
  approval:
    type: gate
    phase: bridging
    needs: contract

  code:
    type: tasks
    phase_before: approved-for-build
    phase: executing
    needs: approval
    from: execution-contract.md
    checklist: tasks.md
    context: [execution-contract.md#Design Constraints]
    role: build-executor
    reviewer: code-reviewer
    on_fail: {role: bug-investigator, phase: debugging}

  checks:
    type: check
    phase: closing
    needs: code
    on_fail: {role: bug-investigator, phase: debugging}
  review:
    type: verdict
    phase: closing
    role: code-reviewer
    needs: [proposal, specs, design, tasks, contract, code, checks]
    on_fail: {role: bug-investigator, phase: debugging}
  verification:
    type: verdict
    phase: closing
    role: release-archivist
    needs: [proposal, specs, design, tasks, contract, code, checks, review]
    out: VERIFICATION.md
    template: VERIFICATION.md
    on_fail: {role: bug-investigator, phase: debugging}
