"""The visual vocabulary that a project already has, as a digest for the ui-director."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable

from dodo_flow.base.layout import ARCHIVE
from dodo_flow.base.tree import Tree
from dodo_flow.documents.markdown.structure import line_at
from dodo_flow.workflows.ui.project import MARKUP, STYLESHEETS, is_theme, own_files, readable

MAX_FILES = 400
MAX_TOKENS = 200
MAX_VALUES = 8

_DECLARATION = re.compile(r"(?<![^\s;{\"])([$@]?[\w-]++)[ \t]*+:\s*+([^;{}<>]{1,200}+)(?=[;}])")
_DIMENSIONS = {
    "Colour": ("color", "background", "background-color", "fill"),
    "Typefaces": ("font-family", "font"),
    "Type sizes": ("font-size",),
    "Spacing": ("margin", "padding", "gap"),
    "Corners and borders": ("border-radius", "border"),
    "Shadows": ("box-shadow",),
    "Motion": ("transition", "animation"),
}
_LIBRARY = re.compile(
    r'"([^"\s]{0,60}(?:tailwind|icon|lucide|radix|@mui/|chakra|mantine|antd|bootstrap|vuetify|daisyui|styled-'
    r'|@emotion/|motion|fontsource)[^"\s]{0,60})"\s*:'
)


def survey(tree: Tree) -> str:
    """A digest of the project's tokens, values and libraries, or "" if the project has no interface yet."""
    paths = list(own_files(tree, depth=8, max_folders=2000))
    styled = [path for kinds in (STYLESHEETS, MARKUP) for path in paths if path.endswith(kinds) and ".min." not in path]
    tokens: list[str] = []
    used: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for path in styled[:MAX_FILES]:
        text = readable(tree, path).decode(errors="replace")
        for found in _DECLARATION.finditer(text):
            name, value = found[1], " ".join(found[2].split())
            if name.startswith("--") or (name[0] in "$@" and path.endswith(STYLESHEETS)):
                tokens.append(f"{name}: {value} ({path}:{line_at(text, found.start())})")
            else:
                used[name][value] += 1
    manifests = (readable(tree, path).decode(errors="replace") for path in paths if path.endswith("package.json"))
    sections = {
        "Tokens": tokens,
        "Most used values": [each for title in _DIMENSIONS if (each := _most_used(title, used))],
        "Libraries": sorted({name for text in manifests for name in _LIBRARY.findall(text)}),
        "Files to read": [*filter(is_theme, paths), *_earlier_designs(tree), *styled[:MAX_VALUES]],
    }
    return "\n".join(_section(title, lines) for title, lines in sections.items() if lines)


def _most_used(title: str, used: defaultdict[str, Counter[str]]) -> str:
    counts = sum((used[name] for name in _DIMENSIONS[title]), Counter[str]())
    values = "; ".join(f"{value} ({count}x)" for value, count in counts.most_common(MAX_VALUES))
    return values and f"{title}: {values}"


def _earlier_designs(tree: Tree) -> Iterable[str]:
    """The last archived design, and a design system kept in the way that `getdesign add` leaves one."""
    archived = (f"{ARCHIVE}/{name}ui-design.md" for name in reversed(tree.listing(ARCHIVE)))
    if last := next((path for path in archived if readable(tree, path)), None):
        yield last
    if re.search(rb"(?im)^colors:|^#.*colou?r palette", readable(tree, "DESIGN.md")):
        yield "DESIGN.md"


def _section(title: str, lines: list[str]) -> str:
    more = [f"and {len(lines) - MAX_TOKENS} more"] if len(lines) > MAX_TOKENS else []
    return f"## {title}\n\n" + "".join(f"- {line}\n" for line in [*lines[:MAX_TOKENS], *more])
