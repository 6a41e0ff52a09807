workflow: iflow
agents:
  # Replays prepared answers. For a real model, write `default: {use: claude}`.
  default: {use: command, run: [python3, -S, replay/agent.py]}
checks:
  - run: python3 -m unittest
