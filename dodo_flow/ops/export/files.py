"""Writing exports without touching a person's files.

A page ends in a comment with its owner and a hash of the rest. Only a page for which that still holds is flow's.
The owner of a plan's pages is its file, since two plans may have one name, and a plan may get another.
"""

import re
from pathlib import Path
from urllib.parse import quote, unquote

from msgspec import Struct
from xxhash import xxh3_64_hexdigest

from dodo_flow.base.errors import FlowError
from dodo_flow.base.files import write_atomically
from dodo_flow.documents.plans import workflow_json
from dodo_flow.documents.plans.plan import slug
from dodo_flow.documents.plans.step_pages import claude_page, overview
from dodo_flow.documents.plans.workflow_json import Kind, WorkflowFile
from dodo_flow.graph.project import Project

_SEAL = re.compile(rb"\n\n<!-- flow export ([\w-]+)(?: from (\S+))? ([0-9a-f]{16}) -->\s*\Z")
_KINDS: tuple[Kind, ...] = ("command", "agent")


class Exported(Struct):
    written: list[str] = []
    current: list[str] = []
    removed: list[str] = []
    kept: list[str] = []


class _Owner(Struct, frozen=True):
    name: str
    file: str = ""
    """Empty for the steps of a change or of a named workflow."""

    def is_same_as(self, other: "_Owner") -> bool:
        return self.file == other.file if self.file else self == other


def export_claude(project: Project, workflow: WorkflowFile, kind: Kind | None, source: str = "") -> Exported:
    """Write a page for each step, and remove this workflow's pages of steps that are gone. Other pages stay.

    `source` is the path of the file that the workflow was read from.
    """
    exported, owner, predecessors = Exported(), _owner(workflow, source), workflow.predecessors()
    # Listing comes first, as it refuses a folder that is a link to somewhere outside the project.
    folders = [f".claude/{each}s" for each in _KINDS]
    present = sorted(f"{folder}/{name}" for folder in folders for name in project.tree.listing(folder))
    pages = {}
    for node in workflow.nodes:
        own_kind = kind or workflow.kind_of(node)
        page = claude_page(workflow, node, own_kind, predecessors[node.id])
        pages[f".claude/{own_kind}s/{node.id}.md"] = _sealed(page, owner)
    for path, data in pages.items():
        _place(project.root / path, path, data, exported, may_replace=_may_take_over(project, owner, path))
    for path in (each for each in present if each.endswith(".md") and each not in pages):
        if (earlier := _owner_of(project.root / path)) and owner.is_same_as(earlier):
            (project.root / path).unlink()
            exported.removed.append(path)
    return exported


def export_page(workflow: WorkflowFile, file: Path, *, force: bool) -> Exported:
    page = _sealed(overview(workflow), _owner(workflow))
    return _export_one(file, page, may_replace=force or _owner_of(file) is not None)


def export_json(workflow: WorkflowFile, file: Path, *, force: bool) -> Exported:
    """Write a workflow.json. The format cannot say who wrote a file, so only `force` replaces other content."""
    return _export_one(file, workflow_json.render(workflow), may_replace=force)


def require_checks(workflow: WorkflowFile) -> None:
    if bare := [node.id for node in workflow.nodes if not node.acceptance]:
        raise FlowError(
            f"Every node of a workflow.json needs a command, and the plan gives none for {', '.join(bare[:5])}"
            + (f" and {len(bare) - 5} more" if len(bare) > 5 else ""),
            "Import the plan, build its contract, then export the change.",
        )


def _may_take_over(project: Project, owner: _Owner, page: str) -> bool:
    """Whether the page is the owner's, or is of the same name and has no file of its own, as after a move."""
    if (earlier := _owner_of(project.root / page)) is None:
        return False
    return owner.is_same_as(earlier) or (owner.name == earlier.name and not (project.root / earlier.file).is_file())


def _export_one(file: Path, data: bytes, *, may_replace: bool) -> Exported:
    _place(file, str(file), data, exported := Exported(), may_replace=may_replace)
    if exported.kept:
        raise FlowError(f"{file} exists, and may hold your work", "Name another file with -o, or replace it: --force")
    return exported


def _place(file: Path, shown: str, data: bytes, exported: Exported, *, may_replace: bool) -> None:
    if _content(file) == data:
        exported.current.append(shown)
    elif file.is_symlink() or (file.exists() and not (may_replace and file.is_file())):
        exported.kept.append(shown)
    else:
        write_atomically(file, data)
        exported.written.append(shown)


def _owner(workflow: WorkflowFile, source: str = "") -> _Owner:
    return _Owner(slug(workflow.name) or xxh3_64_hexdigest(workflow.name.encode()), source)


def _sealed(page: str, owner: _Owner) -> bytes:
    data = re.sub(r"\r\n?", "\n", page).encode()
    mark = f"{owner.name} from {quote(owner.file)}" if owner.file else owner.name
    return data + f"\n\n<!-- flow export {mark} {xxh3_64_hexdigest(data)} -->\n".encode()


def _owner_of(file: Path) -> _Owner | None:
    data = _content(file) or b""
    seal = _SEAL.search(data)
    if not seal or seal[3].decode() != xxh3_64_hexdigest(data[: seal.start()]):
        return None
    return _Owner(seal[1].decode(), unquote(seal[2] or b""))


def _content(file: Path) -> bytes | None:
    """A regular file's bytes with LF endings, since git may have checked an export out with CRLF."""
    return file.read_bytes().replace(b"\r\n", b"\n") if file.is_file() and not file.is_symlink() else None
