"""The built-in functions of the workflows that keep the main specs and the code together."""

import re
from collections.abc import Mapping

from dodo_flow.base.errors import Finding, FlowError
from dodo_flow.base.layout import REQUEST, SPECS, spec_files
from dodo_flow.documents.openspec.block import divide
from dodo_flow.documents.openspec.spec import read_spec
from dodo_flow.documents.tasks.contract import read_contract
from dodo_flow.documents.tasks.found_proof import proof_faults
from dodo_flow.graph.builtins import Input, Validator
from dodo_flow.graph.change import Change
from dodo_flow.graph.fingerprints import Source
from dodo_flow.graph.living.specs import SPEC_PREFIX
from dodo_flow.graph.status.freshness import Assessment
from dodo_flow.graph.status.steps import Generator
from dodo_flow.graph.targets import Target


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


def requested_targets(change: Change) -> list[str]:
    """The main requirements that the request has a section for."""
    return re.findall(rf"(?m)^## ({SPEC_PREFIX}.*\S)", change.tree.text(change.path(REQUEST)) or "")


def _edited(change: Change) -> dict[str, dict[str, str]]:
    """By capability and name, the text that the main specs now have for each requested requirement."""
    wanted = requested_targets(change)
    edited: dict[str, dict[str, str]] = {}
    for capability, path in spec_files(change.tree, SPECS).items():
        start = f"{SPEC_PREFIX}{capability}/"
        if any(each.startswith(start) for each in wanted):
            for name, block in read_spec(change.tree.text(path) or "").by_name.items():
                if start + name in wanted:
                    edited.setdefault(capability, {})[name] = divide(block)[0].strip()
    return edited


def _edits(change: Change) -> Source:
    return Source("\n\n".join(text for each in _edited(change).values() for text in each.values()).encode())


def _deltas(assessment: Assessment, target: Target) -> Mapping[str, bytes]:
    change = assessment.change
    if not (edited := _edited(change)):
        problem = f"{change.path(REQUEST)} names no requirement that the main specs have"
        raise FlowError(problem, "Edit a requirement in openspec/specs/, then run: flow build proof")
    texts = {
        capability: "\n\n".join(["## MODIFIED Requirements", *each.values()]) for capability, each in edited.items()
    }
    return {change.path(f"specs/{capability}/spec.md"): f"{text}\n".encode() for capability, text in texts.items()}


def _proposal(assessment: Assessment, target: Target) -> Mapping[str, bytes]:
    why = "These requirements were edited in the main specs, and the code has yet to be shown to meet them."
    edited = _edited(assessment.change).items()
    listed = "".join(f"- {capability}: {name}\n" for capability, each in edited for name in each)
    return dict.fromkeys(target.outputs, f"## Why\n\n{why}\n\n## What Changes\n\n{listed}".encode())


VALIDATORS: dict[str, Validator] = {"proofs": _proofs}
INPUTS: dict[str, Input] = {"edits": _edits}
GENERATORS: dict[str, Generator] = {"deltas": _deltas, "proposal": _proposal}
