"""Reads the settings: the user's own file, under those inherited, under the root's `flow.yaml`, under `--config`."""

import contextlib
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec import Struct, structs

from dodo_flow.base import patterns
from dodo_flow.base.errors import Finding, KeyPath, UnreadableError, UsageError, in_file_order
from dodo_flow.base.files import decode
from dodo_flow.base.layout import SETTINGS_FILE
from dodo_flow.base.settings.agents import AgentSettings, Sandbox
from dodo_flow.base.settings.faults import faults_in
from dodo_flow.base.settings.shape import Settings
from dodo_flow.base.settings.workflow_language import WorkflowSpec
from dodo_flow.base.tree import Tree
from dodo_flow.base.user_folders import outside_settings_files

if TYPE_CHECKING:
    from dodo_flow.base.yaml_file import YamlFile


class LoadedSettings(Struct):
    """`settings` leaves out whatever has a faulty shape, so it is usable even when there are findings."""

    settings: Settings
    findings: list[Finding]
    layers: list[Any]
    """The files that were read, each a `YamlFile`, weakest first."""
    given: dict[str, Settings] = {}
    """What each of those files says, by its path, restated for the root if it is inherited."""

    def finding(self, where: KeyPath, message: str, remedy: str) -> Finding:
        """A finding in the strongest file among those that say most about `where`."""
        if not self.layers:
            return Finding(SETTINGS_FILE, 1, message, remedy)
        layer: YamlFile = max(reversed(self.layers), key=lambda layer: _depth(layer.data, where))
        return layer.finding(where, message, remedy)

    def layers_with(self, where: KeyPath) -> "list[YamlFile]":
        """The files that give a value at `where`, strongest first."""
        return [layer for layer in reversed(self.layers) if _depth(layer.data, where) == len(where)]

    def sound(self) -> Settings:
        """The settings. Raises `UsageError` if they have a fault."""
        if self.findings:
            raise UsageError("The settings cannot be used", "Mend these:", in_file_order(self.findings))
        return self.settings


def load_settings(tree: Tree) -> LoadedSettings:
    loaded = LoadedSettings(Settings(), [], [])
    users, *named = map(str, outside_settings_files())
    in_repository = files_that_apply(tree)
    for path in (users, *in_repository, *named):
        try:
            is_own = path in in_repository
            text = _own_text(tree, path) if is_own else _outside_text(path, optional=path not in named)
            if text is not None:
                _add_layer(loaded, path, text, tree, levels=patterns.climb(path) if is_own else 0)
        except UnreadableError as error:
            loaded.findings.append(error.finding)
    # What a shape fault left out would be reported again, as missing.
    reported = {(finding.path, finding.line) for finding in loaded.findings}
    faults = (loaded.finding(*fault) for fault in faults_in(loaded.settings, tree.prefix))
    loaded.findings += [fault for fault in faults if (fault.path, fault.line) not in reported]
    loaded.findings = in_file_order(loaded.findings)
    return loaded


def asks_to_inherit(tree: Tree, path: str) -> bool:
    """Whether a settings file has `inherit: true`. One that cannot be read may have, and is reported on loading."""
    try:
        if "inherit" not in (text := tree.text(path) or ""):
            return False
        from dodo_flow.base.yaml_file import YamlFile

        settings, _ = YamlFile(path, text).convert(Settings)
    except UnreadableError:
        return True
    return settings is None or settings.inherit


def files_that_apply(tree: Tree) -> list[str]:
    """The root's own settings file and those that it inherits, outermost first. Some may be absent."""
    paths = [SETTINGS_FILE]
    while len(paths) <= tree.depth and (_is_absent(tree, paths[0]) or asks_to_inherit(tree, paths[0])):
        paths.insert(0, f"../{paths[0]}")
    return paths


def _is_absent(tree: Tree, path: str) -> bool:
    with contextlib.suppress(UnreadableError):
        return tree.read(path) is None
    return False


def _own_text(tree: Tree, path: str) -> str | None:
    """The text of `flow.yaml`. A lone `flow.yml` is refused, or its limits and its sandbox would be silently off."""
    if (text := tree.text(path)) is None and tree.read(misnamed := path.replace(".yaml", ".yml")) is not None:
        remedy = f"Rename it. If it is another program's, create {SETTINGS_FILE} too, even empty."
        raise UnreadableError(Finding(misnamed, 1, f"settings are read only from {SETTINGS_FILE}", remedy))
    return text


def _outside_text(path: str, *, optional: bool) -> str | None:
    try:
        if Path(path).is_fifo():
            problem = "settings are read more than once, so they cannot come from a pipe"
            raise UnreadableError(Finding(path, 1, problem, "Save them in a file."))
        return decode(path, Path(path).read_bytes())
    except OSError as error:
        if optional and not os.path.exists(path):
            return None
        problem = f"the file cannot be read ({error.strerror})"
        raise UnreadableError(Finding(path, 1, problem, "Check its name and permissions.")) from None


def _add_layer(loaded: LoadedSettings, path: str, text: str, tree: Tree, *, levels: int) -> None:
    """`levels` is how many folders above the root an inherited file is."""
    # Most OpenSpec projects have no settings at all, and need not wait for the YAML parser.
    from dodo_flow.base.yaml_file import YamlFile

    layer = YamlFile(path, text)
    if isinstance(layer.data, dict) and isinstance(layer.data.get("sandbox"), str):
        # Only the long form can be merged with another file's.
        layer.data["sandbox"] = {"use": layer.data["sandbox"]}
    settings, findings = layer.convert(Settings)
    loaded.findings += findings
    if settings is not None:
        if levels:
            from dodo_flow.base.settings.inheritance import Inheritance

            settings = Inheritance(tree, levels).restated(settings)
        loaded.given[path] = settings
        loaded.settings = _overlay(loaded.settings, settings, layer.data) if loaded.layers else settings
        loaded.layers.append(layer)


def _overlay(lower: Any, upper: Any, written: Any) -> Any:
    """`lower`, with what `written` mentions taken from `upper`. Mappings merge; all else is replaced."""
    if type(lower) is not type(upper) or not isinstance(written, dict) or isinstance(upper, WorkflowSpec):
        return upper
    if isinstance(upper, dict):
        return lower | {key: _overlay(lower.get(key), value, written[key]) for key, value in upper.items()}
    if isinstance(upper, AgentSettings | Sandbox) and "use" in written and upper.use != lower.use:
        # One program's model and options mean nothing to another.
        return upper
    given = (name for name in getattr(upper, "__struct_fields__", ()) if name in written)
    merged = {name: _overlay(getattr(lower, name), getattr(upper, name), written[name]) for name in given}
    return structs.replace(lower, **merged) if isinstance(lower, Struct) else upper


def _depth(data: Any, where: KeyPath) -> int:
    """How many steps of `where` can be followed in `data`."""
    for depth, step in enumerate(where):
        steps = range(len(data)) if isinstance(data, list) else data if isinstance(data, dict) else ()
        if step not in steps:
            return depth
        data = data[step]
    return len(where)
