"""The built-in functions of the workflows that keep the main specs and the code together."""

from dodo_flow.base.errors import Finding
from dodo_flow.documents.tasks.contract import read_contract
from dodo_flow.documents.tasks.found_proof import proof_faults
from dodo_flow.graph.builtins import Validator
from dodo_flow.graph.change import Change


def _proofs(change: Change, paths: list[str], strict: bool) -> list[Finding]:
    """Each task must name real code and tests. Those move on afterwards, so the rule binds only a new plan."""
    contracts = (read_contract(path, change.tree.text(path) or "") for path in paths if strict)
    return [
        contract.finding(((number,), f"task '{task.id}' cannot prove anything", fault))
        for contract in contracts
        for number, task in enumerate(contract.tasks)
        if task.kind in ("code", "check")
        for fault in proof_faults(task, change.tree)
    ]


VALIDATORS: dict[str, Validator] = {"proofs": _proofs}
