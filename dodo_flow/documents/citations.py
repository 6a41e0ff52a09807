"""Citations: `path:line` or `path:first-last`, with the path given from the project's root."""

import re
from collections.abc import Iterator
from functools import cache

from msgspec import Struct

from dodo_flow.base.patterns import leaves_project
from dodo_flow.base.tree import Tree
from dodo_flow.documents.markdown.report import Report

_IN_PATH = r"[^\s\0`|,;，；、：。（]"
_CITATION = re.compile(rf"(?<!{_IN_PATH})((?:(?!:){_IN_PATH})++):(\d{{1,9}}(?:[-–,]\d{{1,9}})*+)(?!\w|\.\d)")
_FILE_NAME = re.compile(r"\.[A-Za-z]\w*$|[A-Z]\w*file$")
# A host with its port, and an image with its tag, are written just as a citation is.
_HOST = re.compile(r"[\w.@-]+\.(?:com|org|net|io|dev|internal|local)(?:/[\w/-]+)?")
_OPENERS = "([<*\"'“"
_LONGEST_PATH = 255


class Citation(Struct, frozen=True):
    path: str
    lines: tuple[int, ...]


def citations(text: str, tree: Tree) -> Iterator[Citation]:
    for match in _CITATION.finditer(text):
        # Brackets may open a remark or belong to the path, and in backticks a path may hold spaces.
        before = text[max(0, match.end(1) - _LONGEST_PATH) : match.end(1)]
        readings = [each.removeprefix("./") for each in (match[1], match[1].lstrip(_OPENERS), before.split("`")[-1])]
        found = next((each for each in readings if content(each, tree) is not None), None)
        if found or _names_a_file(readings[1], tree):
            yield Citation(found or readings[1], tuple(map(int, re.findall(r"\d+", match[2]))))


def cites(text: str, tree: Tree) -> bool:
    return any(citations(text, tree))


def require_citation(report: Report, line: int, text: str, tree: Tree) -> None:
    if not cites(text, tree):
        report.fault(line, "this cites no source", "Add the `path:line` that shows it, or remove it.")


def require_cited_items(report: Report, title: str, tree: Tree) -> None:
    for item in report.section(title).entries():
        require_citation(report, item.line, item.text, tree)


def check_citations(report: Report, tree: Tree) -> None:
    length_of = cache(lambda path: None if (data := content(path, tree)) is None else len(data.splitlines()))
    for number, line in enumerate(report.outline.visible.split("\n"), 1):
        for cited in citations(line, tree):
            if (length := length_of(cited.path)) is None:
                remedy = "Give the path from the project's root. Write a host and port as a URL."
                report.fault(number, f"the cited file {cited.path} does not exist", remedy)
            elif beyond := [each for each in cited.lines if not 1 <= each <= length]:
                remedy = f"It has {length} lines. Cite the line as it is now."
                report.fault(number, f"{cited.path} has no line {beyond[0]}", remedy)


def is_in_project(path: str) -> bool:
    return not path.startswith("/") and not leaves_project(path) and "\0" not in path


def content(path: str, tree: Tree) -> bytes | None:
    return tree.read(path) if is_in_project(path) and len(path.encode()) < _LONGEST_PATH else None


def _names_a_file(path: str, tree: Tree) -> bool:
    if len(path) > _LONGEST_PATH or _HOST.fullmatch(path):
        return False
    return bool(_FILE_NAME.search(path)) or ("/" in path and path.partition("/")[0] in tree.folders(""))
