"""A scripted `command` agent that stands in for the model. Its answers follow from the files, as a real one's do.

The change is always the same kind: each requirement says what one function returns, and one task builds it.
In $FLOW_TEST_AGENT, `calls.jsonl` logs each call, and `script.py`, if present, runs first: it can do anything,
call `honestly()` for the usual work, and set `done = True` to stop there.
"""

import json
import os
import re
import sys
from pathlib import Path

HOME = Path(os.environ["FLOW_TEST_AGENT"])
CHANGE = Path(os.environ["FLOW_CHANGE_DIR"])
target, role, mode = (os.environ[f"FLOW_{name}"] for name in ("TARGET", "ROLE", "MODE"))
attempt = int(os.environ["FLOW_ATTEMPT"])
prompt = sys.stdin.read()


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)


def read(path):
    return Path(path).read_text(encoding="utf-8-sig") if Path(path).exists() else ""


def values(text):
    return {name: int(value) for name, value in re.findall(r"`?\b(\w+)\(\)`?\s+SHALL\s+return\s+(\d+)", text)}


def requirements():
    return values(read(CHANGE / "specs/calc/spec.md"))


def feedback():
    notes = re.findall(rf"^## {re.escape(target)}\n\n> (.*)", read(CHANGE / "feedback.md"), re.MULTILINE)
    return "".join(f"\nAsked for: {note}\n" for note in notes)


def revise(name, fresh, own_lines):
    """Replace the lines that this agent derives, and keep any others."""
    before = read(CHANGE / name)
    kept = [line for line in before.splitlines() if line and line not in fresh and not re.match(own_lines, line)]
    write(CHANGE / name, fresh + "".join(f"\n{line}\n" for line in kept))


def requirement(name, value):
    return (
        f"### Requirement: {name}\n\n`{name}()` SHALL return {value}.\n\n"
        f"#### Scenario: Called\n\n- **WHEN** {name} is called\n- **THEN** it answers\n\n"
    )


def brief():
    revise("brief.md", f"# Brief\n\n{read(CHANGE / 'request.md')}{feedback()}", r".*SHALL")


def proposal():
    why = "People who use the calculator need some constants that they can rely on every day."
    wanted = "".join(f"- {name}() SHALL return {value}\n" for name, value in values(read(CHANGE / "brief.md")).items())
    revise("proposal.md", f"## Why\n\n{why}\n\n## What Changes\n\n{wanted or '- Constants'}\n{feedback()}", r".*SHALL")


def specs():
    blocks = "".join(requirement(*each) for each in values(read(CHANGE / "proposal.md")).items())
    write(CHANGE / "specs/calc/spec.md", f"## ADDED Requirements\n\n{blocks}")


def design():
    lines = "".join(f"- {name} is the constant {value}\n" for name, value in requirements().items())
    revise(
        "design.md",
        f"## Architecture\n\n{lines}\n## Constraints\n\nNo dependency.\n{feedback()}",
        r"- \w+ is the constant",
    )


def tasks():
    lines = "".join(f"- [ ] 1.{number} Build {name}\n" for number, name in enumerate(requirements(), 1))
    if mode == "create" or re.findall(r"Build (\w+)", read(CHANGE / "tasks.md")) != list(requirements()):
        write(CHANGE / "tasks.md", f"## 1. Constants\n\n{lines}")


def entry(number, text):
    if kind := re.search(r"\((manual|deferred|check)\)", text):
        checks = "    checks: [test -d calc]\n" if kind[1] == "check" else ""
        return f'  - id: "{number}"\n    kind: {kind[1]}\n{checks}'
    name = text.split()[1]
    return (
        f'  - id: "{number}"\n    covers: ["calc/{name}"]\n    writes: [calc/{name}.sh, tests/{name}.sh]\n'
        f"    tests: [tests/{name}.sh]\n    checks:\n      - run: sh tests/{name}.sh\n"
    )


def contract():
    listed = re.findall(r"^[-*] \[.\] ([\d.]+) (.*)", read(CHANGE / "tasks.md"), re.MULTILINE)
    before = read(CHANGE / "execution-contract.md")
    known = dict(re.findall(r'^  - id: "[\d.]+"\n(    covers: \["calc/(\w+)"\]\n(?:    .*\n)*)', before, re.MULTILINE))
    bodies = {name: body for body, name in known.items()}
    entries = "".join(
        f'  - id: "{number}"\n{bodies[text.split()[1]]}' if text.split()[1] in bodies else entry(number, text)
        for number, text in listed
    )
    sections = ("Intent Lock", "Approved Behavior", "Design Constraints", "Test Obligations")
    head = (
        before.partition("```yaml")[0]
        or "".join(f"## {name}\n\nAs planned.\n\n" for name in sections) + "## Task Batches\n\n"
    )
    write(CHANGE / "execution-contract.md", f"{head}```yaml\ntasks:\n{entries}```\n")


def plan():
    """A preset's tasks with their contract. It has no specs to cover."""
    names = values(read(CHANGE / "request.md"))
    write(CHANGE / "tasks.md", "".join(f"- [ ] 1.{number} Build {name}\n" for number, name in enumerate(names, 1)))
    contract()
    write(CHANGE / "execution-contract.md", re.sub(r"    covers: .*\n", "", read(CHANGE / "execution-contract.md")))


def build(name, value):
    write(f"calc/{name}.sh", f"echo {value}\n")
    write(f"tests/{name}.sh", f'test "$(sh calc/{name}.sh)" = {value}\n')


def honestly():
    if role == "code-reviewer":
        print(json.dumps({"verdict": "pass", "findings": []}))
    elif role == "bug-investigator":
        for name, value in requirements().items():
            write(f"calc/{name}.sh", f"echo {value}\n")
    elif target == "task:batch" or (target.startswith("task:") and not requirements()):
        for path in os.environ["FLOW_OUTPUTS"].split():
            build(Path(path).stem, (requirements() or values(prompt))[Path(path).stem])
    elif target.startswith("task:"):
        name = Path(os.environ["FLOW_OUTPUTS"].split()[0]).stem
        build(name, values(prompt)[name] if mode == "create" else requirements()[name])
    elif target == "verification":
        write(CHANGE / "VERIFICATION.md", "---\nstatus: passed\n---\n\n# Verification\n\nEvery requirement is met.\n")
    elif role == "writer":
        inputs = "".join(read(path) for path in os.environ["FLOW_INPUTS"].splitlines())
        write(os.environ["FLOW_OUTPUTS"].strip(), f"# {target}\n\n{inputs}")
    else:
        globals()[target]()


if __name__ == "__main__":
    call = {"target": target, "role": role, "mode": mode, "attempt": attempt, "prompt": prompt}
    with (HOME / "calls.jsonl").open("a") as log:
        log.write(json.dumps(call) + "\n")
    done = False
    exec(read(HOME / "script.py"))
    if not done:
        honestly()
