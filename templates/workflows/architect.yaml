description: Three competing designs, then a judgement between them. It writes no code.
suits: [alternatives, architect, tradeoffs]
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

  design-smallest: &designer
    phase: designing
    role: designer
    needs: [explore-code, explore-history]
    in: request.md
    out: designs/smallest.md
    template: playbook-design.md
    validate: playbooks.design
  design-lasting:
    <<: *designer
    out: designs/lasting.md
  design-contrary:
    <<: *designer
    out: designs/contrary.md

  judgement:
    phase: judging
    role: judge
    needs: [design-smallest, design-lasting, design-contrary]
    in: request.md
    out: judgement.md
    template: playbook-judgement.md
    validate: playbooks.judgement
