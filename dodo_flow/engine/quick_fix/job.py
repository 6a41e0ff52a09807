"""The one job of a fix. It takes the recipe path and meets the judge like a task, and leaves only its commit."""

import textwrap
from typing import NoReturn

import msgspec
from xxhash import xxh3_128_hexdigest

from dodo_flow.base.advice import Advice, FlowCommand
from dodo_flow.base.errors import FlowError, WaitingError
from dodo_flow.base.files import protocol
from dodo_flow.base.secrets import redact
from dodo_flow.base.text import first_few, visible
from dodo_flow.engine.jobs import recipe
from dodo_flow.engine.jobs.code import BlockedAnswer, CodeJob
from dodo_flow.engine.jobs.prompts import Prompt
from dodo_flow.engine.jobs.recipe import Product
from dodo_flow.engine.landing import commits
from dodo_flow.engine.landing.messages import from_template, with_trailers
from dodo_flow.engine.proof.held import requirement_named_in
from dodo_flow.engine.proof.judge import Duties, Judgement, judge
from dodo_flow.engine.proof.new_failure import as_task, require_usable_checks
from dodo_flow.engine.proof.patch import Patch
from dodo_flow.engine.proof.restoring import holds
from dodo_flow.engine.proof.trials import Trials
from dodo_flow.engine.quick_fix.limits import excess_of
from dodo_flow.engine.quick_fix.request import TARGET, FixRequest, fix_command
from dodo_flow.engine.rejection import RejectedError
from dodo_flow.engine.session import Session
from dodo_flow.graph.fingerprints import Source
from dodo_flow.graph.inputs import ANSWERS, FEEDBACK_NOTES
from dodo_flow.graph.living.specs import breaches
from dodo_flow.graph.status.subjects import Subject
from dodo_flow.store.notes import Attempt, Attempts
from dodo_flow.workspace.workspace import Workspace

ROLE = "fixer"

_MOST_NAMED = 5
_AS_CHANGE = Advice("To plan it as a change that starts from this work: ", fix_command("--as-change ID"))
_AFRESH = Advice("To have it done afresh: ", fix_command("-B"))


class WithheldError(WaitingError):
    """The fix passes its checks, and lands only on a person's word."""

    def __init__(self, reason: str, patch: bytes) -> None:
        accept = Advice("To let it land: ", FlowCommand("accept --candidate", TARGET))
        super().__init__(
            f"The fix is kept, and waits for you: {reason}", Advice(accept, "\n", _AS_CHANGE, "\n", _AFRESH)
        )
        self.patch = patch


