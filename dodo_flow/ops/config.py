"""The settings in force: each value with the file that gave it, and so who plays each role."""

from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec import Struct

from dodo_flow.agents.choice import ROLE_PROFILES, Choice, choose
from dodo_flow.base.errors import UsageError, suggest
from dodo_flow.base.secrets import looks_secret, redact
from dodo_flow.base.settings.loading import LoadedSettings
from dodo_flow.base.settings.shape import Settings

Keys = tuple[str, ...]


class Value(Struct):
    key: str
    value: Any
    source: str
    """`file:line`, or `default`."""


class Casting(Struct):
    role: str
    agent: str
    use: str
    model: str | None
    chosen_by: str
    fallback: list[str]


def values(loaded: LoadedSettings, key: str | None = None) -> list[Value]:
    """Every setting with its source, or only those at and below `key`."""
    own = {path: dict(_leaves(msgspec.to_builtins(settings))) for path, settings in loaded.given.items()}
    found = []
    for keys, value in _leaves(msgspec.to_builtins(loaded.settings)):
        # A file may mention a key whose whole entry a stronger file has replaced.
        givers = (layer for layer in loaded.layers_with(keys) if own[layer.path].get(keys) == value)
        place = next((layer.finding(keys, "", "") for layer in givers), None)
        found.append(Value(".".join(keys), _masked(keys, value), f"{place.path}:{place.line}" if place else "default"))
    if key is None:
        return found
    if wanted := [each for each in found if f"{each.key}.".startswith(f"{key}.")]:
        return wanted
    known = {*Settings.__struct_fields__, *(each.key for each in found)}
    raise UsageError(f"There is no setting '{key}'", suggest(key, known))


def cast(settings: Settings) -> list[Casting]:
    """The agent that plays each role, for targets that have no route of their own."""
    found = []
    for role in dict.fromkeys([*ROLE_PROFILES, *settings.roles]):
        first, *others = choose(settings, Choice(), "", role)
        fallback = [other.name for other in others]
        found.append(Casting(role, first.name, first.use, first.model, first.chosen_by, fallback))
    return found


def json_schema() -> dict[str, Any]:
    schema = msgspec.json.schema(Settings)
    schema["$defs"]["TargetSpec"]["properties"]["afk"]["enum"] += [1, 2, 3]  # The loader reads every scalar as text.
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}


def _leaves(value: Any, keys: Keys = ()) -> Iterator[tuple[Keys, Any]]:
    if isinstance(value, dict) and value:
        for key, each in value.items():
            yield from _leaves(each, (*keys, key))
    else:
        yield keys, value


def _masked(keys: Keys, value: Any) -> Any:
    if keys[-2:-1] == ("env",) and looks_secret(keys[-1]):
        return f"[redacted {keys[-1]}]"
    if isinstance(value, list):
        return [_masked(keys, each) for each in value]
    if isinstance(value, dict):
        return {key: _masked((*keys, key), each) for key, each in value.items()}
    return redact(value, {keys[-1]: value} if "env" in keys else None) if isinstance(value, str) else value
