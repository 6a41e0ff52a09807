"""An agent call whose two halves run in different processes, with a person's own assistant in between.

Where the recipe path would start an agent, it asks the `Assistant`. That hands the work out and holds the build;
a later build, given the assistant's reply, comes to the same place and takes the work in as an attempt.
"""

import os
import shlex
import time
from collections.abc import Sequence
from threading import Event

import msgspec
from msgspec import Struct

from dodo_flow.agents import replies
from dodo_flow.base.errors import UsageError
from dodo_flow.base.files import protocol
from dodo_flow.base.secrets import redact
from dodo_flow.calls.budget import EDITOR
from dodo_flow.calls.lanes import hashes
from dodo_flow.engine.handoff.slots import Handoff, Helper, Slots, Work
from dodo_flow.engine.jobs import recipe
from dodo_flow.engine.jobs.code import CodeJob
from dodo_flow.engine.jobs.recipe import HeldError, Job, Result
from dodo_flow.engine.jobs.reviews import PatchReview, Review
from dodo_flow.engine.jobs.verdicts import VerdictJob
from dodo_flow.engine.quick_fix.request import open_fixes
from dodo_flow.graph.change import WHOLE_PROJECT
from dodo_flow.graph.project import Project
from dodo_flow.graph.status.freshness import Assessment
from dodo_flow.store.history import Call, History, Transcript
from dodo_flow.store.notes import Attempt
from dodo_flow.workspace import index
from dodo_flow.workspace.git import GitError
from dodo_flow.workspace.workspace import Workspace


class Submission(Struct):
    handoff: Handoff
    reply: str
    is_continued: bool = False
    """The conversation that did this work will do the next piece too."""
    attempt: Attempt | None = None
    """Set once the build has taken it in. The recipe path writes its findings here."""
    passed: bool = False


