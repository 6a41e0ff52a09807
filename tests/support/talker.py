"""The scripted agent behind Claude Code's command line, so that it has conversations which can be resumed.

It works from all that its conversation holds. In $FLOW_TEST_AGENT, `turns.jsonl` logs each turn, and each
`*.conversation` file is one that can be resumed.
"""

import json
import os
import re
import subprocess
import sys
import uuid
from pathlib import Path

HOME = Path(os.environ["FLOW_TEST_AGENT"])
prompt = sys.stdin.read()
is_resumed = "--resume" in sys.argv
session = sys.argv[sys.argv.index("--resume") + 1] if is_resumed else str(uuid.uuid4())
saved = HOME / f"{session}.conversation"
if is_resumed and not saved.exists():
    sys.exit(f"No conversation found with session ID: {session}")
saved.write_text(conversation := (saved.read_text() if is_resumed else "") + prompt)

target, change = re.findall(r"^# (\S+), for the change in (.*)", prompt, re.MULTILINE)[-1]
boundary = re.search(r"^## Boundary: .*\n\n((?:- .*\n)+)", prompt, re.MULTILINE)
is_review = target == "review" or "Review this one patch" in prompt
environment = {
    "FLOW_CHANGE_DIR": change,
    "FLOW_TARGET": target,
    "FLOW_ROLE": "code-reviewer" if is_review else "builder",
    "FLOW_MODE": "revise" if "## Changed: " in prompt else "create",
    "FLOW_ATTEMPT": "2" if "## The last attempt" in prompt else "1",
    "FLOW_OUTPUTS": boundary[1].replace("- ", "") if boundary else "",
}
with (HOME / "turns.jsonl").open("a") as log:
    log.write(json.dumps({"target": target, "session": session, "prompt": prompt, "folder": os.getcwd()}) + "\n")
agent = [sys.executable, "-S", str(Path(__file__).with_name("agent.py"))]
said = subprocess.run(agent, input=conversation, env=os.environ | environment, text=True, capture_output=True)
usage = {"input_tokens": len(prompt) // 4 + (5000 if is_resumed else 20_000), "output_tokens": 100}
print(json.dumps({"type": "system", "subtype": "init", "session_id": session, "model": "small"}))
print(json.dumps({"type": "result", "is_error": False, "result": said.stdout or "Done.", "usage": usage}))
sys.exit(said.stderr or None)
