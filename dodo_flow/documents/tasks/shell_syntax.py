"""Telling a check that the shell cannot parse, which no patch can make pass. The shell is asked, and runs nothing."""

import re
import shutil
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path

from dodo_flow.base.errors import Fault
from dodo_flow.base.process import capture, child_environment
from dodo_flow.documents.tasks.task import Task

# Plain words, perhaps joined by `&&`, need no process.
_WORDS = r"(?!(?:if|then|else|elif|fi|for|while|until|do|done|case|esac|in)\b)[\w./][\w ./=:@,+*-]*+"
_PLAIN = re.compile(rf"{_WORDS}(?:&& *+{_WORDS})*+")
_IN_BASH = re.compile(r"""bash -l?c '((?:[^']|'"'"')*+)'""")


def unparsable_checks(tasks: Sequence[Task]) -> Iterator[Fault]:
    for number, task in enumerate(tasks):
        for index, check in enumerate(task.checks if task.kind in ("code", "check") else ()):
            if why := syntax_error(check.run):
                remedy = "Correct the command. It runs in sh, so wrap what only bash knows in `bash -c`."
                yield (number, "checks", index), f"the shell cannot parse a check of task '{task.id}' ({why})", remedy


@lru_cache(maxsize=4096)
def syntax_error(command: str) -> str | None:
    """What the shell says against `command`, if anything."""
    if _PLAIN.fullmatch(command):
        return None
    if "\0" in command:
        return "it holds a NUL character"
    shell = ["sh"]
    if (wrapped := _IN_BASH.fullmatch(command)) and shutil.which("bash"):
        shell, command = ["bash", "-O", "extglob"], wrapped[1].replace("'\"'\"'", "'")
    done = capture([*shell, "-n"], cwd=Path("/"), env=child_environment(), stdin=command.encode(errors="replace"))
    said = done.stderr.decode(errors="replace").partition("\n")[0]
    return re.sub(r"^\S*sh: (?:(?:line )?\d+: )?", "", said) or "a syntax error" if done.returncode else None