class QuickFixJob(CodeJob):
    role = ROLE
    mode = "create"

    def __init__(self, session: Session, request: FixRequest) -> None:
        said = {FEEDBACK_NOTES: request.text, ANSWERS: "\n\n".join(request.answers)}
        inputs = {name: Source(text.encode()) for name, text in said.items() if text}
        retry = Advice("Say more: ", fix_command("--answer TEXT"), "\n", _AFRESH)
        super().__init__(session, session.assess(), Subject(TARGET, inputs, retry))
        self.request = request
        self.summary = request.text.partition("\n")[0]
        self.task = as_task(TARGET, request.proving_checks(session.project))
        self.key = xxh3_128_hexdigest(msgspec.json.encode([request.answers, self.task.checks]))
        named = requirement_named_in(session.project, request.text)
        self.set_duties(self.task.writes, Duties((), [self.task], needs_new_failure=True, restores=named))
        # Which files it will write is not known, so a person's uncommitted work is in the way only at the landing.
        self.writes = ()
        self._trials: dict[str, Trials] = {}
        self._reservations: list[str] = []

    def build(self) -> None:
        commits.refuse_if_in_the_way(self.session, [])
        self._reopen_last_attempt()
        with self.session.workspace() as workspace:
            if not recipe.has_work_in_hand(self):
                self._before_paying(workspace)
            recipe.run(self)

    def prompt(self) -> Prompt:
        prompt = self.new_prompt()
        self.describe(prompt)
        if named := self.duties.restores:
            prompt.quote(f"The requirement {named.label}", named.requirement.block.text)
            prompt.add_list("Its tests", (test.id for test in named.tests), lead=protocol("restoring"))
        prompt.add_list("Checks that must run your test", map(str, self.task.checks))
        others = (f"`{each}`" for each in self.commands if all(each != check.run for check in self.task.checks))
        prompt.add_list("The project's checks, which your work may not break", others)
        return prompt

    def trials(self, workspace: Workspace, head: str) -> Trials:
        """Kept, so that the run on HEAD before the call also serves the judge after it."""
        return self._trials.setdefault(head, super().trials(workspace, head))

    def handle_reply(self, attempt: Attempt) -> None:
        if self.session.project.local.content.get(attempt.patch):
            self._note(draft=attempt.patch)
        self._note(is_draft_whole=False, withheld="")
        super().handle_reply(attempt)
        self._note(is_draft_whole=self.request.draft == attempt.patch, question="")

    def hold_for_answer(self, question: str, options: list[str], recommendation: str = "") -> NoReturn:
        choices = f" ({', '.join(options)})" * bool(options)
        self._wait_for_words(f"asks: {question}{choices}" + f" It recommends: {recommendation}" * bool(recommendation))

    def handle_obstacles(self, attempt: Attempt) -> None:
        if answer := recipe.answer_in(attempt, BlockedAnswer):
            self._wait_for_words(f"is blocked: {answer.reason}")

    def saved_attempts(self) -> list[Attempt]:
        """The fix that was made for other checks."""
        return [draft] if self.request.is_draft_whole and (draft := self.draft()) else []

    def draft(self) -> Attempt | None:
        patch = self.request.draft
        return Attempt(patch, "") if self.session.project.local.content.get(patch) else None

    def require_acceptance(self, patch: str, reason: str) -> str:
        """The reasons are gathered, so that a person is asked once and is told all of them."""
        self._reservations.append(reason)
        return ""

    def require_passing_checks(self, workspace: Workspace, tree: str, head: str) -> None:
        """HEAD has moved, and with it what is excused, so the whole proof is made again."""
        repository = self.session.repository
        patch = Patch(repository, head, tree, repository.differences(head, tree))
        judge(self.assessment, patch, self.duties, self.trials(workspace, head))

    def message(self) -> str:
        """With no change folder, the commit is the only record of the request, so it holds all of that."""
        message = from_template(self.session.settings.git.message, TARGET, TARGET, self.summary, self.commit_type)
        request = visible(redact(self.request.text))
        if " ".join(request.split()).casefold() in message.casefold():
            return message
        subject, _, rest = message.partition("\n")
        lines = (each for line in request.splitlines() for each in textwrap.wrap(line, 70) or [""])
        return "\n".join([subject, "", *(f"> {each}".rstrip() for each in lines), rest])

    def finish(self, workspace: Workspace, product: Product) -> None:
        if not product.differences:
            raise RejectedError("it changed no file\nIf nothing is wrong, answer that you are blocked, and say why.")
        product = self.formatted(workspace, product)
        self._reservations = []
        judgement = self.judged(workspace, product, self.patch_of(product))
        (stored,), files = self.store_patch(product)
        if self.request.accepted != product.attempt.patch:
            self._settle_doubts(product, judgement, files, stored)
        self._note(landing=stored)
        proof = judgement.shown[self.task.id].proof
        trailers = [*(("Check", check.run) for check in self.task.checks), ("Proof", proof or "accepted")]
        self.commit(workspace, product, with_trailers(self.message(), trailers), {})
        self._note(commit=self.session.repository.head(), is_open=False)
        self._announce(judgement, files)

    def _reopen_last_attempt(self) -> None:
        """A person who asks again may have mended a hook or a test since, and judging costs no call."""
        attempts = self.notes.get(Attempts, self.key)
        if attempts and attempts.used_up and self.request.is_draft_whole:
            *earlier, last = attempts.made
            if last.patch == self.request.draft and last.rejected_as != "crash":
                self.notes.put(Attempts([*earlier, msgspec.structs.replace(last, problems=[])]), self.key)

    def _before_paying(self, workspace: Workspace) -> None:
        repository = self.session.repository
        if self.request.vetted != self.key:
            head = repository.head()
            trials = self.trials(workspace, head)
            if (named := self.duties.restores) is None:
                require_usable_checks(self.task, trials.on(head, self.task.checks), workspace)
            elif named.label in breaches(self.session.project) and holds(named, trials.on(head, named.checks)):
                again = Advice("Mend or undo those edits. Or commit them, and run: ", fix_command())
                raise FlowError(f"{named.label} holds on HEAD, and fails only with your uncommitted edits", again)
            self._note(vetted=self.key)
            if unseen := [
                path for path in map(repository.to_project, repository.uncommitted()) if self.may_write(path)
            ]:
                self.session.emit("note", TARGET, f"it starts from HEAD, without your work on {_some(unseen)}")

    def _settle_doubts(self, product: Product, judgement: Judgement, files: list[str], stored: str) -> None:
        """A reviewer is paid only where no person has to read the patch anyway."""
        evidence, reasons = judgement.evidence, self._reservations
        if excess := excess_of(self.change, self.task, files):
            reasons.append(f"it outgrows a hotfix, as {excess}")
        if judgement.shown[TARGET].proof != "red, then green":
            reasons.append("its test is in a source file, so it could not be seen to fail")
        doubted = [*evidence.altered, *evidence.skipped]
        if doubted and (reasons or not self.reviewed(product, judgement)) and not judgement.forbidden:
            reasons.append(f"it rewrites or skips tests: {_some(doubted)}")
        if reasons:
            self._note(withheld="; ".join(reasons))
            raise WithheldError(self.request.withheld, self.session.project.local.content.get(stored) or b"")

    def _announce(self, judgement: Judgement, files: list[str]) -> None:
        shown, evidence = judgement.shown[TARGET], judgement.evidence
        by = _some([test.id for test in shown.witnesses]) or "the exit status of its checks"
        self.session.emit("built", TARGET, f"{', '.join(files)} ({shown.proof}, by {by})")
        for what, names in (("failed on HEAD already", evidence.excused), ("too slow to run", evidence.postponed)):
            if names:
                self.session.emit("note", TARGET, f"{what}: {_some(names)}")

    def _wait_for_words(self, said: str) -> NoReturn:
        self._note(question=f"The {self.role} {said}")
        answer = Advice("To answer: ", fix_command("--answer TEXT"))
        raise WaitingError(self.request.question, Advice(answer, "\n", _AS_CHANGE))

    def _note(self, **progress: str | bool) -> None:
        for name, value in progress.items():
            setattr(self.request, name, value)
        self.request.save(self.session.project)


def _some(names: list[str]) -> str:
    return first_few(names, _MOST_NAMED)
