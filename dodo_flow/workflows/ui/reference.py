"""The brand reference that a change names, by path or by name. flow bundles none."""

import re
import shlex
from collections.abc import Iterable

from msgspec import Struct

from dodo_flow.base import patterns
from dodo_flow.base.errors import Finding, UnreadableError, suggest
from dodo_flow.base.tree import Tree

OWN_BRANDS = "openspec/brands"
BRAND_PACKAGE = "getdesign"
INSTALLED_BRANDS = f"node_modules/{BRAND_PACKAGE}/templates"

_NAMING = re.compile(r"(?i)\bbrand reference[*_]{0,2}[:：][*_ \t]*+(?:[`\"']([^`\"'\n]+)[`\"']|([^\s,;]+))")
_FILE_TYPES = (".md", ".txt", ".css", ".json", ".yaml", ".yml")


class Reference(Struct, frozen=True):
    """`named_in` and `line` say where it is named."""

    written: str
    named_in: str
    line: int

    @property
    def name(self) -> str:
        return brand_name(self.written)

    def own_file(self, tree: Tree) -> str | None:
        """The path of the reference's file in the project, or None for a name that an installed package may have."""
        if "/" not in self.written and not self.written.lower().endswith(_FILE_TYPES):
            # `getdesign add NAME` writes the second, where the project has a DESIGN.md already.
            places = (f"{OWN_BRANDS}/{self.name}.md", f"{self.name}/DESIGN.md")
            return next((path for path in places if self.name[0] != "." and tree.read(path) is not None), None)
        path = self.written.removeprefix("./").lstrip("/")
        if patterns.leaves_project(path) or not path.lower().endswith(_FILE_TYPES) or tree.read(path) is None:
            raise self._absent(f"Give a file's path from the project's root. It may be: {', '.join(_FILE_TYPES)}.")
        return path

    def installed_file(self, tree: Tree) -> str:
        installed = _names(tree, INSTALLED_BRANDS)
        if found := filed_as(self.name, installed):
            return f"{INSTALLED_BRANDS}/{found}.md"
        known = [*_names(tree, OWN_BRANDS), *installed]
        advice = f"Save it as {OWN_BRANDS}/{self.name}.md, or fetch it: flow install brand {shlex.quote(self.name)}"
        raise self._absent(f"{suggest(self.name, known)} {advice}" if known else advice)

    def _absent(self, remedy: str) -> UnreadableError:
        return UnreadableError(
            Finding(self.named_in, self.line, f"there is no brand reference '{self.written}'", remedy)
        )


def brand_name(written: str) -> str:
    return "-".join(written.lower().split())


def is_brand_name(name: str) -> bool:
    return bool(re.fullmatch(r"\w[\w.-]*", name))


def filed_as(name: str, published: Iterable[str]) -> str | None:
    """The published name that `name` stands for. Some brands are filed under their address, as `linear.app` is."""
    return next((each for each in published if name in (each, each.partition(".")[0])), None)


def named_reference(path: str, text: str) -> Reference | None:
    """The last `Brand reference: X` in a text, since feedback is appended."""
    if not (namings := list(_NAMING.finditer(text))):
        return None
    last = namings[-1]
    written = (last[1] or last[2].rstrip(".)*_")).strip()
    return Reference(written, path, text.count("\n", 0, last.start()) + 1) if written else None


def _names(tree: Tree, folder: str) -> list[str]:
    return [name.removesuffix(".md") for name in tree.listing(folder) if name.endswith(".md")]
