"""Whether a project has a user interface, and whether a change touches it. `flow status` asks, so this is cheap."""

import contextlib
import re
from collections.abc import Iterator

from msgspec import Struct

from dodo_flow.base import patterns
from dodo_flow.base.errors import UnreadableError
from dodo_flow.base.tree import Tree

STYLESHEETS = (".css", ".scss", ".sass", ".less")
MARKUP = (".html", ".htm", ".jsx", ".tsx", ".vue", ".svelte", ".astro")
SCRIPTS = (".js", ".mjs", ".cjs", ".ts", ".mts", ".cts")

# Other people's code, build output, and pages about the product rather than of it.
_NOT_THE_PRODUCT = frozenset(
    {"node_modules", "vendor", "third_party", "venv", "__pycache__", "openspec"}
    | {"build", "_build", "dist", "out", "target", "_site", "coverage", "htmlcov"}
    | {"doc", "docs", "examples", "samples", "test", "tests", "__tests__", "testdata", "fixtures"}
)
_LIKELY = frozenset(("app", "apps", "client", "frontend", "public", "src", "static", "styles", "ui", "web"))
_CONFIGS = ("tailwind.config.", "next.config.", "nuxt.config.", "svelte.config.", "astro.config.", "angular.json")
_FRAMEWORK = rb'"(?:react|preact|vue|svelte|solid-js|lit|astro|next|nuxt|tailwindcss|@angular/core)"\s*:'
_DECLARATION = r"(?im)(?:^|[.;] )[ \t>*+_#-]{0,9}(?:user interface|ui|frontend)[*_ ]{0,3}[:：][*_`\" \t]*(.+)"
_NONE = r"(?i)(?:none|no|n/a|unchanged|untouched|no changes?|无)[*_`\"]*\s*(?:$|[.,;(。—–]|- )"
_THEME = r"(?i)(?:^|/)(?:tailwind\.config|(?:[\w-]+\.)?theme|design[-.]tokens|[\w-]+\.tokens)\.(?:[cm]?[jt]s|json)$"


class Signs(Struct, frozen=True):
    framework: bool
    files: list[str]
    """Pages, components and stylesheets. They are not listed once a framework is found."""


def frontend_signs(tree: Tree) -> Signs:
    files = []
    for path in own_files(tree, depth=3, max_folders=100):
        name = path.rpartition("/")[2]
        if name.startswith(_CONFIGS) or (name == "package.json" and re.search(_FRAMEWORK, readable(tree, path))):
            return Signs(True, [])
        if name.endswith(STYLESHEETS + MARKUP):
            files.append(path)
    return Signs(False, files)


def own_files(tree: Tree, *, depth: int, max_folders: int) -> Iterator[str]:
    """The product's web files, nearest first. What git ignores is left out, so that a fresh clone agrees."""
    level: list[tuple[str, list[tuple[str, bool]]]] = [("", [])]
    for _ in range(depth):
        level.sort(key=lambda each: _LIKELY.isdisjoint(each[0].split("/")))
        visited, level = level[:max_folders], []
        max_folders -= len(visited)
        for folder, rules in visited:
            names = _listing(tree, folder)
            if ".gitignore" in names:
                rules = rules + _ignore_rules(folder, readable(tree, f"{folder}.gitignore").decode(errors="replace"))
            for name in names:
                is_wanted = name.endswith(("/", ".json", *STYLESHEETS, *MARKUP, *SCRIPTS)) and name[0] != "."
                if not is_wanted or name[:-1] in _NOT_THE_PRODUCT:
                    continue
                path = folder + name
                if next((ignores for rule, ignores in reversed(rules) if _applies(rule, path)), False):
                    continue
                if name.endswith("/"):
                    level.append((path, rules))
                else:
                    yield path


def declared_touch(text: str) -> bool | None:
    """What a line `User interface: ...` says, or None if there is no such line."""
    found = re.search(_DECLARATION, text)
    return None if found is None else not re.match(_NONE, found[1])


def is_theme(path: str) -> bool:
    """Whether this is a script or JSON file in which, by its name, design tokens are defined."""
    return re.search(_THEME, path) is not None


def readable(tree: Tree, path: str) -> bytes:
    """A file's bytes, or none if it cannot be read. An unreadable file in a survey is no fault of any change."""
    with contextlib.suppress(UnreadableError):
        return tree.read(path) or b""
    return b""


def _listing(tree: Tree, folder: str) -> list[str]:
    with contextlib.suppress(UnreadableError):
        return tree.listing(folder.rstrip("/"))
    return []


def _ignore_rules(folder: str, gitignore: str) -> list[tuple[str, bool]]:
    """Each line as a pattern from the project's root, and whether it ignores or takes back."""
    rules = []
    for line in map(str.strip, gitignore.removeprefix("\ufeff").splitlines()):
        if line and line[0] != "#":
            rule = line.removeprefix("!")
            anywhere = "" if "/" in rule.rstrip("/") else "**/"
            rules.append((folder + anywhere + rule.lstrip("/"), rule == line))
    return rules


def _applies(rule: str, path: str) -> bool:
    # Compiling every line of a long .gitignore would cost more than all the rest of the survey.
    fixed = max(rule.replace("?", "*").replace("/", "*").split("*"), key=len)
    return fixed in path and patterns.matches(path.rstrip("/"), [rule])
