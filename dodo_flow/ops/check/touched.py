"""Judging only the changes and specs that some commits touch."""

from collections.abc import Iterable

from msgspec.structs import replace

from dodo_flow.base.layout import CHANGES, SPECS, spec_files
from dodo_flow.graph.change import Change
from dodo_flow.graph.project import Project
from dodo_flow.ops.check.changes import check
from dodo_flow.ops.check.results import CheckRequest, Judged


def check_touched(project: Project, paths: list[str], question: CheckRequest) -> list[Judged]:
    active = [Change.of(project, question.change).id] if question.change else project.change_ids()
    changes = [name for name in folders_in(CHANGES, paths) if name in active]
    touched = set() if question.change else set(paths)
    specs = [name for name, path in spec_files(project.tree, SPECS).items() if path in touched]
    return check(project, changes, specs, replace(question, sole_is_meant=False))


def folders_in(folder: str, paths: Iterable[str]) -> list[str]:
    below = (path.removeprefix(f"{folder}/").partition("/") for path in paths if path.startswith(f"{folder}/"))
    return sorted({name for name, slash, _ in below if slash})
