"""A stand-in for a coding agent. It calls no model, and copies the prepared answer for the target in hand.

It is also a whole `command` agent: the prompt is on stdin, the job is in FLOW_* variables, and outputs are
written in place.
"""

import json
import os
import re
import sys
from pathlib import Path

ANSWERS = Path(__file__).with_name("answers")
SPEC = "specs/due-dates/spec.md"
WINDOW = re.compile(r"within (\d{1,3}) days?")


def days_asked_for(change: Path) -> str:
    """The one edit that the answers can follow. To replay them over any other would be to pretend."""
    written, prepared = ((folder / SPEC).read_text() for folder in (change, ANSWERS / "specs"))
    window = WINDOW.search(written)
    if not window or WINDOW.sub("", written).split() != WINDOW.sub("", prepared).split():
        sys.exit("The replaying agent can follow only an edit to the number of days in 'Due soon'.")
    return str(int(window[1]))


def replay(answer: Path, destination: Path, days: str | None = None) -> None:
    for file in (*answer.rglob("*.md"), *answer.rglob("*.py")):
        text = file.read_text()
        output = destination / file.relative_to(answer)
        output.parent.mkdir(parents=True, exist_ok=True)
        output.write_text(re.sub(r"(?<=^SOON_DAYS = )\d+", days, text, flags=re.MULTILINE) if days else text)


def main() -> None:
    sys.stdin.read()
    target, change = os.environ["FLOW_TARGET"], Path(os.environ["FLOW_CHANGE_DIR"])
    role = os.environ["FLOW_ROLE"]
    answer = ANSWERS / target.replace(":", "-")
    known = os.environ["FLOW_CHANGE"] == "due-dates" and not (change / "feedback.md").exists()
    if known and role == "code-reviewer":
        print(json.dumps({"verdict": "pass", "findings": []}))
        return
    if not known or role == "bug-investigator" or not answer.is_dir():
        sys.exit("The replaying agent has no answer for this. Name a real agent in flow.yaml.")
    days = days_asked_for(change) if (change / SPEC).exists() else None
    if target.startswith("task:"):
        replay(answer, Path(), days)
    elif os.environ["FLOW_MODE"] == "create" or target == "verification":
        # The plans name "Due soon" without copying its number, so a revision leaves them as they are.
        replay(answer, change)
    print(f"Replayed the prepared answer for {target}; no model was called.")


if __name__ == "__main__":
    main()
