description: Specify, approve, build test-first, review and verify. For features.
targets:
  # An optional gate is left out unless `gates` in flow.yaml names it.
  dp-0:
    type: gate
    phase: exploring
    question: "Before anything is planned, you decide (the manual calls this DP-0): is the request right, with its constraints?"
    in: request.md
    optional: true
    afk: 1
  brief:
    phase: exploring
    role: need-explorer
    needs: dp-0
    in: request.md
    out: brief.md
    template: brief.md
    optional: true
    validate: [brief, no-open-questions]
    afk: 1
  dp-1:
    type: gate
    phase: exploring
    question: "Before the plan is written, you decide (the manual calls this DP-1): are the brief's findings and decisions right?"
    needs: brief
    optional: true
    afk: 1

  proposal:
    phase: specifying
    role: spec-writer
    needs: [brief, dp-1]
    context: request.md
    out: proposal.md
    template: proposal.md
    validate: proposal
  specs:
    phase: specifying
    role: spec-writer
    needs: proposal
    context: [request.md, brief.md]
    out: specs/**/*.md
    template: spec.md
    validate: deltas
    when: has-specs
  design:
    phase: specifying
    role: spec-writer
    needs: [proposal, specs]
    context: [request.md, brief.md]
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
  dp-2:
    type: gate
    phase: specifying
    question: "Before the contract is written, you decide (the manual calls this DP-2): are the proposal, specs, design and tasks right?"
    needs: [proposal, specs, design, tasks]
    optional: true
    afk: 1

  ui-design:
    phase: ui-design
    role: ui-director
    needs: [proposal, specs, dp-2]
    in: "@ui.reference"
    context: [request.md, "@ui.tokens"]
    out: ui-design.md
    template: ui-design.md
    optional: true
    validate: ui.design
    when: ui.is-touched
    afk: 2
  ui-preview:
    phase: ui-design
    by: ui.preview
    needs: ui-design
    out: ui-preview.html
    when: ui.is-designed

  contract:
    phase: bridging
    role: contract-builder
    needs: [proposal, specs, design, tasks, ui-design, dp-2]
    out: execution-contract.md
    template: execution-contract.md
    validate: contract
  approval:
    type: gate
    phase: bridging
    question: "Before building starts, you decide (the manual calls this DP-3): approve the contract, and the commands in it?"
    needs: contract
    afk: 1
  dp-4:
    type: gate
    phase: approved-for-build
    question: "Before building starts, you decide (the manual calls this DP-4): how should the tasks be built?"
    decides: mode
    needs: [contract, approval]
    optional: true
    afk: 1

  code:
    type: tasks
    phase_before: approved-for-build
    phase: executing
    needs: [approval, dp-4]
    from: execution-contract.md
    checklist: tasks.md
    context: [design.md, execution-contract.md#Design Constraints]
    role: build-executor
    reviewer: code-reviewer
    specialists:
      - role: ui-implementer
        when: ui.is-frontend
        paths:
          ["**/*.css", "**/*.s?ss", "**/*.less", "**/*.html", "**/*.jsx", "**/*.tsx", "**/*.vue", "**/*.svelte", "**/*.astro"]
        context: ui-design.md
        validate: ui.delivery
    on_fail: &debugging {role: bug-investigator, phase: debugging, rethink: design}

  checks:
    type: check
    phase: closing
    needs: code
    on_fail: *debugging
  review:
    type: verdict
    phase: closing
    role: code-reviewer
    needs: [proposal, specs, design, tasks, ui-design, contract, code, checks]
    on_fail: *debugging
  verification:
    type: verdict
    phase: closing
    role: release-archivist
    needs: [proposal, specs, design, tasks, ui-design, contract, code, checks, review]
    out: VERIFICATION.md
    template: VERIFICATION.md
    on_fail: *debugging
