"""OpenSpec's own YAML files: the project's `config.yaml`, a change's `.openspec.yaml` and custom schemas."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from msgspec import Struct
from msgspec.structs import replace

from dodo_flow.base import patterns
from dodo_flow.base.errors import Finding, UnreadableError, UsageError, suggest
from dodo_flow.base.layout import METADATA
from dodo_flow.base.lazy_pattern import lazy_pattern
from dodo_flow.base.settings.workflow_language import ReviewDepth
from dodo_flow.base.tree import Tree
from dodo_flow.base.user_folders import user_schemas

if TYPE_CHECKING:
    from dodo_flow.base.yaml_file import YamlFile

BUILT_IN_SCHEMA = "spec-driven"
SCHEMAS = "openspec/schemas"
MAX_CONTEXT_BYTES = 50 * 1024

_DATE = lazy_pattern(r"\d{4}-\d{2}-\d{2}")


class Config(Struct, frozen=True):
    """`warnings` tells of whatever was left out."""

    schema: str | None = None
    context: str = ""
    rules: dict[str, list[str]] = {}
    apply_guidance: list[str] = []
    archive_guidance: list[str] = []
    warnings: list[Finding] = []
    places_of_rules: dict[str, tuple[str, int]] = {}
    """The file and line of each key of `rules`."""


class _Guidance(Struct, frozen=True):
    guidance: list[str] = []


class _Operations(Struct, frozen=True):
    apply: _Guidance = _Guidance()
    archive: _Guidance = _Guidance()


class _ConfigFile(Struct):
    schema: str | None = None
    context: str = ""
    rules: dict[str, list[str]] = {}
    operations: _Operations = _Operations()


class Metadata(Struct, frozen=True):
    """`faults` is what OpenSpec would refuse the file for, an unknown schema aside."""

    schema: str | None = None
    workflow: str | None = None
    skip_specs: bool = False
    retire_capabilities: bool = False
    review: ReviewDepth | None = None
    faults: list[Finding] = []
    imported_from: str | None = None


class _MetadataFile(Struct):
    schema: str | None = None
    workflow: str | None = None
    skip_specs: bool = False
    retire_capabilities: bool = False
    review: ReviewDepth | None = None
    imported_from: str | None = None
    created: str | None = None
    goal: str = ""
    affected_areas: list[str] = []
    initiative: dict[str, str] = {}


class Artifact(Struct, frozen=True):
    """In a `Schema`, `template` is a path from the project's root, or an absolute one for a user's own schema."""

    id: str
    generates: str
    template: str
    description: str = ""
    instruction: str = ""
    requires: list[str] = []


class Schema(Struct, frozen=True):
    name: str
    path: str
    artifacts: list[Artifact]
    tracks: str | None
    apply_requires: list[str]
    apply_instruction: str


class _Apply(Struct, frozen=True):
    requires: list[str] = []
    tracks: str | None = None
    instruction: str = ""


class _SchemaFile(Struct):
    artifacts: list[Artifact]
    apply: _Apply = _Apply()


def open_config(tree: Tree) -> "YamlFile | None":
    return open_yaml(tree, "openspec/config.yaml") or open_yaml(tree, "openspec/config.yml")


def read_config(tree: Tree) -> Config:
    """The project's `config.yaml`. As in OpenSpec, a bad value or an unparsable file is left out with a warning."""
    try:
        file = open_config(tree)
    except UnreadableError as error:
        return Config(warnings=[_as_warning(error.finding)])
    if file is None:
        return Config()
    found, faults = file.convert(_ConfigFile)
    found = found or _ConfigFile()
    if len(found.context.encode()) > MAX_CONTEXT_BYTES:
        found.context = ""
        faults.append(file.finding(["context"], f"'context' is over {MAX_CONTEXT_BYTES >> 10} KiB", "Shorten it."))
    faults += _misspelt_keys(file)
    if isinstance(file.data, dict) and "store" in file.data:
        faults.append(file.finding(["store"], "'store' is set beside the project's own plans", "Delete this line."))
    places = {artifact: file.finding(["rules", artifact], "", "") for artifact in found.rules}
    return Config(
        found.schema or None,
        found.context,
        {artifact: [rule for rule in rules if rule] for artifact, rules in found.rules.items()},
        found.operations.apply.guidance,
        found.operations.archive.guidance,
        [_as_warning(fault) for fault in faults],
        {artifact: (place.path, place.line) for artifact, place in places.items()},
    )


