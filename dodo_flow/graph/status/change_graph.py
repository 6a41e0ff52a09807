"""A change's targets, with what is on record for each: inputs, receipts and this machine's notes.

Four keys decide what is never paid for twice. Each names notes, which stop applying when the key changes.

- `key` names a target's inputs. Questions, candidates and delays hold for it.
- `work_key` adds what there is to revise. An agent's attempts are stored under it.
- `checks_key` names commands, and the code and provided files that they ran on.
- `fix_key` names one failure. The attempts to mend that failure are stored under it.
"""

from collections.abc import Sequence
from functools import cached_property

import msgspec
from xxhash import xxh3_128_hexdigest

from dodo_flow.base.advice import FlowCommand
from dodo_flow.graph.change import Change
from dodo_flow.graph.checkout_keys import CheckoutKeys
from dodo_flow.graph.commands import for_new_attempts
from dodo_flow.graph.fingerprints import Sources, key_of, stamps
from dodo_flow.graph.inputs import TASK_ENTRY, TASK_TEXT, changed_inputs, inputs_of, outputs_of, task_receipt_keys
from dodo_flow.graph.targets import FIX_PREFIX, Target, commands_of, targets_of
from dodo_flow.store.lock import Receipt
from dodo_flow.store.notes import Blocked, Built, Candidate, CheckRun, Notes, Withheld

PLAN = "(plan)"
"""In a fix's receipt: the inputs, other fixes aside, for which its rounds were counted."""


def input_key(inputs: Sources, *, without: str | None = None) -> str:
    """One hash for these inputs, less those whose names start with `without`."""
    return key_of(stamps({name: each for name, each in inputs.items() if not (without and name.startswith(without))}))


def failure_key(inputs: Sources, code: str = "", granted: Sequence[str] = ()) -> str:
    return xxh3_128_hexdigest(" ".join(["fix", input_key(inputs), code, *granted]).encode())


def rounds_of(fixes: Receipt | None, inputs: Sources) -> int:
    """How many fixes have landed since the plan last changed."""
    return fixes.rounds if fixes and fixes.inputs.get(PLAN) == input_key(inputs, without=FIX_PREFIX) else 0


def results_for(change: Change, target: Target, task_text: str) -> Notes:
    """The notes that hold a target's earlier results. A task's are filed under its text's stamp, as ids change."""
    return change.notes(f"task@{key_of({TASK_TEXT: task_text})}" if target.task else target.id)


class ChangeGraph:
    def __init__(self, change: Change, checkout: CheckoutKeys | None = None) -> None:
        self.change = change
        self._checkout = checkout or CheckoutKeys(change.project)
        self.receipts = change.receipts
        if change.has_first_lock:
            from dodo_flow.graph.migration import Migration

            self.receipts = Migration(change, change.receipts).receipts()
        self.targets = targets_of(change)
        self._inputs: dict[str, Sources] = {}

    @cached_property
    def task_keys(self) -> dict[str, str]:
        return task_receipt_keys(self.change)

    def receipt(self, target: Target) -> Receipt | None:
        return self.receipts.get(self.task_keys.get(target.id, "") if target.task else target.id)

    def inputs(self, target: Target) -> Sources:
        if target.id not in self._inputs:
            known_as = self.task_keys.get(target.id) if target.task else None
            self._inputs[target.id] = inputs_of(self.change, target, known_as=known_as)
        return self._inputs[target.id]

    def key(self, target: Target, *, without: str | None = None) -> str:
        return input_key(self.inputs(target), without=without)

    def work_key(self, target: Target) -> str:
        receipt = self.receipt(target) or Receipt()
        start = input_key(outputs_of(self.change, target)) if target.outputs else "".join(receipt.patches)
        return xxh3_128_hexdigest(f"{self.key(target)} {start}{receipt.failed_on and self.code_key}".encode())

    def checks_key(self, target: Target, code_key: str) -> str:
        return self._commands_key(target, code_key + self._checkout.provided)

    def fix_key(self, target: Target) -> str:
        found = (self.receipt(target) or Receipt()) if target.kind == "verdict" else None
        code = found.failed_on if found else self._commands_key(target, self.code_key)
        return failure_key(self.inputs(target), code, self.receipts.get(FIX_PREFIX + target.id, Receipt()).writes)

    @property
    def code_key(self) -> str:
        return self._checkout.code

    def holds_for_the_code(self, receipt: Receipt) -> bool:
        """A verdict that passed survives later edits. One that failed holds for that code alone."""
        return not receipt.failed_on or self.code_key in (receipt.failed_on, "")

    def fix_rounds(self, target: Target) -> int:
        fixes = self.receipts.get(FIX_PREFIX + target.id)
        # Each round of a `revise` changes the plan, so that cannot be what starts the count again.
        return (
            fixes.rounds
            if fixes and target.on_fail and target.on_fail.revise
            else rounds_of(fixes, self.inputs(target))
        )

    def check_run(self, target: Target) -> CheckRun | None:
        notes = self.change.notes(target.id)
        return notes.get(CheckRun, self.checks_key(target, self.code_key)) if notes.has(CheckRun) else None

    def blocked(self, target: Target) -> Blocked | None:
        notes = self.change.notes(target.id)
        return notes.get(Blocked, self.key(target, without=TASK_ENTRY)) if notes.has(Blocked) else None

    def withheld(self, target: Target) -> Withheld | None:
        notes = self.change.notes(target.id)
        return notes.get(Withheld, self.key(target, without=TASK_ENTRY)) if notes.has(Withheld) else None

    def candidate(self, target: Target) -> Candidate | None:
        notes = self.change.notes(target.id)
        return notes.get(Candidate, self.key(target)) if notes.has(Candidate) else None

    def retry(self, target: Target) -> FlowCommand:
        """The command that gives a target new attempts, once it has used its own up."""
        return for_new_attempts(self.change.project, self.change.id, self.change.command("build -B", target.id))

    def results(self, target: Target) -> Notes:
        return results_for(self.change, target, stamps(self.inputs(target))[TASK_TEXT] if target.task else "")

    def earlier_results(self, target: Target) -> list[Built]:
        """What this machine has built from the very inputs that the target has now, newest first."""
        built = self.results(target).all(Built)
        return [each for each in built if not changed_inputs(each.receipt.inputs, self.inputs(target))]

    def _commands_key(self, target: Target, code: str) -> str:
        return xxh3_128_hexdigest(msgspec.json.encode([code, commands_of(self.change, target)]))
