description: Explore in parallel, plan, build, clean the comments, review and verify. For a feature that needs no spec.
targets:
  explore-code: &explorer
    phase: exploring
    role: explorer
    in: request.md
    out: exploration/code.md
    template: playbook-exploration.md
    optional: true
    validate: playbooks.exploration
  explore-tests:
    <<: *explorer
    out: exploration/tests.md
  explore-history:
    <<: *explorer
    out: exploration/history.md

  plan:
    phase: planning
    role: planner
    needs: [explore-code, explore-tests, explore-history]
    in: request.md
    out: [tasks.md, execution-contract.md]
    template: [tasks.md, execution-contract.md]
    validate: [checklist, contract]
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
    context: [request.md, execution-contract.md#Design Constraints]
    role: build-executor
    specialists:
      - role: ui-implementer
        when: ui.is-frontend
        paths:
          ["**/*.css", "**/*.s?ss", "**/*.less", "**/*.html", "**/*.jsx", "**/*.tsx", "**/*.vue", "**/*.svelte", "**/*.astro"]
        context: ui-design.md
        validate: ui.delivery
    on_fail: &debugging {role: bug-investigator, phase: debugging, rethink: plan}

  checks:
    type: check
    phase: closing
    needs: code
    on_fail: *debugging
  comments:
    type: verdict
    phase: closing
    role: code-reviewer
    needs: [code, checks]
    template: playbook-comments.md
    on_fail: comment-cleaner
  review:
    type: verdict
    phase: closing
    role: code-reviewer
    in: request.md
    needs: [plan, code, checks, comments]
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
