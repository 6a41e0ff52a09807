"""Putting a prompt together. The wording is in `templates/`.

What people and agents wrote goes in fenced, or on one line, so that it cannot open or end a section.
A program that reads a prompt can rely on one line announcing the target, and on `"verdict"` meaning that one is wanted.
"""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence

from msgspec import Struct

from dodo_flow.base.errors import FlowError
from dodo_flow.base.files import protocol
from dodo_flow.base.layout import LESSONS, OPENSPEC, STANDING_ORDERS
from dodo_flow.documents.lessons import matching_lessons
from dodo_flow.engine.diffs import for_reading, unreadable
from dodo_flow.engine.proof.held import briefing
from dodo_flow.graph import history
from dodo_flow.graph.change import Change
from dodo_flow.graph.definition import templates
from dodo_flow.graph.fingerprints import Source
from dodo_flow.graph.inputs import (
    ANSWERS,
    FEEDBACK_NOTES,
    PROJECT_CONTEXT,
    PROMPT,
    ROLE_PROMPT,
    RULES,
    TEMPLATE,
    read_all,
)
from dodo_flow.graph.status.freshness import Assessment
from dodo_flow.graph.status.subjects import Subject
from dodo_flow.graph.targets import FIX_PREFIX, TASK_PREFIX, Target
from dodo_flow.workspace.git import EXECUTABLE, REGULAR

MAX_QUOTED_CHARACTERS = 200_000
MAX_CHARACTERS = 4_000_000

_ANNOUNCEMENT = re.compile(r"^#(?= .*, for the (?:change in|whole project))", re.MULTILINE)
_MAX_BACKGROUND = 12_000
_MOST_IN_A_FILE, _MOST_IN_FILES = 40_000, 120_000
_BACKGROUND = [f"{OPENSPEC}/{name}.md" for name in ("CONTEXT", "ARCHITECTURE", "EVOLUTION")]
_INSTRUCTIONS = {
    PROMPT: "Instructions",
    RULES: "The project's rules",
    FEEDBACK_NOTES: "What a person asked for",
    ANSWERS: "Questions that were answered",
}
_SHOWN_ELSEWHERE = (*_INSTRUCTIONS, PROJECT_CONTEXT, ROLE_PROMPT, TEMPLATE, TASK_PREFIX, FIX_PREFIX)


def _fenced(text: str) -> str:
    fence = "`" * max(3, max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence}\n{_ANNOUNCEMENT.sub(' #', text.rstrip())}\n{fence}"


def _one_line(text: str) -> str:
    return " ".join(text.splitlines())


class _Section(Struct):
    title: str
    body: str
    is_shared: bool
    name: str
    """What a conversation that has been given `text` knows it by. Empty for what is said every time."""
    text: str


