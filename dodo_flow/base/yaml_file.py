"""YAML that people write, read into typed structs, with every fault reported at its line.

Scalars are read as text and converted only where a field's type asks for it, so `1.10` stays "1.10" and `no`
stays "no". A key with no value counts as absent.
"""

import re
import types
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin

import msgspec
import yaml

from dodo_flow.base.errors import Finding, KeyPath, UnreadableError, suggest

MAX_NODES = 500_000
MAX_DEPTH = 50
MAX_CHARACTERS = 16 * 1024 * 1024

T = TypeVar("T")

_NULLS = ("", "~", "null", "Null", "NULL")
_NOUNS = {str: "text", int: "a whole number", float: "a number", bool: "true or false"}


class _TooLargeError(Exception):
    def __init__(self, node: yaml.Node) -> None:
        self.node = node


class _BoundedLoader(yaml.CBaseLoader):
    """A loader that counts nodes and depth. The composer recurses in C, where a deep document overflows the stack."""

    _depth = _nodes = 0

    def descend_resolver(self, parent: yaml.Node | None, index: object) -> None:
        self._nodes += 1
        if parent and (self._depth > MAX_DEPTH or self._nodes > 2 * MAX_NODES):  # Keys are nodes too.
            raise _TooLargeError(parent)
        self._depth += 1

    def ascend_resolver(self) -> None:
        self._depth -= 1


class YamlFile:
    """One parsed document. `first_line` is where it starts in its file, for a block inside Markdown."""

    def __init__(self, path: str, text: str, first_line: int = 1) -> None:
        self.path = path
        self._first_line = first_line
        self._nodes_left = MAX_NODES
        self._characters_left = MAX_CHARACTERS
        self._repeats: list[Finding] = []
        self._pairs: dict[yaml.Node, dict[str | int, tuple[yaml.Node, yaml.Node]]] = {}
        try:
            self._root: yaml.Node | None = yaml.compose(text, Loader=_BoundedLoader)
            data = self._plain(self._root, 0) if self._root else None
        except _TooLargeError as error:
            problem = f"the YAML expands to over {MAX_NODES:,} values, {MAX_DEPTH} levels or {MAX_CHARACTERS >> 20} MiB"
            remedy = "Use fewer aliases and levels."
            raise UnreadableError(Finding(path, self._line(error.node), problem, remedy)) from None
        except yaml.YAMLError as error:
            mark = getattr(error, "problem_mark", None)
            problem = f"this is not valid YAML ({getattr(error, 'problem', None) or getattr(error, 'reason', '')})"
            offset = min(mark.line, text.rstrip().count("\n")) if mark else 0
            raise UnreadableError(Finding(path, first_line + offset, problem, _remedy(text, offset))) from None
        self.data: Any = {} if data is None else data

    def convert(self, shape: type[T]) -> tuple[T | None, list[Finding]]:
        """The document as `shape`, with the faulty parts left out, and a finding for each of them."""
        findings = list(self._repeats)
        try:
            return msgspec.convert(self.data, shape, strict=False), findings
        except msgspec.ValidationError:
            # msgspec stops at the first fault, so walk down to find the rest.
            sound = self._salvage(self.data, shape, (), findings)
        findings.sort(key=lambda finding: finding.line)
        return None if sound is None else msgspec.convert(sound, shape, strict=False), findings

    def require(self, shape: type[T]) -> T:
        """The document as `shape`. Raises `UnreadableError` for the first fault, if there is any."""
        found, faults = self.convert(shape)
        if found is None or faults:
            raise UnreadableError(faults[0])
        return found

    def finding(self, where: KeyPath, message: str, remedy: str) -> Finding:
        """A finding at the key or item that `where` leads to, or at the nearest one above it."""
        start, _ = self.locate(where)
        return Finding(self.path, self._line(start) if start else self._first_line, message, remedy)

    def locate(self, where: KeyPath) -> tuple[yaml.Node | None, yaml.Node | None]:
        """The key (or list item) and the value that `where` leads to, as far as it can be followed."""
        start = node = self._root
        for step in where:
            if isinstance(node, yaml.MappingNode):
                if node not in self._pairs:
                    self._pairs[node] = {self._key(key): (key, value) for key, value in reversed(node.value)}
                start, node = self._pairs[node].get(step, (start, None))
            elif isinstance(node, yaml.SequenceNode) and isinstance(step, int) and step < len(node.value):
                start = node = node.value[step]
        return start, node

    def _line(self, node: yaml.Node) -> int:
        return self._first_line + node.start_mark.line

    @staticmethod
    def _key(node: yaml.Node) -> str:
        """A key as text. A list or a mapping gets a fixed phrase, since spelling one out would expand its aliases."""
        return str(node.value) if isinstance(node, yaml.ScalarNode) else "(a list or mapping)"

    def _plain(self, node: yaml.Node, depth: int) -> Any:
        self._nodes_left -= 1
        if self._nodes_left < 0 or self._characters_left < 0 or depth > MAX_DEPTH:
            raise _TooLargeError(node)
        if isinstance(node, yaml.ScalarNode):
            self._characters_left -= len(node.value)
            return None if not node.style and node.value in _NULLS else node.value
        if isinstance(node, yaml.SequenceNode):
            return [self._plain(item, depth + 1) for item in node.value]
        merged: dict[str, Any] = {}
        own: dict[str, Any] = {}
        for key_node, value_node in node.value:
            key, value = self._key(key_node), self._plain(value_node, depth + 1)
            self._characters_left -= len(key)
            if key == "<<" and isinstance(value, dict):
                merged |= value
                continue
            if key in own:
                self._repeats.append(Finding(self.path, self._line(key_node), f"'{key}' is repeated", "Keep one."))
            own[key] = value
        return {key: value for key, value in (merged | own).items() if value is not None}

    def _salvage(self, value: Any, shape: Any, where: KeyPath, findings: list[Finding]) -> Any:
        """The sound part of `value`, or None. A finding for each faulty part is added to `findings`."""
        try:
            msgspec.convert(value, shape, strict=False)
        except msgspec.ValidationError:
            pass
        else:
            return value
        for option in _options(shape):
            origin, arguments = get_origin(option), get_args(option)
            if _is_struct(option) and isinstance(value, dict):
                return self._salvage_struct(value, option, where, findings)
            if origin is dict and isinstance(value, dict):
                kept = {k: self._salvage(v, arguments[1], (*where, k), findings) for k, v in value.items()}
                return {key: item for key, item in kept.items() if item is not None}
            if origin is list and isinstance(value, list):
                items = [self._salvage(v, arguments[0], (*where, i), findings) for i, v in enumerate(value)]
                return [item for item in items if item is not None]
        name = next((f"'{step}'" for step in reversed(where) if isinstance(step, str)), "the document")
        subject = f"an item of {name}" if where and isinstance(where[-1], int) else name
        found = {dict: "a mapping", list: "a list", type(None): "empty"}.get(type(value)) or repr(value[:60])
        findings.append(self.finding(where, f"{subject} cannot be {found}", _expectation(shape, value)))
        return None

    def _salvage_struct(self, value: dict[str, Any], shape: Any, where: KeyPath, findings: list[Finding]) -> Any:
        fields = {field.encode_name: field for field in msgspec.structs.fields(shape)}
        sound = {}
        for key, item in value.items():
            if key in fields:
                sound[key] = self._salvage(item, fields[key].type, (*where, key), findings)
            elif shape.__struct_config__.forbid_unknown_fields:
                findings.append(self.finding((*where, key), f"unknown key '{key}'", suggest(key, fields)))
        required = [key for key, field in fields.items() if field.required]
        findings += [self.finding(where, f"'{key}' is missing", "Add it.") for key in required if key not in value]
        sound = {key: item for key, item in sound.items() if item is not None}
        return sound if all(key in sound for key in required) else None


