"""A change's checklist is Markdown or Conflux's `tasks.json`. This is the one place that tells them apart.

Every command passes through here, so the JSON reader is imported only when there is such a file.
"""

import contextlib
import re
from collections import Counter
from collections.abc import Mapping
from posixpath import splitext

from dodo_flow.base.errors import Finding, UnreadableError
from dodo_flow.base.tree import Tree
from dodo_flow.documents.tasks import checklist
from dodo_flow.documents.tasks.checklist import Item

MARKDOWN, JSON = "tasks.md", "tasks.json"


def is_json(path: str | None) -> bool:
    return f"/{path}".endswith(f"/{JSON}")


def uses_json(tree: Tree, change_dir: str) -> bool:
    if tree.read(f"{change_dir}/{JSON}") is None:
        return False
    if tree.read(f"{change_dir}/{MARKDOWN}") is not None:
        message = f"the change has both {MARKDOWN} and {JSON}"
        raise UnreadableError(
            Finding(f"{change_dir}/{JSON}", 1, message, "Keep its tasks in one, and delete the other.")
        )
    return True


def read_items(path: str, text: str) -> list[Item]:
    if not is_json(path):
        return checklist.read_checklist(text)
    from dodo_flow.documents.plans import conflux

    return conflux.read_items(path, text)


def read_together(texts: Mapping[str, str], folder: str) -> dict[str, tuple[str, Item]]:
    """Each task of several checklists below `folder`, with its file, by an id that is unique among them all.

    Such files often each start at 1.1. An id that more than one has is given its file's name: `api-1.1`.
    """
    found = [(path, item) for path, text in texts.items() for item in read_items(path, text)]
    uses = Counter(item.id for _, item in found)
    names = {path: re.sub(r"[\s=/]+", "-", splitext(path.removeprefix(f"{folder}/"))[0]) for path in texts}
    return {f"{names[path]}-{item.id}" if uses[item.id] > 1 else item.id: (path, item) for path, item in found}


def tally(path: str, text: str) -> tuple[int, int]:
    if not is_json(path):
        return checklist.tally(text)
    items = read_items(path, text)
    return sum(item.done for item in items), len(items)


def with_ticks(path: str, data: bytes, ticks: Mapping[str, bool]) -> bytes:
    if not is_json(path):
        return checklist.with_ticks(data, ticks)
    from dodo_flow.documents.plans import conflux

    return conflux.with_ticks(path, data, ticks)


def check(path: str, text: str, strict: bool) -> list[Finding]:
    if not is_json(path):
        return checklist.check_checklist(path, text, strict=strict)
    from dodo_flow.documents.plans import conflux

    if (findings := conflux.check(path, text)) or read_items(path, text):
        return findings
    return [Finding(path, 1, "/tasks: there is no task", "Add one.", "ERROR" if strict else "WARNING")]


def without_statuses(path: str | None, text: str) -> str:
    """A `tasks.json` as if nothing were done yet, line for line. Any other file is given back as it is."""
    if not is_json(path):
        return text
    text = re.sub(r'("status"\s*:\s*)"(?:in_progress|completed)"', r'\1"pending"', text)
    return re.sub(r'("remediation_claimed"\s*:\s*)true', r"\1false", text)


def without_layout(path: str | None, data: bytes) -> bytes:
    """A `tasks.json` in a form that no formatter changes. Any other file is given back as it is."""
    if is_json(path):
        import json

        with contextlib.suppress(ValueError, RecursionError):
            return json.dumps(json.loads(data, object_hook=_without_claim), sort_keys=True).encode()
    return data


def _without_claim(value: dict[str, object]) -> dict[str, object]:
    """A JSON object without `remediation_claimed`. That key is optional, so claiming a finding may add it."""
    return {key: each for key, each in value.items() if key != "remediation_claimed"}
