"""A stand-in for a coding agent. It calls no model, and copies the prepared answer for the cycle and target in hand."""

import os
import shutil
import sys
from pathlib import Path

sys.stdin.read()
target, change = os.environ["FLOW_TARGET"], Path(os.environ["FLOW_CHANGE_DIR"])
cycle = Path(__file__).with_name(f"cycle-{len(list(change.glob('cycles/*'))) + 1}")
is_task = target.startswith("task:")
is_after_gaps = (change / "feedback.md").exists() and not is_task
answer = cycle / (target.replace(":", "-") + ("-after-gaps" if is_after_gaps else ""))
reply = answer.with_suffix(".json")

if not answer.is_dir() or (change / "request.md").read_text().split() != (cycle / "request.md").read_text().split():
    sys.exit("The replaying agent has no answer for this. Name a real agent in flow.yaml.")
shutil.copytree(answer, Path() if is_task else change, dirs_exist_ok=True, copy_function=shutil.copyfile)
print(reply.read_text() if reply.exists() else f"Replayed the prepared answer for {target}; no model was called.")
