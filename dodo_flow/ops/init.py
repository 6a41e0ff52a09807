"""Writing a first settings file, from what is on this machine and in this project."""

import re
import shutil
from pathlib import Path

from dodo_flow.base.errors import UsageError
from dodo_flow.base.files import write_atomically
from dodo_flow.base.layout import CHANGES, LOCK, OPENSPEC, SETTINGS_FILE, find_project
from dodo_flow.base.settings.agents import KNOWN_PROGRAMS
from dodo_flow.base.settings.shape import SETTINGS_VERSION
from dodo_flow.base.tree import Checkout, top_of
from dodo_flow.base.user_folders import user_settings_file
from dodo_flow.workspace.ecosystems.conventions import message_template
from dodo_flow.workspace.ecosystems.project_files import Routine
from dodo_flow.workspace.ecosystems.recognition import checks_lines, workspace_lines
from dodo_flow.workspace.git import GitProgram

_NO_AGENT = re.compile(rb"(?m)^# agents:(\r?\n)#   default: \{ ?use: \w+ ?\}")
_ABOUT_CHECKS = ("", "# These run before every commit, and again before a change closes.")
_ATTRIBUTES = ".gitattributes"
_GENERATED = f"**/{OPENSPEC}/**/{LOCK} linguist-generated gitlab-generated"


def settings_path(*, user: bool) -> Path:
    return user_settings_file() if user else find_project() / SETTINGS_FILE


def settings_above(root: Path) -> str | None:
    """The path from `root` of the nearest settings file above it in the repository."""
    paths = ("../" * levels + SETTINGS_FILE for levels in range(1, Checkout(root).depth + 1))
    return next((path for path in paths if (root / path).exists()), None)


def mark_locks_as_generated(root: Path) -> Path | None:
    """Have code hosts fold the locks in a pull request. Returns the file that says so, unless git knew already."""
    if top_of(root) is None:
        return None
    git, file = GitProgram(root), root / _ATTRIBUTES
    said = git.maybe("check-attr", "linguist-generated", "--", f"{CHANGES}/any/{LOCK}") or ""
    if not said.endswith(": unspecified") or file.is_symlink():
        return None
    text = file.read_bytes() if file.exists() else b""
    ending = b"\r\n" if b"\r\n" in text else b"\n"
    write_atomically(file, text + ending * (text[-1:] not in b"\n") + _GENERATED.encode() + ending)
    return file


def agents_on_path() -> list[str]:
    """Only looks: running one could start a login or an update."""
    return [name for name in KNOWN_PROGRAMS if shutil.which(name)]


def write_settings(path: Path, *, agent: str | None, routine: Routine, user: bool) -> None:
    """With no `agent`, the file names none, so that it does not override the user's own choice."""
    if path.exists() or path.is_symlink():
        raise _exists(path)
    chosen = "" if agent else "# "
    lines = [
        "# `flow config` shows every setting, and `flow config --schema` prints a schema for editors.",
        # What is only offered comes first, as Prettier would join a last comment to the block above it.
        "",
        "# What one change may spend.",
        "# limits: { calls: 200, usd: 25 }",
        *([] if user or routine.checks else [*_ABOUT_CHECKS, "# checks:", "#   - run: make test"]),
        "",
        f"# One of {', '.join(KNOWN_PROGRAMS)}, acp or command. The default, manual, only prints each prompt.",
        f"{chosen}agents:",
        f"{chosen}  default: {{ use: {agent or next(iter(agents_on_path()), 'claude')} }}",
        "",
        f"version: {SETTINGS_VERSION}",
        *(["inherit: true"] if not user and settings_above(path.parent) else []),
        *([] if user else _project_lines(routine, path.parent)),
    ]
    write_atomically(path, "".join(f"{line}\n" for line in lines).encode())


def name_agent(path: Path, agent: str) -> None:
    """In a file that `write_settings` left with none. Any other is the user's to edit."""
    text = path.read_bytes()
    if not _NO_AGENT.search(text) or re.search(rb"(?m)^agents\b", text):
        raise _exists(path, f"Put `agents: {{default: {{use: {agent}}}}}` in it")
    write_atomically(path.resolve(), _NO_AGENT.sub(rb"agents:\1  default: { use: %b }" % agent.encode(), text, count=1))


def _exists(path: Path, edit: str = "Edit it") -> UsageError:
    return UsageError(f"{path} exists already", f"{edit}, and see the result with: flow config")


def _project_lines(routine: Routine, root: Path) -> list[str]:
    lines = [*_ABOUT_CHECKS, *checks_lines(routine)] if routine.checks else []
    if routine.setup:
        lines += ["", "# Agents and checks work in a fresh checkout, which this prepares.", *workspace_lines(routine)]
    if not settings_above(root) and (template := message_template(root)):
        lines += ["", "# This repository follows Conventional Commits.", "git:", f'  message: "{template}"']
    return lines
