"""Compares receipts with files. Every command learns a target's status, and the reasons for it, from here."""

from functools import cached_property

import msgspec

from dodo_flow.base import patterns
from dodo_flow.base.advice import Advice
from dodo_flow.base.errors import UnreadableError, errors_in
from dodo_flow.base.settings.workflow_language import as_list
from dodo_flow.graph import builtins
from dodo_flow.graph.change import Change
from dodo_flow.graph.checkout_keys import CheckoutKeys
from dodo_flow.graph.fingerprints import differing
from dodo_flow.graph.inputs import FEEDBACK_NOTES, REMOVED_PREFIX, changed_inputs, outputs_of
from dodo_flow.graph.modes import MODES, recommended_mode
from dodo_flow.graph.registry import REFERENCE
from dodo_flow.graph.status.change_graph import ChangeGraph
from dodo_flow.graph.status.failures import add_stop
from dodo_flow.graph.status.holds import add_holds, ask_after_failed_fixes
from dodo_flow.graph.status.input_wording import in_words
from dodo_flow.graph.status.on_record import ChangeOnRecord
from dodo_flow.graph.status.target_state import Question, TargetFailure, TargetState
from dodo_flow.graph.targets import TASK_PREFIX, Target, commands_of, follows_tasks, landed_code_hash, with_predecessors
from dodo_flow.graph.validators import open_questions, validate
from dodo_flow.store.lock import Receipt


