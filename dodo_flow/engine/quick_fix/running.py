"""One run of a fix, with what a build does around its jobs: the writer's lock, the user's hooks and the history."""

import threading
import time

from msgspec import Struct

from dodo_flow.agents.choice import Choice
from dodo_flow.base.advice import Advice
from dodo_flow.base.errors import CancelledError, Exit, FlowError, WaitingError
from dodo_flow.base.events import Event, Listener
from dodo_flow.base.secrets import redact
from dodo_flow.engine import user_hooks
from dodo_flow.engine.jobs.recipe import HeldError, UsedUpError
from dodo_flow.engine.quick_fix.job import QuickFixJob, WithheldError
from dodo_flow.engine.quick_fix.request import TARGET, FixRequest, FixStop, fix_command
from dodo_flow.engine.quick_fix.session import FixSession
from dodo_flow.engine.session import DelayedError, Session, StandIn
from dodo_flow.graph.project import Project
from dodo_flow.store.history import History
from dodo_flow.workspace import index


class FixOutcome(Struct):
    request: FixRequest
    events: list[Event]
    stop: FlowError | None
    calls: int
    usd: float | None

    @property
    def exit(self) -> Exit:
        return self.stop.exit if self.stop else Exit.OK


def run_fix(
    project: Project,
    request: FixRequest,
    *,
    listener: Listener = lambda _: None,
    cancel: threading.Event | None = None,
    choice: Choice | None = None,
    assistant: StandIn | None = None,
) -> FixOutcome:
    """The caller is the writer of `request.id`."""
    heard: list[tuple[float, Event]] = []

    def hear(event: Event) -> None:
        if event.kind not in ("output", "prompt"):
            heard.append((time.time(), event))
        listener(event)
        for trouble in user_hooks.notify(project, event):
            hear(Event("note", request.id, TARGET, trouble))

    if request.stop:
        request.stop = None
        request.save(project)
    session = FixSession(project, request.id, listener=hear, cancel=cancel, choice=choice, assistant=assistant)
    if (stop := _advance(session, request)) and not isinstance(stop, CancelledError):
        request.stop = _as_kept(stop)
        request.save(project)
        session.emit("waiting" if stop.exit == Exit.WAITING else "failed", TARGET, str(stop))
    hear(Event("finished", request.id, "", state_of(request), stop.exit if stop else Exit.OK))
    history = History(project.local.path)
    history.record_events(heard)
    if not request.is_open:
        history.retire(request.id)
    return FixOutcome(request, [event for _, event in heard], stop, *session.spent)


def state_of(request: FixRequest) -> str:
    return "fixing" if request.is_open else "fixed"


def _as_kept(error: FlowError) -> FixStop:
    """The stop as `flow status` will show it."""
    output = error.problems if isinstance(error, UsedUpError) else ""
    advice = (
        error.fix.removesuffix(output).strip() if error.advice.commands else f"{error.fix} Then run: {fix_command()}"
    )
    reason = ": ".join(filter(None, [error.message, output.partition("\n")[0]]))
    return FixStop(error.exit == Exit.WAITING, redact(reason), redact(output), redact(advice.strip()))


def _advance(session: Session, request: FixRequest) -> FlowError | None:
    """Returns what stopped the fix, if anything did."""
    try:
        if _has_landed(session, request):
            request.is_open = False
            request.save(session.project)
            session.emit("note", TARGET, "this was fixed before. If it is back, give the same command with -B")
            return None
        job = QuickFixJob(session, request)
        about_to = Event("working", request.id, TARGET, "missing")
        session.hook_context[TARGET] = user_hooks.before(session.project, about_to, session.cancel)
        job.build()
    except HeldError:
        pass  # The work has been handed to the person's assistant.
    except WithheldError as error:
        if session.assistant:  # Only `flow fix` prints the patch.
            error.advice = Advice("Read it with: ", fix_command(), "\n", error.advice)
        return error
    except DelayedError as error:
        again = session.assess().change.command("next", TARGET) if session.assistant else fix_command()
        return WaitingError(error.message, Advice(error.advice, " What was paid for is kept. Then run: ", again))
    except FlowError as error:
        return error
    return None


def _has_landed(session: Session, request: FixRequest) -> bool:
    """By its patch first, since a rebase or a squash gives its commit another name."""
    repository = session.repository
    if not (patch := session.project.local.content.get(request.landing)):
        return False
    head = repository.head()
    without = index.patched(repository, head, patch, reverse=True)
    with_it = without and index.patched(repository, without, patch)
    if with_it and not repository.differences(head, with_it):
        return True
    if not request.commit or repository.git.maybe("merge-base", "--is-ancestor", request.commit, head) is None:
        return False
    if index.patched(repository, head, patch):
        commit = request.commit[:7]
        raise WaitingError(
            f"Commit {commit} made this fix, and it has been taken out since",
            Advice(f"To bring it back: git cherry-pick {commit}\nTo have it done afresh: ", fix_command("-B")),
        )
    return True
