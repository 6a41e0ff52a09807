"""Agent calls over a day of edits to a 20-task change: flow beside make, plain doit, DVC and Spec Kit."""

import re
import shutil
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from typing import NamedTuple

from benchmarks.builders import PROPOSAL, REQUEST, Builder, Doit, Dvc, Flow, Make, SpecKit, SpecKitChecked, new_project
from benchmarks.tools import DVC, SPECIFY, install
from tests.support.sflow import DESIGN, SPEC, Scenario

BUILDERS = {
    "flow": Flow,
    "make": Make,
    "doit": Doit,
    "DVC": Dvc,
    "Spec Kit": SpecKit,
    "Spec Kit, checked": SpecKitChecked,
}
_JUDGES = ("code-reviewer", "release-archivist")


class Edit(NamedTuple):
    title: str
    make: Callable[[Scenario], object]
    path: str = ""
    """The file whose bytes it changes."""
    rewords: bool = True
    leaves: str = ""
    """Words that must still be in that file at the end of the day."""


def _appending(title: str, path: str, text: str, leaves: str) -> Edit:
    return Edit(title, lambda project: project.write(path, project.read(path) + text), path, leaves=leaves)


def _in_the_spec(title: str, old: str, new: str, *, rewords: bool = True, leaves: str = "") -> Edit:
    return Edit(title, lambda project: project.replace(SPEC, old, new), SPEC, rewords, leaves)


def _switch_branch_and_back(project: Scenario) -> None:
    project.git("switch", "-q", "--detach", project.git("rev-list", "--max-parents=0", "HEAD"))
    project.git("switch", "-q", "main")


def _clone_afresh(project: Scenario) -> None:
    clone = project.clone()
    shutil.rmtree(project.root)
    clone.root.rename(project.root)


_EXTRA = "### Requirement: extra\n\n`extra()` SHALL return 99.\n\n#### Scenario: Called\n\n- **WHEN** a\n- **THEN** b\n"
EDITS = [
    Edit("Save the spec unchanged", lambda project: (project.root / SPEC).touch()),
    _in_the_spec("Edit a requirement", "return 7.", "return 70."),
    _in_the_spec("Take that back", "return 70.", "return 7."),
    _appending("Add a note to the design", DESIGN, "\nWe stay on POSIX sh.\n", leaves="POSIX"),
    _in_the_spec("Run a formatter", "- **", "* **", rewords=False),
    _in_the_spec("Edit another requirement", "return 9.", "return 90.", leaves="90."),
    _appending("Add a sentence to the request", REQUEST, "\nIt is for the shop.\n", leaves="shop"),
    _appending("Add a sentence to the proposal", PROPOSAL, "\nSales asked for it.\n", leaves="Sales"),
    _appending("Add a requirement", SPEC, _EXTRA, leaves="extra()"),
    _appending("Comment the code", "calc/f3.sh", "# Three, by law.\n", leaves="by law"),
    Edit("Switch branch and back", _switch_branch_and_back),
    Edit("Clone afresh", _clone_afresh),
]


def _calls_to_build(builder: Builder, title: str) -> int:
    """A tool that left the code behind the spec would have saved calls by not doing the job."""
    project = builder.project
    builder.build()
    for name, value in re.findall(r"`(\w+)\(\)` SHALL return (\d+)", project.read(SPEC)):
        if not project.read(f"calc/{name}.sh").startswith(f"echo {value}\n"):
            raise RuntimeError(f"After '{title}', {type(builder).__name__} left {name} out of date")
    project.git("add", "-A")
    project.git("commit", "-q", "--allow-empty", "-m", title)
    return len(project.calls())


def day_with(kind: type[Builder]) -> dict[str, int]:
    """One column of the table."""
    with new_project() as project:
        builder, calls = kind(project), {}
        first = _calls_to_build(builder, "The first build")
        for edit in EDITS:
            edit.make(project)
            builder.hear_of(edit.path, reworded=edit.rewords)
            calls[edit.title] = _calls_to_build(builder, edit.title)
        return calls | {
            "**All twelve**": sum(calls.values()),
            "Of those, to review or verify": sum(call["role"] in _JUDGES for call in project.all_calls()[first:]),
            "**Hand edits lost**": sum(edit.leaves not in project.read(edit.path) for edit in EDITS if edit.leaves),
        }


def main() -> None:
    install(DVC)
    install(SPECIFY)
    # Nothing here is timed, so the days may run side by side.
    with ProcessPoolExecutor() as pool:
        columns = dict(zip(BUILDERS, pool.map(day_with, BUILDERS.values()), strict=True))
    print(f"| Calls after | {' | '.join(columns)} |\n|---|{'--:|' * len(columns)}")
    for title in columns["flow"]:
        print(f"| {title} | {' | '.join(str(column[title]) for column in columns.values())} |")
    totals = [column["**All twelve**"] for column in columns.values()]
    print(f"| Calls, over flow's | {' | '.join(f'{total / totals[0]:.1f}x' for total in totals)} |")


if __name__ == "__main__":
    main()
