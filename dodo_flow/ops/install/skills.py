"""`flow install skills`: teach a person's assistants to work through flow, beside whatever they have set up."""

import re
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from msgspec import Struct
from xxhash import xxh3_64_hexdigest

from dodo_flow.base.errors import UsageError
from dodo_flow.base.files import write_atomically
from dodo_flow.base.layout import HANDOFFS
from dodo_flow.base.settings.workflow_language import WorkflowSpec
from dodo_flow.graph.definition.workflow import resolve, workflow_names
from dodo_flow.graph.project import Project
from dodo_flow.ops.install.json_settings import with_item
from dodo_flow.ops.install.skill_files import ASSISTANTS, commands_folder, files_for, own_folder

_PICKUP = "flow team pickup --hook"
# `dodo-flow`, since a JavaScript project may have another `flow`. A teammate who has neither sees no error.
_HOOK = {"type": "command", "command": f"if command -v dodo-flow >/dev/null; then dodo-{_PICKUP}; fi"}
_SESSION_START = {
    "claude": ("settings.json", {"matcher": "compact", "hooks": [_HOOK]}),
    "codex": ("hooks.json", {"matcher": "compact", "hooks": [_HOOK]}),
    # Gemini's hook on compression cannot reach the model. One at start-up would go in front of a `-p` prompt, and
    # so stop any command in it from being expanded.
    "gemini": ("settings.json", {"matcher": "resume", "hooks": [_HOOK]}),
}
_COMMENTS = {".md": "<!-- {} -->", ".toml": "# {}", ".js": "// {}"}
_SIGNATURE = "Written by `flow install skills` ({}). Once you edit this file, flow leaves it alone."
_SIGNED = re.compile(r"(?s)(.*)\n[^\n]*Written by `flow install skills` \((\w+)\)[^\n]*\n?")
_STARTED_BY_IMPORT = "imported"


class Placed(Struct):
    path: str
    result: Literal["written", "unchanged", "removed", "left alone"]
    why: str = ""


class InstalledSkills(Struct):
    assistants: list[str]
    files: list[Placed]


def install_skills(project: Project | None, assistants: Sequence[str]) -> InstalledSkills:
    """Install for the project, or else for the user. With no assistants named, those in use here are meant."""
    root = project.root if project else None
    in_use = [name for name in ASSISTANTS if shutil.which(name) or own_folder(name, root).is_dir()]
    if not (chosen := list(dict.fromkeys(assistants or in_use))):
        raise UsageError(f"None of {', '.join(ASSISTANTS)} is here", "Name yours: flow install skills claude")
    workflows = _workflows(project.settings.workflows if project else {})
    files = {path: text for name in chosen for path, text in files_for(name, root, workflows).items()}
    placed = [_place(path, text, root) for path, text in files.items()]
    commands = (path for name in chosen for path in sorted(commands_folder(name, root).glob("*")))
    for path in commands:
        if path not in files and path.is_file() and not _is_behind_link(path, root) and _is_untouched(path):
            path.unlink()
            placed.append(Placed(str(path), "removed", "its workflow is gone"))
    for name in filter(_SESSION_START.__contains__, chosen):
        file, entry = _SESSION_START[name]
        placed.append(_add_hook(own_folder(name, root) / file, entry, root))
    if root and "gemini" in chosen:
        placed.append(_let_gemini_read_workspaces(root))
    return InstalledSkills(chosen, placed)


def _workflows(own: dict[str, WorkflowSpec]) -> dict[str, str]:
    specs = {name: resolve(name, own) for name in workflow_names(own) if re.fullmatch(r"[\w-]+", name)}
    for_changes = (name for name, spec in specs.items() if spec.scope != "project" and name != _STARTED_BY_IMPORT)
    return {name: " ".join(specs[name].description.split()) for name in for_changes}


def _place(path: Path, text: str, root: Path | None) -> Placed:
    if _is_behind_link(path, root):
        return Placed(str(path), "left alone", "it is behind a link")
    signed = f"{text}\n{_COMMENTS[path.suffix].format(_SIGNATURE.format(_hash(text)))}\n"
    if path.exists():
        if _text_of(path) == signed:
            return Placed(str(path), "unchanged")
        if not _is_untouched(path):
            return Placed(str(path), "left alone", "you wrote or edited it; delete it to have flow's")
    write_atomically(path, signed.encode())
    return Placed(str(path), "written")


def _is_untouched(path: Path) -> bool:
    """Whether the file is as flow wrote it: its signature holds a hash of the text above."""
    found = _SIGNED.fullmatch(_text_of(path))
    return found is not None and _hash(found[1]) == found[2]


def _text_of(path: Path) -> str:
    return path.read_text(encoding="utf-8-sig", errors="replace")


def _add_hook(path: Path, entry: object, root: Path | None) -> Placed:
    by_hand = f"add a SessionStart hook that runs `{_PICKUP}` yourself"
    if _leaves(path, root):
        return Placed(str(path), "left alone", f"it is behind a link; {by_hand}")
    try:
        text = path.read_bytes().decode() if path.exists() else ""
        if _PICKUP in text:
            return Placed(str(path), "unchanged")
        merged = with_item(text if text.strip() else "{}\n", ("hooks", "SessionStart"), entry)
    except ValueError as error:
        return Placed(str(path), "left alone", f"it is not plain JSON of the usual shape ({error}); {by_hand}")
    # A user's settings are often a link into their dotfiles, and stay one.
    write_atomically(path.resolve(), merged.encode())
    return Placed(str(path), "written")


def _let_gemini_read_workspaces(root: Path) -> Placed:
    """Add the workspaces to .geminiignore as an exception, since Gemini's file tools refuse whatever git ignores."""
    path, rule = root / ".geminiignore", f"!/{HANDOFFS}/**".encode()
    if _leaves(path, root):
        return Placed(str(path), "left alone", f"it is behind a link; add {rule.decode()} to it yourself")
    present = path.read_bytes() if path.exists() else b""
    if rule in present:
        return Placed(str(path), "unchanged")
    gap = b"\n" if present and not present.endswith(b"\n") else b""
    write_atomically(path.resolve(), present + gap + rule + b"\n")
    return Placed(str(path), "written")


def _is_behind_link(path: Path, root: Path | None) -> bool:
    return _leaves(path, root) or path.is_symlink()


def _leaves(path: Path, root: Path | None) -> bool:
    return root is not None and not path.resolve().is_relative_to(root)


def _hash(text: str) -> str:
    return xxh3_64_hexdigest(text.encode())
