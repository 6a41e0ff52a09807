"""The bytes that an agent is sent for one task, beside those of all the change's documents.

The samples have no contracts, so each gets one by rule. A task covers the requirement, and the section of the design,
with which it shares the most words; a requirement that is left over goes to the task that shares the most with it.
The Design Constraints are the design's third-level headings. The documents are the proposal, deltas, design and tasks
alone, with no instructions, while flow's figure is the whole prompt as it arrives on the agent's stdin.
"""

import os
import re
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from statistics import mean
from unittest import mock

import yaml

from dodo_flow.documents.markdown.structure import outline, section
from dodo_flow.documents.tasks.checklist import with_ticks
from dodo_flow.graph import project as graph
from dodo_flow.graph.change import Change
from tests.support.project import SHARED, Project, isolated_environment

SAMPLES = SHARED / "samples/openspec"
CHANGES = 10
EVERY = 5
"""One task in so many is built, in the order of the checklist."""

# It keeps its prompt and answers that it is blocked, so that each task is one call.
_AGENT = """cat >"$0/$FLOW_TARGET" && echo '{"status": "blocked"}'"""

Covers = dict[str, list[str]]


def _documents_bytes(folder: Path) -> int:
    files = [*(folder / name for name in ("proposal.md", "design.md", "tasks.md")), *folder.glob("specs/**/*.md")]
    return sum(file.stat().st_size for file in files if file.exists())


def _nearest(text: str, candidates: Mapping[str, str]) -> str:
    words = set(re.findall(r"\w+", text.casefold()))
    return max(candidates, key=lambda name: len(words.intersection(re.findall(r"\w+", candidates[name].casefold()))))


def _covers(change: Change, design: str) -> Covers:
    tasks = {item.id: item.text for item in change.items}
    requirements = {claim.name: claim.source.text for claim in change.claims.values() if claim.needs_task}
    headings = outline(design).headings
    # Only sections with none inside them, or the outermost would always share the most.
    innermost = (
        each
        for each, after in zip(headings, [*headings[1:], None], strict=False)
        if not after or after.level <= each.level
    )
    sections = {f"design.md#{each.title}": text for each in innermost if (text := section(design, each.title))}
    covers = {
        name: [_nearest(text, parts) for parts in (requirements, sections) if parts] for name, text in tasks.items()
    }
    for name, text in requirements.items():
        if not any(name in each for each in covers.values()):
            covers[_nearest(text, tasks)].append(name)
    return covers


def _contract(covers: Covers, design: str) -> str:
    entries = [
        {
            "id": name,
            "covers": covered,
            "writes": [f"src/part_{number}.py", f"tests/test_part_{number}.py"],
            "tests": [f"tests/test_part_{number}.py"],
            "checks": [f"pytest -q tests/test_part_{number}.py"],
        }
        for number, (name, covered) in enumerate(covers.items())
    ]
    sections = {
        "Intent Lock": "As proposed.",
        "Approved Behavior": "As specified.",
        "Design Constraints": "\n".join(f"- {each.title}" for each in outline(design).headings if each.level == 3),
        "Test Obligations": "A test for each task.",
        "Task Batches": f"```yaml\n{yaml.safe_dump({'tasks': entries}, allow_unicode=True)}```",
    }
    return "\n".join(f"## {title}\n\n{text}\n" for title, text in sections.items())


def _prompt_sizes(sample: Path, scratch: Path, *, with_covers: bool) -> list[int]:
    """Empty for a change that flow finds invalid, and so would not build as it stands."""
    project, prompts = Project(scratch / "project"), scratch / "prompts"
    prompts.mkdir()
    openspec = sample.parents[1]
    Project(project.root / "openspec/changes" / sample.name).copy_from(sample)
    for delta in sample.glob("specs/*"):
        if (main := openspec / "specs" / delta.name).is_dir():
            Project(project.root / main.relative_to(openspec.parent)).copy_from(main)
    shutil.copyfile(openspec / "config.yaml", project.root / "openspec/config.yaml")
    agent = {"use": "command", "run": ["sh", "-c", _AGENT, str(prompts)]}
    project.write("flow.yaml", yaml.safe_dump({"agents": {"default": agent}, "execution": {"mode": "inline"}}))

    change = Change.of(graph.Project.open(project.root), sample.name)
    design = change.tree.text(change.path("design.md")) or ""
    covers = _covers(change, design) if with_covers else {item.id: [] for item in change.items}
    checklist = change.tree.read(change.checklist_path) or b""
    project.write(change.checklist_path, with_ticks(checklist, dict.fromkeys(covers, False)))
    project.write(change.path("execution-contract.md"), _contract(covers, design).encode())
    project.git("init", "-q", "-b", "main")
    project.commit("Plan")
    if project.flow("approve", "--yes", exit=None).returncode:
        return []
    targets = [f"task:{name}" for name in list(covers)[::EVERY]]
    project.flow("build", *targets, exit=3)
    return [(prompts / target).stat().st_size for target in targets]


def measure(sample: Path, *, with_covers: bool) -> list[int]:
    with tempfile.TemporaryDirectory() as name, mock.patch.dict(os.environ, isolated_environment(Path(name)), True):
        return _prompt_sizes(sample, Path(name), with_covers=with_covers)


def _rows() -> Iterator[str]:
    samples = (checklist.parent for checklist in SAMPLES.glob("*/openspec/changes/*/tasks.md"))
    for sample in sorted(samples, key=_documents_bytes, reverse=True)[:CHANGES]:
        whole = _documents_bytes(sample)
        if not (covered := measure(sample, with_covers=True)):
            yield f"| {sample.name} | {whole:,} | not built: it is invalid | | | |"
            continue
        bare = measure(sample, with_covers=False)
        figures = (f"**{whole / size:.1f}x** {size:,.0f}" for size in (mean(covered), max(covered), mean(bare)))
        yield f"| {sample.name} | {whole:,} | {len(covered)} | {' | '.join(figures)} |"


def main() -> None:
    if not SAMPLES.is_dir():
        print("Skipped: ../shared/samples/openspec is absent.")
        return
    print("| Change | Its documents, bytes | Tasks built | Mean prompt | Largest prompt | Mean with no `covers` |")
    print("|---|--:|--:|--:|--:|--:|")
    for row in _rows():
        print(row, flush=True)


if __name__ == "__main__":
    main()
