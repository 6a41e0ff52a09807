"""`flow check --staged` and `--since`: judging only the changes and specs that some commits touch."""

import contextlib
import re
from collections.abc import Iterable
from pathlib import Path

from msgspec.structs import replace

from dodo_flow.base.errors import Finding, FlowError, UsageError
from dodo_flow.base.layout import ARCHIVE, CHANGES, LOCK, SPECS, find_root, spec_files
from dodo_flow.base.tree import Overlay, Tree
from dodo_flow.graph.change import Change
from dodo_flow.graph.freshness import Assessment
from dodo_flow.graph.inputs import MAIN_PREFIX
from dodo_flow.graph.project import Project
from dodo_flow.ops.check import Judged, Question, check
from dodo_flow.store import lock
from dodo_flow.workspace.git import Repository
from dodo_flow.workspace.git_tree import GitTree, staging_area

_DATED = re.compile(r"\d{4}-\d\d-\d\d-")


def check_staged(question: Question, only: str | None) -> list[Judged]:
    root = find_root(Path.cwd().resolve())
    repository = _repository(root)
    staged = staging_area(repository).git.fields(
        "diff", "--cached", "--name-only", "--no-renames", "--no-relative", "-z"
    )
    paths = [
        path for path in map(repository.to_project, staged) if path.startswith((f"{CHANGES}/", f"{SPECS}/"))
    ]
    # The settings are not even read for a commit outside every change, so nothing can make that one fail.
    if not paths:
        return []
    return _check_touched(
        Project(root, GitTree.of_index(repository)), paths, replace(question, run_checks=False), only
    )


def check_since(project: Project, ref: str, question: Question, only: str | None) -> list[Judged]:
    repository = _repository(project.root)
    commit = repository.git.maybe("rev-parse", "--quiet", "--verify", "--end-of-options", f"{ref}^{{commit}}")
    if commit is None:
        raise UsageError(
            f"There is no commit '{ref}' here",
            "In a shallow clone, fetch it first: git fetch --depth=1 origin REF",
        )
    # A shallow clone may lack the merge base. Comparing with the commit itself then judges more, never less.
    base = repository.git.maybe("merge-base", commit, "HEAD") or commit
    changed = repository.git.fields("diff", "--name-only", "--no-renames", "--no-relative", "-z", base, "--")
    paths = [repository.to_project(path) for path in (*changed, *repository.uncommitted())]
    before = GitTree.of_commit(repository, base)
    archived = (name for name in _folders_in(ARCHIVE, paths) if not before.files(f"{ARCHIVE}/{name}"))
    managed = [name for name in archived if project.tree.read(f"{ARCHIVE}/{name}/{LOCK}") is not None]
    return _check_touched(project, paths, question, only) + [
        _judge_archived(project, name, before) for name in managed
    ]


def _repository(root: Path) -> Repository:
    if (repository := Repository.around(root)) is None:
        raise UsageError(f"{root} is not in a git repository", "Leave out --staged and --since.")
    return repository


def _check_touched(project: Project, paths: list[str], question: Question, only: str | None) -> list[Judged]:
    active, touched = project.change_ids(), set(paths)
    changes = [name for name in _folders_in(CHANGES, paths) if name in active and only in (None, name)]
    if question.targets:
        changes = [name for name in changes if project.tree.read(f"{CHANGES}/{name}/{LOCK}") is not None]
    specs = [name for name, path in spec_files(project.tree, SPECS).items() if path in touched and not only]
    return check(project, changes, specs, question)


def _folders_in(folder: str, paths: Iterable[str]) -> list[str]:
    below = (
        path.removeprefix(f"{folder}/").partition("/") for path in paths if path.startswith(f"{folder}/")
    )
    return sorted({name for name, slash, _ in below if slash})


def _judge_archived(project: Project, name: str, before: Tree) -> Judged:
    """Archiving moved the main specs on, so the change is given the benefit of both the old and the new."""
    folder, why = f"{ARCHIVE}/{name}", "its lock cannot be read"
    old_specs = dict.fromkeys(project.tree.files(SPECS)) | {
        path: before.read(path) for path in before.files(SPECS)
    }
    for specs in ({}, old_specs):
        with contextlib.suppress(FlowError):
            assessment = _as_if_active(project, folder, _DATED.sub("", name, count=1), specs)
            if (target := assessment.first_unsettled) is None:
                return Judged(name, "archived", [])
            why = f"{target.id} was {assessment[target.id].status}"
    message = f"this change was archived before it was complete: {why}"
    return Judged(
        name,
        "archived",
        [Finding(f"{folder}/{LOCK}", 1, message, "Revert the archiving, and finish it with `flow build`.")],
    )


def _as_if_active(project: Project, folder: str, name: str, specs: dict[str, bytes | None]) -> Assessment:
    tree, active = project.tree, f"{CHANGES}/{name}"
    files = dict.fromkeys(tree.files(active)) | {
        active + path[len(folder) :]: tree.read(path) for path in tree.files(folder)
    }
    receipts = {
        key: replace(
            receipt,
            inputs={
                each: stamp for each, stamp in receipt.inputs.items() if not each.startswith(MAIN_PREFIX)
            },
        )
        for key, receipt in lock.parse(f"{folder}/{LOCK}", tree.read(f"{folder}/{LOCK}") or b"").items()
    }
    files[f"{active}/{LOCK}"] = lock.render(receipts)
    return Assessment(Change(project.seen_through(Overlay(tree, specs | files)), name))