class Prompt:
    """What many prompts share comes first, where a provider's cache can serve it, and is said once in a lane."""

    def __init__(self, role_prompt: str, change: Change, subject: Subject) -> None:
        self.subject = subject
        self._change = change
        self._sections = [_Section("", role_prompt, is_shared=True, name="your role", text=role_prompt)]

    def text(self, *, known: Collection[str] = (), opening: str = "") -> str:
        """`known` names what the conversation holds already, as `repeatable` does."""
        if sum(len(each.body) for each in self._sections) > MAX_CHARACTERS:
            problem = f"The prompt for {self.subject.id} is over {MAX_CHARACTERS:,} characters"
            raise FlowError(problem, "Name fewer files in its `in`, `context` or `covers`.")
        whose = "the whole project" if self._change.is_whole_project else f"the change in {self._change.dir}"
        held = dict.fromkeys(each.name for each in self._sections if each.name in known)
        new = [each for each in self._sections if each.name not in held]
        parts = [
            opening,
            protocol("known").format(titles=_one_line("; ".join(held))) if held else "",
            *(part for each in new if each.is_shared for part in (each.title, each.body)),
            _one_line(f"# {self.subject.id}, for {whose}"),
            *(part for each in new if not each.is_shared for part in (each.title, each.body)),
        ]
        return self._joined(parts)

    def preamble(self) -> str:
        """The start of the whole text, which does not depend on the target."""
        return self._joined(part for each in self._sections if each.is_shared for part in (each.title, each.body))

    def _joined(self, parts: Iterable[str]) -> str:
        text = "\n\n".join(part.strip("\n") for part in parts if part.strip()) + "\n"
        asks_for_verdict = any(each.text == protocol("verdict") for each in self._sections)
        return text if asks_for_verdict else text.replace('"verdict"', "'verdict'")

    def repeatable(self) -> dict[str, str]:
        """The texts that a later prompt in the same conversation need only name."""
        return {each.name: each.text for each in self._sections if each.name}

    def add(self, title: str, *lines: str, shared: bool = False, name: str = "") -> None:
        """For flow's own words."""
        if (body := "\n".join(lines)).strip():
            self._sections.append(_Section(_one_line(f"## {title}"), body, shared, name or title * shared, body))

    def quote(
        self, title: str, text: str, *, most: int = MAX_QUOTED_CHARACTERS, shared: bool = False, name: str = ""
    ) -> None:
        if len(text) > most:
            text = f"{text[:most]}\n[Cut here. Read the rest in the workspace.]"
        if text.strip():
            heading = _one_line(f"## {title}")
            self._sections.append(_Section(heading, _fenced(text), shared, name or title * shared, text))

    def quote_files(self, paths: Sequence[str], commit: str, *, only_named: Collection[str]) -> None:
        """Spare the agent a round trip for files that it is sure to read. Long and generated ones are only named."""
        repository = self._change.project.require_repository()
        wanted = [repository.prefix + path for path in paths if path not in only_named]
        entries = repository.tree_entries(commit, wanted) if wanted else {}
        plain = [name for name in wanted if entries.get(name, "").startswith((REGULAR, EXECUTABLE))]
        generated, room, quoted = unreadable(repository, plain) if plain else set(), _MOST_IN_FILES, set()
        for name in (name for name in plain if name not in generated):
            data = repository.blob(entries[name]) or b""
            if len(data) <= min(room, _MOST_IN_A_FILE) and data.strip() and b"\0" not in data:
                room -= len(data)
                quoted.add(path := repository.to_project(name))
                self.quote(f"File: {path}", Source(data).text, name=path)
        self.add_list("Read first", (path for path in paths if path not in quoted))

    def quote_diff(self, title: str, diff: bytes, *, most: int = MAX_QUOTED_CHARACTERS, name: str = "") -> None:
        self.quote(title, for_reading(self._change.project.require_repository(), diff), most=most, name=name)

    def add_list(self, title: str, items: Iterable[str], *, lead: str = "", name: str = "") -> None:
        listed = [f"- {item}" if item.splitlines() == [item] else _fenced(item) for item in items]
        self.add(title, *filter(None, [lead, *listed]), name=name)

    def add_instructions(self) -> None:
        inputs = self.subject.inputs
        self.quote("About the project", self._change.project.config.context, shared=True)
        for name, title in _INSTRUCTIONS.items():
            self.quote(title, inputs[name].text if name in inputs else "", shared=name in (PROMPT, RULES))

    def add_template(self, target: Target, *, with_skeleton: bool) -> None:
        for template in templates.named_in(target.spec, self._change.tree):
            self.add("What good output is", template.guide)
            self.quote("Template", template.skeleton if with_skeleton or not template.built_in else "")

    def add_what_the_project_knows(self, writes: Sequence[str]) -> None:
        """None of this is an input. It only informs calls that happen anyway."""
        tree = self._change.tree
        self.quote("Standing orders", tree.text(STANDING_ORDERS) or "", shared=True)
        if tree.prefix:
            place = protocol("monorepo").format(root=tree.prefix, top="../" * tree.depth)
            self.add("Where the project is", place, shared=True)
        if lessons := tree.text(LESSONS):
            subject = " ".join(source.text[:_MAX_BACKGROUND] for source in self.subject.inputs.values())
            self.quote(
                "Lessons from earlier work", "\n\n".join(matching_lessons(lessons, writes=writes, subject=subject))
            )
        if held := briefing(self._change, writes, self.subject.inputs.values()):
            self.quote("Requirements that must keep holding", f"{protocol('held-requirements')}\n\n{held}", shared=True)
        for path in () if self._change.is_whole_project else _BACKGROUND:
            self.quote(f"Background: {path}", tree.text(path) or "", most=_MAX_BACKGROUND, shared=True)

    def add_inputs(self) -> None:
        inputs = self.subject.inputs
        self._add_sources("Input", {name: inputs[name] for name in inputs if not name.startswith(_SHOWN_ELSEWHERE)})

    def add_context(self, target: Target) -> None:
        context = read_all(self._change, target.context)
        others = {name: context[name] for name in context if name not in self.subject.inputs}
        self._add_sources("Background", others, shared=True)
        # A task's inputs may be sections of a document that is quoted whole.
        quoted = {each.name: each.text for each in self._sections if each.is_shared}
        parts = {f"{name}, in {each.path}": each.path for name, each in self.subject.inputs.items() if each.path}
        for section in self._sections:
            if (path := parts.get(section.name)) and section.text.strip() in quoted.get(path, ""):
                section.body = f"It is part of {path}, which you have been given whole."

    def add_changes(self, assessment: Assessment, target: Target) -> None:
        """The difference in each input that changed, or all of it where the earlier version cannot be found."""
        receipt = assessment.receipt(target)
        inputs = assessment.inputs(target)
        if receipt is None or receipt.lost:
            self.add_inputs()
        for name in assessment[target.id].changed:
            if not name.startswith((TASK_PREFIX, FIX_PREFIX)):
                stamp = receipt.inputs.get(name) if receipt else None
                before = stamp and history.recorded_text(self._change, target, name, stamp)
                self.quote(
                    f"Changed: {name}", history.diff(name, before, inputs[name].text if name in inputs else None)
                )
                if before and name in inputs and inputs[name].whole:
                    self._add_edited_requirements(inputs[name].path, before)

    def _add_edited_requirements(self, path: str | None, before: str) -> None:
        """A diff shows a few lines of a requirement, and the agent would read the whole spec for the rest."""
        for claim in self._change.claims.values():
            text = claim.source.text.strip()
            if claim.source.path == path and text not in before and text.partition("\n")[0] in before:
                self.quote(f"As it reads now: {claim.name}", text, name=claim.name)

    def _add_sources(self, label: str, sources: Mapping[str, Source], *, shared: bool = False) -> None:
        for name, source in sources.items():
            where = source.path if source.whole else f"{name}, in {source.path}" if source.path else name
            text = "(Not text. Open it in the workspace.)" if b"\0" in source.data else source.text
            self.quote(f"{label}: {where}", text, shared=shared, name=where or name)
