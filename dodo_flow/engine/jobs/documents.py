"""Building a document: restore it if these inputs were built before, and otherwise have it written."""

from functools import cached_property

from msgspec.structs import replace

from dodo_flow.agents.choice import ROLE_PROFILES
from dodo_flow.base.advice import Advice
from dodo_flow.base.commands import as_checks
from dodo_flow.base.errors import Finding, WaitingError, errors_in
from dodo_flow.base.files import decode, protocol
from dodo_flow.base.layout import RECORDS, SETTINGS_FILE
from dodo_flow.documents.tasks.task_list import read_items, with_ticks
from dodo_flow.engine.jobs import recipe
from dodo_flow.engine.jobs.lane_turn import LaneWish
from dodo_flow.engine.jobs.outputs import Contents, Outputs
from dodo_flow.engine.jobs.prompts import Prompt
from dodo_flow.engine.jobs.recipe import Job, Product, Start
from dodo_flow.engine.landing import receipts
from dodo_flow.engine.landing.checkout import ChangedMeanwhileError, Rewrite, rewrite_files
from dodo_flow.engine.rejection import RejectedError
from dodo_flow.engine.session import DelayedError, Session
from dodo_flow.graph import history
from dodo_flow.graph.fingerprints import differing, stamps
from dodo_flow.graph.inputs import changed_inputs, contract_items, read_all
from dodo_flow.graph.status.freshness import Assessment
from dodo_flow.graph.status.steps import generators
from dodo_flow.graph.status.subjects import Subject
from dodo_flow.graph.targets import Target, with_predecessors
from dodo_flow.graph.validators import validate
from dodo_flow.store.lock import Receipt
from dodo_flow.store.notes import Asked, Candidate
from dodo_flow.workspace import index
from dodo_flow.workspace.git import EXECUTABLE, REGULAR
from dodo_flow.workspace.workspace import Workspace

_FLOWS_OWN = (*RECORDS, SETTINGS_FILE)


