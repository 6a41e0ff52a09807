"""Document templates: the user's own, or a built-in skeleton with its guide."""

from msgspec import Struct

from dodo_flow.base.errors import suggest
from dodo_flow.base.files import bundled
from dodo_flow.base.settings.workflow_language import TargetSpec, as_list
from dodo_flow.base.tree import Checkout, Tree

# No path in flow.yaml may hold "//", so a repository cannot use this to put outside files in a prompt.
_OUTSIDE_THE_PROJECT = "file://"


class Template(Struct):
    skeleton: str
    guide: str = ""
    built_in: bool = False


def find(name: str, tree: Tree) -> Template | None:
    """The template of this name, or None. A bare name may be built in; any other is a path from the project's root."""
    built_in = Checkout(bundled("templates"), trusted=True)
    if "/" not in name and (skeleton := built_in.text(f"documents/{name}")) is not None:
        return Template(skeleton, built_in.text(f"guides/{name}") or "", built_in=True)
    if name.startswith(_OUTSIDE_THE_PROJECT):
        tree, name = tree.outside(), name.removeprefix(_OUTSIDE_THE_PROJECT)
    skeleton = tree.text(name.lstrip("/"))
    return None if skeleton is None else Template(skeleton)


def named_in(spec: TargetSpec, tree: Tree) -> list[Template]:
    return [template for name in as_list(spec.template) if (template := find(name, tree))]


def name_for(path: str) -> str:
    """The name of an OpenSpec schema's template, which may be in the user's data folder."""
    return _OUTSIDE_THE_PROJECT + path if path.startswith("/") else f"/{path}"


def nearest(name: str) -> str:
    return suggest(name, (file.name for file in (bundled("templates") / "documents").iterdir()))
