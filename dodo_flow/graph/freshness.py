"""Compares receipts with files. Every command learns a target's status, and the reasons for it, from here."""

from functools import cached_property

import msgspec
from xxhash import xxh3_128_hexdigest

from dodo_flow.base import patterns
from dodo_flow.base.errors import UnreadableError, errors_in
from dodo_flow.base.workflow_language import as_list
from dodo_flow.graph import builtins
from dodo_flow.graph.change import Change
from dodo_flow.graph.fingerprints import Sources, differing, key_of, stamps
from dodo_flow.graph.holds import add_holds, ask_after_failed_fixes
from dodo_flow.graph.inputs import (
    FEEDBACK_NOTES,
    REMOVED_PREFIX,
    TASK_ENTRY,
    changed_inputs,
    inputs_of,
    outputs_of,
    task_receipt_keys,
)
from dodo_flow.graph.modes import MODES, recommended_mode
from dodo_flow.graph.standing import Question, Standing
from dodo_flow.graph.targets import FIX_PREFIX, TASK_PREFIX, Target, commands_of, landed_code_hash, targets_of
from dodo_flow.graph.validators import open_questions, validate
from dodo_flow.store.lock import Receipt
from dodo_flow.store.notes import Blocked, Candidate, CheckRun, Withheld

PLAN = "(plan)"
"""In a fix's receipt: the inputs, other fixes aside, for which its rounds were counted."""


