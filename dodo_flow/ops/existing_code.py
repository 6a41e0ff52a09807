"""The request with which a change starts that describes code which exists."""

import os
from collections.abc import Sequence

from msgspec import Struct

from dodo_flow.base import patterns
from dodo_flow.base.errors import UsageError
from dodo_flow.base.files import protocol
from dodo_flow.base.layout import IMPORTED, OPENSPEC
from dodo_flow.base.secrets import redact
from dodo_flow.engine.diffs import for_reading, unreadable
from dodo_flow.graph.project import Project
from dodo_flow.workspace.git import Repository

WORKFLOW = "existing"

_MOST_FILES = 300


class CodeRequest(Struct):
    text: str
    attachments: dict[str, bytes] = {}
    """Further files of the change, by name."""


def from_code(project: Project, given: Sequence[str]) -> CodeRequest:
    """`given` are files or folders, from the current folder. Proof is taken on HEAD, so they must be committed."""
    repository = project.require_repository()
    head = repository.head()
    files: list[str] = []
    for written in given:
        path = os.path.relpath(os.path.realpath(written), os.path.realpath(project.root))
        if patterns.leaves_project(path):
            raise UsageError(f"{written} is outside the project", f"Name files or folders in {project.root}.")
        if not (found := repository.tree_entries(head, [os.path.normpath(repository.prefix + path)])):
            if os.path.exists(written):
                raise UsageError(f"{written} is not committed", "Commit it first, so that it can be proven.")
            raise UsageError(f"{written} does not exist", "Name the files or folders that hold the code.")
        files += found
    return CodeRequest(f"{protocol('from-code')}\n\n{_listed(repository, files, ', '.join(given))}")


def from_diff(project: Project, revisions: str, remarks: str) -> CodeRequest:
    """`revisions` is `A..B`, `A...B` or `A`. Each means what B, or else HEAD, has gained since the two parted."""
    repository = project.require_repository()
    first, _, last = revisions.replace("...", "..").partition("..")
    since, end = (_commit(repository, name or "HEAD") for name in (first, last))
    if repository.git.maybe("merge-base", "--is-ancestor", end, repository.head()) is None:
        raise UsageError(f"This branch does not hold {last}", "Switch to a branch that does, or merge it first.")
    start = repository.git.maybe("merge-base", since, end) or since
    listed = _listed(repository, [each.path for each in repository.differences(start, end)], revisions)
    places = [f":(literal){repository.prefix}"] * bool(repository.prefix) + [f":(exclude){repository.prefix}{OPENSPEC}"]
    diff = for_reading(repository, repository.git("diff-tree", "-r", "-p", "--no-renames", start, end, "--", *places))
    opening = protocol("from-diff").format(start=start[:12], end=end[:12])
    return CodeRequest(f"{opening}\n\n{listed}\n{remarks}", {f"{IMPORTED}/changes.diff": redact(diff).encode()})


def _commit(repository: Repository, name: str) -> str:
    if found := repository.git.maybe("rev-parse", "--quiet", "--verify", "--end-of-options", f"{name}^{{commit}}"):
        return found
    raise UsageError(f"'{name}' names no commit", "Give a range, such as: --from-diff main..HEAD")


def _listed(repository: Repository, files: list[str], source: str) -> str:
    generated = unreadable(repository, files) if files else set()
    paths = (repository.to_project(name) for name in dict.fromkeys(files) if name not in generated)
    code = [path for path in paths if not path.startswith((f"{OPENSPEC}/", "../"))]
    if not code:
        raise UsageError(f"There is no code in {source}", "Generated files and those in openspec/ do not count.")
    if len(code) > _MOST_FILES:
        problem = f"There are {len(code):,} files in {source}, and one change describes at most {_MOST_FILES}"
        raise UsageError(problem, "Take one capability at a time.")
    return "".join(f"- `{path}`\n" for path in code)
