agents:
  # Replays prepared answers. For a real model, write `default: {use: claude}`.
  default: {use: command, run: [python3, -B, replay/agent.py]}
checks:
  - run: python3 -B -m unittest
