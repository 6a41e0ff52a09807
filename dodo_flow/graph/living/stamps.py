"""What a proof stamps of a requirement and of its tests, and whether those stamps still stand."""

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain

from xxhash import xxh3_64_hexdigest

from dodo_flow.base.tree import Tree
from dodo_flow.documents.openspec.block import divide
from dodo_flow.documents.openspec.spec import Requirement
from dodo_flow.documents.tasks.task import holds_code_too
from dodo_flow.graph.fingerprints import Source
from dodo_flow.runners import sources
from dodo_flow.runners.pieces import acts_uncalled, pieces, shorter_forms, tables_apart

Support = dict[str, dict[str, str]]

_ROW_STAMP_LENGTH = 8


def wording(requirement: Requirement) -> Source:
    """What is stamped of a requirement. Its header is left out, so that a rename keeps the proof."""
    return Source(divide(requirement)[0].partition("\n")[2].strip().encode())


def code_of(tree: Tree, test: str) -> str | None:
    """The code of the test `file::name`, or None if the file does not define it."""
    file, _, name = test.partition("::")
    text = _text(tree, file)
    return sources.definition(file, text, name) if name and text is not None else None


def stamp_of(code: str | None) -> str:
    """The same stamp as a receipt's evidence has."""
    return xxh3_64_hexdigest(code.encode()) if code else ""


def stamp_of_test(path: str, code: str | None) -> str:
    """`stamp_of` the code, but with a short stamp of its own for each row of a table, as a new row is a new test."""
    rest, rows = _rows_apart(path, code or "")
    return " ".join([stamp_of(rest), *rows]) if rows else stamp_of(code)


def stands(path: str, code: str | None, stamp: str) -> bool:
    """Whether `code` is what was stamped, or that with further rows, or further statements at its end."""
    return _stamped_part(path, code, stamp) is not None


def support_for(tree: Tree, tests: Iterable[str], helpers: Iterable[str]) -> Support:
    """Stamps of what the tests rest on, in their own files and in `helpers`: all that they name, and their set-up.

    A test whose code is not found rests on the whole of its file.
    """
    return _support(tree, {test: code_of(tree, test) for test in tests}, helpers)


def intruders(tree: Tree, tests: Mapping[str, str], support: Support) -> Iterator[tuple[str, str]]:
    """Each file and piece that the stamped tests now rest on and did not, such as a stand-in for the code."""
    codes = {test: _stamped_part(test.partition("::")[0], code_of(tree, test), it) for test, it in tests.items()}
    for path in {test.partition("::")[0] for test, it in tests.items() if not it}:
        known = pieces_in(tree, path)
        codes |= {
            f"{path}::{name}": _stamped_part(path, known.get(name), it) for name, it in support.get(path, {}).items()
        }
    for path, now in _support(tree, {test: code for test, code in codes.items() if code}, ()).items():
        yield from (
            (path, name) for name in now if name not in support.get(path, {}) and f"{path}::{name}" not in tests
        )


def fallen(tree: Tree, path: str, stamps: Mapping[str, str]) -> Iterator[str]:
    """The names of the stamped pieces that the file no longer has as they were."""
    now = pieces_in(tree, path)
    for name, stamp in stamps.items():
        is_test = name.rpartition("::")[2].startswith(("test", "Test", "it "))
        if not (stands(path, now.get(name), stamp) if is_test else name in now and stamp_of(now[name]) == stamp):
            yield name


def pieces_in(tree: Tree, path: str) -> dict[str, str]:
    text = _text(tree, path)
    return {} if text is None else pieces(path, text)


def _stamped_part(path: str, code: str | None, stamp: str) -> str | None:
    """The code less what was added since it was stamped, or None if anything else has changed."""
    stamp, *stamped_rows = stamp.split(" ")
    code, rows = _rows_apart(path, code or "") if stamped_rows else (code, {})
    forms = chain([code], shorter_forms(path, code)) if code and rows.keys() >= set(stamped_rows) else ()
    return next(
        ("\n".join([form, *map(rows.__getitem__, stamped_rows)]) for form in forms if stamp_of(form) == stamp), None
    )


def _rows_apart(path: str, code: str) -> tuple[str, dict[str, str]]:
    rest, tables = tables_apart(path, code)
    rows = (f"{number} {row}" for number, table in enumerate(tables) for row in table)
    return rest, {stamp_of(row)[:_ROW_STAMP_LENGTH]: row for row in rows}


def _support(tree: Tree, codes: Mapping[str, str | None], helpers: Iterable[str]) -> Support:
    unplaced = {test.partition("::")[0] for test, code in codes.items() if code is None}
    files = dict.fromkeys([*(test.partition("::")[0] for test in codes), *helpers])
    unused = {
        (path, name): code
        for path in files
        if not holds_code_too(path)
        for name, code in pieces_in(tree, path).items()
        if not codes.get(f"{path}::{name}")
    }
    words = _words([*filter(None, codes.values()), *(test.partition("::")[2] for test in codes)])
    support: Support = {}
    while used := [key for key, code in unused.items() if key[0] in unplaced or _is_used(key[1], code, words)]:
        for path, name in used:
            code = unused.pop((path, name))
            support.setdefault(path, {})[name] = stamp_of(code)
            words |= _words([code])
    return {path: dict(sorted(support[path].items())) for path in sorted(support)}


def _is_used(name: str, code: str, words: set[str]) -> bool:
    """A member of a class or a suite counts only where that holds one of the tests, or is named."""
    owner, _, member = name.rpartition("::")
    is_called = member in words or (bool(owner) and member.startswith("__"))
    return (is_called or acts_uncalled(name, code)) and _words([owner]) <= words


def _words(codes: Iterable[str]) -> set[str]:
    return {word for code in codes for word in re.findall(r"[\w$]+", code)}


def _text(tree: Tree, path: str) -> str | None:
    if (data := tree.read(path)) is None:
        return None
    return data.hex() if b"\0" in data else Source(data).text
