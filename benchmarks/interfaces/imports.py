"""The part of the session that imports other tools' plans: public samples, and made-up plans of a hundred tasks."""

import shutil
from pathlib import Path

from benchmarks.commands import SAMPLES
from benchmarks.interfaces.session import Session

_TASKS = 100
_SPEC_KIT = SAMPLES.parent / "speckit/21-DOT-DEV-subtree/004-add-command"
_GSD = SAMPLES.parent / "gsd"
_PHASE = ".planning/phases/01-samples"
_KIRO = ".kiro/specs/login"


def import_plans(session: Session) -> None:
    session.time("import PLAN --id add-command", "from Spec Kit", PLAN=_SPEC_KIT)
    session.time("abandon REASON -c add-command", REASON="Not needed")
    _import_a_phase(session)
    _import_from_kiro(session)
    session.run("git clean -fdq")


def _import_a_phase(session: Session) -> None:
    plans = sorted(_GSD.glob("*/??-??-PLAN.md"))
    (phase := session.root / _PHASE).mkdir(parents=True)
    for plan in plans:
        shutil.copyfile(plan, phase / plan.name)
    session.time("import PHASE", f"{len(plans)} GSD plans", PHASE=Path(_PHASE))


def _import_from_kiro(session: Session) -> None:
    numbers = range(1, _TASKS + 1)
    requirements = (
        f"### Requirement {number}: Rule {number}\n\n#### Acceptance Criteria\n\n1. THE Shop SHALL keep rule {number}\n"
        for number in numbers
    )
    tasks = (f"- [ ] {number}. Keep rule {number}\n  - _Requirements: {number}.1_\n" for number in numbers)
    introduction = "## Introduction\n\nPeople sign in to the shop, so that their basket follows them everywhere.\n"
    session.write(f"{_KIRO}/requirements.md", "\n".join([introduction, "## Requirements\n", *requirements]))
    session.write(f"{_KIRO}/design.md", "# Design\n")
    session.write(f"{_KIRO}/tasks.md", "".join(tasks))
    session.time("import SPEC", f"{_TASKS} tasks from Kiro", SPEC=_KIRO)
    session.replace(f"{_KIRO}/tasks.md", "Keep rule 7", "Keep and log rule 7")
    session.time("import SPEC", "again after an edit", SPEC=_KIRO)
