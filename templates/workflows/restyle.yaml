description: A new look for a frontend, with its behaviour, text and structure untouched.
suits: [restyle, reskin, rebrand, retheme, facelift]
targets:
  ui-design:
    phase: ui-design
    role: ui-director
    in: [request.md, "@ui.reference"]
    context: "@ui.present-look"
    out: ui-design.md
    template: [ui-design.md, ui-restyle.md]
    validate: [ui.design, ui.old-and-new]
    afk: 2
  ui-preview:
    phase: ui-design
    by: ui.preview
    needs: ui-design
    out: ui-preview.html

  plan:
    phase: bridging
    role: ui-planner
    needs: ui-design
    context: request.md
    out: [tasks.md, execution-contract.md]
    template: [tasks.md, execution-contract.md]
    validate: [checklist, contract, ui.styling-plan]
    afk: 1
  approval:
    type: gate
    phase: bridging
    question: >-
      Before building starts, you decide (the manual calls this DP-3): approve the look in ui-preview.html, the contract
      and its commands? Users will notice the change, visual tests will need new baselines, new fonts and images may
      load more slowly, and accessibility is computed only for the listed colour pairs.
    needs: [plan, ui-preview]
    afk: 2

  code:
    type: tasks
    phase_before: approved-for-build
    phase: executing
    needs: approval
    from: execution-contract.md
    checklist: tasks.md
    context: [execution-contract.md#Design Constraints]
    mode: batch-inline
    role: ui-implementer
    validate: [ui.styling-only, ui.delivery]
    on_fail: &debugging {role: bug-investigator, phase: debugging, rethink: ui-design}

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
    needs: [ui-design, plan, code, checks]
    on_fail: *debugging
  verification:
    type: verdict
    phase: closing
    by: report
    needs: [ui-design, plan, code, checks, review]
    out: VERIFICATION.md
