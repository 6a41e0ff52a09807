"""The questions that wait for a person. One that is parked on a target holds it; one with any other name does not."""

from collections.abc import Sequence

from msgspec import Struct

from dodo_flow.base.errors import UsageError, suggest
from dodo_flow.base.layout import DECISIONS
from dodo_flow.documents.decisions import with_decision
from dodo_flow.graph.change import Change
from dodo_flow.graph.fingerprints import Source, stamp
from dodo_flow.graph.project import Project
from dodo_flow.graph.status.freshness import Assessment
from dodo_flow.graph.targets import TASK_PREFIX
from dodo_flow.ops import person
from dodo_flow.ops.answer import answer, open_questions
from dodo_flow.ops.team.decisions import append, new_record
from dodo_flow.ops.team.records import as_name, as_text
from dodo_flow.ops.team.scope import furthest, names_in, of_each

_FREE_STANDING = "gate:"
_MAX_OPTIONS = 20


class Gate(Struct):
    change: str
    name: str
    question: str
    options: list[str]
    recommendation: str
    holds_work: bool
    answer: str = ""


def gates(project: Project, change: str | None = None, *, unreadable: list[str] | None = None) -> list[Gate]:
    found = of_each(project, names_in(project, change), lambda each: open_gates(Assessment(furthest(each))), unreadable)
    return [gate for own in found for gate in own]


def open_gates(assessment: Assessment) -> list[Gate]:
    change = assessment.change
    if change.abandoned:
        return []
    due = open_questions(assessment) if change.managed else {}
    # An approval can be given only in its turn. What was asked can be answered at once.
    held = (
        Gate(change.id, name, question.text, question.options, question.recommendation, holds_work=True)
        for name in (assessment.targets if change.managed else ())
        if (question := assessment[name].question) and (name in due or question.kind == "agent")
    )
    latest = {each.target: each for each in change.decisions if each.kind in ("asked", "answered")}
    free = (
        Gate(change.id, name.removeprefix(_FREE_STANDING), each.question, each.options, each.recommendation, False)
        for name, each in latest.items()
        if name.startswith(_FREE_STANDING) and each.kind == "asked"
    )
    return [*held, *free]


def park(change: Change, name: str, question: str, options: Sequence[str], recommendation: str) -> Gate:
    change = furthest(change)
    assessment = Assessment(change)
    name = TASK_PREFIX + name if TASK_PREFIX + name in assessment.targets else name
    if any(each.name == name for each in open_gates(assessment)):
        raise UsageError(f"'{name}' has an open question already", "See it with: flow team gates")
    if len(options) > _MAX_OPTIONS:
        raise UsageError(f"There are over {_MAX_OPTIONS} options", "Offer fewer.")
    if options and recommendation and recommendation not in options:
        raise UsageError(f"'{recommendation}' is not one of the options", suggest(recommendation, options))
    target = assessment.targets.get(name)
    asked = new_record(
        change,
        kind="asked",
        target=target.id if target else _FREE_STANDING + as_name(name, "gate"),
        question=as_text(question, "question"),
        options=[as_text(each, "option") for each in options],
        recommendation=recommendation and as_text(recommendation, "recommendation"),
        inputs=assessment.key(target) if target else "",
        task=stamp(Source(target.task.text.encode())) if target and target.task else "",
    )
    path = change.path(DECISIONS)
    after = Assessment(change.with_files({path: with_decision(change.tree.read(path), asked)}))
    parked = next((each for each in open_gates(after) if (each.name, each.question) == (name, asked.question)), None)
    if parked is None:
        fix = "Name a target that is ready to be built, or use a name of your own, which holds nothing up."
        raise UsageError(f"A question cannot hold {name} as things stand", fix)
    append(change, asked)
    return parked


def resolve(change: Change, name: str, text: str) -> Gate:
    person.refuse_agents("answer")
    change = furthest(change)
    assessment = Assessment(change)
    found = {each.name: each for each in open_gates(assessment)}
    if not (gate := found.get(name) or found.get(TASK_PREFIX + name)):
        fix = suggest(name, found) if found else "See those of all changes with: flow team gates"
        raise UsageError(f"'{name}' has no open question", fix)
    text = as_text(text, "answer")
    if not gate.holds_work:
        numbered = {str(number): each for number, each in enumerate(gate.options, 1)}
        gate.answer = text if text in gate.options else numbered.get(text, text)
        answered = new_record(
            change, kind="answered", target=_FREE_STANDING + name, question=gate.question, answer=gate.answer
        )
        append(change, answered)
    elif assessment.targets[gate.name].kind == "gate":
        raise UsageError("An approval is for content, which must be shown first", assessment.change.command("approve"))
    else:
        gate.answer = answer(assessment, assessment.targets[gate.name], text)
    return gate
