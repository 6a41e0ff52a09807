"""Changes as units of a team's work. What cannot be derived is kept in the change's `.openspec.yaml`."""

import re
from functools import cached_property
from typing import Literal

import msgspec
from msgspec import Struct

from dodo_flow.base import yaml_file
from dodo_flow.base.errors import UnreadableError, UsageError
from dodo_flow.base.files import decode
from dodo_flow.base.layout import METADATA
from dodo_flow.base.yaml_file import YamlFile
from dodo_flow.engine.actions import shipping_branch
from dodo_flow.graph.change import Change
from dodo_flow.graph.freshness import Assessment
from dodo_flow.graph.project import Project
from dodo_flow.ops.status import Ticks
from dodo_flow.ops.team.records import as_name, assessments, with_line, write

PullRequestState = Literal["open", "merged", "closed"]

_ADDRESS = re.compile(r"https?://\S+/(?:pull|merge_requests)/(\d+)")


class Labels(Struct, omit_defaults=True):
    track: str = ""
    branch: str = ""
    pull_request: int = 0
    pull_request_state: PullRequestState | None = None


class Unit(Struct):
    id: str
    track: str
    workflow: str
    state: str
    tasks: Ticks
    branch: str
    commit: str
    """Empty where the branch is not in this repository."""
    pull_request: int | None


class Branches:
    """Every branch's tip, by the name that it has here or on a remote. The local one counts first."""

    def __init__(self, project: Project) -> None:
        self._repository = project.repository

    @cached_property
    def tips(self) -> dict[str, str]:
        tips: dict[str, str] = {}
        for folder, depth in (("refs/remotes", 3), ("refs/heads", 2)) if self._repository else ():
            assert self._repository is not None
            listed = self._repository.git.line(
                "for-each-ref", f"--format=%(refname:lstrip={depth}) %(objectname)", folder
            )
            tips |= dict(row.split() for row in listed.splitlines() if not row.startswith(" "))
        return tips | ({"HEAD": self._repository.head()} if self._repository and self.current == "HEAD" else {})

    @cached_property
    def current(self) -> str:
        return self._repository.branch().removeprefix("refs/heads/") if self._repository else ""


def units(project: Project, change: str | None = None, *, track: str = "", state: str = "") -> list[Unit]:
    branches = Branches(project)
    found = (unit_of(each, branches) for each in assessments(project, change))
    return [each for each in found if track in ("", each.track) and state in ("", each.state)]


def unit_of(assessment: Assessment, branches: Branches) -> Unit:
    change = assessment.change
    labels = labels_of(change)
    own = shipping_branch(change)
    branch = labels.branch or (own if own in branches.tips else branches.current)
    return Unit(
        id=change.id,
        track=labels.track,
        workflow=change.workflow.name,
        state="complete" if assessment.complete else assessment.state,
        tasks=Ticks(*change.ticks()),
        branch=branch,
        commit=branches.tips.get(branch, ""),
        pull_request=pull_request_of(change),
    )


def pull_request_of(change: Change) -> int | None:
    """The one that a person named, or else the one that shipping opened."""
    opened = (found for receipt in change.receipts.values() if (found := _ADDRESS.fullmatch(receipt.answer)))
    return labels_of(change).pull_request or next((int(found[1]) for found in opened), None)


def labels_of(change: Change) -> Labels:
    path = change.path(METADATA)
    return _labels_in(path, change.tree.text(path) or "")


def label(project: Project, name: str, given: Labels) -> Unit:
    """Set the labels that are given, a line each. The rest of the file stays as it was written."""
    change = project.change(name)
    path, values = change.path(METADATA), msgspec.to_builtins(given)
    if not values:
        raise UsageError("There is nothing to set", "Give --track, --branch, --pr or --pr-state.")
    if given.track:
        as_name(given.track, "track")
    if (
        given.branch
        and project.require_repository().git.maybe("check-ref-format", f"refs/heads/{given.branch}") is None
    ):
        raise UsageError(f"'{given.branch}' cannot name a branch", "See them with: git branch")

    def rewrite(data: bytes | None) -> bytes:
        # OpenSpec refuses this file unless it names a schema.
        data = data or yaml_file.dump({"schema": project.config.schema or "spec-driven"}).encode()
        wanted = msgspec.structs.replace(_labels_in(path, decode(path, data)), **values)
        text = data.decode()
        for key, value in values.items():
            line = yaml_file.dump({key: value}).strip()
            found = re.search(rf"(?m)(?:^|(?<=\ufeff)){key}[ \t]*:[^\r\n]*", text)
            text = text[: found.start()] + line + text[found.end() :] if found else with_line(text, line)
        if _labels_in(path, decode(path, text.encode())) != wanted:
            raise UsageError(f"{path} is laid out in a way that flow cannot add to", "Set the key there by hand.")
        return text.encode()

    write(project, path, rewrite)
    return units(project.reread(), change.id)[0]


def _labels_in(path: str, text: str) -> Labels:
    file = YamlFile(path, text)
    if file.data is None:
        return Labels()
    labels, faults = file.convert(Labels)
    if faults or labels is None:
        raise UnreadableError(faults[0])
    return labels
