"""The one path of every agent call: snapshot, workspace, agent, boundary, validate, land, receipt.

A `Job` says what is particular to one piece of work. What a call produced is stored before it is judged, so
after a crash, or a landing that had to wait, the path is taken up again with no new call. A call is `prepare`, the
agent, and `collect`; for a person's own assistant, `handoff` runs those two in different processes.
"""

import shutil
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import AbstractContextManager, ExitStack
from functools import cached_property
from typing import Generic, Literal, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from dodo_flow.agents import replies, roles
from dodo_flow.agents.call import AgentFailedError, Request, WorkMode
from dodo_flow.base import patterns
from dodo_flow.base.advice import CHOOSING_AN_AGENT, Advice, FlowCommand
from dodo_flow.base.errors import FlowError, UnreadableError, WaitingError
from dodo_flow.base.files import is_utf8, protocol
from dodo_flow.base.secrets import redact
from dodo_flow.base.text import first_few
from dodo_flow.base.tree import Checkout
from dodo_flow.engine.jobs.ignored_outputs import restore_ignored
from dodo_flow.engine.jobs.lane_turn import LaneTurn, LaneWish, lanes_of
from dodo_flow.engine.jobs.prompts import Prompt
from dodo_flow.engine.landing import receipts
from dodo_flow.engine.landing.checkout import rewrite_files
from dodo_flow.engine.referrals import Referral, ReferralAnswer, ReferredError, possible_referral
from dodo_flow.engine.rejection import RejectedError
from dodo_flow.engine.session import Session
from dodo_flow.graph.status.freshness import Assessment
from dodo_flow.graph.status.subjects import Subject
from dodo_flow.store.history import History
from dodo_flow.store.notes import Attempt, Attempts, Files
from dodo_flow.workspace import index
from dodo_flow.workspace.git import SYMLINK, Difference, GitError
from dodo_flow.workspace.provisions import SetupError
from dodo_flow.workspace.secret_guard import added_secrets
from dodo_flow.workspace.workspace import Workspace

Result = TypeVar("Result")

_FULL_BELOW_BYTES = 1024 * 1024
_LAST_WORDS_KEPT = 600


class HeldError(Exception):
    """The work waits for a person. That has been recorded, and the target's state tells the rest."""


class UsedUpError(FlowError):
    def __init__(self, message: str, retry: Advice, problems: list[str]) -> None:
        self.problems = "\n".join(problems)
        super().__init__(message, Advice(retry, f"\n{self.problems}"))


class _Asking(Struct):
    status: Literal["question"]
    question: str
    options: list[str] = []
    recommendation: str = ""


class Start(Struct):
    """The tree that an agent starts from, and the commit that it sees as HEAD."""

    tree: str
    head: str


class Product(Struct):
    start: Start
    tree: str
    differences: list[Difference]
    attempt: Attempt
    earlier: list[Attempt]
    is_stored: bool = False
    """The attempt was made by an earlier build."""


