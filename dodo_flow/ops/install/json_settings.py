"""Adding one entry to a JSON settings file, with every byte that was there left as it was."""

import json
import re
from collections.abc import Iterator, Sequence

_GAP = re.compile(r"[\s,:]*")
_DECODER = json.JSONDecoder()


def with_item(text: str, keys: Sequence[str], item: object) -> str:
    """`text` with `item` in the list at `keys`, which is made if need be. Raises ValueError for other shapes."""
    start = len(text) - len(text.lstrip("\ufeff \t\r\n"))
    json.loads(text[start:])
    for depth, key in enumerate(keys):
        if text[start] != "{":
            raise ValueError(f"{'.'.join(keys[:depth]) or 'the file'} is not an object")
        members = dict(_members(text, start))
        if key not in members:
            value: object = [item]
            for inner in reversed(keys[depth + 1 :]):
                value = {inner: value}
            return _appended(text, start, depth, f"{json.dumps(key)}: ", value)
        start = members[key]
    if text[start] != "[":
        raise ValueError(f"{'.'.join(keys)} is not a list")
    return _appended(text, start, len(keys), "", item)


def _members(text: str, start: int) -> Iterator[tuple[str, int]]:
    """Each key of the object at `start`, and where its value begins."""
    position = _past_gap(text, start + 1)
    while text[position] != "}":
        key, end = _DECODER.raw_decode(text, position)
        position = _past_gap(text, end)
        yield key, position
        position = _past_gap(text, _DECODER.raw_decode(text, position)[1])


def _past_gap(text: str, position: int) -> int:
    return found.end() if (found := _GAP.match(text, position)) else position


def _appended(text: str, start: int, depth: int, label: str, value: object) -> str:
    container, end = _DECODER.raw_decode(text, start)
    step = found[1] if (found := re.search(r"\n([ \t]+)", text)) else "  "
    ending = "\r\n" if "\r\n" in text else "\n"
    entry = f"\n{label}{json.dumps(value, indent=step)}".replace("\n", ending + step * (depth + 1))
    cut = len(text[: end - 1].rstrip())
    closing = "" if "\n" in text[cut:end] else ending + step * depth
    return f"{text[:cut]}{',' if container else ''}{entry}{closing}{text[cut:]}"
