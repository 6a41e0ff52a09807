"""How the team commands take text, and write it."""

import re
from collections.abc import Callable

from dodo_flow.base.errors import UsageError
from dodo_flow.base.secrets import redact
from dodo_flow.graph.project import Project

_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,127}")
_MAX_CHARACTERS = 8192


def as_name(name: str, what: str) -> str:
    if not _NAME.fullmatch(name):
        raise UsageError(
            f"'{name}' cannot name a {what}", "Use up to 128 letters, digits, dots, hyphens or underscores."
        )
    return name


def as_text(text: str, what: str) -> str:
    """`text` stripped and within the limit. Most of it is committed or pushed, so secrets are redacted."""
    text = redact(text.strip().encode(errors="replace").decode())
    if not 0 < len(text) <= _MAX_CHARACTERS:
        fix = "Put the detail in a note, with `flow team notes write`." if text else "Say it in a few words."
        raise UsageError(f"The {what} is {f'over {_MAX_CHARACTERS} characters' if text else 'empty'}", fix)
    return text


def write(project: Project, path: str, rewrite: Callable[[bytes | None], bytes | None]) -> None:
    """Rewrite a file, locked and atomically. A link is refused, as it could lead to a file that is not the team's."""
    from dodo_flow.engine.landing.checkout import rewrite_files

    file = project.root / path
    for step in (file, *file.parents[: path.count("/")]):
        if step.is_symlink():
            raise UsageError(f"{step.relative_to(project.root)} is a link", "Replace it with a copy, and try again.")
    rewrite_files(project, {path: rewrite})


def with_line(text: str, line: str) -> str:
    """`line` on the end of `text`, with the line endings that it has."""
    ending = "\r\n" if "\r\n" in text else "\n"
    return text + (ending if text.lstrip("\ufeff") and not text.endswith("\n") else "") + line + ending
