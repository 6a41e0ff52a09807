"""What every reader gives: a plan's tasks, the prose around them, and what could not be carried over."""

import re
import unicodedata
from collections.abc import Collection, Iterable

from msgspec import Struct

from dodo_flow.base.errors import Finding, FlowError, suggest
from dodo_flow.base.settings.workflow_language import ReviewDepth
from dodo_flow.base.tree import Tree
from dodo_flow.documents.tasks.task import Task

_MAX_SEARCHED = 100


class Plan(Struct):
    """A task may lack the `writes` or the checks that a contract asks for."""

    format: str
    title: str
    tasks: list[Task]
    name: str = ""
    """For the change, where the title is not the best source of one."""
    sections: dict[str, str] = {}
    """Markdown for the request, by heading."""
    groups: dict[str, str] = {}
    """A heading, by the id of the first task under it."""
    notes: list[str] = []
    warnings: list[str] = []
    deltas: dict[str, str] = {}
    """The text of each, by capability."""
    depends_on: tuple[str, ...] = ()
    """The numbers of the other plans that come first."""
    superseded: str = ""
    """The words in which the plan says that it is not to be built, if it does."""
    review: ReviewDepth | None = None
    """How closely the plan wants the finished change reviewed, if it says."""

    @property
    def prose(self) -> str:
        return paragraphs(*(f"## {title}\n\n{text}" for title, text in self.sections.items() if text.strip()))


class Surroundings(Struct, frozen=True):
    """The project into which a plan is read, for making sense of the paths in its commands."""

    root: str = ""
    upper_paths: frozenset[str] = frozenset()
    """Its files and folders, two levels deep."""
    tree: Tree | None = None
    beside: dict[str, str] = {}
    """The text of the other files that are part of the plan, by name."""
    has_checks: bool = False
    """Whether the project has checks of its own, which every task must pass."""


def refusal(path: str, findings: list[Finding]) -> FlowError:
    return FlowError(f"{path} cannot be read as a plan", "Mend these:", findings)


def which_task(name: str, known: Collection[str]) -> str:
    """A remedy for an unknown task id. A long plan gets no guess, since each guess takes a pass over all names."""
    return suggest(name, known) if len(known) <= _MAX_SEARCHED else "Correct the id."


def slug(text: str) -> str:
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))
    return "-".join(re.findall(r"[a-z0-9]+", plain.lower()))


def paragraphs(*texts: str) -> str:
    return "\n\n".join(text.strip("\n").rstrip() for text in texts if text.strip())


def bullets(items: Iterable[str], label: str = "") -> str:
    listed = "\n".join("- " + item.strip().replace("\n", "\n  ") for item in items if item.strip())
    return f"{label}:\n{listed}" if label and listed else listed


def fenced(text: str, info: str = "text") -> str:
    fence = "`" * max(3, max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence}{info}\n{text}\n{fence}"
