"""Where a builder says that it left the plan. Rules 1 to 3 are logged in its receipt, and rule 4 is a question."""

import re
from collections.abc import Iterable

from msgspec import Struct

from dodo_flow.base.secrets import redact
from dodo_flow.engine.jobs.recipe import answer_in
from dodo_flow.store.notes import Attempt

_RULES = {1: "Bug", 2: "Missing essential", 3: "Blocker", 4: "Structural"}
_STRUCTURAL = 4
_MAX_LENGTH = 1000


class _Deviation(Struct):
    rule: int | str = "?"
    problem: str = ""
    action: str = ""
    result: str = ""

    @property
    def number(self) -> int:
        """The most serious that it names. One that fits no rule is structural."""
        named = re.findall(r"\d+", str(self.rule))
        return max((int(each) if each in map(str, _RULES) else _STRUCTURAL for each in named), default=_STRUCTURAL)

    def __str__(self) -> str:
        parts = {"Problem": self.problem, "Action": self.action, "Result": self.result}
        said = " ".join(f"{name}: {text.strip().rstrip('.')}." for name, text in parts.items() if text.strip())
        return f"[Rule {self.number} - {_RULES[self.number]}] {said}"


class _Reply(Struct):
    deviations: list[_Deviation | str]


def logged(attempts: Iterable[Attempt]) -> list[str]:
    """One line for each. A retry builds on the attempt before it, so what that one reported still holds."""
    return list(dict.fromkeys(_line(each) for attempt in attempts for each in _reported(attempt)))


def structural(attempt: Attempt) -> list[str]:
    return [_line(each) for each in _reported(attempt) if isinstance(each, _Deviation) and each.number == _STRUCTURAL]


def _reported(attempt: Attempt) -> list[_Deviation | str]:
    return reply.deviations if (reply := answer_in(attempt, _Reply)) else []


def _line(deviation: _Deviation | str) -> str:
    return " ".join(redact(str(deviation)).split())[:_MAX_LENGTH]