class DocumentJob(Job[None]):
    def __init__(self, session: Session, assessment: Assessment, target: Target) -> None:
        super().__init__(session, assessment, Subject.of(assessment, target))
        self.target = target
        self.outputs = Outputs(assessment, target)
        self.state = assessment[target.id]
        self.role = target.role
        self.key = assessment.work_key(target)
        self.boundary = self.documents = target.outputs
        exists = bool(target.outputs) and not assessment.absent_outputs(target)
        self.mode = "create" if not exists else "repair" if self.state.status == "invalid" else "revise"
        self._start: Start | None = None
        if ROLE_PROFILES.get(self.role) != "review":
            self.lane = LaneWish("planning", follows=with_predecessors(assessment.targets, [target.id]))

    def build(self, *, forced: bool) -> None:
        if self.target.spec.by:
            self._generate(self.target.spec.by)
            return
        if not forced and (self._restore() or self._take_up_persons_work()):
            return
        if self.is_manual and not recipe.has_work_in_hand(self):
            self.notes.put(Asked(stamps(self.outputs.sources)), self.assessment.key(self.target))
            raise self.left_to_a_person(self.next_step_by_hand())
        recipe.run(self)

    def next_step_by_hand(self) -> Advice:
        step = Advice(f"Write {', '.join(self.target.outputs)}, then run: ", self.change.command("build"))
        accept = Advice(step, ". If it is right as it stands, run: ", self.change.command("accept", self.target.id))
        return accept if self.mode == "revise" else step

    def start(self, workspace: Workspace) -> Start:
        return self.starting_point()

    def starting_point(self) -> Start:
        """The checkout as it is now, but with the very inputs and outputs that were assessed."""
        if self._start is None:
            repository = self.session.repository
            tree, _ = index.snapshot(repository)
            paths = {repository.prefix + path: path for path in (*self.input_paths(), *self.outputs.contents)}
            present = repository.tree_entries(tree, paths) if paths else {}
            now = self.change.project.reread().tree
            entries = {
                name: repository.store(self.as_given(path), path=name)
                for name, path in paths.items()
                if not present.get(name, "").startswith((REGULAR, EXECUTABLE)) or now.read(path) != self.as_given(path)
            }
            self._start = Start(index.tree_with(repository, tree, entries), repository.head())
        return self._start

    def as_given(self, path: str) -> bytes | None:
        """An input or an output, as the agent finds it in the workspace."""
        return self.change.tree.read(path)

    def prompt(self) -> Prompt:
        prompt = self.new_prompt()
        prompt.add("The job", protocol(self.mode))
        if self.outputs.has_hand_edits:
            prompt.add_list("Hand edits", self.outputs.own_lines(), lead=protocol("hand-edits"))
        prompt.add_list("Write these, and no other file", self.boundary)
        prompt.add_instructions()
        prompt.add_template(self.target, with_skeleton=self.mode == "create")
        self._add_task_facts(prompt)
        prompt.add_list("Faults", map(str, errors_in(self.state.findings)))
        if self.mode == "create":
            prompt.add_context(self.target)
            prompt.add_inputs()
        else:
            context = dict.fromkeys(
                each.path for each in read_all(self.change, self.target.context).values() if each.path
            )
            prompt.add_list("Its inputs and background, to read as you need", [*self.input_paths(), *context])
            prompt.add_changes(self.assessment, self.target)
        return prompt

    def may_write(self, path: str) -> bool:
        return super().may_write(path) and path.rpartition("/")[2].casefold() not in _FLOWS_OWN

    def finish(self, workspace: Workspace, product: Product) -> None:
        version = self.completed(self._validated(self._version_in(product)))
        receipt = self.receipt_for(version)
        if undone := self.outputs.undone_by(version):
            was_told = any(attempt.rejected_as == "undoes an edit" for attempt in product.earlier)
            if not was_told and len(product.earlier) + 1 < self.session.settings.limits.attempts:
                problems = (f"it undoes a person's edit: {each}" for each in undone[:20])
                raise RejectedError(*problems, kind="undoes an edit", undone=self.outputs.overlay(version))
            more = f" (and {len(undone) - 1} more)" if len(undone) > 1 else ""
            self._keep_back(version, receipt, f"the agent's version would undo your edit: {undone[0]}{more}")
        else:
            self._land_or_keep_back(version, receipt)

    def completed(self, version: Contents) -> Contents:
        """With whatever flow adds to the agent's text."""
        return version

    def faults_in_persons_work(self) -> list[Finding]:
        return self._errors_in(self.outputs.contents, strict=False)

    def receipt_for(self, version: Contents) -> Receipt:
        return self.outputs.receipt_for(version)

    def land(self, version: Contents, receipt: Receipt) -> None:
        if self.session.repository.branch() != self.session.branch:
            raise DelayedError("The branch changed while flow was working", "Go back to it; the work is kept.")
        self.outputs.set_aside(version)
        self.write(self.outputs.rewrites(version) | receipts.in_lock(self.change, {self.target.id: receipt}), receipt)
        files = receipts.store_files(self.change, version)
        receipts.save_result(self.change, self.target, receipt, files)

    def write(self, rewrites: dict[str, Rewrite], receipt: Receipt) -> None:
        rewrite_files(self.session.project, rewrites)

    def _generate(self, generator: str) -> None:
        version = self.completed(generators[generator](self.assessment, self.target))
        if undone := self.outputs.undone_by(version):
            self._keep_back(version, self.receipt_for(version), f"writing it again would undo your edit: {undone[0]}")
        else:
            self._land_or_keep_back(version, self.receipt_for(version))

    def _restore(self) -> bool:
        if self.state.status == "invalid":
            return False
        for receipt, version in self._earlier_results:
            is_sound = not self.outputs.undone_by(version) and not self._errors_in(version, strict=False)
            if is_sound and self.assessment.holds_for_the_code(receipt):
                now = self.outputs.receipt_for(version)
                self.land(version, replace(receipt, hand=now.hand | receipt.hand, struck=receipt.struck | now.struck))
                self.session.emit("restored", self.target.id, "these inputs were built before")
                return True
        return False

    @cached_property
    def _earlier_results(self) -> list[tuple[Receipt, Contents]]:
        inputs = self.assessment.inputs(self.target)
        results: list[tuple[Receipt, Contents]] = [
            (each.receipt, version)
            for each in self.assessment.earlier_results(self.target)
            if (version := receipts.fetch_files(self.change, each.files)) is not None
        ]
        receipt = self.assessment.receipt(self.target)
        if not results and receipt and receipt.outputs and not changed_inputs(receipt.inputs, inputs):
            found = {
                name: history.recorded_source(self.change, self.target, name, stamp)
                for name, stamp in receipt.outputs.items()
            }
            if all(found.values()):
                results.append((receipt, {self.change.path(name): each.data for name, each in found.items() if each}))
        return results

    def _take_up_persons_work(self) -> bool:
        """The second half of the `manual` agent."""
        asked = self.notes.get(Asked, self.assessment.key(self.target))
        if not asked or self.mode == "create" or not differing(asked.outputs, self.outputs.sources):
            return False
        if errors := self.faults_in_persons_work():
            raise WaitingError("What was written is not valid yet", "Mend these:", errors)
        version = self.completed(self.outputs.contents)
        self.land(version, self.receipt_for(version))
        self.session.emit("built", self.target.id, "written by hand")
        return True

    def _version_in(self, product: Product) -> Contents:
        repository = self.session.repository
        version = dict(self.outputs.contents)
        for each in product.differences:
            path = repository.to_project(each.path)
            if not each.after:
                version.pop(path, None)
            elif each.after.startswith((REGULAR, EXECUTABLE)):
                version[path] = repository.as_checked_out(each.path, each.after) or b""
            else:
                raise RejectedError(f"{path} is a link, and must be a file")
        return version

    def _validated(self, version: Contents) -> Contents:
        following = Assessment(self.change.with_files(self.outputs.overlay(version)))
        if absent := following.absent_outputs(self.target):
            raise RejectedError(*(f"{path} was not written" for path in absent))
        # The stricter rules bind what flow generates, and so not the ways in which a person's document broke them.
        forgiven = self._strict_faults_by_hand() if self.mode != "create" and self.outputs.has_hand_edits else set()
        if errors := [each for each in self._errors_in(version, strict=True) if each.message not in forgiven]:
            raise RejectedError(*map(str, errors))
        return {path: self._without_claims(path, data) for path, data in version.items()}

    def _without_claims(self, path: str, data: bytes) -> bytes:
        """An agent's ticks prove nothing. Those of the file as it stands are put back on landing."""
        if not self.change.is_checklist(path) or data == self.outputs.contents.get(path):
            return data
        return with_ticks(path, data, {item.id: False for item in read_items(path, decode(path, data))})

    def _strict_faults_by_hand(self) -> set[str]:
        strict, lenient = (
            {each.message for each in self._errors_in(self.outputs.contents, strict=s)} for s in (True, False)
        )
        return strict - lenient

    def _errors_in(self, version: Contents, *, strict: bool) -> list[Finding]:
        return errors_in(validate(self.change.with_files(self.outputs.overlay(version)), self.target, strict=strict))

    def _land_or_keep_back(self, version: Contents, receipt: Receipt) -> None:
        try:
            self.land(version, receipt)
        except ChangedMeanwhileError as error:
            self._keep_back(version, receipt, f"{error.message}, so the agent's version was not applied")
        else:
            self.session.emit("built", self.target.id, self.summary(receipt))

    def summary(self, receipt: Receipt) -> str:
        if not differing(receipt.outputs, self.outputs.sources):
            return "no change was needed"
        return {"create": "written", "revise": "revised", "repair": "repaired"}[self.mode]

    def _keep_back(self, version: Contents, receipt: Receipt, reason: str) -> None:
        files = receipts.store_files(self.change, version)
        self.notes.put(Candidate(reason, receipt, files), self.assessment.key(self.target))
        self.session.emit("note", self.target.id, "your file stays, and the agent's version is saved as a candidate")

    def _add_task_facts(self, prompt: Prompt) -> None:
        """The names that the document with the tasks must get exactly right."""
        spec = self.change.workflow.task_spec
        if spec and spec.source and self.change.path(spec.source) in self.target.outputs:
            items = (item for item in contract_items(self.change) if not item.done)
            prompt.add_list("Open tasks", (f'"{item.id}": {item.text.partition(chr(10))[0]}' for item in items))
            prompt.add_list("Requirements", (claim.name for claim in self.change.claims.values() if claim.needs_task))
            prompt.add_list("The project's checks", map(str, as_checks(self.session.settings.checks)))
