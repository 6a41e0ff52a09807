"""One change's files, read as data. A `Change` is a view of one moment; `reread` gives the next."""

import contextlib
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Self, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from dodo_flow.base import patterns
from dodo_flow.base.advice import FlowCommand
from dodo_flow.base.errors import Finding, FlowError, UnreadableError, UsageError, suggest
from dodo_flow.base.layout import (
    ABANDONED,
    ARCHIVE,
    BUG_REPORTS,
    CHANGES,
    DECISIONS,
    FEEDBACK,
    LOCK,
    OPENSPEC,
    REQUEST,
    SPECS,
    spec_files,
    undated,
)
from dodo_flow.base.settings.workflow_language import as_list
from dodo_flow.base.tree import Overlay, Tree
from dodo_flow.documents.decisions import DecisionRecord, read_decisions
from dodo_flow.documents.feedback import read_feedback
from dodo_flow.documents.markdown.structure import section
from dodo_flow.documents.openspec.delta import Delta, read_delta
from dodo_flow.documents.openspec.spec import folded, read_spec
from dodo_flow.documents.openspec.yaml_files import Metadata, read_metadata
from dodo_flow.documents.tasks import task_list
from dodo_flow.documents.tasks.checklist import Item
from dodo_flow.documents.tasks.task import Task, from_entry
from dodo_flow.graph import commands
from dodo_flow.graph.fingerprints import Source
from dodo_flow.graph.project import Project
from dodo_flow.graph.registry import Table
from dodo_flow.store import lock

if TYPE_CHECKING:
    from dodo_flow.store.notes import Notes

Given = TypeVar("Given")
Result = TypeVar("Result")

WHOLE_PROJECT = "@project"
"""The id under which project-wide targets are built, as if they were one more change."""


class Claim(Struct, frozen=True):
    """A requirement as this change's deltas state it. A removal or a bare rename asks for no task."""

    name: str
    source: Source
    line: int
    needs_task: bool


class TaskReader(Struct):
    """A format in which tasks are written. Both take the document's path."""

    read: Callable[["Change", str], list[Task]]
    check: Callable[["Change", str], list[Finding]]
    widen: Callable[[str, bytes, str, Sequence[str]], bytes] | None = None
    """Given the path, the content, a task's id and more paths: the content in which that task may write them."""


task_readers = Table[TaskReader]("TASK_READERS")


