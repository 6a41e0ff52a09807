"""Structured replies: the schema that is asked for, and the value that is found in an agent's text."""

import json
import re
from typing import Any, TypeVar

import msgspec

T = TypeVar("T")

_OBJECT_START = re.compile(r'\{\s*["}]')
# A failed parse may read to the end of the text, so only so many are tried.
_MAX_FALSE_STARTS = 200


class UnusableReplyError(ValueError):
    pass


def schema_of(shape: type) -> dict[str, Any]:
    """The JSON Schema of `shape`, with the object itself at the top, where providers require it."""
    schema = msgspec.json.schema(shape)
    definitions = schema["$defs"]
    top = definitions.pop(schema["$ref"].rpartition("/")[2])
    return {**top, "$defs": definitions} if definitions else dict(top)


def parse(text: str, shape: type[T]) -> T:
    """The last JSON object in `text`, fenced or bare. An earlier one may be a draft, or a quotation."""
    last, position, false_starts = None, 0, 0
    decoder = json.JSONDecoder(strict=False)
    while (start := _OBJECT_START.search(text, position)) and false_starts < _MAX_FALSE_STARTS:
        try:
            last, position = decoder.raw_decode(text, start.start())
        except (ValueError, RecursionError) as error:
            # Neither an object before a broken one nor an object inside it is the answer.
            last, position = None, max(getattr(error, "pos", 0), start.start() + 1)
            false_starts += 1
    if last is None:
        raise UnusableReplyError("the reply does not end with a JSON object")
    try:
        return msgspec.convert(last, shape, strict=False)
    except msgspec.ValidationError as error:
        raise UnusableReplyError(f"the reply does not fit its schema ({error})") from None
