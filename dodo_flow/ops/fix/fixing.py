"""Asking for a fix, and going on with one."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from threading import Event

from dodo_flow.base.errors import UsageError
from dodo_flow.engine.landing.checkout import writing
from dodo_flow.engine.quick_fix.request import TARGET, FixRequest, current_fix, fix_command, stored_fix
from dodo_flow.graph.project import Project
from dodo_flow.ops import person
from dodo_flow.store.notes import Attempts

_LONGEST_REQUEST = 100_000


def find_fix(project: Project, text: str | None) -> FixRequest:
    """The fix of these words or, with none, the current one."""
    project.require_repository()
    if text is not None and len(text) > _LONGEST_REQUEST:
        raise UsageError(f"The request is over {_LONGEST_REQUEST:,} characters", "Shorten it, or use: flow new")
    if text is not None and text.strip():
        return FixRequest.of(project, text)
    if text is None and (request := current_fix(project)):
        return request
    problem = "No fix is under way" if text is None else "The request is empty"
    raise UsageError(problem, 'Say what is wrong: flow fix "the total of nothing should be 0"')


@contextmanager
def working_on(project: Project, request: FixRequest, cancel: Event | None = None) -> Iterator[FixRequest]:
    """Be the fix's only writer. It is read again, as another flow may have moved it on during the wait."""
    with writing(project, request.id, cancel=cancel):
        yield stored_fix(project, request.id) or request


def ask(
    project: Project, request: FixRequest, checks: Sequence[str] = (), *, answer: str = "", afresh: bool = False
) -> FixRequest:
    """Make `request` the current fix, with what the person now says of it. Checks stay until others are given."""
    request.checks = list(checks) or request.checks
    request.proving_checks(project)
    if afresh:
        project.local.notes(request.id, TARGET).forget(Attempts)
        request = FixRequest(request.id, request.text, request.checks, request.answers)
    if answer.strip():
        request.answers.append(f"{request.question}\n\nA person says: {answer}".strip())
        request.question, request.withheld, request.is_draft_whole = "", "", False
    request.is_open = True
    request.save(project)
    return request


def let_fix_land(project: Project) -> str:
    """A person's word on the patch that waits. Returns a sentence on what was done."""
    person.refuse_agents("accept")
    with working_on(project, find_fix(project, None)) as request:
        if not request.withheld:
            raise UsageError("The fix has no patch that waits for you", fix_command())
        request.accepted, request.stop = request.draft, None
        request.save(project)
    return f"The fix may land, though {request.withheld}. Next: {fix_command()}"


def means_the_fix(project: Project, change: str | None, targets: Sequence[str]) -> bool:
    """Whether a command's `-c` and targets name the current fix, as they also do where there is nothing else."""
    if change or not (list(targets) == [TARGET] or not (targets or project.change_ids())):
        return False
    return current_fix(project) is not None
