"""A command with an expected result: the unit of proof, in `flow.yaml` and in contracts alike."""

import re
from collections.abc import Iterable, Iterator
from typing import Annotated

from msgspec import Meta, Struct

from dodo_flow.base import patterns
from dodo_flow.base.errors import Fault

Duration = Annotated[
    str, Meta(pattern=r"^(?=.*[1-9])\d{1,9}(\.\d+)? ?[smh]?$", description="a duration such as 90s, 30m or 2h")
]
Text = Annotated[str, Meta(pattern=r"\S", description="some text")]
_USUAL_TIMEOUT = "10m"


def seconds(duration: str) -> float:
    return float(duration.rstrip("smh")) * {"m": 60, "h": 3600}.get(duration[-1], 1)


def regex_fault(pattern: str) -> str | None:
    try:
        re.compile(pattern)
    except (re.error, OverflowError, RecursionError, ValueError) as error:  # `re` raises each of these.
        return str(error)
    return None


class Check(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    run: Text
    """A shell command."""
    cwd: str = "."
    """The folder in which the command runs."""
    timeout: Duration = _USUAL_TIMEOUT
    exit_code: int = 0
    """The status with which the command must exit. By default, 0."""
    stdout_matches: str | None = None
    """A regular expression that the output must have."""
    stdout_not_matches: str | None = None
    """A regular expression that the output must not have."""
    stderr_matches: str | None = None
    """A regular expression that stderr must have."""
    junit: str | None = None
    """A JUnit file that the command writes, from which flow learns which tests ran."""
    every_commit: bool = False
    """One of the project's checks runs before each commit, even if it takes over a minute."""

    @property
    def expects(self) -> str:
        """A phrase for what the check needs besides its command, such as `in web, must exit 1`. Often empty."""
        parts = [
            self.cwd != "." and f"in {self.cwd}",
            self.exit_code != 0 and f"must exit {self.exit_code}",
            self.stdout_matches and f"must print /{self.stdout_matches}/",
            self.stdout_not_matches and f"must not print /{self.stdout_not_matches}/",
            self.stderr_matches and f"must print /{self.stderr_matches}/ on stderr",
            self.timeout != _USUAL_TIMEOUT and f"within {self.timeout}",
            self.junit and f"reports to {self.junit}",
        ]
        return ", ".join(part for part in parts if part)

    def __str__(self) -> str:
        return f"`{self.run}`" + (f" ({self.expects})" if self.expects else "")


def check_faults(checks: Iterable[Check | str], depth: int = 0) -> Iterator[Fault]:
    """A fault for each value in a list of checks that has the right type but cannot work. See `Tree.depth`."""
    for index, check in enumerate(checks):
        if isinstance(check, str):
            continue
        if check.cwd.startswith("/") or patterns.leaves_project(check.cwd, depth):
            yield (index, "cwd"), f"'{check.cwd}' is outside the project", "Give a folder relative to its root."
        if check.junit and (check.junit.startswith("/") or patterns.leaves_project(check.junit)):
            remedy = "Give a path relative to that folder."
            yield (index, "junit"), f"'{check.junit}' is outside the check's folder", remedy
        for key in ("stdout_matches", "stdout_not_matches", "stderr_matches"):
            if why := regex_fault(getattr(check, key) or ""):
                yield (index, key), f"'{key}' is not a regular expression ({why})", "Escape its special characters."


def as_checks(written: list[Check | str]) -> list[Check]:
    """The checks for a written list, without repeats or blank commands. A bare command means `run: <command>`."""
    checks = (Check(each) if isinstance(each, str) else each for each in written)
    return list(dict.fromkeys(check for check in checks if check.run.strip()))
