"""What an agent may edit and run. This guards against mistakes: one that runs its own tests can run anything."""

import re

from dodo_flow.agents.call import Request
from dodo_flow.base.patterns import is_glob

# For what the programs' own file tools cannot do. git keeps its commands in the workspace.
_CHORES = ("git status", "git diff", "git mv", "git rm", "git clean -f --", "chmod +x")
_QUOTED = r""""(?:\\.|[^"\\])*"|'[^']*'|\\."""
_SIMPLE_COMMAND = re.compile(rf"(?:{_QUOTED}|[<>]&|[^;&|\n])+")
_BARE_COMMAND = re.compile(rf"[\s(!{{]*((?:{_QUOTED}|(?!\s\d?[<>])[^()])*)")


def editable(request: Request) -> list[str]:
    """Patterns for what it may edit. One who writes code may ask for a wider boundary with a patch."""
    if _writes_code(request):
        return ["**"]
    outputs = [output.rstrip("/") for output in request.outputs]
    return [*outputs, *(f"{output}/**" for output in outputs if not is_glob(output))]


def runnable(request: Request) -> list[str]:
    """The commands that it may run, with any arguments.

    Each program takes `! a > b && c` apart in its own way, so a check is given whole, in parts, and in bare parts.
    """
    if not _writes_code(request):
        return []
    parts = [part for check in request.commands for part in simple_commands(check)]
    bare = (found[1].strip() for found in map(_BARE_COMMAND.match, parts) if found)
    return list(filter(None, dict.fromkeys([*map(str.strip, request.commands), *parts, *bare, *_CHORES])))


def shell_rules(request: Request) -> str:
    """In words, for the model. Refused with no warning, it is apt to stop and ask a person who is not there."""
    if not _writes_code(request):
        return ""
    chores = ", ".join(f"`{chore}`" for chore in _CHORES)
    return (
        "\n\n## Your shell\n\n"
        f"It runs the checks as they are written, and {chores}. Any of them may take more arguments. "
        "It refuses other commands, also in a pipe, and nobody is there to permit one: use your file tools instead. "
        "Delete a file that you made with `git clean -f -- PATH`. "
        "If a check itself is refused, finish the work without it: flow runs the checks afterwards.\n"
    )


def simple_commands(command: str) -> list[str]:
    """The parts of a shell command that `;`, `&`, `|` and new lines separate."""
    return [part.strip() for part in _SIMPLE_COMMAND.findall(command) if part.strip()]


def _writes_code(request: Request) -> bool:
    return bool(request.outputs and request.commands)