class Change:
    def __init__(self, project: Project, name: str) -> None:
        self.project = project
        self.tree: Tree = project.tree
        self.id = name
        self.dir: str = OPENSPEC if name == WHOLE_PROJECT else f"{CHANGES}/{name}"
        self.lock_path = f"{self.dir}/{LOCK}"
        self.metadata: Metadata = read_metadata(self.tree, self.dir)
        self.workflow = project.own_workflow if name == WHOLE_PROJECT else project.workflow_for(self.metadata)
        if self.workflow.given_tasks and {task_list.MARKDOWN, task_list.JSON} & {*self.tree.listing(self.dir)}:
            self.workflow = self.workflow.given_tasks
        if task_list.uses_json(self.tree, self.dir):
            from dodo_flow.graph.definition.json_checklist import with_json_checklist

            self.workflow = with_json_checklist(self.workflow)

    @classmethod
    def of(cls, project: Project, name: str | None = None, targets: Sequence[str] = ()) -> Self:
        """The change of this name, which may be left out where there is only one.

        `targets` are those that a command names. Project-wide ones belong to no change, and need no name.
        """
        ids = project.change_ids()
        if name not in ids and (name in (WHOLE_PROJECT, "project") or (not name and project.are_project_wide(targets))):
            return cls(project, WHOLE_PROJECT)
        if name is None and len(ids) == 1:
            name = ids[0]
        if name in ids:
            return cls(project, name)
        if archived := [each for each in project.tree.folders(ARCHIVE) if name in (each, undated(each))]:
            fix = f"It was archived as {ARCHIVE}/{archived[-1]}. To take it up again, run: flow reopen {name}"
            raise UsageError(f"'{name}' is no longer active", fix)
        if not ids:
            raise UsageError("There is no active change", 'Start one: flow new ID "what you want"')
        if name is None:
            raise UsageError(f"There are {len(ids)} active changes, so name one with -c", suggest("", ids))
        raise UsageError(f"There is no change '{name}'", suggest(name, ids))

    def reread(self) -> "Change":
        return Change(self.project.reread(), self.id)

    def with_files(self, files: Mapping[str, bytes | None]) -> "Change":
        return Change(self.project.seen_through(Overlay(self.tree, files)), self.id)

    def derived(self, work: Callable[["Change", Given], Result], given: Given) -> Result:
        """`work(self, given)`, for slow work that learns nothing but from `given` and the change's tree.

        A build reads the change anew after each commit. It takes the last result again, which is so shared and not to
        be changed, while `given` is equal and each file that the work read holds the same bytes.
        """
        return work(self, given)

    def path(self, written: str) -> str:
        """The path from the project's root for a path as a workflow or the lock writes it."""
        return written[1:] if written.startswith("/") else f"{self.dir}/{written.removeprefix('./')}"

    def name(self, path: str) -> str:
        """The reverse of `path`: a path's name in receipts, which so survive renaming the change."""
        return path[len(self.dir) + 1 :] if path.startswith(f"{self.dir}/") else f"/{path}"

    def command(self, verb: str, target: str = "") -> FlowCommand:
        spell = commands.for_whole_project if self.is_whole_project else commands.for_change
        return spell(self.project, self.id, verb, target)

    @property
    def managed(self) -> bool:
        return self.tree.read(self.lock_path) is not None

    @property
    def is_claimed_done(self) -> bool:
        """Whether every task is ticked in a change that flow never built, and so asks nothing of."""
        done, total = self.ticks()
        return done == total > 0 and not self.managed

    @property
    def is_whole_project(self) -> bool:
        return self.id == WHOLE_PROJECT

    @property
    def abandoned(self) -> bool:
        return self.tree.read(self.path(ABANDONED)) is not None

    def refuse_if_abandoned(self) -> None:
        if self.abandoned:
            fix = "Delete that file to take it up again, or start afresh with: flow new"
            raise FlowError(f"{self.id} was abandoned; see {self.path(ABANDONED)}", fix)

    @cached_property
    def dependencies(self) -> list[str]:
        """The ids of the changes that must be merged before this one is built."""
        from dodo_flow.documents.openspec.dependencies import read_dependencies

        return read_dependencies(self.tree, self.dir)

    @property
    def finished_cycles(self) -> list[int]:
        return sorted(int(name) for name in self.tree.folders(self.path("cycles")) if name.isdecimal())

    def cycle_folder(self, number: int) -> str:
        return self.path(f"cycles/{number}")

    @cached_property
    def decisions(self) -> list[DecisionRecord]:
        return read_decisions(self.path(DECISIONS), self.tree.text(self.path(DECISIONS)) or "")

    @cached_property
    def receipts(self) -> lock.Receipts:
        """The receipts as the lock has them. To compare stamps, use `ChangeGraph.receipts`, which migrates them."""
        data = self.tree.read(self.lock_path)
        return {} if data is None else lock.parse(self.lock_path, data)

    @property
    def landed_files(self) -> list[str]:
        """The paths that the change's tasks and fixes have written, sorted."""
        return sorted({path for receipt in self.receipts.values() for path in receipt.files})

    @cached_property
    def has_first_lock(self) -> bool:
        """Whether the lock was last written in version 1 of its format."""
        return lock.is_first_version(self.tree.read(self.lock_path) or b"")

    def notes(self, target: str) -> "Notes":
        return self.project.notes(self.id, target)

    @cached_property
    def feedback(self) -> dict[str, str]:
        text = self.tree.text(self.path(FEEDBACK))
        return read_feedback(text) if text else {}

    @property
    def checklist_path(self) -> str:
        """The file that lists the tasks, or a glob where several do."""
        spec = self.workflow.task_spec
        return self.path((spec and spec.checklist) or "tasks.md")

    @cached_property
    def checklist_files(self) -> list[str]:
        return list(filter(self.is_checklist, self.tree.glob(self.checklist_path)))

    def is_checklist(self, path: str) -> bool:
        """Whether `path` lists tasks. A glob passes over flow's own documents, and those that follow the code."""
        spec, workflow = self.workflow.task_spec, self.workflow
        if spec is None or not patterns.is_glob(spec.checklist or ""):
            return path == self.checklist_path
        later = (each for name, each in workflow.targets.items() if workflow.task_group in workflow.ancestors(name))
        written_later = (output for each in later for output in as_list(each.outputs))
        others = map(self.path, filter(None, [spec.source, REQUEST, FEEDBACK, BUG_REPORTS, *written_later]))
        return patterns.matches(path, [self.checklist_path]) and not patterns.matches(path, others)

    @cached_property
    def listed(self) -> dict[str, tuple[str, Item]]:
        """For each task's id, the file that lists the task and the item as that file has it."""
        texts = {path: self.tree.text(path) or "" for path in self.checklist_files}
        return task_list.read_together(texts, patterns.fixed_folder(self.checklist_path))

    @cached_property
    def items(self) -> list[Item]:
        return [item if name == item.id else replace(item, id=name) for name, (_, item) in self.listed.items()]

    def ticks_by_file(self, ticks: Mapping[str, bool]) -> dict[str, dict[str, bool]]:
        """`ticks`, sorted into the files that list those tasks, under the ids that the tasks have there."""
        found: dict[str, dict[str, bool]] = {}
        for name in filter(self.listed.__contains__, ticks):
            path, item = self.listed[name]
            found.setdefault(path, {})[item.id] = ticks[name]
        return found

    def ticks(self) -> tuple[int, int]:
        """How many tasks are done, whether claimed or proven, and how many there are."""
        with contextlib.suppress(UnreadableError):
            if (spec := self.workflow.task_spec) and not spec.checklist:
                return sum(task.ticked or f"task:{task.id}" in self.receipts for task in self.tasks), len(self.tasks)
            counts = [task_list.tally(path, self.tree.text(path) or "") for path in self.checklist_files]
            return sum(done for done, _ in counts), sum(total for _, total in counts)
        return 0, 0

    @cached_property
    def tasks(self) -> list[Task]:
        """The tasks that can be read. An unreadable task is left out here, and makes its document invalid."""
        spec = self.workflow.task_spec
        if spec is None or (spec.source and self.tree.read(self.path(spec.source)) is None):
            return []
        try:
            source = spec.source and self.path(spec.source)
            tasks = task_readers[spec.reader].read(self, source) if source else map(from_entry, spec.tasks)
            by_id = {task.id: task for task in tasks}
            if not spec.checklist:
                return list(by_id.values())
            listed = (item for item in self.items if item.id in by_id)
            return [replace(by_id[item.id], text=item.text, ticked=item.done) for item in listed]
        except UnreadableError:
            return []

    @cached_property
    def deltas(self) -> dict[str, tuple[str, Delta]]:
        """Each capability's delta, with its path."""
        files = spec_files(self.tree, f"{self.dir}/specs")
        return {capability: (path, read_delta(self.tree.text(path) or "")) for capability, path in files.items()}

    @cached_property
    def claims(self) -> dict[str, Claim]:
        """The requirements that the change's deltas state, by folded `capability/requirement`."""
        claims = {}
        for capability, (path, delta) in self.deltas.items():
            stated = [
                *((each.new, f"Renamed from '{each.old}'.", each.line, False) for each in delta.renamed),
                *((each.name, f"Removed:\n\n{each.text}", each.line, False) for each in delta.removed),
                *((each.name, each.text, each.line, True) for each in (*delta.added, *delta.modified)),
            ]
            for name, text, line, needs_task in stated:
                full_name = f"{capability}/{name}"
                claims[folded(full_name)] = Claim(full_name, Source(text.encode(), path=path), line, needs_task)
        return claims

    def main_requirement(self, capability: str, name: str) -> Source | None:
        path = f"{SPECS}/{capability}/spec.md"
        spec = read_spec(self.tree.text(path) or "")
        found = spec.by_name.get(spec.spelling(name))
        return Source(found.text.encode(), path=path) if found else None

    def covered(self, name: str) -> Source | None:
        """What an entry of `covers` names: a requirement of this change or of the main specs, or a section."""
        if claim := self.claims.get(folded(name)):
            return claim.source
        if ".." in name.partition("#")[0].split("/"):
            return None
        steps = name.split("/")
        for cut in range(1, len(steps)):
            if found := self.main_requirement("/".join(steps[:cut]), "/".join(steps[cut:])):
                return found
        return self.part(name) if ".md" in name else None

    def file(self, path: str, data: bytes) -> Source:
        return Source.of_file(path, data, checklist=self.is_checklist(path))

    def part(self, written: str) -> Source | None:
        """A file or, after `#`, one section, requirement or task of it."""
        file, _, title = written.partition("#")
        path = self.path(file)
        if (data := self.tree.read(path)) is None:
            return None
        whole = self.file(path, data)
        if not title:
            return whole
        text = self.tree.text(path) or ""
        found = section(text, title.strip()) or section(text, f"Requirement: {title.strip()}")
        found = found or next((item.text for item in task_list.read_items(path, text) if item.id == title), None)
        return None if found is None else Source(found.encode(), path=path, checklist=whole.checklist)
