"""Finds a test in JavaScript, TypeScript, Go or Rust source."""

import re
from collections.abc import Iterator
from functools import lru_cache

from msgspec import Struct

from dodo_flow.base.lazy_pattern import lazy_pattern
from dodo_flow.runners.braced_effects import effects
from dodo_flow.runners.effects import shows_nothing
from dodo_flow.runners.tokens import Language, Tokens

_DECLARING = {"describe", "suite", "context", "it", "test", "xdescribe", "fdescribe", "xit", "fit", "xtest"}
_PLACEHOLDER = lazy_pattern(r"\$\{[^{}]*\}|%[sdifjoOp#$]|\$[\w.#]+")
_DEEPEST = 50


class _Declared(Struct):
    """A test or suite. `pieces` are the fixed parts of the full name, and there is one unless the name is computed."""

    pieces: list[str]
    marks: list[range]
    code: range
    body: range | None


class _File:
    def __init__(self, language: Language, text: str) -> None:
        self.tokens = Tokens(language, text)
        self._language = language
        self._named: dict[str, list[_Declared]] = {}
        self._computed: list[_Declared] = []
        whole = range(len(self.tokens.words))
        self._named[""] = [_Declared([""], [], whole, whole)]
        for each in (_calls if language == "javascript" else _functions)(self.tokens, whole, [], []):
            (self._computed if each.pieces[1:] else self._named.setdefault(each.pieces[0], [])).append(each)

    def find(self, name: str) -> list[_Declared]:
        """Several tests can have one name. Of the computed names that fit, the most definite count."""
        name = name.partition("/")[0] if self._language == "go" else name
        if name in self._named:
            return self._named[name]
        fitting = [(len("".join(each.pieces)), each) for each in self._computed if _fits(each.pieces, name)]
        best = max((length for length, _ in fitting), default=0)
        return [each for length, each in fitting if length == best]


_file = lru_cache(maxsize=8)(_File)


def definition(language: Language, text: str, name: str) -> str | None:
    file = _file(language, text)
    found = file.find(name)
    return "\n".join(file.tokens.form(span) for each in found for span in (*each.marks, each.code)) if found else None


def is_vacuous(language: Language, text: str, name: str) -> bool:
    file = _file(language, text)
    found = file.find(name)
    if not name:
        return language == "javascript" and shows_nothing(effects(file.tokens, found[0].code, imports_count=False))
    return bool(found) and all(
        each.body is not None and shows_nothing(effects(file.tokens, each.body)) for each in found
    )


def _fits(pieces: list[str], name: str) -> bool:
    if not name.startswith(pieces[0]):
        return False
    position = len(pieces[0])
    for piece in pieces[1:-1]:
        if (position := name.find(piece, position)) < 0:
            return False
        position += len(piece)
    return name[position:].endswith(pieces[-1])


def _calls(tokens: Tokens, span: range, outer: list[str], marks: list[range]) -> Iterator[_Declared]:
    """Each `it("title", ...)`, with whatever comes between the two, as in `it.skip.each(table)("title", ...)`."""
    index = span.start
    while index < span.stop and len(marks) < _DEEPEST:
        start, index = index, index + 1
        opener = _arguments(tokens, start) if tokens.at(start) in _DECLARING else None
        if opener is None:
            continue
        arguments, index = tokens.inside(opener), tokens.after(opener)
        commas = [each for each in tokens.outermost(arguments) if tokens.at(each) == ","]
        title = tokens.at(arguments.start)
        is_literal = title[:1] in ('"', "`") and tokens.at(arguments.start + 1) in (",", ")")
        if tokens.at(start - 1) == "." and not commas:
            continue  # `pattern.test(text)`
        is_table = title[:1] == "`" or bool({"each", "for"} & {*tokens.words[start:opener]})
        pieces = ["", ""] if not is_literal else _PLACEHOLDER.split(title[1:-1]) if is_table else [title[1:-1]]
        pieces = [re.sub(r"\\(.)", r"\1", piece) for piece in pieces]
        if outer:
            pieces = [*outer[:-1], f"{outer[-1]} > {pieces[0]}", *pieces[1:]]
        body = _callback(tokens, arguments)
        yield _Declared(pieces, marks, range(start, index), body)
        if body:
            yield from _calls(tokens, body, pieces, [*marks, range(start, body.start)])


def _arguments(tokens: Tokens, start: int) -> int | None:
    """The bracket that opens the last call of a chain."""
    index, opener = start + 1, None
    while True:
        word = tokens.at(index)
        if word == "." and opener is None:
            index += 2
        elif word == "." and tokens.at(index + 1) in ("each", "for", "concurrent"):
            index, opener = index + 2, None
        elif word == "(" or (word[:1] in ('"', "`") and tokens.at(index - 1) == "each"):
            index, opener = tokens.after(index), index if word == "(" else None
        else:
            return opener


def _callback(tokens: Tokens, arguments: range) -> range | None:
    outermost = list(tokens.outermost(arguments))
    for position, index in enumerate(outermost):
        if tokens.at(index) == "=>" and tokens.at(index + 1) != "{":
            return range(
                index + 1, next((each for each in outermost[position:] if tokens.at(each) == ","), arguments.stop)
            )
        if tokens.at(index) == "{" and tokens.at(index - 1) in ("=>", ")"):
            return tokens.inside(index)
    return None


def _functions(tokens: Tokens, span: range, outer: list[str], marks: list[range]) -> Iterator[_Declared]:
    """Go's and Rust's functions, from the first attribute on, and those in Rust's modules."""
    start, keyword = span.start, None
    for index in tokens.outermost(span):
        word = tokens.at(index)
        if word == "func" and index in tokens.line_starts:
            start, keyword = index, index
        elif word in ("fn", "mod") and keyword is None:
            keyword = index
        elif word in ("{", ";"):
            if word == "{" and keyword is not None:
                path, code = [*outer, tokens.at(keyword + 1)], range(start, tokens.after(index))
                if tokens.at(keyword) != "mod":
                    yield _Declared(["::".join(path)], marks, code, tokens.inside(index))
                elif len(marks) < _DEEPEST:
                    yield from _functions(tokens, tokens.inside(index), path, [*marks, range(start, index)])
            start, keyword = tokens.after(index), None
