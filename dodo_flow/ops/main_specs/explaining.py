"""`flow why` for a main requirement, and for a file that serves some."""

from pathlib import Path

from dodo_flow.graph import history
from dodo_flow.graph.living.blame import last_touch
from dodo_flow.graph.living.specs import LivingSpecs, MainRequirement
from dodo_flow.graph.project import Project
from dodo_flow.ops.views.why import Exhibit, Explanation, Standing


def explain_requirement(specs: LivingSpecs, requirement: MainRequirement) -> Explanation:
    reasons, exhibits = reasons_of(specs, requirement), []
    if requirement.is_reworded:
        before = specs.proven_text(requirement)
        edit = history.diff(requirement.name, before, requirement.block.text) if before else None
        exhibits.append(Exhibit("its text", edit or "The earlier version is neither in the archive nor in git."))
    if proof := requirement.proof:
        parts = {
            "proof": [f"{proof.how}, by {proof.by}" if proof.by else proof.how],
            "checks": list(map(str, proof.checks)),
            "tests": list(proof.tests),
            "code": specs.code_files(requirement),
            "made by": proof.changes,
        }
        exhibits += [Exhibit(title, "\n".join(lines)) for title, lines in parts.items() if lines]
    if requirement.breach and requirement.breach.output:
        exhibits.append(Exhibit("output of its checks", requirement.breach.output))
    reasons = reasons or ["its text and its tests stand, and its checks have not failed on this code"]
    return Explanation(requirement.target, Standing(requirement.status, reasons, str(requirement.next)), exhibits)


def reasons_of(specs: LivingSpecs, requirement: MainRequirement) -> list[str]:
    """The reasons for its status, ending in the commit that touched it where it no longer holds."""
    blame = last_touch(specs, requirement) if requirement.status in ("stale", "invalid") else ""
    return [*requirement.reasons, *filter(None, [blame])]


def file_meant(project: Project, typed: str) -> str | None:
    """The project's file that was typed, from the present folder or else from the root. None if there is none."""
    files = (Path(folder, typed) for folder in (Path.cwd(), project.root))
    inside = (place for file in files if file.is_file() and (place := file.resolve()).is_relative_to(project.root))
    return next((file.relative_to(project.root).as_posix() for file in inside), None)