class Job(ABC, Generic[Result]):
    role: str
    mode: WorkMode
    key: str
    """Names this work among the target's notes."""
    boundary: Sequence[str] = ()
    commands: Sequence[str] = ()
    documents: Sequence[str] = ()
    """The outputs that are taken even where git ignores them."""
    lane: LaneWish | None = None

    def __init__(self, session: Session, assessment: Assessment, subject: Subject) -> None:
        self.session = session
        self.assessment = assessment
        self.change = assessment.change
        self.subject = subject
        self.notes = self.change.notes(subject.id)

    @abstractmethod
    def start(self, workspace: Workspace) -> Start: ...

    @abstractmethod
    def prompt(self) -> Prompt: ...

    @abstractmethod
    def finish(self, workspace: Workspace, product: Product) -> Result:
        """Judge what is within the boundary, and land it. Raise `RejectedError` to send it back."""

    def workspace(self) -> AbstractContextManager[Workspace]:
        """If it is free, the one whose conversation knows most about this work."""
        folders = lanes_of(self.change).best_folders(self.lane.kind, self.lane.files) if self.lane else []
        return self.session.workspace(prefer=folders)

    def ask(self, request: Request, workspace: Workspace) -> str:
        return self.session.calls.ask(request, workspace)

    def may_write(self, path: str) -> bool:
        return patterns.allows(path, self.boundary)

    def before_first_call(self, workspace: Workspace) -> None:
        """A chance to stop that may use the workspace for anything, as that is loaded afterwards."""

    def before_call(self, workspace: Workspace) -> None:
        """A last chance to stop, with the workspace ready and nothing paid for."""

    def handle_reply(self, attempt: Attempt) -> None:
        """Act on the agent's answer before its diff is judged."""
        if self.boundary and answer_in(attempt, ReferralAnswer) is not None:
            if self.referral is None:
                raise RejectedError(
                    "it asked for the specs to be revised first, but they say all that they are going to"
                )
            self.referral.make(self.assessment)
            self.session.emit(
                "note", self.subject.id, f"its feedback changes behaviour, so {self.referral.specs} gets it first"
            )
            raise ReferredError
        if self.boundary and (asked := answer_in(attempt, _Asking)) and asked.question.strip():
            self.hold_for_answer(asked.question, asked.options, asked.recommendation)
        did_nothing = self.boundary and self.mode == "create" and not _patch(self, attempt)
        if did_nothing and (last_words := _last_words(attempt)).endswith("?"):
            self.hold_for_answer(last_words, [])

    def hold_for_answer(self, question: str, options: list[str], recommendation: str = "") -> None:
        if (target := self.subject.target) is None:
            raise WaitingError(f"The {self.role} asks: {question}")
        details = {"question": question, "options": options, "recommendation": recommendation}
        trail = receipts.append_decision(
            self.change, self.role, "asked", target, inputs=self.assessment.key(target), **details
        )
        rewrite_files(self.session.project, trail)
        raise HeldError

    def new_prompt(self, role: str = "") -> Prompt:
        return Prompt(self.session.calls.role_prompt(role or self.role, self.change.tree), self.change, self.subject)

    def describe(self, prompt: Prompt) -> None:
        """Add what the work is to achieve, which its reviewer is told too."""
        prompt.add_instructions()
        prompt.add_inputs()

    def whole_prompt(self) -> Prompt:
        prompt = self.prompt()
        prompt.add_what_the_project_knows(self.boundary)
        prompt.quote("From the project's hooks", self.session.hook_context.get(self.shown_at, ""))
        prompt.add(
            "If the feedback changes behaviour", protocol("referral") if self.referral and not self.is_manual else ""
        )
        if self.boundary and not self.is_manual:
            prompt.add("If you need a decision", protocol("question"), shared=True)
        return prompt

    def saved_attempts(self) -> list[Attempt]:
        """Work that was done for other inputs, and is worth judging before paying for more."""
        return []

    def draft(self) -> Attempt | None:
        """Unfinished work that the first call starts from."""
        return None

    def ignored_outputs(self, workspace: Workspace) -> Files:
        """What the agent wrote that matters to this job, though git ignores it."""
        return {}

    def input_paths(self) -> list[str]:
        return list(dict.fromkeys(source.path for source in self.subject.inputs.values() if source.path))

    @cached_property
    def referral(self) -> Referral | None:
        target = self.subject.target
        return (
            possible_referral(self.assessment, target) if target and self.boundary and self.mode != "repair" else None
        )

    @property
    def shown_at(self) -> str:
        """The name under which a person sees this work. A batch is shown at its first task."""
        return (self.subject.target or self.subject).id

    @property
    def is_manual(self) -> bool:
        return self.session.is_manual(self.subject.id, self.role)

    def left_to_a_person(self, *then: str | FlowCommand | Advice) -> WaitingError:
        """The `manual` agent: this half shows the prompt, and a later build takes up what the person did."""
        self.session.emit("prompt", self.subject.id, redact(self.whole_prompt().text()))
        problem = "The agent is `manual`, so this is for you or your assistant; its prompt is above"
        return WaitingError(problem, Advice(*then, "\n", CHOOSING_AN_AGENT))


def run(job: Job[Result]) -> Result:
    with job.workspace() as workspace, ExitStack() as until_done:
        return _attempted(job, workspace, until_done)