def _misspelt_keys(file: "YamlFile") -> Iterator[Finding]:
    """Findings for keys that are nearly a known key. Any other may be one of OpenSpec's that flow does not read."""
    known = _ConfigFile.__struct_fields__
    for key in file.data if isinstance(file.data, dict) else ():
        if key not in known:
            from difflib import get_close_matches

            for meant in get_close_matches(str(key).lower(), known, n=1, cutoff=0.8):
                yield file.finding([key], f"'{key}' is no key of this file", f"Did you mean '{meant}'?")


def read_metadata(tree: Tree, change_dir: str) -> Metadata:
    if (file := open_yaml(tree, f"{change_dir}/{METADATA}")) is None:
        return Metadata()
    found, faults = file.convert(_MetadataFile)
    if found is None:
        raise UnreadableError(faults[0])
    if not found.schema:
        faults.append(file.finding([], "'schema' is missing", f"Add 'schema: {BUILT_IN_SCHEMA}'."))
    if found.created and not _DATE.fullmatch(found.created):
        faults.append(file.finding(["created"], "'created' is not a date", "Write it as YYYY-MM-DD."))
    return Metadata(
        found.schema,
        found.workflow,
        found.skip_specs,
        found.retire_capabilities,
        found.review,
        faults,
        found.imported_from,
    )


def read_schema(tree: Tree, name: str | None) -> Schema | None:
    """The custom schema of this name, or None for the built-in one. Raises `UsageError` if it is unusable."""
    name = re.sub(r"\.ya?ml$", "", name or BUILT_IN_SCHEMA)
    places = ((tree, SCHEMAS), (tree.outside(), str(user_schemas())))
    if "/" not in name and name != "..":
        for source, folder in places:
            try:
                if file := open_yaml(source, f"{folder}/{name}/schema.yaml"):
                    return _schema(name, file)
            except UnreadableError as error:
                raise _unusable(name, [error.finding]) from None
    if name == BUILT_IN_SCHEMA:
        return None
    known = [BUILT_IN_SCHEMA, *(each for source, folder in places for each in source.folders(folder))]
    raise UsageError(f"There is no schema '{name}' in {SCHEMAS} or {user_schemas()}", suggest(name, known))


def has_custom_schemas(tree: Tree) -> bool:
    """Whether the project or the user has a schema. A schema's folder may be a link, which only a listing shows."""
    return bool(tree.listing(SCHEMAS) or tree.outside().listing(str(user_schemas())))


def _schema(name: str, file: "YamlFile") -> Schema:
    found, faults = file.convert(_SchemaFile)
    if found is None or faults or (faults := _schema_faults(file, found)):
        raise _unusable(name, faults)
    templates = f"{file.path.rpartition('/')[0]}/templates"
    artifacts = [replace(each, template=f"{templates}/{each.template}") for each in found.artifacts]
    requires = found.apply.requires or [artifact.id for artifact in artifacts]
    return Schema(name, file.path, artifacts, found.apply.tracks, requires, found.apply.instruction)


def _schema_faults(file: "YamlFile", schema: _SchemaFile) -> list[Finding]:
    from dodo_flow.base import dag

    if not schema.artifacts:
        return [file.finding(["artifacts"], "there is no artifact", "Add one.")]
    faults = []
    needs: dict[str, list[str]] = {}
    parts: list[tuple[list[Any], Artifact | _Apply]] = [(["apply"], schema.apply)]
    for index, artifact in enumerate(schema.artifacts):
        if artifact.id in needs:
            faults.append(file.finding(["artifacts", index], f"'{artifact.id}' is repeated", "Rename one."))
        needs[artifact.id] = artifact.requires
        parts.append((["artifacts", index], artifact))
    for where, part in parts:
        faults += [
            file.finding([*where, "requires"], f"there is no artifact '{name}'", suggest(name, needs))
            for name in part.requires
            if name not in needs
        ]
        for key in ("generates", "template", "tracks"):
            if (path := getattr(part, key, None)) and (path[0] == "/" or patterns.leaves_project(path)):
                faults.append(file.finding([*where, key], f"'{path}' leaves its folder", "Give a path inside it."))
    if cycle := next(dag.cycles(dag.inverted(needs)), None):
        message = f"artifacts require each other ({' -> '.join(cycle)})"
        faults.append(file.finding(["artifacts"], message, "Remove one of these links."))
    return sorted(faults, key=lambda fault: fault.line)


def _unusable(name: str, faults: list[Finding]) -> UsageError:
    return UsageError(f"The schema '{name}' cannot be used", "Mend these:", faults)


def open_yaml(tree: Tree, path: str) -> "YamlFile | None":
    if (text := tree.text(path)) is None:
        return None
    from dodo_flow.base.yaml_file import YamlFile

    return YamlFile(path, text)


def _as_warning(fault: Finding) -> Finding:
    return replace(fault, message=f"{fault.message}, so it is ignored", level="WARNING")
