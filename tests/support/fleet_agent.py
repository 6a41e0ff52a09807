"""A scripted `command` agent for runs of many changes. Usage: fleet_agent.py HOME

A task runs the shell script HOME/work/<change>.sh. HOME/script.py, if present, runs first, and may set `done = True`.
HOME/calls.jsonl gets a line as each call begins, and another as it ends.
"""

import json
import os
import re
import sys
import time
from pathlib import Path

HOME = Path(sys.argv[1])
change, target, role = (os.environ[f"FLOW_{name}"] for name in ("CHANGE", "TARGET", "ROLE"))
prompt = sys.stdin.read()


def log(edge):
    with (HOME / "calls.jsonl").open("a") as file:
        call = {"edge": edge, "change": change, "target": target, "role": role, "at": time.time(), "pid": os.getpid()}
        file.write(json.dumps(call) + "\n")


def wait_for(name):
    while not (HOME / name).exists():
        time.sleep(0.02)


def resolve():
    """Keep both sides of a conflict, and follow the renaming of greet.sh."""
    for file in filter(Path.is_file, map(Path, os.environ["FLOW_OUTPUTS"].splitlines())):
        text = re.sub(r"(?m)^(<<<<<<<|=======|>>>>>>>).*\n", "", file.read_text())
        file.write_text(text if Path("greet.sh").exists() else text.replace("greet.sh", "hello.sh"))


def honestly():
    if role == "conflict-resolver":
        resolve()
    elif role == "code-reviewer":
        print(json.dumps({"verdict": "pass", "findings": []}))
    elif target == "verification":
        report = "---\nstatus: passed\n---\n\n# Verification\n\nEvery requirement is met.\n"
        Path(os.environ["FLOW_CHANGE_DIR"], "VERIFICATION.md").write_text(report)
    else:
        os.system(f"sh '{HOME}/work/{change}.sh'")


log("begin")
done = False
exec((HOME / "script.py").read_text())
if not done:
    honestly()
log("end")
