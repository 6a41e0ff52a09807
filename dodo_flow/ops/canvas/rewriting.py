"""Putting new content into a JSON file as a person would, so that the text of every untouched value stays."""

import json
import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import zip_longest
from typing import Any, NamedTuple

_SPACE = re.compile(r"\s*")
_DECODER = json.JSONDecoder()


class _Member(NamedTuple):
    """An item of a list, whose key is its index, or a pair of an object."""

    key: str | int
    space: str
    """What stands between the bracket or comma before the member and the member."""
    label: str
    """The key and its colon, as written."""
    text: str
    value: Any


def rewritten(text: str, content: dict[str, Any]) -> str:
    """`text`, which holds one object, edited to hold `content`. New values follow the file's own layout."""
    start, end = text.index("{"), text.rindex("}") + 1
    whole = _Member(0, "", "", text[start:end], json.loads(text[start:end]))
    return text[:start] + _Rewriter(whole).edited(whole, content, "") + text[end:]


class _Rewriter:
    def __init__(self, whole: _Member) -> None:
        first = next(_members(whole))
        self._newline = "\r\n" if "\r\n" in first.space else "\n"
        self._step = _margin(first.space, "")
        self._separators = (", ", ": ") if first.label.endswith(" ") else (",", ":")

    def edited(self, old: _Member, value: Any, margin: str) -> str:
        """The text that takes the place of `old`, whose line starts with `margin`."""
        if old.value == value:
            return old.text
        if not (isinstance(value, dict | list) and type(value) is type(old.value) and value and old.value):
            return self._written(value, margin, on_one_line=not self._step)
        members, parts = list(_members(old)), []
        last = members[-1]
        later_space = last.space if len(members) > 1 or last.space else self._separators[0][1:]
        for place, (key, new, member) in enumerate(_paired(members, value)):
            space = member.space if member and member is not members[0] else later_space
            space = space if place else members[0].space
            inner = _margin(space, margin)
            if member:
                parts.append(space + member.label + self.edited(member, new, inner))
            else:
                label = json.dumps(key, ensure_ascii=False) + self._separators[1] if isinstance(key, str) else ""
                is_compact = "\n" not in old.text or (isinstance(value, list) and "\n" not in last.text)
                parts.append(space + label + self._written(new, inner, on_one_line=is_compact))
        return old.text[0] + ",".join(parts) + old.text[len(old.text[:-1].rstrip()) :]

    def _written(self, value: Any, margin: str, *, on_one_line: bool) -> str:
        if on_one_line:
            return json.dumps(value, ensure_ascii=False, separators=self._separators)
        return json.dumps(value, ensure_ascii=False, indent=self._step).replace("\n", self._newline + margin)


def _members(container: _Member) -> Iterator[_Member]:
    text, after = container.text, 0

    def past_space(position: int) -> int:
        space = _SPACE.match(text, position)
        assert space
        return space.end()

    for index in range(len(container.value)):
        key: str | int = index
        first = start = past_space(after + 1)
        if isinstance(container.value, dict):
            key, end = _DECODER.raw_decode(text, first)
            start = past_space(past_space(end) + 1)
        value, end = _DECODER.raw_decode(text, start)
        yield _Member(key, text[after + 1 : first], text[first:start], text[start:end], value)
        after = past_space(end)


def _paired(members: list[_Member], value: Any) -> Iterator[tuple[str | int, Any, _Member | None]]:
    """Each key and value of the new container, with the member that it continues. Old keys keep their order."""
    if isinstance(value, dict):
        known = {member.key: member for member in members if member.key in value}
        yield from ((key, value[key], known.get(key)) for key in known | value)
        return
    before = [json.dumps(member.value, sort_keys=True) for member in members]
    after = [json.dumps(item, sort_keys=True) for item in value]
    for _, old_start, old_end, start, end in SequenceMatcher(None, before, after).get_opcodes():
        for index, member in zip_longest(range(start, end), members[old_start:old_end][: end - start]):
            yield index, value[index], member


def _margin(space: str, outer: str) -> str:
    return space.rpartition("\n")[2] if "\n" in space else outer
