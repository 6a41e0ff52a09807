"""Feedback that changes behaviour reaches the specs, even if it was given on the design or on a task."""

from typing import Literal

from msgspec import Struct

from dodo_flow.base.layout import FEEDBACK
from dodo_flow.base.settings.workflow_language import as_list
from dodo_flow.documents.feedback import quoted, with_note
from dodo_flow.engine.landing.checkout import rewrite_files
from dodo_flow.graph.inputs import FEEDBACK_NOTES
from dodo_flow.graph.status.freshness import Assessment
from dodo_flow.graph.targets import Target, with_predecessors


class ReferralAnswer(Struct):
    status: Literal["specs first"]


class ReferredError(Exception):
    """The work starts again from the specs, which have new feedback."""


class Referral(Struct):
    specs: str
    note: str

    def make(self, assessment: Assessment) -> None:
        change = assessment.change
        rewrite_files(change.project, {change.path(FEEDBACK): lambda data: with_note(data, self.specs, self.note)})


def possible_referral(assessment: Assessment, target: Target) -> Referral | None:
    """For a target with new feedback, which the specs that it is built from have not been given."""
    if target.kind == "verdict" or not (said := assessment.inputs(target).get(FEEDBACK_NOTES)):
        return None
    if assessment.receipt(target) and FEEDBACK_NOTES not in assessment[target.id].changed:
        return None
    earlier = (assessment.targets[name] for name in with_predecessors(assessment.targets, target.predecessors))
    specs = next((each for each in earlier if "deltas" in as_list(each.spec.validate)), None)
    if specs is None or assessment.is_ruled_out(specs):
        return None
    order = "State any new behaviour in it as requirements, and leave out how that is built."
    note = f"A person asked this of {target.id}. {order}\n\n{said.text}"
    given = assessment.change.feedback.get(specs.id.casefold(), "")
    return None if "".join(quoted(note).split()) in "".join(given.split()) else Referral(specs.id, note)
