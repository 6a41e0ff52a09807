"""Saying that a command may have failed for want of a file that git ignores, and which a workspace so lacks."""

import os
import re

from dodo_flow.workspace.dependencies import is_installed
from dodo_flow.workspace.git import folders_above, outermost
from dodo_flow.workspace.workspace import Workspace

_MOST_NAMED = 3
# A program that misses its packages names the package, and not the folder that packages are in.
_SIGNS = {
    "node_modules": r"MODULE_NOT_FOUND|Cannot find (module|package)|\bnot found\b|npx canceled",
    ".venv": r"No module named|\bnot found\b",
    "venv": r"No module named",
}


def missing_ignored_hint(workspace: Workspace, text: str) -> str:
    """Advice on the ignored files that `text`, a failed command and its output, names and a workspace lacks, or ""."""
    if not (paths := _missing(workspace, text)[:_MOST_NAMED]):
        return ""
    named = ", ".join(map(workspace.repository.to_project, paths))
    is_packages = all(is_installed(f"{path}/") for path in paths)
    remedy = "install it by workspace.setup, or name it under workspace.link" if is_packages else ""
    remedy = remedy or "name it under workspace.copy or, if it is built from the code, build it by workspace.build"
    return f"Your checkout has {named}, which git ignores and so flow's workspace lacks. In flow.yaml, {remedy}."


def _missing(workspace: Workspace, text: str) -> list[str]:
    checkout = workspace.repository.checkout
    listed = checkout.git.fields("ls-files", "--others", "--ignored", "--exclude-standard", "--directory", "-z")
    paths = (path.rstrip("/") for path in listed if "__pycache__" not in path)
    lacking = {path for path in paths if not os.path.lexists(workspace.top / path)}
    text = text.replace(f"{workspace.top}/", "")
    mentioned = {path for path in lacking if _is_named(path, text, is_folder=(checkout.top / path).is_dir())}
    # A folder is listed beside its files where all of those are ignored, and the file says more.
    mentioned -= {folder for path in mentioned for folder in folders_above(path)}
    implied = (path for path in lacking if (sign := _SIGNS.get(path.rpartition("/")[2])) and re.search(sign, text))
    return sorted(mentioned or outermost(list(implied)))


def _is_named(path: str, text: str, *, is_folder: bool) -> bool:
    """Whether `text` names `path`. A name such as `build` is a word too, so counts only where written as a path."""
    name = path.rpartition("/")[2]
    if name not in text:
        return False
    if not name.isalpha():
        return bool(re.search(rf"(?<![\w.-]){re.escape(name)}(?![\w-]|\.\w)", text))
    as_folder = rf"|(?<![\w.-]){name}/" if is_folder else ""
    return bool(re.search(rf"""['"`/]{name}['"`:]|(?<![\w.-]){name}: No such{as_folder}""", text))
