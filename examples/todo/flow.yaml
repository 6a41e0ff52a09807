agents:
  # Replays prepared answers. For a real model, write `default: {use: claude}`.
  default: {use: command, run: [./python, replay/agent.py]}
checks:
  - run: ./python -m unittest
execution: {mode: sdd}
