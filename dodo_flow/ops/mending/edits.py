"""The change that builds the edits which a person has made in the main specs."""

from itertools import count

from dodo_flow.base.files import protocol
from dodo_flow.base.layout import ARCHIVE, CHANGES, REQUEST, undated
from dodo_flow.documents.openspec.yaml_files import read_metadata
from dodo_flow.engine.landing.checkout import rewrite_files, writing
from dodo_flow.graph.change import Change
from dodo_flow.graph.living.specs import LivingSpecs, MainRequirement
from dodo_flow.graph.project import Project
from dodo_flow.ops.new import new_change
from dodo_flow.workflows.living import requested_targets

_WORKFLOW = "edited-spec"
_NAME = "spec-edits"


def open_edits(project: Project) -> Change | None:
    ids = (
        name for name in project.change_ids() if read_metadata(project.tree, f"{CHANGES}/{name}").workflow == _WORKFLOW
    )
    return next((change for name in ids if not (change := Change(project, name)).abandoned), None)


def change_for(specs: LivingSpecs, edited: list[MainRequirement]) -> Change:
    """The one open change for edits, which is started if there is none, and now asks for these too."""
    project = specs.project
    if (change := open_edits(project)) is None:
        request = "\n\n".join([protocol("edited-spec"), *(_section(specs, each) for each in edited)])
        return new_change(project, _unused_name(project), request, _WORKFLOW)
    if added := [each for each in edited if each.target not in requested_targets(change)]:
        text = "".join(f"\n{_section(specs, each)}\n" for each in added).encode()
        with writing(project, change.id):
            rewrite_files(project, {change.path(REQUEST): lambda data: (data or b"") + text})
    return change.reread()


def _section(specs: LivingSpecs, requirement: MainRequirement) -> str:
    proof = requirement.proof
    assert proof is not None
    facts = {"code": specs.code_files(requirement), "tests": proof.tests, "checks": [each.run for each in proof.checks]}
    listed = [f"- Its {what}: {', '.join(f'`{each}`' for each in names)}" for what, names in facts.items() if names]
    before = [f"> {line}".rstrip() for line in (specs.proven_text(requirement) or "").splitlines()]
    return "\n".join([f"## {requirement.target}", "", *listed, *(["", "It used to say:", "", *before] * bool(before))])


def _unused_name(project: Project) -> str:
    taken = {*project.change_ids(), *map(undated, project.tree.folders(ARCHIVE))}
    return next(name for number in count(1) if (name := f"{_NAME}-{number}" if number > 1 else _NAME) not in taken)
