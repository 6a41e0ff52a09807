"""`flow check --staged`: judging the index. For a commit that touches no change, the graph is not even loaded."""

import contextlib
import shlex
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from dodo_flow.base.errors import Finding, FlowError, UsageError, errors_in
from dodo_flow.base.layout import CHANGES, SPECS
from dodo_flow.base.tree import Checkout
from dodo_flow.ops.check.proof_locks import capabilities_tested_in
from dodo_flow.ops.check.results import CheckRequest, Judged
from dodo_flow.workspace.git import Repository, literal
from dodo_flow.workspace.git_tree import GitTree, staging_area

if TYPE_CHECKING:
    from dodo_flow.graph.project import Project

CHANGED_PATHS = ("diff", "--name-only", "--no-renames", "--no-relative", "-z")


def check_staged(root: Path, request: CheckRequest) -> list[Judged]:
    repository = repository_of(root)
    paths = list(map(repository.to_project, _own_staged_paths(repository)))
    is_planning = any(path.startswith((f"{CHANGES}/", f"{SPECS}/")) for path in paths)
    # The settings are not even read for a commit outside every change, so only a mistyped target can fail that one.
    if not is_planning and not request.targets:
        return _warnings_of_tests(repository, root, paths)
    from dodo_flow.ops.check.changes import check_touched

    judged = check_touched(staged_project(repository, root), paths, replace(request, run_checks=False))
    return [_with_staging_advice(each, repository) for each in judged]


def _own_staged_paths(repository: Repository) -> list[str]:
    """The paths that the commit alters. What a merge takes as it stands is the work of the other branch."""
    git = staging_area(repository).git
    staged = git.fields(*CHANGED_PATHS, "--cached")
    if not (repository.git_dir / "MERGE_HEAD").exists():
        return staged
    return sorted(set(staged).intersection(git.fields(*CHANGED_PATHS, "--cached", "MERGE_HEAD", "--")))


def staged_project(repository: Repository, root: Path) -> "Project":
    from dodo_flow.graph.project import Project

    project = Project(root, GitTree.of_index(repository))
    project.repository = repository
    return project


def _warnings_of_tests(repository: Repository, root: Path, paths: list[str]) -> list[Judged]:
    """Warn of the proofs that the staged tests make stale. A commit outside every spec is never stopped."""
    with contextlib.suppress(FlowError):
        if tested := capabilities_tested_in(Checkout(root), paths):
            from dodo_flow.ops.main_specs.survey import capability_status

            project = staged_project(repository, root)
            found = {name: capability_status(project, name).findings() for name in tested}
            warnings = {name: [replace(it, level="WARNING") for it in each] for name, each in found.items() if each}
            return [Judged(name, "spec", each) for name, each in warnings.items()]
    return []


def repository_of(root: Path) -> Repository:
    if (repository := Repository.around(root)) is None:
        raise UsageError(f"{root} is not in a git repository", "Leave out --staged and --since.")
    return repository


def _with_staging_advice(judged: Judged, repository: Repository) -> Judged:
    """Add a warning if a failing change has unstaged edits, where advice to build again would lead nowhere."""
    folder = f"{CHANGES}/{judged.id}"
    if judged.type != "change" or not errors_in(judged.findings):
        return judged
    unstaged = ("ls-files", "-z", "--modified", "--others", "--exclude-standard", "--")
    if paths := staging_area(repository).git.fields(*unstaged, *literal([repository.prefix + folder])):
        message = "only what is staged was judged, and this change has edits that are not"
        remedy = f"If they belong in this commit, run: git add {shlex.quote(folder)}"
        judged.findings.append(Finding(repository.to_project(paths[0]), 1, message, remedy, "WARNING"))
    return judged