class Assessment:
    """The standing of each of a change's targets, worked out when first asked for."""

    def __init__(self, change: Change) -> None:
        self.change = change
        self.receipts = change.receipts
        self.targets = targets_of(change)
        self._standings: dict[str, Standing] = {}
        self._inputs: dict[str, Sources] = {}
        self._ruled_out: dict[str, bool] = {}

    def __getitem__(self, name: str) -> Standing:
        if name not in self._standings:
            try:
                self._standings[name] = self._assess(self.targets[name])
            except UnreadableError as error:
                self._standings[name] = Standing("invalid", [str(error.finding)], findings=[error.finding])
        return self._standings[name]

    @cached_property
    def first_unsettled(self) -> Target | None:
        unsettled = (each for each in self.targets.values() if not self[each.id].settled)
        return next((each for each in unsettled if each.kind != "action"), None)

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
    def task_keys(self) -> dict[str, str]:
        return task_receipt_keys(self.change)

    @property
    def removed_tasks(self) -> list[str]:
        """The keys of receipts whose task is no longer in the plan."""
        keys = (key for key in self.receipts if key.startswith((TASK_PREFIX, REMOVED_PREFIX)))
        return [key for key in keys if key not in self.task_keys.values()] if self.tasks_are_known else []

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

    def receipt(self, target: Target) -> Receipt | None:
        return self.receipts.get(self.task_keys.get(target.id, "") if target.task else target.id)

    def inputs(self, target: Target) -> Sources:
        if target.id not in self._inputs:
            known_as = self.task_keys.get(target.id) if target.task else None
            self._inputs[target.id] = inputs_of(self.change, target, known_as=known_as)
        return self._inputs[target.id]

    def key(self, target: Target, *, without: str | None = None) -> str:
        """Names these inputs in the local notes. `without` leaves out those whose names start so."""
        inputs = stamps(self.inputs(target))
        return key_of({name: inputs[name] for name in inputs if not (without and name.startswith(without))})

    def work_key(self, target: Target) -> str:
        """Names one piece of work: these inputs, and what is there to be revised."""
        receipt = self.receipt(target)
        start = (
            key_of(stamps(outputs_of(self.change, target)))
            if target.outputs
            else "".join(receipt.patches if receipt else [])
        )
        code = self.code_key if receipt and receipt.failed_on else ""
        return xxh3_128_hexdigest(f"{self.key(target)} {start}{code}".encode())

    def checks_key(self, target: Target, code_key: str) -> str:
        """Names a run of the target's checks: on this code, and with what the checkout now gives to workspaces."""
        return self._commands_key(target, code_key + self._provided_key)

    def fix_key(self, target: Target) -> str:
        """Names the mending of one failure. A failure belongs to the code on which it was found."""
        found = (self.receipt(target) or Receipt()) if target.kind == "verdict" else None
        code = found.failed_on if found else self._commands_key(target, self.code_key)
        granted = self.receipts.get(FIX_PREFIX + target.id, Receipt()).writes
        return xxh3_128_hexdigest(" ".join(["fix", self.key(target), code, *granted]).encode())

    def holds_for_the_code(self, receipt: Receipt) -> bool:
        """A verdict that passed survives later edits. One that failed holds for that code alone."""
        return not receipt.failed_on or self.code_key in (receipt.failed_on, "")

    def check_run(self, target: Target) -> CheckRun | None:
        notes = self.change.notes(target.id)
        return notes.get(CheckRun, self.checks_key(target, self.code_key)) if notes.has(CheckRun) else None

    @cached_property
    def code_key(self) -> str:
        """A hash of the checkout, less the plans and reports."""
        from dodo_flow.workspace.index import code_key

        repository = self.change.project.repository
        return code_key(repository) if repository else ""

    @cached_property
    def _provided_key(self) -> str:
        from dodo_flow.workspace.provided import provided_key

        project = self.change.project
        return provided_key(project.repository, project.settings) if project.repository else ""

    def _commands_key(self, target: Target, code: str) -> str:
        return xxh3_128_hexdigest(msgspec.json.encode([code, commands_of(self.change, target)]))

    def fix_rounds(self, target: Target) -> int:
        fix = self.receipts.get(FIX_PREFIX + target.id)
        if fix and target.on_fail and target.on_fail.revise:
            # Each of these rounds changes the plan, so that cannot be what starts the count again.
            return fix.rounds
        return fix.rounds if fix and fix.inputs.get(PLAN) == self.key(target, without=FIX_PREFIX) else 0

    def blocked(self, target: Target) -> Blocked | None:
        notes = self.change.notes(target.id)
        return notes.get(Blocked, self.key(target, without=TASK_ENTRY)) if notes.has(Blocked) else None

    def withheld(self, target: Target) -> Withheld | None:
        notes = self.change.notes(target.id)
        return notes.get(Withheld, self.key(target, without=TASK_ENTRY)) if notes.has(Withheld) else None

    def candidate(self, target: Target) -> Candidate | None:
        notes = self.change.notes(target.id)
        return notes.get(Candidate, self.key(target)) if notes.has(Candidate) else None

    def is_approved(self, gate: str) -> bool:
        """Whether the gate's receipt holds for the files, whatever else is still to be built."""
        return self.is_ruled_out(self.targets[gate]) or self._gate(self.targets[gate]).status == "fresh"

    def command(self, verb: str, target: str = "") -> str:
        """A command line for this change, as it would have to be typed."""
        import shlex

        if self.change.is_whole_project and verb == "build" and not target:
            target = "TARGET"
        is_ambiguous = len(self.change.project.change_ids()) > 1 and not self.change.is_whole_project
        is_ambiguous |= self.change.is_whole_project and not target
        change = ["-c", self.change.id.lstrip("@")] if is_ambiguous else []
        return shlex.join(["flow", *verb.split(), *filter(None, [target]), *change])

    def _assess(self, target: Target) -> Standing:
        if self.is_ruled_out(target):
            return Standing("fresh", [f"skipped, as '{target.spec.when}' does not hold"], skipped=True)
        if target.task and target.task.kind == "deferred":
            return Standing("fresh", ["deferred: flow does not do it, and it holds up nothing"], skipped=True)
        behind = [name for name in target.needs if not self[name].settled]
        pending = Standing("pending", [f"{name} is {self[name].status}" for name in behind[:3]])
        if behind and target.kind == "check":
            return pending
        standing = getattr(self, f"_{target.kind}")(target)
        assert isinstance(standing, Standing)
        if behind and standing.status in ("fresh", "waiting") and not standing.skipped:
            return msgspec.structs.replace(pending, edited=standing.edited, findings=standing.findings)
        if not behind and not standing.settled and standing.status != "waiting" and self.change.managed:
            add_holds(self, target, standing)
        return standing

    def _document(self, target: Target) -> Standing:
        receipt = self.receipt(target)
        if absent := self.absent_outputs(target):
            return self._missing(target, receipt, absent)
        findings = validate(self.change, target)
        errors = errors_in(findings)
        if receipt:
            standing = self._compare(target, receipt)
            standing.edited = not receipt.lost and bool(differing(receipt.outputs, outputs_of(self.change, target)))
        elif target.id.casefold() in self.change.feedback:
            standing = Standing("stale", [f"{FEEDBACK_NOTES} is new"], changed=[FEEDBACK_NOTES])
        elif shared := self.shared_output(target):
            reason = f"{self.change.name(shared)} was there before, and was not written for this change"
            standing = Standing("stale", [reason])
        else:
            standing = Standing("fresh")
        standing.findings = findings
        if errors:
            standing.status = "stale" if standing.status == "stale" else "invalid"
            standing.reasons += map(str, errors)
        elif standing.status == "fresh" and not (receipt and receipt.by):
            self._wait_for_open_questions(target, standing)
        return standing

    def shared_output(self, target: Target) -> str | None:
        """Only what is in the change's own folder is adopted. A changelog, say, exists before any change does."""
        outside = (path for path in target.outputs if not path.startswith(f"{self.change.dir}/"))
        return None if self.change.is_whole_project else next(outside, None)

    def _wait_for_open_questions(self, target: Target, standing: Standing) -> None:
        if questions := open_questions(self.change, target):
            texts = [text for _, text in questions]
            advice = (
                "Take the recommended option for each." if all("recommend" in each.casefold() for each in texts) else ""
            )
            standing.status, standing.reasons = "waiting", [f"open question at {at}: {text}" for at, text in questions]
            standing.question = Question("agent", " ".join(texts), [], advice, int(target.spec.afk))
            standing.next = f"Answer in the file and remove the questions, or run: {self.command('answer', target.id)}"

    def _missing(self, target: Target, receipt: Receipt | None, absent: list[str]) -> Standing:
        if target.spec.optional and not receipt and target.id.casefold() not in self.change.feedback:
            workflow = self.change.workflow
            for later in self.targets.values():
                is_downstream = later.outputs and target.id in workflow.ancestors(later.id)
                if is_downstream and not self.absent_outputs(later):
                    return Standing("fresh", [f"skipped: it is optional, and {later.id} exists"], skipped=True)
            if self.change.ticks()[0]:
                return Standing("fresh", ["skipped: it is optional, and the work has begun"], skipped=True)
        reasons = [f"{self.change.name(path)} is absent or empty" for path in absent]
        if not receipt and not target.needs:
            for written in as_list(target.spec.inputs):
                is_file = not patterns.is_glob(written) and not written.startswith(builtins.REFERENCE)
                if is_file and not self._has_content(self.change.path(written.split("#")[0])):
                    path = self.change.path(written)
                    return Standing("waiting", [*reasons, f"{written} is absent or empty"], f"Write {path}.")
        return Standing("missing", reasons)

    def _task(self, target: Target) -> Standing:
        assert target.task is not None
        if receipt := self.receipt(target):
            standing = self._compare(target, receipt)
        else:
            standing = Standing("missing", ["ticked, but not proven" if target.task.ticked else "not done yet"])
        if target.task.kind == "manual" and standing.status != "fresh":
            reasons = [f"to be done by a person: {target.task.title}", *(standing.reasons if receipt else [])]
            return Standing("waiting", reasons, f"When it is done, run: {self.command('accept', target.id)}")
        return standing

    def _gate(self, target: Target) -> Standing:
        receipt = self.receipt(target)
        standing = self._compare(target, receipt) if receipt else Standing("stale", ["not approved yet"])
        if standing.status != "fresh":
            standing.status, standing.next = "waiting", f"Run: {self.command('approve')}"
            options = list[str](MODES) if target.spec.decides else ["approve"]
            advice = recommended_mode(self.change).mode if target.spec.decides else "approve"
            asked = target.spec.question or f"Approve {target.id}?"
            standing.question = Question("gate", asked, options, advice, int(target.spec.afk))
        return standing

    def _check(self, target: Target) -> Standing:
        if not commands_of(self.change, target):
            return Standing("fresh", ["there is no command to run"])
        if (run := self.check_run(target)) is None:
            return Standing("stale", ["not run on this code, on this machine"], unrun=True)
        failures = [f"`{result.command}` {result.shortfall}" for result in run.results if result.shortfall]
        if failures and not target.spec.optional:
            return Standing("invalid", failures, failed=True)
        return Standing("fresh", failures)

    def _verdict(self, target: Target) -> Standing:
        if (receipt := self.receipt(target)) is None:
            return Standing("missing", ["not judged yet"])
        standing = self._compare(target, receipt)
        if standing.status == "fresh" and not self.holds_for_the_code(receipt):
            return Standing("stale", ["the code has changed since it failed"])
        if standing.status == "fresh" and receipt.verdict != "pass":
            return self._adverse(target, receipt)
        if absent := self.absent_outputs(target):
            return Standing("missing", [f"{self.change.name(absent[0])} is absent or empty"])
        standing.edited = not receipt.lost and bool(differing(receipt.outputs, outputs_of(self.change, target)))
        return standing

    def _adverse(self, target: Target, receipt: Receipt) -> Standing:
        accept = self.command("accept", target.id)
        if receipt.verdict == "undecided":
            return Standing("waiting", receipt.findings, f"Do what the report asks, then run: {accept}")
        standing = Standing("invalid", list(receipt.findings) or ["the verdict was: fail"], failed=True)
        if self.fix_rounds(target) >= self.change.project.settings.limits.attempts:
            ask_after_failed_fixes(self, target, standing)
        return standing

    def _action(self, target: Target) -> Standing:
        receipt = self.receipt(target)
        return self._compare(target, receipt) if receipt else Standing("missing", ["runs only when asked for by name"])

    def _compare(self, target: Target, receipt: Receipt) -> Standing:
        if receipt.lost:
            next_step = f"Rebuild it, or if it is right as it stands, run: {self.command('accept', target.id)}"
            return Standing("stale", ["its receipt was lost when the lock was damaged"], next_step)
        inputs = self.inputs(target)
        changed = changed_inputs(receipt.inputs, inputs)
        reasons = [
            f"{name} {'is new' if name not in receipt.inputs else 'changed' if name in inputs else 'is gone'}"
            for name in changed
        ]
        return Standing("stale" if changed else "fresh", reasons, changed=changed)

    def absent_outputs(self, target: Target) -> list[str]:
        tree = self.change.tree
        return [each for each in target.outputs if not any(map(self._has_content, tree.glob(each)))]

    def is_ruled_out(self, target: Target) -> bool:
        if target.id not in self._ruled_out:
            self._ruled_out[target.id] = bool(
                target.spec.when and not builtins.conditions[target.spec.when](self.change)
            )
        return self._ruled_out[target.id]

    def _has_content(self, path: str) -> bool:
        return bool((self.change.tree.read(path) or b"").strip(b" \t\r\n\xef\xbb\xbf"))
