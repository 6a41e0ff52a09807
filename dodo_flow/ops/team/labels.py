"""What cannot be derived about a change, kept as keys of its `.openspec.yaml`."""

import contextlib
import re
from typing import Literal

import msgspec
from msgspec import Struct

from dodo_flow.base import yaml_file
from dodo_flow.base.errors import UnreadableError, UsageError
from dodo_flow.base.files import decode
from dodo_flow.base.layout import METADATA
from dodo_flow.base.yaml_file import YamlFile
from dodo_flow.graph.change import Change
from dodo_flow.ops.team.records import as_name, with_line, write

PullRequestState = Literal["open", "merged", "closed"]


class Labels(Struct, omit_defaults=True):
    track: str = ""
    branch: str = ""
    pull_request: int = 0
    pull_request_state: PullRequestState | None = None


def labels_of(change: Change) -> Labels:
    path = change.path(METADATA)
    return _labels_in(path, change.tree.read(path) or b"")


def label(change: Change, given: Labels) -> None:
    """Set the labels that are given, a line each. The rest of the file stays as it was written."""
    _refuse_unusable(change, given)
    path = change.path(METADATA)

    def rewrite(data: bytes | None) -> bytes:
        # OpenSpec refuses this file unless it names a schema.
        data = data or yaml_file.dump({"schema": change.project.config.schema or "spec-driven"}).encode()
        before, values = _labels_in(path, data), msgspec.to_builtins(given)
        if before.pull_request_state and given.pull_request not in (0, before.pull_request):
            values.setdefault("pull_request_state", "open")  # The old state was the old pull request's.
        text = data.decode()
        for key, value in values.items():
            text = _with_key(text, key, value)
        with contextlib.suppress(UnreadableError):
            if _labels_in(path, text.encode()) == msgspec.structs.replace(before, **values):
                return text.encode()
        raise UsageError(f"{path} is laid out in a way that flow cannot add to", "Set the key there by hand.")

    write(change.project, path, rewrite)


def _refuse_unusable(change: Change, given: Labels) -> None:
    if change.is_whole_project:
        raise UsageError("The project as a whole is no unit", "Name a change.")
    if given == Labels():
        raise UsageError("There is nothing to set", "Give --track, --branch, --pr or --pr-state.")
    if given.track:
        as_name(given.track, "track")
    ref = f"refs/heads/{given.branch}"
    if given.branch and change.project.require_repository().git.maybe("check-ref-format", ref) is None:
        raise UsageError(f"'{given.branch}' cannot name a branch", "See them with: git branch")


def _with_key(text: str, key: str, value: object) -> str:
    """`text` with the key set to `value`. A comment after the old value stays."""
    line = yaml_file.dump({key: value}).strip()
    found = re.search(rf"(?m)(?:^|(?<=\ufeff)){key}[ \t]*:(?:[ \t]*+[^\s#]\S*)*", text)
    return text[: found.start()] + line + text[found.end() :] if found else with_line(text, line)


def _labels_in(path: str, data: bytes) -> Labels:
    file = YamlFile(path, decode(path, data))
    if file.data is None:
        return Labels()
    labels, faults = file.convert(Labels)
    if faults or labels is None:
        raise UnreadableError(faults[0])
    return labels
