"""A `command` agent that applies the patch that its script has for a target, and passes every review."""

import json
import os
import sys
from pathlib import Path

script, log = map(Path, sys.argv[1:])
target, prompt = os.environ["FLOW_TARGET"], sys.stdin.read()

if os.environ["FLOW_ROLE"] == "code-reviewer":
    print(json.dumps({"verdict": "pass", "findings": []}))
elif target == "verification":
    report = "---\nstatus: passed\n---\n\n# Verification\n\nEvery requirement is met.\n"
    Path(os.environ["FLOW_CHANGE_DIR"], "VERIFICATION.md").write_text(report)
else:
    with log.open("a") as calls:
        calls.write(json.dumps({"target": target, "prompt": prompt}) + "\n")
    for name, text in json.loads(script.read_text()).get(target, {}).items():
        if text is None:
            Path(name).unlink(missing_ok=True)
        else:
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(text)
