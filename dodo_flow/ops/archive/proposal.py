"""Asking the spec-merger for one text that keeps two clashing edits. Only a person can accept it."""

from collections.abc import Iterator

from msgspec import Struct
from xxhash import xxh3_128_hexdigest

from dodo_flow.agents.choice import Choice
from dodo_flow.base.advice import Advice
from dodo_flow.base.errors import FlowError, UnreadableError, UsageError
from dodo_flow.base.events import Listener
from dodo_flow.base.files import decode
from dodo_flow.documents.openspec.delta import read_delta
from dodo_flow.documents.openspec.delta_losses import check_unread
from dodo_flow.documents.openspec.delta_rules import check_blocks
from dodo_flow.documents.openspec.spec import read_block, read_spec
from dodo_flow.engine.jobs import recipe
from dodo_flow.engine.jobs.prompts import Prompt
from dodo_flow.engine.jobs.recipe import Job, Product, Start, UsedUpError
from dodo_flow.engine.rejection import RejectedError
from dodo_flow.engine.session import Session
from dodo_flow.graph.project import Project
from dodo_flow.graph.status.subjects import Subject
from dodo_flow.ops.archive.planning import Dispute
from dodo_flow.workspace.index import snapshot
from dodo_flow.workspace.workspace import Workspace

ROLE = "spec-merger"
TARGET = "merge"
OUTPUT = "merged-requirement.md"


class Proposal(Struct):
    """An agent's merged text. Its key is the three source texts, so it is paid for once and cannot outlive them."""

    text: str
    reply: str


def saved_proposal(project: Project, change_id: str, dispute: Dispute) -> Proposal | None:
    return project.local.notes(change_id, TARGET).get(Proposal, _key(dispute))


def propose(project: Project, change_id: str, dispute: Dispute, agent: str | None, listener: Listener) -> Proposal:
    session = Session(project, change_id, listener=listener, choice=Choice(agent))
    job = _MergeJob(session, dispute)
    if job.is_manual:
        raise UsageError("No agent is set up to propose a merge", "Name one with --agent, or in flow.yaml.")
    try:
        return recipe.run(job)
    except UsedUpError as error:
        job.notes.forget_used_up_attempts()  # Asking again is a person's own choice, so it needs no -B.
        raise FlowError(f"{error.message}: {error.problems}", job.subject.retry) from None


class _MergeJob(Job[Proposal]):
    """Asks for a `Proposal`, which is kept in the local notes and lands only once a person accepts it."""

    role = ROLE
    mode = "create"

    def __init__(self, session: Session, dispute: Dispute) -> None:
        assessment = session.assess()
        super().__init__(session, assessment, Subject(TARGET, {}, Advice("Merge by hand, or try --propose again.")))
        self.boundary = self.documents = (assessment.change.path(OUTPUT),)
        self.key = _key(dispute)
        self._dispute = dispute
        self._start = Start(snapshot(session.repository)[0], session.repository.head())

    def start(self, workspace: Workspace) -> Start:
        return self._start

    def prompt(self) -> Prompt:
        prompt = self.new_prompt()
        prompt.add("The job", f"Write the merged requirement to {self.boundary[0]}.")
        prompt.add_list("The project's guidance on archiving", self.session.project.config.archive_guidance)
        prompt.quote("What it said before", self._dispute.base)
        prompt.quote("What the main spec says", self._dispute.main)
        prompt.quote("What the delta says", self._dispute.delta)
        return prompt

    def finish(self, workspace: Workspace, product: Product) -> Proposal:
        data = b"".join(self.session.repository.blob(each.after) or b"" for each in product.differences)
        try:
            text = decode(OUTPUT, data).strip()
        except UnreadableError as error:
            raise RejectedError(error.message) from None
        if problems := list(_problems(text, self._dispute)):
            raise RejectedError(*problems)
        proposal = Proposal(text, product.attempt.reply.strip())
        self.notes.put(proposal, self.key)
        return proposal


def _key(dispute: Dispute) -> str:
    return xxh3_128_hexdigest("\0".join((dispute.base, dispute.main, dispute.delta)).encode())


def _problems(text: str, dispute: Dispute) -> Iterator[str]:
    delta = read_delta(f"## MODIFIED Requirements\n{text}")
    header = dispute.delta.partition("\n")[0]
    if [block.text for block in delta.modified] != [text] or delta.modified[0].name != read_block(header).name:
        yield f"the file must hold one requirement and nothing else, starting with '{header}'"
        return
    if "\n<<<<<<<" in text or "\n>>>>>>>" in text:
        yield "it holds conflict markers"
    findings = (*check_blocks(OUTPUT, delta, strict=False), *check_unread(OUTPUT, delta, read_spec("")))
    yield from (finding.message for finding in findings if finding.level == "ERROR")
    base, main, theirs, result = map(_scenario_names, (dispute.base, dispute.main, dispute.delta, text))
    wanted = (main & theirs) | ((main | theirs) - base)
    yield from (f"the scenario '{name}' is missing" for name in sorted(wanted - result))


def _scenario_names(text: str) -> set[str]:
    return {scenario.name for scenario in read_block(text).scenarios if scenario.steps} if text else set()
