"""A change with a contract is archived only once it is complete, and its checks have passed on this code."""

from collections.abc import Sequence

from dodo_flow.base.events import Listener
from dodo_flow.base.layout import CONTRACT
from dodo_flow.graph.change import Change
from dodo_flow.graph.project import Project
from dodo_flow.graph.status.freshness import Assessment
from dodo_flow.graph.targets import TASK_PREFIX
from dodo_flow.ops.openspec.items import IncompleteError


def require_complete(change: Change) -> list[str]:
    """Refuse a change that is not complete, and return the check targets that are still to be run."""
    assessment = Assessment(change)
    # A workflow may keep its tasks elsewhere, and deleting a contract does not take back what it promised.
    has_tasks = change.tasks or any(key.startswith(TASK_PREFIX) for key in change.receipts)
    if not has_tasks and change.tree.read(change.path(CONTRACT)) is None:
        return []
    if target := assessment.first_unsettled:
        state = assessment[target.id]
        reasons = f" ({state.reasons[0]})" if state.reasons else ""
        raise _incomplete(assessment, f"{target.id} is {state.status}{reasons}", "finish")
    return [name for name in assessment.targets if assessment[name].unrun]


def run_checks(project: Project, change_id: str, names: Sequence[str], listener: Listener) -> None:
    """Run the check targets, and refuse if one fails. Unlike a build, this calls no agent to mend a failure."""
    from dodo_flow.engine.checks import check_checkout, failures
    from dodo_flow.engine.session import Session

    session = Session(project, change_id, listener=listener)
    assessment = session.assess()
    for name in names:
        if failed := failures(check_checkout(session, assessment, assessment.targets[name])):
            raise _incomplete(assessment, failed[0].partition("\n")[0], "mend")


def _incomplete(assessment: Assessment, why: str, verb: str) -> IncompleteError:
    fix = f"To {verb} it, run: {assessment.change.command('build')}. To archive it as it is, add --force."
    return IncompleteError(assessment.change.id, why, fix)
