"""Structured replies: the schema that is asked for, and the value that is found in an agent's text."""

import json
import re
from typing import Any, Literal, TypeVar, get_origin, get_type_hints

import msgspec

T = TypeVar("T")

_OBJECT_START = re.compile(r'\{\s*["}]')
_ENDS_ITS_LINE = re.compile(r"[ \t\r]*(?:```)?$", re.MULTILINE)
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
    fields = get_type_hints(shape)
    if (found := _last_object(text, set(fields))) is None:
        raise UnusableReplyError("the reply does not end with a JSON object")
    # Models write null for what they have nothing to say of, and "PASS" for "pass".
    given = {
        name: value.lower() if isinstance(value, str) and get_origin(fields.get(name)) is Literal else value
        for name, value in found.items()
        if value is not None
    }
    try:
        # Half of a surrogate pair is valid JSON, but could not be stored.
        return msgspec.json.decode(
            json.dumps(given, ensure_ascii=False).encode(errors="replace"), type=shape, strict=False
        )
    except (msgspec.DecodeError, RecursionError) as error:
        raise UnusableReplyError(f"the reply does not fit its schema ({error})") from None


def _last_object(text: str, keys: set[str]) -> dict[str, Any] | None:
    last, is_settled, position, false_starts = None, False, 0, 0
    decoder = json.JSONDecoder(strict=False)
    while start := _OBJECT_START.search(text, position):
        try:
            found, position = decoder.raw_decode(text, start.start())
        except (ValueError, RecursionError) as error:
            # Neither an object before a broken one nor an object inside it is the answer.
            last, is_settled, position = None, False, max(getattr(error, "pos", 0), start.start() + 1)
            false_starts += 1
            if false_starts == _MAX_FALSE_STARTS:
                break
        else:
            ends_its_line = bool(_ENDS_ITS_LINE.match(text, position))
            # A sentence after the answer may well mention `{}`.
            if ends_its_line or keys & found.keys() or not is_settled:
                last, is_settled = found, ends_its_line
    return last
