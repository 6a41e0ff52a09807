"""What counts as styling. A component may change only if, with its styling taken out, it reads as it did."""

import re
from collections.abc import Iterator
from itertools import filterfalse

from dodo_flow.base import patterns
from dodo_flow.base.errors import Finding
from dodo_flow.documents.tasks.task import Task
from dodo_flow.workflows.ui.project import MARKUP, SCRIPTS, STYLESHEETS, is_theme

_ASSETS = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".avif", ".ico", ".svg", ".woff", ".woff2", ".ttf", ".otf")
_PURE_STYLING = (*STYLESHEETS, *_ASSETS, ".snap")
_REMEDY = "A restyle changes only stylesheets, themes, classes, styles, images, fonts and snapshots."

_STRING = r"""(?<!\\)(?:"(?:\\.|[^"\\\n])*+"|'(?:\\.|[^'\\\n])*+')"""
_STYLING = re.compile(
    r"(?s)<style\b[^<>]*+>(?:(?!</?style\b).)*+</style>"
    r"|<link\b(?=[^<>]*?(?:rel=[\"']?(?:stylesheet|preconnect)|as=[\"']?font))(?![^<>]*?\son\w+=)[^<>]*+>"
    r"|\bimport\s+(?:\w+\s+from\s+)?[\"'][^\"'\n]+\.(?:css|scss|sass|less)[\"'];?"
    r"|(?P<tag>\b(?:css|keyframes|createGlobalStyle|styled(?:\.\w+|\(\w+\)))(?:<[^<>`]*>)?)(?P<css>`[^`]*+`)"
    r"|(?<=\s)(?<!const )(?<!let )(?<!var )(?P<bound>(?:v-bind)?:)?(?:class|className|style|sx)="
    r"(?:(?P<quoted>\"[^\"]*+\"|'[^']*+')|(?=\{))"
    r"|(?P<helper>\b(?:cva|clsx|cn|classNames|twMerge|tv)(?=\())"
)
_BRACKET = re.compile(rf"{_STRING}|[(){{}}]")
_HARMLESS_CALL = re.compile(r"\b(?:cva|clsx|cn|cx|classNames|classnames|twMerge|tv|var|calc)\(")
_EFFECT = re.compile(r"[\w)\].]\s*+\(|(?<![=!<>])=(?![=>])|\+\+|\b(?:await|new|delete|import|require|function)\b")
_INSERTION = re.compile(r"\$\{(?:[^{}]|\{[^{}]*+\})*+\}")
_WORD = re.compile(r"\w+|\S")


def check_styling_only(path: str, before: str | None, after: str | None) -> list[Finding]:
    if path.endswith(".svg") and re.search(r"<script|\son\w+=", after or ""):
        return [Finding(path, 1, "this image holds a script", _REMEDY)]
    if path.lower().endswith(_PURE_STYLING) or (is_theme(path) and path.endswith(".json")):
        return []
    if not _may_be_styled(path):
        return [Finding(path, 1, "this file is not styling", _REMEDY)]
    without_styling = _without_values if is_theme(path) else _without_styling
    old, new = (list(_words(without_styling(text or ""))) for text in (before, after))
    if [word for word, _ in old] == [word for word, _ in new]:
        return []
    differing = (line for (was, _), (word, line) in zip(old, new, strict=False) if was != word)
    line = next(differing, new[min(len(old), len(new) - 1)][1] if new else 1)
    return [Finding(path, line, "this changes logic, text or structure", _REMEDY)]


def check_plan(path: str, contract: str, tasks: list[Task], design: str) -> list[Finding]:
    """Findings for tasks whose diff would have to be refused, so that such a plan is not approved and paid for."""
    faults = []
    for task in tasks:
        for pattern in filterfalse(_may_be_styled, task.writes):
            faults.append((pattern, f"task {task.id} would write {pattern}, which is not styling", _REMEDY))
        if task.kind == "code" and design not in task.covers:
            remedy = f"Add 'covers: [{design}]', so that an edit to the design rebuilds it."
            faults.append((f'"{task.id}"', f"task {task.id} does not cover the design", remedy))
    start = max(contract.rfind("\ntasks:"), 0)
    return [
        Finding(path, contract.count("\n", 0, max(contract.find(mention, start), start)) + 1, message, remedy)
        for mention, message, remedy in faults
    ]


def _may_be_styled(pattern: str) -> bool:
    """Whether a path, or anything that a folder or glob covers, could hold styling."""
    name = pattern.rpartition("/")[2].lower()
    is_open = "." not in name or patterns.is_glob(name.rpartition(".")[2])
    return is_open or is_theme(pattern) or name.endswith(_PURE_STYLING + MARKUP + SCRIPTS)


def _without_styling(text: str) -> str:
    """`text` with its styling taken out. Line breaks are kept, so that the rest keeps its line numbers."""
    kept, position = [], 0
    while found := _STYLING.search(text, position):
        opens = found["helper"] or found[0].endswith("=")
        end = _end_of_brackets(text, found.end()) if opens else found.end()
        if opens:
            code = text[found.end() : end]
        elif found["bound"]:
            code = found["quoted"][1:-1]
        else:
            code = found["css"] or " ".join(re.findall(r"\{[^{}]*\}", found["quoted"] or ""))
        left = (found["tag"] or found["helper"] or "") + " " + _effects(code).replace("\n", " ")
        kept += [text[position : found.start()], left, "\n" * text.count("\n", found.start(), end)]
        position = end
    return "".join([*kept, text[position:]])


def _without_values(theme: str) -> str:
    return "\n".join(_effects(re.sub(r"^\s*(?://|/?\*).*", "", line)) for line in theme.split("\n"))


def _effects(code: str) -> str:
    """The shape of `code` if it calls or assigns, or "" if it only picks among values, which is styling."""
    shape = re.sub(rf"{_STRING}|(`[^`]*+`)", lambda text: '""' + "".join(_INSERTION.findall(text[1] or "")), code)
    return shape if _EFFECT.search(_HARMLESS_CALL.sub("[", shape)) else ""


def _end_of_brackets(text: str, start: int) -> int:
    depth = 0
    for found in _BRACKET.finditer(text, start):
        depth += (found[0] in ("(", "{")) - (found[0] in (")", "}"))
        if depth == 0:
            return found.end()
    return len(text)


def _words(text: str) -> Iterator[tuple[str, int]]:
    for number, line in enumerate(text.split("\n"), 1):
        for word in _WORD.findall(line):
            yield word, number
