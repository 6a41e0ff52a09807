"""Putting a prompt together. The wording is in `templates/`.

What people and agents wrote goes in fenced, or on one line, so that it cannot open or end a section.
"""

import re
from collections.abc import Iterable, Mapping, Sequence

from dodo_flow.base.errors import FlowError
from dodo_flow.base.layout import LESSONS, OPENSPEC, STANDING_ORDERS
from dodo_flow.documents.lessons import matching_lessons
from dodo_flow.engine.diffs import for_reading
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

MAX_QUOTED_CHARACTERS = 200_000
MAX_CHARACTERS = 4_000_000

_MAX_BACKGROUND = 12_000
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
    return f"{fence}\n{text.rstrip()}\n{fence}"


def _one_line(text: str) -> str:
    return " ".join(text.splitlines())


class Prompt:
    def __init__(self, role_prompt: str, change: Change, subject: Subject) -> None:
        self._change = change
        self._subject = subject
        whose = "the whole project" if change.is_whole_project else f"the change in {change.dir}"
        self._parts = [role_prompt, _one_line(f"# {subject.id}, for {whose}")]

    def text(self) -> str:
        if sum(map(len, self._parts)) > MAX_CHARACTERS:
            problem = f"The prompt for {self._subject.id} is over {MAX_CHARACTERS:,} characters"
            raise FlowError(problem, "Name fewer files in its `in`, `context` or `covers`.")
        return "\n\n".join(part.strip("\n") for part in self._parts if part.strip()) + "\n"

    def add(self, title: str, *lines: str) -> None:
        """For flow's own words."""
        if any(line.strip() for line in lines):
            self._parts += [_one_line(f"## {title}"), "\n".join(lines)]

    def quote(self, title: str, text: str, *, most: int = MAX_QUOTED_CHARACTERS) -> None:
        if len(text) > most:
            text = f"{text[:most]}\n[Cut here. Read the rest in the workspace.]"
        self.add(title, _fenced(text) if text.strip() else "")

    def quote_diff(self, title: str, diff: bytes, *, most: int = MAX_QUOTED_CHARACTERS) -> None:
        self.quote(title, for_reading(self._change.project.require_repository(), diff), most=most)

    def add_list(self, title: str, items: Iterable[str], *, lead: str = "") -> None:
        listed = [f"- {item}" if item.splitlines() == [item] else _fenced(item) for item in items]
        self.add(title, *filter(None, [lead, *listed]))

    def add_instructions(self) -> None:
        inputs = self._subject.inputs
        self.quote("About the project", self._change.project.config.context)
        for name, title in _INSTRUCTIONS.items():
            self.quote(title, inputs[name].text if name in inputs else "")

    def add_template(self, target: Target, *, with_skeleton: bool) -> None:
        for template in templates.named_in(target.spec, self._change.tree):
            self.add("What good output is", template.guide)
            self.quote("Template", template.skeleton if with_skeleton or not template.built_in else "")

    def add_what_the_project_knows(self, writes: Sequence[str]) -> None:
        """None of this is an input. It only informs calls that happen anyway."""
        tree = self._change.tree
        self.quote("Standing orders", tree.text(STANDING_ORDERS) or "")
        if lessons := tree.text(LESSONS):
            subject = " ".join(source.text[:_MAX_BACKGROUND] for source in self._subject.inputs.values())
            self.quote(
                "Lessons from earlier work", "\n\n".join(matching_lessons(lessons, writes=writes, subject=subject))
            )
        for path in () if self._change.is_whole_project else _BACKGROUND:
            self.quote(f"Background: {path}", tree.text(path) or "", most=_MAX_BACKGROUND)

    def add_inputs(self) -> None:
        inputs = self._subject.inputs
        self._add_sources("Input", {name: inputs[name] for name in inputs if not name.startswith(_SHOWN_ELSEWHERE)})

    def add_context(self, target: Target) -> None:
        context = read_all(self._change, target.context)
        self._add_sources("Background", {name: context[name] for name in context if name not in self._subject.inputs})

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

    def _add_sources(self, label: str, sources: Mapping[str, Source]) -> None:
        for name, source in sources.items():
            where = source.path if source.whole else f"{name}, in {source.path}" if source.path else name
            self.quote(
                f"{label}: {where}", "(Not text. Open it in the workspace.)" if b"\0" in source.data else source.text
            )
