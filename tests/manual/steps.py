"""How a shown command is run, and what must come of it."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from fnmatch import fnmatchcase

YES = "y\n"
DEFAULTS = "\n\n"
WAITS = 3
INTERRUPTED = 130

NOT_RUN = {
    "make demo": "it makes a virtual environment, and then is `flow demo`",
    "*flow demo": "tests/ops/test_demo.py runs it, with TMPDIR set",
    "make test": "it is what runs this",
    "pip install *": "it would alter the environment under test",
    "pipx install *": "it would alter the environment under test",
    "claude mcp add *": "it is Claude Code's command; `flow mcp` is run",
    "flow run --scheduler *": "it needs a cluster, which tests/long/test_dask.py starts",
    "flow install brand *": "it would reach a registry; tests/ops/test_install_brand.py gives it one on loopback",
}


@dataclass(frozen=True)
class Step:
    """For the commands that match a glob."""

    pattern: str
    given: Callable | None = None
    """Makes a new project to run it in. Otherwise it runs where the command before it did."""
    first: Callable | None = None
    """What the prose tells the reader to do beforehand."""
    meanwhile: tuple[str, Callable] | None = None
    """Once it has said this, the reader does that."""
    types: str = ""
    says: str = ""
    makes: str = ""
    """A file that is there afterwards."""
    until: str = ""
    """It does not end by itself, so it gets Ctrl-C once it has said this."""
    stays: bool = False
    """It goes on running while the later commands do, and is ready once the file that it `makes` is there."""
    exit: int = 0


def matches(shown, pattern):
    return fnmatchcase(shown.command, pattern)


def is_run(shown):
    return not any(matches(shown, pattern) for pattern in NOT_RUN)


def step_for(shown, steps):
    """A command with no step must succeed. Only flow and git are run unasked, and never against an address."""
    if listed := next((step for step in steps if matches(shown, step.pattern)), None):
        return listed
    assert re.fullmatch(r"(flow|git) (?!.*://).*", shown.command), (
        f"{shown.place} shows `{shown.command}`. Give it a Step, or a reason in NOT_RUN."
    )
    return Step("*")


def in_turn(commands, steps):
    """Pairs each command with its step. A step serves once, so a page can show one command with several results."""
    left, pairs = list(steps), []
    for shown in filter(is_run, commands):
        pairs.append((shown, step := step_for(shown, left)))
        if step in left:
            left.remove(step)
    return pairs, left
