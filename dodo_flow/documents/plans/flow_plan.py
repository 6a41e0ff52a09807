"""A plan of the Flow plugin for OpenCode, under its present and its older field names."""

import re
from typing import get_args

from msgspec import Struct

from dodo_flow.base.commands import Text, as_checks
from dodo_flow.base.settings.workflow_language import ReviewDepth
from dodo_flow.documents.plans import shell
from dodo_flow.documents.plans.json_file import JsonFile
from dodo_flow.documents.plans.paths import listed_paths
from dodo_flow.documents.plans.plan import Plan, bullets, paragraphs, refusal
from dodo_flow.documents.tasks.task import Task

FORMAT = "Flow plan"


class _Feature(Struct, rename="camel"):
    id: Text
    title: Text
    summary: str = ""
    status: str = "pending"
    targets: list[str] = []
    file_targets: list[str] = []
    validation: list[str] = []
    verification: list[str] = []
    depends_on: list[str] = []
    blocked_by: list[str] = []


class _Plan(Struct, rename="camel"):
    features: list[_Feature]
    summary: str = ""
    overview: str = ""
    requirements: list[str] = []
    decisions: list[str] = []
    architecture_decisions: list[str] = []
    final_review_policy: str = ""


class _Session(Struct):
    plan: _Plan
    goal: str = ""


def read(path: str, text: str) -> Plan:
    source = JsonFile(path, text)
    if "plan" in source.data:
        session, findings = source.convert(_Session)
    else:
        bare, findings = source.convert(_Plan)
        session = _Session(bare) if bare else None
    if session is None:
        raise refusal(path, findings)
    plan = session.plan
    sections = {
        "Goal": paragraphs(session.goal, plan.summary, plan.overview),
        "Requirements": bullets(plan.requirements),
        "Decisions": bullets([*plan.decisions, *plan.architecture_decisions]),
    }
    policy = plan.final_review_policy.strip()
    review = next((each for each in get_args(ReviewDepth) if each == policy.casefold()), None)
    unknown = f"finalReviewPolicy '{policy}' is neither broad nor detailed, so the `review` setting applies."
    notes = [unknown] if policy and not review else []
    tasks = [_task(feature, notes) for feature in plan.features]
    return Plan(FORMAT, session.goal or plan.summary, tasks, sections=sections, notes=notes, review=review)


def _task(feature: _Feature, notes: list[str]) -> Task:
    """A feature as a task. Targets that are no paths, and validation that is no command, stay in the task's text."""
    targets = [*feature.targets, *feature.file_targets]
    paths = {each: [path for path in listed_paths(each) if not path.startswith("/")] for each in targets}
    proofs = [re.sub(r"^`([^`]+)`$", r"\1", each.strip()) for each in (*feature.validation, *feature.verification)]
    scope = [each for each in targets if not paths[each]]
    prose = [each for each in proofs if not shell.is_command(each)]
    commands = (run for each in proofs if each not in prose for run in shell.commands_in(each))
    if scope or prose:
        notes.append(f"In {feature.id}, these are no paths or commands, and stay as text: {'; '.join(scope + prose)}.")
    return Task(
        feature.id.strip(),
        text=paragraphs(feature.title, feature.summary, bullets(scope, "In scope"), bullets(prose, "Done when")),
        ticked=feature.status.strip().casefold() == "completed",
        after=tuple(dict.fromkeys(each.strip() for each in (*feature.depends_on, *feature.blocked_by))),
        writes=tuple(dict.fromkeys(path for found in paths.values() for path in found)),
        checks=tuple(as_checks([shell.for_sh(run) for run in commands])),
    )