class Assessment(ChangeGraph):
    """The state of each of a change's targets, worked out when first asked for."""

    def __init__(self, change: Change, checkout: CheckoutKeys | None = None) -> None:
        super().__init__(change, checkout)
        self._states: dict[str, TargetState] = {}
        self._ruled_out: dict[str, bool] = {}

    def __getitem__(self, name: str) -> TargetState:
        if name not in self._states:
            try:
                self._states[name] = self._assess(self.targets[name])
            except UnreadableError as error:
                self._states[name] = TargetState("invalid", [str(error.finding)], findings=[error.finding])
        return self._states[name]

    @cached_property
    def first_unsettled(self) -> Target | None:
        unsettled = (each for each in self.targets.values() if not self[each.id].settled)
        return next((each for each in unsettled if each.kind != "action"), None)

    @cached_property
    def front(self) -> list[Target]:
        """The targets that are next: not fresh, with all before them settled. Those further on are not assessed."""
        held: set[str] = set()
        found = []
        for target in self.targets.values():
            is_behind = not held.isdisjoint(target.predecessors)
            if is_behind or not self[target.id].settled:
                held.add(target.id)
            if not is_behind and self[target.id].status != "fresh":
                found.append(target)
        return found

    @property
    def focus(self) -> Target | None:
        """The target that a person should look at: one that has failed, or else the first that is not settled."""
        failed = (each for each in self.front if self[each.id].failure) if self.change.managed else iter(())
        return next(failed, self.first_unsettled)

    @property
    def is_on_record(self) -> bool:
        return isinstance(self.change, ChangeOnRecord)

    @property
    def complete(self) -> bool:
        return self.first_unsettled is None and not self.change.abandoned

    @property
    def state(self) -> str:
        """The phase of the first target that is not fresh. Nothing else records it."""
        if self.change.abandoned:
            return "abandoned"
        if (target := self.first_unsettled) is None:
            last = self.change.workflow.last or ""
            return (last and self.change.workflow.targets[last].phase) or last
        if self[target.id].failed and target.on_fail and target.on_fail.phase:
            return target.on_fail.phase
        if target.task and not target.task.holds_up_only_the_end and not self.task_keys:
            return target.spec.phase_before or target.phase
        return target.phase

    @cached_property
    def removed_tasks(self) -> list[str]:
        """The keys of receipts whose task is no longer in the plan."""
        keys = (key for key in self.receipts if key.startswith((TASK_PREFIX, REMOVED_PREFIX)))
        claimed = set(self.task_keys.values())
        return [key for key in keys if key not in claimed] if self.tasks_are_known else []

    @property
    def unticked_though_proven(self) -> list[str]:
        """Ticks follow the receipts, so a build would only tick these again."""
        spec = self.change.workflow.task_spec
        unticked = (TASK_PREFIX + task.id for task in self.change.tasks if not task.ticked and spec and spec.checklist)
        return [name for name in unticked if name in self.task_keys and self[name].status == "fresh"]

    @property
    def outdated_by_code(self) -> str | None:
        """The first verdict, if it is fresh though the code that it judged has been edited since."""
        judged = next((name for name, each in self.receipts.items() if each.code and name in self.targets), None)
        if judged and self[judged].status == "fresh" and self.receipts[judged].code != landed_code_hash(self.change):
            return judged
        return None

    @property
    def tasks_are_known(self) -> bool:
        """Whether the documents that supply the tasks agree with each other, so that ids can be trusted."""
        workflow = self.change.workflow
        suppliers = workflow.upstream[workflow.task_group] if workflow.task_group else []
        return all(self[name].settled for name in suppliers if self.targets[name].kind == "document")

    def is_due(self, target: Target) -> bool:
        """Whether every target that comes before `target` is settled."""
        return all(self[name].settled for name in with_predecessors(self.targets, target.predecessors))

    def is_approved(self, gate: str) -> bool:
        """Whether the gate's receipt holds for the files, whatever else is still to be built."""
        return self.is_ruled_out(self.targets[gate]) or self._gate(self.targets[gate]).status == "fresh"

    def _assess(self, target: Target) -> TargetState:
        if self.is_ruled_out(target):
            return TargetState("fresh", [f"skipped, as '{target.spec.when}' does not hold"], skipped=True)
        if target.task and target.task.kind == "deferred":
            return TargetState("fresh", ["deferred: flow does not do it, and it holds up nothing"], skipped=True)
        if self.is_on_record:
            return self._by_receipt(target)
        behind = [name for name in target.needs if not self[name].settled]
        pending = TargetState("pending", [f"{name} is {self[name].status}" for name in behind[:3]])
        if behind and target.kind == "check":
            return pending
        state = getattr(self, f"_{target.kind}")(target)
        assert isinstance(state, TargetState)
        if behind and state.status in ("fresh", "waiting") and not state.skipped:
            return msgspec.structs.replace(pending, edited=state.edited, findings=state.findings)
        if not behind and not state.settled and state.status != "waiting" and self.change.managed:
            add_holds(self, target, state)
        elif state.unrun and self.change.managed:
            add_stop(self, target, state)
        return state

    def _by_receipt(self, target: Target) -> TargetState:
        if target.kind == "check":
            return TargetState("fresh", ["not run here, as its code is not the checkout's"], skipped=True)
        if (receipt := self.receipt(target)) and receipt.verdict not in (None, "pass"):
            return TargetState("invalid", list(receipt.findings) or [f"the verdict was: {receipt.verdict}"])
        if receipt or (target.kind == "document" and not self.absent_outputs(target)):
            return TargetState("fresh")
        if target.spec.optional or target.kind == "action":
            return TargetState("fresh", ["skipped"], skipped=True)
        return TargetState("missing", ["flow has no record of it"])

    def _document(self, target: Target) -> TargetState:
        receipt = self.receipt(target)
        if absent := self.absent_outputs(target):
            return self._missing(target, receipt, absent)
        findings = validate(self.change, target)
        errors = errors_in(findings)
        if receipt:
            state = self._compare(target, receipt)
            state.edited = not receipt.lost and bool(differing(receipt.outputs, outputs_of(self.change, target)))
        elif target.id.casefold() in self.change.feedback:
            state = TargetState("stale", [f"{in_words(FEEDBACK_NOTES)} is new"], changed=[FEEDBACK_NOTES])
        elif shared := self.shared_output(target):
            reason = f"{self.change.name(shared)} was there before, and was not written for this change"
            state = TargetState("stale", [reason])
        else:
            state = TargetState("fresh")
        state.findings = findings
        if errors:
            state.status = "stale" if state.status == "stale" else "invalid"
            state.reasons += map(str, errors)
        elif state.status == "fresh" and not (receipt and receipt.by):
            self._wait_for_open_questions(target, state)
        return state

    def shared_output(self, target: Target) -> str | None:
        """Only what is in the change's own folder is adopted. A changelog, say, exists before any change does."""
        outside = (path for path in target.outputs if not path.startswith(f"{self.change.dir}/"))
        return None if self.change.is_whole_project else next(outside, None)

    def _wait_for_open_questions(self, target: Target, state: TargetState) -> None:
        if questions := open_questions(self.change, target):
            texts = [text for _, text in questions]
            advice = (
                "Take the recommended option for each." if all("recommend" in each.casefold() for each in texts) else ""
            )
            state.status, state.reasons = "waiting", [f"open question at {at}: {text}" for at, text in questions]
            state.question = Question("agent", " ".join(texts), [], advice, int(target.spec.afk))
            state.next = self._advise("Answer in the file and remove the questions, or run: ", "answer", target)

    def _missing(self, target: Target, receipt: Receipt | None, absent: list[str]) -> TargetState:
        if target.spec.optional and not receipt and target.id.casefold() not in self.change.feedback:
            workflow = self.change.workflow
            for later in self.targets.values():
                is_downstream = later.outputs and target.id in workflow.ancestors(later.id)
                if is_downstream and not self.absent_outputs(later):
                    return TargetState("fresh", [f"skipped: it is optional, and {later.id} exists"], skipped=True)
            if self.change.ticks()[0] and not follows_tasks(self.change, target):
                return TargetState("fresh", ["skipped: it is optional, and the work has begun"], skipped=True)
        reasons = [f"{self.change.name(path)} is absent or empty" for path in absent]
        if not receipt and not target.needs:
            for written in as_list(target.spec.inputs):
                is_file = not patterns.is_glob(written) and not written.startswith(REFERENCE)
                if is_file and not self._has_content(self.change.path(written.split("#")[0])):
                    path = self.change.path(written)
                    return TargetState("waiting", [*reasons, f"{written} is absent or empty"], Advice(f"Write {path}."))
        return TargetState("missing", reasons)

    def _task(self, target: Target) -> TargetState:
        assert target.task is not None
        if receipt := self.receipt(target):
            state = self._compare(target, receipt)
        else:
            state = TargetState("missing", ["ticked, but not proven" if target.task.ticked else "not done yet"])
        if target.task.kind == "manual" and state.status != "fresh":
            reasons = [f"to be done by a person: {target.task.title}", *(state.reasons if receipt else [])]
            return TargetState("waiting", reasons, self._advise("When it is done, run: ", "accept", target))
        return state

    def _gate(self, target: Target) -> TargetState:
        receipt = self.receipt(target)
        state = self._compare(target, receipt) if receipt else TargetState("stale", ["not approved yet"])
        if state.status != "fresh":
            state.status, state.next = "waiting", Advice(self.change.command("approve"))
            options = list[str](MODES) if target.spec.decides else ["approve"]
            advice = recommended_mode(self.change).mode if target.spec.decides else "approve"
            asked = target.spec.question or f"Approve {target.id}?"
            state.question = Question("gate", asked, options, advice, int(target.spec.afk))
            if target.spec.decides:
                choose = self._advise("To choose how the tasks are built: ", "answer", target)
                state.next = Advice(choose, f". To take the recommended mode, {advice}: ", state.next)
        return state

    def _check(self, target: Target) -> TargetState:
        if not commands_of(self.change, target):
            return TargetState("fresh", ["there is no command to run"])
        if (run := self.check_run(target)) is None:
            return TargetState("stale", ["not run on this code, on this machine"], unrun=True)
        failures = [f"`{result.command}` {result.shortfall}" for result in run.results if result.shortfall]
        if failures and not target.spec.optional:
            output = "\n\n".join(f"$ {each.command}\n{each.output}" for each in run.results if each.shortfall)
            return self._faulted(failures, output)
        return TargetState("fresh", failures)

    def _verdict(self, target: Target) -> TargetState:
        if (receipt := self.receipt(target)) is None:
            return TargetState("missing", ["not judged yet"])
        state = self._compare(target, receipt)
        if state.status == "fresh" and not self.holds_for_the_code(receipt):
            return TargetState("stale", ["the code has changed since it failed"])
        if state.status == "fresh" and receipt.verdict != "pass":
            return self._adverse(target, receipt)
        if absent := self.absent_outputs(target):
            return TargetState("missing", [f"{self.change.name(absent[0])} is absent or empty"])
        state.edited = not receipt.lost and bool(differing(receipt.outputs, outputs_of(self.change, target)))
        return state

    def _adverse(self, target: Target, receipt: Receipt) -> TargetState:
        if receipt.verdict == "undecided":
            return TargetState(
                "waiting", receipt.findings, self._advise("Do what the report asks, then run: ", "accept", target)
            )
        state = self._faulted(list(receipt.findings) or ["the verdict was: fail"], "\n".join(receipt.findings))
        if self.fix_rounds(target) >= self.change.project.settings.limits.attempts:
            ask_after_failed_fixes(self, target, state)
        return state

    def _faulted(self, faults: list[str], output: str) -> TargetState:
        failure = TargetFailure(faults[0].partition("\n")[0], output, str(self.change.command("build")))
        return TargetState("invalid", faults, failed=True, failure=failure)

    def _action(self, target: Target) -> TargetState:
        receipt = self.receipt(target)
        return (
            self._compare(target, receipt) if receipt else TargetState("missing", ["runs only when asked for by name"])
        )

    def _compare(self, target: Target, receipt: Receipt) -> TargetState:
        if receipt.lost:
            next_step = self._advise("Rebuild it, or if it is right as it stands, run: ", "accept", target)
            return TargetState("stale", ["its receipt was lost when the lock was damaged"], next_step)
        inputs = self.inputs(target)
        changed = changed_inputs(receipt.inputs, inputs)
        fates = (
            "is new" if name not in receipt.inputs else "changed" if name in inputs else self._fate(name)
            for name in changed
        )
        reasons = [f"{in_words(name)} {fate}" for name, fate in zip(changed, fates, strict=True)]
        return TargetState("stale" if changed else "fresh", reasons, changed=changed)

    def _fate(self, former_input: str) -> str:
        """A file can stop being an input and still be there, as when a change moves to another workflow."""
        path = self.change.path(former_input)
        is_there = not patterns.leaves_project(path) and self._has_content(path)
        return "is no longer one of its inputs" if is_there else "is gone"

    def absent_outputs(self, target: Target) -> list[str]:
        tree = self.change.tree
        return [each for each in target.outputs if not any(map(self._has_content, tree.glob(each)))]

    def is_ruled_out(self, target: Target) -> bool:
        if target.id not in self._ruled_out:
            self._ruled_out[target.id] = bool(
                target.spec.when and not builtins.conditions[target.spec.when](self.change)
            )
        return self._ruled_out[target.id]

    def _advise(self, words: str, verb: str, target: Target) -> Advice:
        return Advice(words, self.change.command(verb, target.id))

    def _has_content(self, path: str) -> bool:
        return bool((self.change.tree.read(path) or b"").strip(b" \t\r\n\xef\xbb\xbf"))
