description: Discuss, research, plan, build, verify and ship, in short cycles. For work that finds its shape as it goes.
suits: [iterate, iteration, iterative, iteratively, prototype]
repeat: true
targets:
  brief:
    phase: discussing
    role: need-explorer
    in: request.md
    context: "@iflow.last-cycle"
    out: brief.md
    template: iflow-brief.md
    optional: true
    validate: [brief, iflow.brief, no-open-questions]
    afk: 1
  # An optional gate is left out unless `gates` in flow.yaml names it.
  dp-1:
    type: gate
    phase: discussing
    question: "Before the plan is written, you decide (the manual calls this DP-1): are the scope and the locked decisions right?"
    needs: brief
    optional: true
    afk: 1

  context:
    phase: researching
    role: researcher
    needs: [brief, dp-1]
    context: [request.md, "@iflow.last-cycle"]
    out: CONTEXT.md
    template: iflow-context.md
    validate: [iflow.context, no-open-questions]
    afk: 1

  plan:
    phase: planning
    role: planner
    needs: context
    out: PLAN.md
    template: iflow-plan.md
    validate: iflow.plan
    afk: 1
  approval:
    type: gate
    phase: planning
    question: Approve the plan, and the commands in it?
    needs: plan
    afk: 1

  code:
    type: tasks
    phase: executing
    needs: approval
    from: PLAN.md
    reader: iflow.plan
    context: [PLAN.md#Objective, PLAN.md#Context, CONTEXT.md#Constraints]
    mode: sdd
    role: build-executor
    deviations: true
    specialists:
      - role: ui-implementer
        when: ui.is-frontend
        paths:
          ["**/*.css", "**/*.s?ss", "**/*.less", "**/*.html", "**/*.jsx", "**/*.tsx", "**/*.vue", "**/*.svelte", "**/*.astro"]
        context: ui-design.md
        validate: ui.delivery
    on_fail: bug-investigator
  summary:
    phase: executing
    by: iflow.summary
    needs: code
    in: "@iflow.work"
    out: SUMMARY.md

  must-haves:
    type: check
    phase: verifying
    needs: code
    checks: ["@iflow.must-haves"]
    on_fail: bug-investigator
  checks:
    type: check
    phase: verifying
    needs: [code, must-haves]
    on_fail: bug-investigator
  verification:
    type: verdict
    phase: verifying
    role: verifier
    needs: [context, plan, code, summary, must-haves, checks]
    out: VERIFICATION.md
    template: iflow-verification.md
    validate: iflow.verification
    on_fail: {revise: plan, rethink: context}

  uat:
    type: verdict
    phase: shipping
    by: iflow.acceptance
    needs: [plan, code, checks, verification]
    out: UAT.md
  ship:
    type: action
    phase: shipping
    needs: [summary, uat]
    run: "@ship"
