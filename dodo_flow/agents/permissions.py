"""What an agent may edit and run. This guards against mistakes: one that runs its own tests can run anything."""

import re
from collections.abc import Iterable, Sequence
from glob import iglob
from itertools import groupby
from pathlib import Path

from msgspec import Struct

from dodo_flow.agents import toolchains
from dodo_flow.agents.call import Request
from dodo_flow.base.commands import as_checks
from dodo_flow.base.patterns import is_glob
from dodo_flow.base.settings.shape import Settings

# For what the programs' own file tools cannot do. git keeps its commands in the workspace.
_CHORES = ("git status", "git diff", "git mv", "git rm", "git clean -f --", "chmod +x")
_QUOTED = r""""(?:\\.|[^"\\])*"|'[^']*'|\\."""
_SIMPLE_COMMAND = re.compile(rf"(?:{_QUOTED}|[<>]&|[^;&|\n])+")
_BARE_COMMAND = re.compile(rf"[\s(!{{]*((?:{_QUOTED}|(?!\s\d?[<>])[^()])*)")


class Commands(Struct, frozen=True):
    """The starts of commands, which may take any arguments. What is refused wins."""

    checks: list[str] = []
    others: list[str] = []
    refused: list[str] = []
    may_install: bool = False
    """Whether it gets what a package manager needs: the network, and the caches."""

    @property
    def runnable(self) -> list[str]:
        """Each program takes `! a > b && c` apart in its own way, so a check is given whole, in parts, and bare."""
        parts = [part for check in self.checks for part in simple_commands(check)]
        bare = (found[1].strip() for found in map(_BARE_COMMAND.match, parts) if found)
        return list(filter(None, dict.fromkeys([*map(str.strip, self.checks), *parts, *bare, *self.others])))


def editable(request: Request) -> list[str]:
    """Patterns for what it may edit. One who writes code may ask for a wider boundary with a patch."""
    if _writes_code(request):
        return ["**"]
    outputs = [output.rstrip("/") for output in request.outputs]
    return [*outputs, *(f"{output}/**" for output in outputs if not is_glob(output))]


def commands_for(request: Request, settings: Settings) -> Commands:
    if not _writes_code(request):
        return Commands()
    return _commands(settings, request.cwd, request.outputs, request.commands)


def approval_lines(settings: Settings, root: Path, writes: Iterable[str]) -> list[str]:
    """What the builders of a plan may run, for whoever approves it. `writes` are all its tasks' boundaries."""
    refused = "".join(f", `{command}`" for command in settings.shell.deny)
    others = _in_short(_commands(settings, root, writes, []).others)
    return [
        f"Builders may run their checks and the project's, and: {others}.",
        f"They are refused pushing, publishing{refused}. The setting `shell` widens or narrows this.",
    ]


def shell_rules(commands: Commands) -> str:
    """In words, for the model. Refused with no warning, it is apt to stop and ask a person who is not there."""
    if not commands.checks:
        return ""
    return (
        "\n\n## Your shell\n\n"
        f"It runs the checks as they are written, and {_in_short(commands.others)}. "
        "Any of them may take more arguments. "
        "It refuses other commands, also in a pipe, and nobody is there to permit one: use your file tools instead. "
        "Never push or publish. Delete a file that you made with `git clean -f -- PATH`. "
        "If a check itself is refused, finish the work without it: flow runs the checks afterwards.\n"
    )


def begins_with(command: str, starts: Iterable[str]) -> bool:
    return any(f"{' '.join(command.split())} ".startswith(f"{start} ") for start in starts)


def _commands(settings: Settings, root: Path, writes: Iterable[str], checks: Sequence[str]) -> Commands:
    """A file that is still to be written tells of a toolchain too, as in a project's first task."""
    shell = settings.shell
    # Plain strings, as a `Path` for each of a project's files would cost several times the listing.
    present = (path for each in ("*", "[!.]*/*.*") for path in iglob(each, root_dir=root, include_hidden=True))
    names = (path.rstrip("/").rpartition("/")[2] for path in (*present, *writes))
    usual = ["ls", "mkdir", "git log", *toolchains.usual_commands(names)] if shell.usual else []
    others = [each for each in dict.fromkeys([*usual, *_CHORES, *shell.allow]) if not begins_with(each, shell.deny)]
    project = [check.run for check in as_checks(settings.checks)]
    return Commands([*checks, *project], others, [*toolchains.PUBLISHING, *shell.deny], shell.usual)


def _in_short(commands: list[str]) -> str:
    """`npm install` and `npm test` as `npm install|test`."""
    groups = groupby((command.partition(" ") for command in commands), key=lambda parts: parts[0])
    joined = (f"{program} {'|'.join(parts[2] for parts in group)}".strip() for program, group in groups)
    return ", ".join(f"`{each}`" for each in joined)


def simple_commands(command: str) -> list[str]:
    """The parts of a shell command that `;`, `&`, `|` and new lines separate."""
    return [part.strip() for part in _SIMPLE_COMMAND.findall(command) if part.strip()]


def _writes_code(request: Request) -> bool:
    return bool(request.outputs and request.commands)
