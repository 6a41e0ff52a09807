"""Finding the questions that wait for a person, and recording an answer."""

import shlex

from dodo_flow.base.errors import FlowError, UsageError
from dodo_flow.engine.bookkeeping import settle
from dodo_flow.engine.decisions import decide
from dodo_flow.engine.landing.checkout import writing
from dodo_flow.engine.session import Session
from dodo_flow.graph.project import Project
from dodo_flow.graph.status.freshness import Assessment
from dodo_flow.graph.status.selection import one_target
from dodo_flow.graph.status.target_state import Question
from dodo_flow.graph.targets import Target
from dodo_flow.ops import person
from dodo_flow.ops.fix.fixing import ask, find_fix, working_on


def open_questions(assessment: Assessment) -> dict[str, Question]:
    """The open questions, by target. A question is open only once all that comes before its target is settled."""
    return {
        target.id: question
        for target in assessment.targets.values()
        if (question := assessment[target.id].question) and assessment.is_due(target)
    }


def asked_by(assessment: Assessment, name: str) -> tuple[Target, Question]:
    questions = open_questions(assessment)
    if len(questions) == 1 and " " in name.strip():
        command = assessment.change.command("answer", *questions)
        raise UsageError("The target comes before the answer", f"Run: {command} {shlex.quote(name)}")
    target = one_target(assessment, name)
    if target.id not in questions:
        others = f"These have one: {', '.join(questions)}" if questions else assessment.change.command("status")
        raise UsageError(f"{target.id} has no open question", others)
    return target, questions[target.id]


def answer(shown: Assessment, target: Target, text: str) -> str:
    """Answer the question as it was shown. `text` may be an option's number. Returns the answer in full."""
    person.refuse_agents("answer")
    change, question = shown.change, shown[target.id].question
    assert question is not None
    text = text.strip()
    if text.isdecimal() and text not in question.options and 1 <= int(text) <= len(question.options):
        text = question.options[int(text) - 1]
    if not text:
        raise UsageError("The answer is empty", f'Run: {shown.change.command("answer", target.id)} "your answer"')
    with writing(change.project, change.id):
        session = Session(change.project, change.id)
        now, _ = settle(session.assess())
        if target.id not in now.targets or now.key(target) != shown.key(target) or now[target.id].question != question:
            raise FlowError("The question changed after it was shown", f"Run again: {now.change.command('answer')}")
        decide(session, now, target, text)
    return text


def answer_fix(project: Project, text: str) -> str:
    """Answer what the current fix's agent asked. Returns the answer."""
    person.refuse_agents("answer")
    if not text.strip():
        raise UsageError("The answer is empty", 'Run: flow answer fix "your answer"')
    with working_on(project, find_fix(project, None)) as request:
        request.stop = None
        ask(project, request, answer=text)
    return text.strip()
