# packages/shop has no flow.yaml of its own, so it inherits this one.
agents:
  # Replays prepared answers. For a real model, write `default: { use: claude }`.
  default: { use: command, run: [node, replay/agent.mjs] }
checks:
  - run: pnpm -r test
workspace:
  setup: pnpm install --frozen-lockfile
  build: pnpm -r run build
git:
  message: "{type}({change}): {summary}"
