"""The plans around a GSD plan: which it waits for, which changes those are, and which need no building."""

import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import PurePosixPath

from msgspec import Struct

from dodo_flow.base.errors import FlowError
from dodo_flow.base.files import decode
from dodo_flow.base.layout import CHANGES, METADATA
from dodo_flow.documents.openspec.dependencies import change_folders
from dodo_flow.documents.plans.gsd.links import Links, links_in, number_of
from dodo_flow.documents.plans.plan import Plan
from dodo_flow.graph.project import Project
from dodo_flow.ops.importing.earlier import origin_of
from dodo_flow.ops.importing.plan_file import GSD_NAME, PlanFile, default_name, find_plan


class _Prerequisite(Struct):
    """A plan that comes first. It has no `change` if it is not to be built, or cannot be found."""

    change: str
    note: str


class Neighbours:
    def __init__(self, project: Project) -> None:
        self._project = project

    def why_not_built(self, source: PlanFile) -> str:
        """A phrase that says why GSD would not run the plan, or "" if it would."""
        if words := self._superseded(source):
            return f"is superseded ({words})"
        summary = source.file.with_name(source.file.name.replace("PLAN.md", "SUMMARY.md"))
        return f"was carried out, as {summary.name} shows" if summary != source.file and summary.exists() else ""

    def refuse_if_superseded(self, source: PlanFile, plan: Plan) -> None:
        if words := plan.superseded or self._superseded(source):
            fix = "Import the plan that replaces it. To build this one all the same, take those words out first."
            raise FlowError(f"{source.shown} is superseded ({words})", fix)

    def warnings(self, source: PlanFile) -> list[str]:
        return [f"this plan {why}"] if (why := self.why_not_built(source)) else []

    def dependencies(self, source: PlanFile, plan: Plan) -> list[str]:
        return list(dict.fromkeys(each.change for each in self._prerequisites(source, plan) if each.change))

    def notes(self, source: PlanFile, plan: Plan) -> list[str]:
        return [each.note for each in self._prerequisites(source, plan)]

    def with_dependency_renamed(self, usual: str, chosen: str) -> dict[str, bytes]:
        """The metadata of the changes that have been waiting for a plan under the name that it would usually get."""
        tree = self._project.tree
        files: dict[str, bytes] = {}
        for name in self._project.change_ids() if usual != chosen and usual not in change_folders(tree) else ():
            path = f"{CHANGES}/{name}/{METADATA}"
            renamed, count = re.subn(
                rf"(?m)^( *- ){usual}(?=\r?$)".encode(), rf"\g<1>{chosen}".encode(), tree.read(path) or b""
            )
            files |= {path: renamed} if count and name in self._origins else {}
        return files

    @cached_property
    def _origins(self) -> dict[str, str]:
        """The plan of each imported change, active or archived."""
        folders = change_folders(self._project.tree)
        return {name: origin for name, folder in folders.items() if (origin := origin_of(self._project, folder))}

    def _prerequisites(self, source: PlanFile, plan: Plan) -> Iterator[_Prerequisite]:
        numbers = plan.depends_on
        if not numbers and source.file.match(GSD_NAME) and (wave := _links(source).wave) > 1:
            # GSD runs the waves in turn, whatever the plans declare.
            numbers = tuple(number_of(each.file.name) for each in self._phase(source) if 0 < _links(each).wave < wave)
        for number in numbers:
            yield self._prerequisite(source, number)

    def _prerequisite(self, source: PlanFile, number: str) -> _Prerequisite:
        folder = source.file.parent
        # The plan of an earlier phase is in a folder beside this one.
        files = (each for pattern in (GSD_NAME, f"../*/{GSD_NAME}") for each in sorted(folder.glob(pattern)))
        file = next((each for each in files if number_of(each.name) == number), None)
        other = find_plan(self._project, file) if file else None
        for name, origin in self._origins.items():
            if origin == other.origin if other else number_of(PurePosixPath(origin).name) == number:
                return _Prerequisite(name, f"It comes after the change {name}, and `flow run` keeps that order.")
        if other is None:
            named = "-".join(each.zfill(2) for each in number.split("-"))
            return _Prerequisite("", f"It depends on the plan {named}, which was not found. Build that one first.")
        if why := self.why_not_built(other):
            return _Prerequisite("", f"It does not wait for {other.file.name}, which {why}.")
        try:
            name = default_name(other.read(self._project), other)
        except FlowError:
            return _Prerequisite("", f"It depends on {other.shown}, which flow cannot read. Build that one first.")
        return _Prerequisite(name, f"It comes after {other.shown}, so `flow run` waits for that plan's change, {name}.")

    def _superseded(self, source: PlanFile) -> str:
        if not source.file.match(GSD_NAME):
            return ""
        own = number_of(source.file.name)
        later = (
            f"{each.file.name} says that it supersedes it"
            for each in self._phase(source)
            if own in _links(each).supersedes
        )
        return _links(source).superseded or next(later, "")

    def _phase(self, source: PlanFile) -> list[PlanFile]:
        others = (each for each in sorted(source.file.parent.glob(GSD_NAME)) if each != source.file and each.is_file())
        return [find_plan(self._project, each) for each in others]


def _links(source: PlanFile) -> Links:
    return links_in(source.file.name, decode(source.shown, source.data))
