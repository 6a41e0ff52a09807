"""The files of a change as the page shows them, those that no target writes included."""

import posixpath

from dodo_flow.base.errors import UsageError
from dodo_flow.base.layout import OPENSPEC
from dodo_flow.graph.change import Change
from dodo_flow.ops.page.target import Document, rendered


def file_names(change: Change) -> list[str]:
    return [change.name(path) for path in change.tree.files(change.dir)]


def linked_file(change: Change, name: str) -> Document:
    """The file that a list or a link names. The API's token is enough to ask, so only plans and specs are given."""
    path = posixpath.normpath(change.path(name))
    if not (path.startswith(f"{OPENSPEC}/") and path.isprintable()):
        raise UsageError(f"{path} is outside {OPENSPEC}/, so the page does not show it", "Open it in your editor.")
    if (data := change.tree.read(path)) is None:
        raise UsageError(f"There is no file {path}", "Choose one from the list.")
    return rendered({change.name(path): change.file(path, data)})[0]
