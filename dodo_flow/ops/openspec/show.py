"""`flow show`: a change or a main spec, as text or as OpenSpec's JSON."""

import re
from collections.abc import Iterator
from typing import Any

from dodo_flow.base.layout import CHANGES, spec_files
from dodo_flow.base.tree import Tree
from dodo_flow.documents.markdown.structure import Outline, outline, section
from dodo_flow.documents.openspec.change_folder import ChangeFolders
from dodo_flow.documents.openspec.delta import Delta, read_delta
from dodo_flow.documents.openspec.merge_trial import main_path
from dodo_flow.documents.openspec.spec import Requirement, entries, purpose_of, read_spec, statement_under
from dodo_flow.documents.openspec.spec_rules import spec_errors
from dodo_flow.ops.openspec.items import OpenSpecError, wrapper_fault

Json = dict[str, Any]

_TITLE = re.compile(r"^#[ \t]+(?:Change:[ \t]+)?(.+)", re.MULTILINE | re.IGNORECASE)
_SUMMARY_BULLET = re.compile(r"^[ \t]*-[ \t]*\*\*([^*:\n]+)(?::\*\*|\*\*:)[ \t]*(\S.*)", re.MULTILINE)
_VERBS = {
    "RENAMED": r"rename(?:s|d|ing)?",
    "ADDED": r"add(?:s|ed|ing)?|create(?:s|d|ing)?|new",
    "REMOVED": r"(?:remove|delete)(?:s|d|ing)?",
}


def spec_text(tree: Tree, name: str) -> str:
    return tree.text(main_path(name)) or ""


def spec_json(tree: Tree, name: str, *, scenarios: bool, only: int | None) -> Json:
    """A main spec as OpenSpec's JSON. `only` picks one requirement, counting from 1."""
    document = outline(text := spec_text(tree, name))
    indexes = entries(document)
    if indexes is None or not purpose_of(document):
        raise OpenSpecError(
            "show_error", f"'{name}' is not a whole spec", "Mend these:", spec_errors(main_path(name), text)
        )
    if only is not None:
        if not 1 <= only <= len(indexes):
            raise OpenSpecError("show_error", f"'{name}' has no requirement {only}", f"It has {len(indexes)}.")
        indexes = [indexes[only - 1]]
    requirements: list[Json] = [
        _requirement(document, index) | ({} if scenarios else {"scenarios": []}) for index in indexes
    ]
    return {
        "id": name,
        "title": name,
        "overview": purpose_of(document),
        "requirementCount": len(requirements),
        "requirements": requirements,
        "metadata": {"version": "1.0.0", "format": "openspec"},
    }


def proposal_text(tree: Tree, name: str) -> str:
    change_dir = f"{CHANGES}/{name}"
    if (text := tree.text(f"{change_dir}/proposal.md")) is not None:
        return text
    if nested := ChangeFolders(tree).nested(change_dir):
        raise OpenSpecError("show_error", f"'{name}' is not a change", "", [wrapper_fault(change_dir, nested)])
    raise OpenSpecError("show_error", f"'{name}' has no proposal.md yet", f"Run: flow status -c {name}")


def change_json(tree: Tree, name: str, *, diff: bool) -> Json:
    proposal = proposal_text(tree, name)
    deltas = _deltas(tree, name)
    if any(delta.has_sections for delta in deltas.values()):
        found = [entry for each, delta in deltas.items() for entry in _operations(tree, each, delta, diff)]
    else:
        found = list(_summarised(proposal))
    title = _TITLE.search(proposal)
    return {"id": name, "title": title[1].strip() if title else name, "deltaCount": len(found), "deltas": found}


def change_diff(tree: Tree, name: str) -> Iterator[str]:
    """Each operation of the change, as the lines of a diff against the main specs."""
    for capability, delta in _deltas(tree, name).items():
        for rename in delta.renamed:
            yield from ("", f"RENAMED {capability}/{rename.old} -> {rename.new}")
        for operation, sign, blocks in (("REMOVED", "-", delta.removed), ("ADDED", "+", delta.added)):
            for block in blocks:
                yield from ("", f"{operation} {capability}/{block.name}")
                yield from (sign + line for line in block.text.split("\n"))
        for block in delta.modified:
            compared = _compared(tree, capability, delta, block)
            yield from ("", f"MODIFIED {capability}/{block.name}")
            yield from (compared.get("warning") or compared["diff"] or "(the text is the same)").split("\n")


def _deltas(tree: Tree, name: str) -> dict[str, Delta]:
    files = spec_files(tree, f"{CHANGES}/{name}/specs")
    return {capability: read_delta(tree.text(files[capability]) or "") for capability in sorted(files)}


def _operations(tree: Tree, capability: str, delta: Delta, diff: bool) -> Iterator[Json]:
    kinds = (
        ("ADDED", "Add", delta.added),
        ("MODIFIED", "Modify", delta.modified),
        ("REMOVED", "Remove", delta.removed),
    )
    for operation, verb, blocks in kinds:
        for block in blocks:
            requirement = _requirement(outline(block.text), 0)
            yield {
                "spec": capability,
                "operation": operation,
                "description": f"{verb} requirement: {requirement['text']}",
                "requirement": requirement,
                "requirements": [requirement],
                **(_compared(tree, capability, delta, block) if diff and operation == "MODIFIED" else {}),
            }
    for rename in delta.renamed:
        yield {
            "spec": capability,
            "operation": "RENAMED",
            "description": f'Rename requirement from "{rename.old}" to "{rename.new}"',
            "rename": {"from": rename.old, "to": rename.new},
        }


def _summarised(proposal: str) -> Iterator[Json]:
    """Yield an operation for each `- **capability**: text` bullet of a proposal, for a change with no delta yet."""
    for capability, text in _SUMMARY_BULLET.findall(section(proposal, "What Changes") or ""):
        named = (
            operation for operation, verbs in _VERBS.items() if re.search(rf"\b(?:{verbs})\b", text.lower(), re.ASCII)
        )
        yield {"spec": capability.strip(), "operation": next(named, "MODIFIED"), "description": text.strip()}


def _requirement(document: Outline, index: int) -> Json:
    bodies = (document.body(child) for child in document.children(index))
    return {"text": statement_under(document, index), "scenarios": [{"rawText": body} for body in bodies if body]}


def _compared(tree: Tree, capability: str, delta: Delta, block: Requirement) -> dict[str, str]:
    import difflib

    name = delta.former_name(block.name)
    if (current := read_spec(spec_text(tree, capability)).by_name.get(name)) is None:
        return {"warning": f"'{name}' is not in {main_path(capability)}"}
    lines = difflib.unified_diff(current.text.split("\n"), block.text.split("\n"), n=4, lineterm="")
    return {"diff": "\n".join(list(lines)[2:])}
