description: Split a large goal into changes that depend on each other, and create them.
suits: [epic, orchestrate, roadmap]
targets:
  explore-code: &explorer
    phase: exploring
    role: explorer
    in: request.md
    out: exploration/code.md
    template: playbook-exploration.md
    optional: true
    validate: playbooks.exploration
  explore-history:
    <<: *explorer
    out: exploration/history.md

  split:
    phase: planning
    role: orchestrator
    needs: [explore-code, explore-history]
    in: request.md
    out: changes.md
    template: playbook-changes.md
    validate: [playbooks.changes, no-open-questions]
    afk: 1
  approval:
    type: gate
    phase: planning
    question: Approve these changes, and their order?
    needs: split
    afk: 1
  create:
    type: action
    phase: planning
    needs: [split, approval]
    run: "@create-changes"
