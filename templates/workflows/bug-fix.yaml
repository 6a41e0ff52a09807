description: Find the cause, reproduce it with a test that fails, then fix it. For a bug whose cause is not known.
suits: [flaky, intermittent, intermittently, reproduce, reproduction]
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

  plan:
    phase: planning
    role: bug-planner
    needs: [explore-code, explore-history]
    in: request.md
    out: [tasks.md, execution-contract.md]
    template: [tasks.md, execution-contract.md]
    validate: [checklist, contract, playbooks.reproduction]
    afk: 1
  approval:
    type: gate
    phase: planning
    question: Approve the contract, and the commands in it?
    needs: plan
    afk: 1

  code:
    type: tasks
    phase: executing
    needs: approval
    from: execution-contract.md
    checklist: tasks.md
    context: [request.md, execution-contract.md#Intent Lock]
    role: build-executor
    mode: inline
    validate: playbooks.reproduces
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
    role: verifier
    in: request.md
    needs: [plan, code, checks, review]
    out: VERIFICATION.md
    template: VERIFICATION.md
    on_fail: *debugging
  ship:
    type: action
    phase: shipping
    needs: verification
    run: "@ship"
