description: Reports on the whole project. Each is built only when it is named.
scope: project
targets:
  test-run:
    type: check
    checks: ["@project.tests"]
    optional: true
  test:
    type: verdict
    role: test-engineer
    needs: test-run
    in: ["@project.code", "@project.specs", "@project.tiers", "@project.failures"]
    context: ["@project.test-output", CONTEXT.md]
    out: reports/test.md
    template: project-test.md
    validate: project.test

  audit:
    type: verdict
    role: review-engineer
    in: ["@project.code", "@project.specs"]
    context: [CONTEXT.md, ARCHITECTURE.md, EVOLUTION.md]
    out: reports/audit.md
    template: project-audit.md
    validate: project.audit

  health:
    role: health-inspector
    in: "@project.code"
    context: [CONTEXT.md, ARCHITECTURE.md]
    out: reports/health.md
    template: project-health.md
    validate: project.health

  # These two read EVOLUTION.md as a computed source. By its path, they would build `evolve` first and stop at its gate.
  intel:
    role: surveyor
    in: ["@project.code", "@project.evolution"]
    out: CONTEXT.md
    template: project-context.md
    validate: project.context
  architecture:
    role: architect
    in: ["@project.code", "@project.evolution"]
    out: ARCHITECTURE.md
    template: project-architecture.md
    validate: project.architecture

  takeaways:
    role: chronicler
    in: "@project.archived"
    out: reports/takeaways.md
    template: project-takeaways.md
    validate: [project.takeaways, project.every-new-change]
    when: project.has-archive
  takeaways-approval:
    type: gate
    needs: takeaways
    question: Should these takeaways guide later work?
    when: project.has-archive
  evolve:
    by: project.evolution
    needs: [takeaways, takeaways-approval]
    out: EVOLUTION.md
    when: project.has-archive