class _Dumper(yaml.CSafeDumper):
    """Writes a date bare, as OpenSpec does. Formatters would change the quotes around it."""

    def represent_data(self, data: object) -> yaml.Node:
        is_date = isinstance(data, str) and re.fullmatch(r"[0-9]{4}-[0-9]{2}-[0-9]{2}", data)
        return self.represent_scalar("tag:yaml.org,2002:timestamp", data) if is_date else super().represent_data(data)


def dump(value: object, *, sort_keys: bool = False) -> str:
    plain = msgspec.to_builtins(value)
    return yaml.dump(plain, Dumper=_Dumper, sort_keys=sort_keys, allow_unicode=True, width=1_000_000)


def _remedy(text: str, line: int) -> str:
    """Advice for a syntax error near `line`. The parser often stops a line late, and names no look-alike spaces."""
    near = text.split("\n")[max(line - 1, 0) : line + 1]
    if any("\t" in each[: len(each) - len(each.lstrip())] for each in near):
        return "Indent with spaces, not tabs."
    if any("\xa0" in each or "\u3000" in each for each in near):
        return "There is a no-break space on this line or the one above. Replace it with a plain space."
    if any(each.startswith("```") for each in near):
        return "Remove the Markdown fence."
    return "Check the indentation, and quote text that holds ': ' or starts with a symbol."


def _options(shape: Any) -> list[Any]:
    is_union = get_origin(shape) in (Union, types.UnionType)
    return [option for option in get_args(shape) if option is not type(None)] if is_union else [shape]


def _is_struct(shape: Any) -> bool:
    return isinstance(shape, type) and issubclass(shape, msgspec.Struct)


def _expectation(shape: Any, value: Any) -> str:
    nouns = []
    for option in _options(shape):
        origin = get_origin(option)
        if origin is Literal:
            return suggest(str(value), map(str, get_args(option)))
        if origin is Annotated:
            nouns.append(get_args(option)[1].description or "a value that is in range")
        elif origin is list:
            nouns.append(f"a list, such as [{value[:60]}]" if isinstance(value, str) else "a list")
        elif _is_struct(option):
            nouns.append(f"a mapping, such as {{{option.__struct_encode_fields__[0]}: ...}}")
        else:
            nouns.append(_NOUNS.get(option, "a mapping"))
    return f"Give {' or '.join(nouns)}."
