"""What a person asked `flow fix` for, and how far it has come. Only the local folder knows of either."""

import re

from msgspec import Struct
from xxhash import xxh3_64_hexdigest

from dodo_flow.base.advice import FlowCommand
from dodo_flow.base.commands import Check, as_checks
from dodo_flow.base.errors import UsageError
from dodo_flow.base.secrets import redact
from dodo_flow.graph.project import Project
from dodo_flow.store.notes import Notes

TARGET = "fix"
PREFIX = "@fix-"
"""Starts the id of each fix. The id stands where a change's would, so a fix has its own budget, notes and writer."""


class FixStop(Struct):
    """Why the last run of a fix ended without a commit."""

    waits: bool
    reason: str
    output: str
    advice: str


class FixRequest(Struct):
    id: str
    text: str
    checks: list[str] = []
    """Those given with `--check`."""
    answers: list[str] = []
    question: str = ""
    """What the agent last stopped to say, until a person answers."""
    draft: str = ""
    """The agent's latest patch, from which a further call starts."""
    is_draft_whole: bool = False
    """The agent offered that patch as the fix, so it can be judged by other checks with no call."""
    vetted: str = ""
    """The job's key when the checks were last found able to prove a fix."""
    withheld: str = ""
    """Why the patch waits for a person."""
    accepted: str = ""
    """The patch that a person has let land."""
    landing: str = ""
    """The patch as the hooks left it. It is noted before the commit is made, so that a kill between hides nothing."""
    commit: str = ""
    is_open: bool = True
    stop: FixStop | None = None

    @classmethod
    def of(cls, project: Project, text: str) -> "FixRequest":
        """The same words are the same fix, however they are spaced."""
        words = "-".join(re.findall(r"[a-z0-9]+", redact(text).lower())[:4])[:32]
        digest = xxh3_64_hexdigest(ascii([str(project.root), text.split()]).encode())[:6]
        name = f"{PREFIX}{words}-{digest}" if words else PREFIX + digest
        return stored_fix(project, name) or cls(name, text.strip())

    def save(self, project: Project) -> None:
        _notes(project).put(self, self.id)

    def proving_checks(self, project: Project) -> list[Check]:
        """Those under which a test must newly fail, with those of a main requirement that the request names."""
        from dodo_flow.engine.proof.held import requirement_named_in

        named = requirement_named_in(project, self.text)
        if checks := as_checks(
            [*(self.checks or as_checks(project.settings.checks)), *(named.checks if named else ())]
        ):
            return checks
        raise UsageError(
            "There is no check to prove a fix with",
            'Add the command that runs your tests to flow.yaml, as in `checks: ["pytest -q"]`, '
            'or give it here: --check "pytest -q"',
        )


def stored_fix(project: Project, name: str) -> FixRequest | None:
    return _notes(project).get(FixRequest, name) if re.fullmatch(rf"{PREFIX}[a-z0-9-]{{1,64}}", name) else None


def open_fixes(project: Project) -> list[FixRequest]:
    return [each for each in _notes(project).all(FixRequest) if each.is_open]


def current_fix(project: Project) -> FixRequest | None:
    """The fix that was last worked on in this checkout, unless that is over."""
    return next((each for each in _notes(project).all(FixRequest)[:1] if each.is_open), None)


def fix_command(*options: str) -> FlowCommand:
    """A command for the current fix."""
    return FlowCommand(" ".join(["fix", *options]))


def _notes(project: Project) -> Notes:
    return project.local.notes("@fixes", xxh3_64_hexdigest(ascii(str(project.root)).encode()))