def _attempted(job: Job[Result], workspace: Workspace, until_done: ExitStack) -> Result:
    assistant = job.session.assistant
    attempts = job.notes.get(Attempts, job.key)
    if attempts is None or not all(_patch(job, each) is not None for each in attempts.made):
        attempts = Attempts(job.saved_attempts())
    elif assistant and attempts.used_up and not attempts.made[-1].by_assistant:
        # The agent's failure is no reason to turn an assistant away. It stays on record until work is handed in.
        attempts = Attempts()
    elif attempts.made and attempts.made[-1].rejected_as == "crash":
        # A crash says nothing of the work. It counts only against the agent as that was then set up.
        agent = job.session.calls.agent_stamp(job.subject.id, job.role)
        if (kept := [each for each in attempts.made if each.crashed_agent in ("", agent)]) != attempts.made:
            attempts = Attempts(kept)
    is_news, is_stored = not attempts.used_up, True
    while True:
        if not attempts.made or attempts.made[-1].problems:
            _stop_if_used_up(job, attempts, is_news=is_news)
            is_news, is_stored = True, False
            made = attempts.made
            if made and made[-1].rejected_as == "collision":
                until_done.enter_context(job.session.redoing)
            made.append(assistant.take_turn(job, made) if assistant else _call(job, workspace, made))
            job.notes.put(attempts, job.key)
        *earlier, latest = attempts.made
        if not latest.problems:
            try:
                job.handle_reply(latest)
                product = _product(job, job.start(workspace), latest, earlier)
                result = job.finish(workspace, replace(product, is_stored=is_stored))
            except RejectedError as rejection:
                _stop_if_disk_is_full(workspace)
                latest.problems, latest.rejected_as, latest.undone = (
                    rejection.problems,
                    rejection.kind,
                    rejection.undone,
                )
                job.notes.put(attempts, job.key)
            else:
                if assistant:
                    assistant.finished(job, latest)
                return result
        reason = _headlines(latest)[0]
        History(job.session.project.local.path).record_rejection(job.session.change, job.subject.id, job.role, reason)
        job.session.emit("note", job.subject.id, f"attempt {len(attempts.made)} rejected: {reason}")


def answer_in(attempt: Attempt, shape: type[Result]) -> Result | None:
    """The JSON object that ends the agent's reply, if it has this shape."""
    try:
        return replies.parse(attempt.reply, shape)
    except replies.UnusableReplyError:
        return None


def has_work_in_hand(job: Job[Result]) -> bool:
    """Whether `run` would begin by judging what is stored, and not with a call."""
    attempts = job.notes.get(Attempts, job.key) or Attempts(job.saved_attempts())
    return bool(attempts.made) and not attempts.made[-1].problems


def _stop_if_disk_is_full(workspace: Workspace) -> None:
    """An agent or a check that had no room to write is not at fault, so it spends no attempt."""
    for folder in (workspace.top, tempfile.gettempdir(), workspace.repository.common_dir):
        if shutil.disk_usage(folder).free < _FULL_BELOW_BYTES:
            raise FlowError(f"No space left on device: {folder}", "Make room, then build again.")


def _stop_if_used_up(job: Job[Result], attempts: Attempts, *, is_news: bool) -> None:
    # A collision is no fault of the agent's. Each takes someone else's commit, so they come to an end.
    made = [each for each in attempts.made if each.rejected_as != "collision"]
    is_stuck = len(made) > 1 and (made[-1].patch, _headlines(made[-1])) == (made[-2].patch, _headlines(made[-2]))
    attempts.used_up = is_stuck or len(made) >= job.session.settings.limits.attempts
    if attempts.used_up:
        job.notes.put(attempts, job.key)
        why = "did the same twice" if is_stuck else f"has used its {len(made)} attempts"
        why += "" if is_news else " in an earlier build, so it was not called again"
        said = [f"It said: {words}"] if not _patch(job, made[-1]) and (words := _last_words(made[-1])) else []
        raise UsedUpError(
            f"The {job.role} {why}, and nothing was landed", job.subject.retry, [*made[-1].problems, *said]
        )


def prepare(
    job: Job[Result], workspace: Workspace, earlier: list[Attempt], draft: Attempt | None = None
) -> tuple[Start, Prompt]:
    """Load the workspace, with the work that there is to build on: `draft`, or else the last attempt's."""
    if not earlier and not draft:
        job.before_first_call(workspace)
    start, prompt = job.start(workspace), job.whole_prompt()
    if earlier:
        prompt.add_list("The last attempt", earlier[-1].problems, lead=protocol("retry"))
        draft = replace(draft or earlier[-1], undone=earlier[-1].undone)
    elif draft := draft or job.draft():
        prompt.add("Work in progress", protocol("draft"))
    tree = _carried_over(job, start, draft, prompt) if draft else start.tree
    try:
        workspace.load(tree, head=start.head)
    except SetupError:
        if tree == start.tree:
            raise
        # That the draft breaks set-up is what the agent has to mend.
        workspace.load(start.tree, head=start.head)
        workspace.load(tree, head=start.head, provision=False)
    if draft:
        restore_ignored(
            job.session, workspace, {path: key for path, key in draft.ignored.items() if job.may_write(path)}
        )
    return start, prompt


def collect(job: Job[Result], workspace: Workspace, start: str, reply: str, *problems: str) -> Attempt:
    """Store what was left in the workspace, as a patch on the tree `start`."""
    try:
        outputs = (path for each in job.documents for path in Checkout(workspace.root).glob(each))
        tree = workspace.capture(also=filter(job.may_write, outputs))
    except GitError as error:
        _stop_if_disk_is_full(workspace)
        tree, problems = start, (*problems, f"git cannot read what was left in the workspace\n{error.stderr}")
    except UnreadableError as error:
        tree, problems = start, (*problems, str(error))
    patch = job.session.repository.patch(start, tree)
    ignored = {} if problems else job.ignored_outputs(workspace)
    return Attempt(job.session.project.local.content.put(patch), reply, list(problems), ignored=ignored)


