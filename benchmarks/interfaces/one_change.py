"""The part of the session that takes one change from a request to the archive, on the command line."""

import json
from pathlib import Path

from benchmarks.interfaces.session import AGENT, WAITING, Session

_DEMO = "openspec/changes/demo"
_FAULTS_ALLOWED = (0, 1)
"""Some changes in the samples are invalid."""


def _largest(folders: list[Path]) -> str:
    return max(sorted(folders), key=lambda folder: sum(file.stat().st_size for file in folder.rglob("*.md"))).name


def set_up(session: Session) -> None:
    session.run("git init -q -b main")
    session.time("init --yes")
    settings = {"agents": {"default": {"use": "command", "run": AGENT}}, "execution": {"mode": "sdd"}}
    (session.root / "flow.yaml").write_text(json.dumps(settings))
    session.commit("Start")
    session.time("doctor")
    session.time("config")


def read_the_samples_own(session: Session) -> None:
    changes = [each.parent for each in session.root.glob("openspec/changes/*/specs")]
    names = {"CHANGE": _largest(changes), "SPEC": _largest(list(session.root.glob("openspec/specs/*/")) or changes)}
    for line in ("list", "list --specs", "show CHANGE --diff", "show SPEC --json", "status -c CHANGE"):
        session.time(line, **names)
    for line in ("validate CHANGE", "validate --all", "archive CHANGE -n"):
        session.time(line, exits=_FAULTS_ALLOWED, **names)


def plan(session: Session) -> None:
    request = "one() SHALL return 1.\ntwo() SHALL return 2.\nthree() SHALL return 3.\n"
    session.time("new demo REQUEST --workflow sflow", REQUEST=request)
    work = json.loads(session.time("next -c demo --json"))["work"]
    Path(work["workspace"], _DEMO, "brief.md").write_text(f"# Brief\n\n{request}")
    session.time("submit -c demo")
    session.time("build -c demo -n")
    session.time("build -c demo", "five documents", exits=WAITING)
    session.time("revise design NOTE -c demo", NOTE="Use POSIX sh")
    session.time("why design -c demo")
    session.time("team gates park design Which? -c demo")
    session.time("answer design This -c demo")
    session.run("flow build design -c demo")
    session.time("undo design -c demo")
    session.time("accept design -c demo")
    session.run("flow build contract -c demo")


def build(session: Session) -> None:
    session.time("approve -c demo --yes")
    session.time("build -c demo", "three tasks, reviewed and verified")
    session.time("build -c demo", "with nothing to do")


def read(session: Session) -> None:
    for line in ("check", "check --staged", "check --since HEAD~3", "check closing -c demo"):
        session.time(line)
    for line in ("status", "status --json", "graph -c demo", "cost", "log", "repair -c demo", "gc"):
        session.time(line)
    for form in ("report", "markdown -c demo", "workflow -c demo"):
        session.time(f"export {form} -o FILE", FILE=session.home / form.split()[0])
    for line in ("export claude -c demo", "export matrix", "export openapi", "run -n"):
        session.time(line)
    session.time("install skills claude")
    session.run("git clean -fdq")


def combine(session: Session) -> None:
    """git's part of a merge in which each side has unticked another task."""
    path = f"{_DEMO}/tasks.md"
    text = (session.root / path).read_text()
    versions = {"BASE": text, "OURS": text.replace("[x] 1.1", "[ ] 1.1"), "THEIRS": text.replace("[x] 1.2", "[ ] 1.2")}
    for name, version in versions.items():
        (session.home / name).write_text(version)
    session.time("combine PATH BASE OURS THEIRS", PATH=path, **{name: session.home / name for name in versions})


def coordinate(session: Session) -> None:
    for line in (
        "units set demo --pr 1",
        "units list",
        "ledger record 1 HEAD live-ui-verified Seen",
        "ledger check 1",
        "ledger list",
        "frontier",
        "gates park launch When? -c demo",
        "gates list",
        "gates resolve launch Monday -c demo",
        "inbox push demo done",
        "inbox peek",
        "inbox drain",
        "standing add Test",
        "standing list",
        "notes write plan Ship",
        "notes read plan",
        "notes list",
        "decisions append UTC -c demo",
        "decisions list",
        "pickup",
    ):
        session.time(f"team {line}")
    session.commit("Coordinate")


def archive(session: Session) -> None:
    session.time("archive demo --yes")
    session.commit("Archive")
    session.time("reopen demo")
    session.run("flow archive demo --yes")
    session.commit("Archive again")


def fix(session: Session) -> None:
    with session.scripted("build('zero', 0)\ndone = True\n"):
        session.time("fix TEXT --check COMMAND", TEXT="zero() should return 0", COMMAND="sh tests/zero.sh")
    session.time("next --fix TEXT --check COMMAND", TEXT="nine() should return 9", COMMAND="sh tests/nine.sh")
    session.time("fix --drop")


def install_hooks(session: Session) -> None:
    session.time("install hooks")
