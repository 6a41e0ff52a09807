"""JSON read into typed structs, with every fault reported at its line and JSON Pointer."""

import json
import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any, TypeVar

import msgspec

from dodo_flow.base.errors import Fault, Finding, UnreadableError, suggest
from dodo_flow.documents.markdown.structure import line_at

T = TypeVar("T")
Pointer = tuple[str | int, ...]

_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"|[{}\[\],]|[^\s{}\[\],:"]+')
_REMEDIES = {
    "`": "Remove the Markdown fence.",
    "/": "Remove the comment.",
    "\xa0": "Replace the no-break space with a plain one.",
}
"""By the character at which the parser stopped."""
_NOUNS = {"string": "text", "integer": "a whole number", "boolean": "true or false", "array": "a list"}


class JsonPlace(msgspec.Struct, frozen=True):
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
        faults = list(more)
        try:
            document = msgspec.convert(self.data, shape)
        except msgspec.ValidationError as error:
            faults[:0] = _shape_faults(self._text, shape) or [((), str(error), "Correct that value.")]
        return (None, sorted(map(self.finding, faults), key=lambda each: each.line)) if faults else (document, [])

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
    def places(self) -> dict[Pointer, JsonPlace]:
        places = {}
        path: list[Any] = []  # None stands for a key that is still to come.
        for token in _TOKEN.finditer(self._text):
            if token[0] in "}]":
                path.pop()
            elif token[0] == ",":
                path[-1] = path[-1] + 1 if isinstance(path[-1], int) else None
            elif path and path[-1] is None:
                path[-1] = json.loads(token[0])
            else:
                places[tuple(path)] = JsonPlace(line_at(self._text, token.start()), *token.span())
                if token[0] in "{[":
                    path.append(None if token[0] == "{" else 0)
        return places


def _shape_faults(text: str, shape: type) -> list[Fault]:
    """Every way in which `text` departs from `shape`. msgspec stops at the first, so jsonschema is asked."""
    from jsonschema import Draft202012Validator  # type: ignore[import-untyped]

    try:
        # JSON Schema takes 1.0 for a whole number, and msgspec does not. As bytes, such a number fits no type.
        errors = Draft202012Validator(msgspec.json.schema(shape)).iter_errors(json.loads(text, parse_float=str.encode))
        return list(dict.fromkeys(fault for error in errors for fault in _explained(error)))
    except RecursionError:
        return []


def _explained(error: Any) -> Iterator[Fault]:
    """One of jsonschema's errors, in flow's words."""
    where, value, schema = tuple(error.absolute_path), error.instance, error.schema
    match error.validator:
        case "anyOf":
            yield from (fault for each in error.context if each.validator_value != "null" for fault in _explained(each))
        case "required":
            yield from (((*where, key), "it is missing", "Add it.") for key in schema["required"] if key not in value)
        case "additionalProperties":
            known = schema["properties"]
            yield from (((*where, key), "unknown key", suggest(key, known)) for key in value if key not in known)
        case "minItems":
            yield where, "the list is empty", "Add an item."
        case "enum":
            yield where, f"it cannot be {_shown(value)}", f"Give {' or '.join(map(_shown, schema['enum']))}."
        case _:
            noun = _NOUNS.get(schema["type"])
            wanted = schema.get("description", noun) if noun else "an object"
            yield where, f"it cannot be {_shown(value)}", f"Give {wanted}."


def _shown(value: object) -> str:
    if isinstance(value, dict | list):
        return "a list" if isinstance(value, list) else "an object"
    return json.dumps(value, ensure_ascii=False, default=float)[:60]
