"""A stand-in for a coding agent. It calls no model, and copies the prepared answer for the target in hand."""

import json
import os
import shutil
import sys
from pathlib import Path

ANSWERS = Path(__file__).with_name("answers")
AGREED = "Use this draft"
DRAFT = {
    "status": "question",
    "question": "Draft: artisan. Brown ink on the present cream, rust headings in Palatino, a card a day. Use it?",
    "options": [AGREED, "Editorial: one ruled table, with no cards"],
    "recommendation": AGREED,
}


def decision(change: Path) -> str | None:
    """A model would read the answer in its prompt."""
    trail = change / "decisions.jsonl"
    entries = [json.loads(line) for line in trail.read_text().splitlines()] if trail.exists() else []
    return next((each["answer"] for each in entries if each.get("target") == "ui-design" and "answer" in each), None)


def main() -> None:
    sys.stdin.read()
    target, change = os.environ["FLOW_TARGET"], Path(os.environ["FLOW_CHANGE_DIR"])
    answer = ANSWERS / target.partition(":")[0]
    known = os.environ["FLOW_CHANGE"] == "weekly-loaves" and decision(change) in (None, AGREED)
    if known and os.environ["FLOW_ROLE"] == "code-reviewer":
        print(json.dumps({"verdict": "pass", "findings": []}))
    elif not known or os.environ["FLOW_MODE"] != "create" or not answer.is_dir():
        sys.exit("The replaying agent has no answer for this. Name a real agent in flow.yaml.")
    elif target == "ui-design" and decision(change) is None:
        print(json.dumps(DRAFT))
    else:
        for file in answer.rglob("*"):
            if file.is_file() and "__pycache__" not in file.parts:
                copy = (Path() if target.startswith("task:") else change) / file.relative_to(answer)
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file, copy)
        print(f"Replayed the prepared answer for {target}; no model was called.")


if __name__ == "__main__":
    main()