class Assistant:
    """Stands where the agents would, for one command. It hands out one piece of work at most."""

    def __init__(self, project: Project, asked: Sequence[str], submission: Submission | None = None) -> None:
        self.work: Work | None = None
        self._project = project
        self._asked = list(asked)
        self._submission = submission
        self._slots = Slots(project.root)
        self._notes: list[str] = []

    def take_turn(self, job: Job[Result], earlier: list[Attempt]) -> Attempt:
        """What was submitted for this very call. If nothing was, the work is handed out and the target is held."""
        handoff, submission = self._handoff_for(job), self._submission
        call = (job.key, job.role, len(earlier) + 1)
        if handoff is None or (handoff.key, handoff.work.role, handoff.work.attempt) != call:
            handoff, work = self._hand_out(job, earlier, handoff)
        elif submission and submission.handoff == handoff and not submission.attempt:
            submission.attempt = self._take_in(job, handoff, submission.reply)
            self._record(handoff, submission.attempt)
            return submission.attempt
        else:
            work = handoff.work
        job.before_call(self._workspace(handoff.slot, job.session.cancel))
        self.work = work
        raise HeldError

    def finished(self, job: Job[Result], attempt: Attempt) -> None:
        if self._submission and self._submission.attempt is attempt:
            self._submission.passed = True
        if (handoff := self._handoff_for(job)) and handoff.key == job.key:
            self._slots.release(handoff)

    def tidy(self, assessment: Assessment) -> list[str]:
        """Close the handoffs that something else has overtaken. Returns a note for all work that was set aside."""
        change = assessment.change.id
        active = {WHOLE_PROJECT, *assessment.change.project.change_ids()}
        fixes = {each.id for each in open_fixes(self._project)}
        for handoff in (each for each in self._slots.taken() if each.change not in fixes):
            name = handoff.answers_for
            is_done = handoff.change == change and name in assessment.targets and assessment[name].status == "fresh"
            is_removed = handoff.change == change and name not in assessment.targets and assessment.tasks_are_known
            if is_done or is_removed or handoff.change not in active:
                self._set_aside(handoff)
                self._slots.release(handoff)
        self._slots.remove_free()
        return self._notes

    def _set_aside(self, handoff: Handoff) -> None:
        tree = self._handed_out(handoff, Event()).capture()
        if patch := self._project.require_repository().patch(handoff.start, tree):
            file = self._slots.set_aside(f"{handoff.change}-{tree[:8]}", patch)
            self._notes.append(f"{handoff.work.target} has no use for what was in its workspace, which is now {file}")

    def _hand_out(self, job: Job[Result], earlier: list[Attempt], before: Handoff | None) -> tuple[Handoff, Work]:
        """The record has the whole prompt. The work that goes with it has only what is left to say."""
        slot = before.slot if before else self._slots.first_free()
        workspace = self._workspace(slot, job.session.cancel)
        # After a rejection, or a change of inputs, what the assistant wrote is still the best place to start from.
        draft = self._attempt(job, before, "") if before and before.work.role == job.role else None
        is_stored = bool(self._submission and self._submission.attempt and self._submission.handoff == before)
        if before and draft and before.key != job.key:
            cause = "its inputs, or its own files in the project, changed after it was handed out"
            job.session.emit("note", job.subject.id, f"{cause}; the work so far is in the workspace")
        if before and not draft and not is_stored:
            self._set_aside(before)
        start, prompt = recipe.prepare(job, workspace, earlier, draft)
        prompt.add("Where to work", protocol("handoff").format(workspace=workspace.root))
        helper, here = _helper_for(job), str(self._project.root)
        work = Work(
            target=job.subject.id,
            role=job.role,
            agent=helper,
            mode=job.mode,
            attempt=len(earlier) + 1,
            workspace=str(workspace.root),
            boundary=list(job.boundary),
            checks=list(job.commands),
            findings=earlier[-1].problems if earlier else [],
            needs_verdict=helper == "flow-reviewer",
            submit=shlex.join(["flow", "-C", here, "submit", job.subject.id, "-c", job.change.id]),
            prompt_file=str(self._slots.path(slot) / "prompt.md"),
            prompt=_printable(prompt.text()),
        )
        held, parts = self._held_for(helper), hashes(prompt.repeatable())
        handoff = Handoff(
            change=job.change.id,
            slot=slot,
            work=work,
            key=job.key,
            answers_for=job.shown_at,
            asked=self._asked,
            start=start.tree,
            told=held | parts,
        )
        self._slots.take(handoff, job.session.repository.packed(start.tree, beyond=start.head))
        if not (known := {name for name, hashed in parts.items() if held.get(name) == hashed}):
            return handoff, work
        opening = f"{protocol('follow-up').strip()} {protocol('whole-prompt').format(file=work.prompt_file)}"
        return handoff, msgspec.structs.replace(work, prompt=_printable(prompt.text(known=known, opening=opening)))

    def _held_for(self, helper: Helper) -> dict[str, str]:
        """What the conversation that is to do the work holds. Whoever judges starts afresh, and passes nothing on."""
        last = self._submission
        goes_on = last and last.is_continued and {helper, last.handoff.work.agent} <= {"flow-writer", "flow-builder"}
        return last.handoff.told if last and goes_on else {}

    def _take_in(self, job: Job[Result], handoff: Handoff, reply: str) -> Attempt:
        """A slip in using the command costs no attempt."""
        work = handoff.work
        if work.needs_verdict:
            try:
                reply = msgspec.json.encode(replies.parse(reply, Review)).decode()
            except replies.UnusableReplyError as error:
                fix = f"""Run: {work.submit} --reply '{{"verdict": "pass or fail", "findings": []}}'"""
                raise UsageError(f"This work needs a verdict, and {error}", fix) from None
        attempt = self._attempt(job, handoff, redact(reply))
        is_empty = not self._project.local.content.get(attempt.patch) and not attempt.problems
        if is_empty and not reply.strip() and job.mode != "revise":
            raise UsageError(f"Nothing was changed in {work.workspace}", "Do the work there, and not in the project.")
        return msgspec.structs.replace(attempt, by_assistant=True)

    def _record(self, handoff: Handoff, attempt: Attempt) -> None:
        """For `flow log` and `flow cost`. No limit counts it, since flow neither starts nor pays for it."""
        work, history, now = handoff.work, History(self._project.local.path), time.time()
        call = Call(
            change=handoff.change,
            target=work.target,
            role=work.role,
            attempt=work.attempt,
            agent=work.agent,
            program=EDITOR,
            model=None,
            folder=work.workspace,
            request=handoff.key,
            started=now,
            deadline=now,
            pid=os.getpid(),
            outcome="done",
            counted=False,
        )
        history.start(call, work.prompt, lambda _: True)
        history.update(call, Transcript(work.prompt, attempt.reply))

    def _attempt(self, job: Job[Result], handoff: Handoff, reply: str) -> Attempt:
        repository, content = job.session.repository, self._project.local.content
        attempt = recipe.collect(job, self._handed_out(handoff, job.session.cancel), handoff.start, reply)
        tree = index.patched(repository, handoff.start, content.get(attempt.patch) or b"") or handoff.start
        # flow keeps Python from writing bytecode, but it does not set an assistant's environment.
        added = (each.path for each in repository.differences(handoff.start, tree) if not each.before)
        if bytecode := [path for path in added if "__pycache__" in path.split("/")]:
            tree = index.tree_with(repository, tree, dict.fromkeys(bytecode, ""))
            attempt.patch = content.put(repository.patch(handoff.start, tree))
        return attempt

    def _handoff_for(self, job: Job[Result]) -> Handoff | None:
        wanted = (job.change.id, job.subject.id)
        return next((each for each in self._slots.taken() if (each.change, each.work.target) == wanted), None)

    def _handed_out(self, handoff: Handoff, cancel: Event) -> Workspace:
        """No ref holds the tree that a document starts from, so in time `git gc` removes it, and it is put back."""
        git = self._project.require_repository().git
        try:
            git("unpack-objects", "-q", stdin=self._slots.start_objects(handoff.slot).read_bytes())
            git("rev-list", "--quiet", "--objects", f"{handoff.start}^{{tree}}", "^HEAD^{tree}")
        except (GitError, FileNotFoundError):
            slot = self._slots.path(handoff.slot)
            fix = f"Copy out any work that you want from {handoff.work.workspace}, then delete {slot}."
            raise UsageError(f"git has pruned what the work on {handoff.work.target} started from", fix) from None
        return self._workspace(handoff.slot, cancel)

    def _workspace(self, slot: int, cancel: Event) -> Workspace:
        return Workspace(self._project.require_repository(), self._slots.path(slot), self._project.settings, cancel)


def _printable(prompt: str) -> str:
    return redact(prompt).encode(errors="replace").decode()


def _helper_for(job: Job[Result]) -> Helper:
    if isinstance(job, PatchReview | VerdictJob):
        return "flow-verifier" if job.boundary else "flow-reviewer"
    return "flow-builder" if isinstance(job, CodeJob) else "flow-writer"
