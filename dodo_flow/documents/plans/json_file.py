"""JSON read into typed structs, with every fault reported at its line and JSON Pointer."""

import json
import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any, TypeVar

import msgspec
from msgspec import inspect

from dodo_flow.base.errors import Finding, UnreadableError, suggest
from dodo_flow.documents.task import Fault

T = TypeVar("T")
Pointer = tuple[str | int, ...]

_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"|[{}\[\],]|[^\s{}\[\],:"]+')
_REMEDIES = {
    "`": "Remove the Markdown fence.",
    "/": "Remove the comment.",
    "\xa0": "Replace the no-break space with a plain one.",
}
"""By the character at which the parser stopped."""
_NOUNS: dict[type, str] = {
    inspect.StrType: "text",
    inspect.IntType: "a whole number",
    inspect.BoolType: "true or false",
    inspect.ListType: "a list",
}


class Place(msgspec.Struct, frozen=True):
    """Where a value's first token is. For a scalar, that is all of it."""

    line: int
    start: int
    end: int


class JsonFile:
    def __init__(self, path: str, text: str) -> None:
        self.path = path
        self._text = text
        try:
            self.data: Any = json.loads(text)
            msgspec.json.encode(self.data)  # `json` lets half of a surrogate pair through, which no file can hold.
        except (ValueError, RecursionError) as error:
            problem = f"this is not valid JSON ({getattr(error, 'msg', 'a value is too deep, too long or not text')})"
            remedy = _REMEDIES.get(text[getattr(error, "pos", 0) :][:1], "Check the commas, quotes and brackets.")
            raise UnreadableError(Finding(path, getattr(error, "lineno", 1), problem, remedy)) from None

    def convert(self, shape: type[T], more: Iterable[Fault] = ()) -> tuple[T | None, list[Finding]]:
        """The document as `shape`, or else all of its faults, with those that the caller found."""
        if faults := [*_faults(self.data, inspect.type_info(shape), ()), *more]:
            return None, sorted(map(self.finding, faults), key=lambda finding: finding.line)
        return msgspec.convert(self.data, shape), []

    def finding(self, fault: Fault) -> Finding:
        where, message, remedy = fault
        pointer = "/" + "/".join(str(step).replace("~", "~0").replace("/", "~1") for step in where)
        above = (tuple(where[:length]) for length in range(len(where), -1, -1))
        line = next(self.places[each].line for each in above if each in self.places)
        return Finding(self.path, line, f"{pointer}: {message}", remedy, locator=pointer)

    def objects(self, *where: str) -> list[tuple[int, dict[str, Any]]]:
        """The objects in the list at `where`, with their indexes, however faulty the rest is."""
        value = self.data
        for key in where:
            value = value.get(key) if isinstance(value, dict) else None
        return [each for each in enumerate(value) if isinstance(each[1], dict)] if isinstance(value, list) else []

    @cached_property
    def places(self) -> dict[Pointer, Place]:
        places = {}
        path: list[Any] = []  # None stands for a key that is still to come.
        line, counted = 1, 0
        for token in _TOKEN.finditer(self._text):
            if token[0] in "}]":
                path.pop()
            elif token[0] == ",":
                path[-1] = path[-1] + 1 if isinstance(path[-1], int) else None
            elif path and path[-1] is None:
                path[-1] = json.loads(token[0])
            else:
                line += self._text.count("\n", counted, token.start())
                counted = token.start()
                places[tuple(path)] = Place(line, *token.span())
                if token[0] in "{[":
                    path.append(None if token[0] == "{" else 0)
        return places


def _faults(value: Any, shape: inspect.Type, where: Pointer) -> Iterator[Fault]:
    """msgspec stops at the first fault, so this walks the document beside its type."""
    wanted = ""
    if isinstance(shape, inspect.Metadata):
        wanted, shape = (shape.extra_json_schema or {}).get("description", ""), shape.type
    match shape, value:
        case inspect.UnionType(types=[first, *_]), _:
            yield from () if value is None and shape.includes_none else _faults(value, first, where)
        case inspect.StructType(), dict():
            yield from _struct_faults(value, shape, where)
        case inspect.ListType(item_type=item, min_length=least), list():
            if len(value) < (least or 0):
                yield where, "the list is empty", "Add an item."
            for index, each in enumerate(value):
                yield from _faults(each, item, (*where, index))
        case inspect.LiteralType(values=choices), _:
            if not any(type(value) is type(each) and value == each for each in choices):
                yield where, f"it cannot be {_shown(value)}", f"Give {' or '.join(map(_shown, choices))}."
        case _ if not _fits(value, shape):
            yield where, f"it cannot be {_shown(value)}", f"Give {wanted or _NOUNS.get(type(shape), 'an object')}."


def _struct_faults(value: dict[str, Any], shape: inspect.StructType, where: Pointer) -> Iterator[Fault]:
    fields = {field.encode_name: field for field in shape.fields}
    for key, field in fields.items():
        if key in value:
            yield from _faults(value[key], field.type, (*where, key))
        elif field.required:
            yield (*where, key), "it is missing", "Add it."
    for key in value if shape.forbid_unknown_fields else ():
        if key not in fields:
            yield (*where, key), "unknown key", suggest(key, fields)


def _fits(value: Any, shape: inspect.Type) -> bool:
    match shape:
        case inspect.StrType(pattern=pattern):
            return isinstance(value, str) and re.search(pattern or "", value) is not None
        case inspect.IntType(ge=least, le=most):
            return type(value) is int and (least is None or value >= least) and (most is None or value <= most)
        case inspect.BoolType():
            return isinstance(value, bool)
    return isinstance(shape, inspect.AnyType)


def _shown(value: object) -> str:
    if isinstance(value, dict | list):
        return "a list" if isinstance(value, list) else "an object"
    return json.dumps(value, ensure_ascii=False)[:60]