def _call(job: Job[Result], workspace: Workspace, earlier: list[Attempt]) -> Attempt:
    session = job.session
    if job.is_manual:
        raise job.left_to_a_person("Go on with: ", job.change.command("next", job.shown_at))
    start, prompt = prepare(job, workspace, earlier)
    job.before_call(workspace)
    # Only builders are many, and all begin with the same role and design.
    is_building = job.lane is not None and job.lane.kind == "building"
    preamble = prompt.preamble() if is_building and session.calls.caches_preamble(job.subject.id, job.role) else ""
    turn = LaneTurn(job.change, job.lane, workspace, prompt, start.tree, cached=preamble) if job.lane else None
    request = Request(
        change=session.change,
        change_dir=job.change.dir,
        target=job.subject.id,
        role=job.role,
        mode=job.mode,
        attempt=len(earlier) + 1,
        prompt=prompt.text(),
        cwd=workspace.root,
        env=workspace.environment,
        inputs=job.input_paths(),
        outputs=list(job.boundary),
        commands=list(job.commands),
        lane=job.lane.kind if job.lane else None,
        follow_up=turn.follow_up if turn else None,
        preamble=preamble,
    )
    again = f", attempt {request.attempt}" if earlier else ""
    session.emit("working", job.subject.id, f"calling the {roles.in_words(job.role)}{again}")
    try:
        reply = job.ask(request, workspace)
    except AgentFailedError as error:
        _stop_if_disk_is_full(workspace)
        agent = session.calls.agent_stamp(job.subject.id, job.role)
        return replace(collect(job, workspace, start.tree, "", str(error)), rejected_as="crash", crashed_agent=agent)
    attempt = collect(job, workspace, start.tree, reply)
    if turn and not attempt.problems and (exchange := session.calls.exchange_for(request)):
        turn.close(exchange, _patch(job, attempt) or b"")
    return attempt


def _carried_over(job: Job[Result], start: Start, rejected: Attempt, prompt: Prompt) -> str:
    """The rejected attempt's work, less what was outside the boundary or is to be undone.

    Its links stay behind too: the next write to such a path would change whatever file the link leads to.
    """
    repository, patch = job.session.repository, _patch(job, rejected) or b""
    if (tree := index.patched(repository, start.tree, patch)) is None:
        prompt.quote_diff("Its patch, which no longer applies", patch)
        return start.tree
    allowed = [
        each
        for each in repository.differences(start.tree, tree)
        if is_utf8(each.path)
        and job.may_write(path := repository.to_project(each.path))
        and path not in rejected.undone
    ]
    links = {each.path for each in allowed if each.after.startswith(SYMLINK)}
    prompt.add_list("Links that were taken out of the earlier work", map(repository.to_project, sorted(links)))
    return index.tree_with(
        repository, start.tree, {each.path: each.after for each in allowed if each.path not in links}
    )


def _product(job: Job[Result], start: Start, attempt: Attempt, earlier: list[Attempt]) -> Product:
    repository = job.session.repository
    if (tree := index.patched(repository, start.tree, _patch(job, attempt) or b"")) is None:
        problem = "the patch conflicts with commits made since; do the work again on the code as it is now"
        raise RejectedError(problem, kind="collision")
    differences = repository.differences(start.tree, tree)
    if unusable := next((each.path for each in differences if not is_utf8(each.path)), None):
        raise RejectedError(f"the name {unusable!a} is not UTF-8, so flow cannot record it")
    if outside := [path for each in differences if not job.may_write(path := repository.to_project(each.path))]:
        raise RejectedError(f"it changed files outside its boundary, which was undone: {first_few(outside, 10)}")
    if secrets := added_secrets(repository, start.tree, tree):
        raise RejectedError(*(f"{each}\nUse the variable's name in place of its value." for each in secrets))
    return Product(start, tree, differences, attempt, earlier)


def _patch(job: Job[Result], attempt: Attempt) -> bytes | None:
    return job.session.project.local.content.get(attempt.patch)


def _last_words(attempt: Attempt) -> str:
    return attempt.reply.strip().rpartition("\n\n")[2][-_LAST_WORDS_KEPT:]


def _headlines(attempt: Attempt) -> list[str]:
    return [problem.partition("\n")[0] for problem in attempt.problems]
