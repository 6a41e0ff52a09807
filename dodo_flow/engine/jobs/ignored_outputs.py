"""Files that an agent wrote within its boundary and that git ignores. No commit can hold them."""

from collections.abc import Callable, Collection

from dodo_flow.base import patterns
from dodo_flow.base.files import write_atomically
from dodo_flow.engine.landing.checkout import Rewrite, rewrite_files
from dodo_flow.engine.rejection import RejectedError
from dodo_flow.engine.session import Session
from dodo_flow.store.notes import Files
from dodo_flow.workspace.workspace import Workspace

_BY_PRODUCTS = (
    *(f"**/{name}" for name in ("node_modules", "vendor", "venv", "build", "dist", "out", "target", "coverage")),
    *(f"**/{name}" for name in ("__pycache__", "htmlcov", "tmp", "bin", "obj", ".DS_Store", ".*cache*", ".coverage*")),
    *(f"**/*.{suffix}" for suffix in ("pyc", "log", "egg-info", "tsbuildinfo", "o", "so", "class")),
    "**/.*/*",
)


def collected(
    session: Session, workspace: Workspace, boundary: Collection[str], may_write: Callable[[str], bool]
) -> Files:
    """Each such path, less the usual by-products of tools. A file that the boundary names has its content stored."""
    found = workspace.ignored_outputs()
    named = [path for path in boundary if patterns.matches(path, found) and (workspace.root / path).is_file()]
    within = (path for path in found if may_write(path) or any(patterns.matches(each, [path]) for each in boundary))
    others = [path for path in within if not patterns.matches(path, _BY_PRODUCTS)]
    content = session.project.local.content
    return dict.fromkeys(others, "") | {
        path: content.put((workspace.root / path).read_bytes())
        for path in named
        if may_write(path) and not (workspace.root / path).is_symlink()
    }


def refuse_unnamed(ignored: Files, made_by_checks: Collection[str]) -> None:
    """Work that the commit would silently lack goes back to the agent, which may also say that it is no work."""
    named = [path for path, key in ignored.items() if key]
    unnamed = (path for path, key in ignored.items() if not key and path not in made_by_checks)
    if lost := [path for path in unnamed if not any(patterns.matches(each, [path]) for each in named)]:
        raise RejectedError(
            f"it wrote files that git ignores, so no commit can hold them: {', '.join(lost[:10])}\n"
            "They are gone from the workspace. If the work needs them, put them where git tracks them, or answer that "
            "you are blocked and need .gitignore. If they were by-products, leave none behind."
        )


def restore_ignored(session: Session, workspace: Workspace, ignored: Files) -> None:
    """Give the next call the stored files, which the patch of the earlier work lacks."""
    for path, key in ignored.items():
        file, data = workspace.root / path, session.project.local.content.get(key) if key else None
        if data is not None and file.resolve().is_relative_to(workspace.root.resolve()):
            write_atomically(file, data)


def deliver(session: Session, target: str, ignored: Files) -> None:
    """Put the files that the boundary names in the checkout, uncommitted. One that is there already is the user's."""
    content, root = session.project.local.content, session.project.root
    for path, key in ignored.items():
        if key and (data := content.get(key)) is not None:
            rewrite_files(session.project, {path: _unless_present(data)})
            if (root / path).read_bytes() == data:
                session.emit("note", target, f"git ignores {path}, so it is in your checkout and in no commit")
            else:
                kept = content.folder / key
                session.emit("note", target, f"git ignores {path}. Yours stays, and the agent's version is {kept}")


def _unless_present(data: bytes) -> Rewrite:
    return lambda current: data if current is None else current
