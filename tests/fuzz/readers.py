"""Every reader, and the rules that are applied to what it reads."""

import contextlib

from dodo_flow.agents import replies
from dodo_flow.base import patterns
from dodo_flow.base.errors import FlowError
from dodo_flow.base.settings.loading import load_settings
from dodo_flow.base.settings.shape import TEST_TIERS
from dodo_flow.documents import citations, decisions, feedback, lessons, prose
from dodo_flow.documents.markdown import edits
from dodo_flow.documents.markdown.report import Report
from dodo_flow.documents.openspec import (
    bases,
    change_rules,
    dependencies,
    merge,
    merge_block,
    merge_trial,
    replaced,
    spec_parts,
    spec_rules,
    yaml_files,
)
from dodo_flow.documents.plans import change_files, formats
from dodo_flow.documents.tasks import checklist, contract, task_list, weak_checks
from dodo_flow.engine.jobs.reviews import Review
from dodo_flow.graph import fingerprints
from dodo_flow.graph.definition.rules import workflow_faults
from dodo_flow.store import lock
from dodo_flow.workflows import planned_changes
from dodo_flow.workflows.iflow import context, must_haves, plan, plan_rules
from dodo_flow.workflows.iflow import reports as cycle_reports
from dodo_flow.workflows.project import evolution, health, knowledge, secrets, verdicts
from dodo_flow.workflows.ui import color_rules, delivery, preview, project, reference, rules, styling, survey
from dodo_flow.workflows.ui.design import UiDesign
from tests.fuzz.registry import reader, tree_of

CHANGE = "openspec/changes/c"
DELTA = f"{CHANGE}/specs/a/spec.md"
MAIN = "openspec/specs/a/spec.md"
BLOCK = "### Requirement: One\n\nIt SHALL work.\n\n#### Scenario: Used\n\n- **WHEN** used\n- **THEN** it works\n"
SPEC = (
    f"# a\n\n## Purpose\n\nTo do the one thing that it is there for, and to do it well.\n\n## Requirements\n\n{BLOCK}"
)
MODIFIED = f"## MODIFIED Requirements\n\n{BLOCK.replace('work.', 'work well.')}"


@reader("@@", "a @@ b", "```ts\n@@\n```", "```yaml\n@@\n```", "```css\n@@\n```", "a|b\n-|-\n@@")
def fingerprint(text):
    fingerprints.stamp(fingerprints.Source.of_file("a.md", text.encode()))


@reader("@@", "a @@ b")
def hand_edits(text):
    edits.hand_edit(text, BLOCK, text[:2000]).undone_by(BLOCK)


@reader("@@", "## 1. A\n\n- [ ] 1.1 @@ b\n", "- [ ] a\n@@")
def tasks(text):
    checklist.check_checklist("tasks.md", text, strict=True)
    checklist.with_ticks(text.encode(), {item.id: True for item in checklist.read_checklist(text)})


@reader("@@", "## Task Batches\n```yaml\ntasks:\n- {id: a, writes: [a], covers: ['@@'], checks: ['@@']}\n```\n")
def contracts(text):
    contract.check_sections("c.md", text, strict=True)
    read = contract.read_contract("c.md", text)
    contract.check_tasks(read, checklist=None, requirements={"a/One": ("s.md", 1)}, resolves=lambda name: False)
    list(weak_checks.weak_checks(read.tasks))


def _merge(main, delta):
    tree = tree_of({MAIN: main, DELTA: delta})
    change_rules.check_deltas(tree, CHANGE, strict=True)
    merge_trial.try_merge(tree, DELTA, "a", merge.BaseEvidence(), retire=False, strict=True)


@reader("@@", f"{SPEC}@@", SPEC.replace("work.", "@@."), SPEC.replace("One", "@@ x"))
def main_spec(text):
    spec_rules.check_spec(MAIN, text)
    _merge(text, MODIFIED)


@reader("@@", f"{MODIFIED}@@", MODIFIED.replace("One", "@@ x"), "## RENAMED Requirements\n- FROM: @@ x\n- TO: b\n")
def delta(text):
    _merge(SPEC, text)


@reader("@@")
def three_way(text):
    text = BLOCK + text
    merge_block.merge_blocks(text, f"{text}\nOurs.\n", text.replace("work", "run"))


@reader("@@", "## Why\n@@\n## Open Questions\n- @@ b\n", "---\nstatus: @@\n---\n")
def documents(text):
    for check in (prose.check_brief, prose.check_proposal, prose.check_design, prose.check_verification):
        check("a.md", text, strict=True)
    prose.open_questions(text)
    feedback.read_feedback(text)
    planned_changes.check_changes("a.md", planned_changes.read_changes(text), workflows=["a"], others={"b"})
    lessons.matching_lessons(text, writes=["a.py"], subject=text)


@reader("@@", "## Decisions\n- **D-01:** @@ b\n", "### Task 1: a\n**Files:** @@ b\n**Verify:** @@ b\n")
def iflow(text):
    context.check_context("CONTEXT.md", text, text)
    locked = context.locked_decisions(text)
    entries = plan.read_plan(text, locked)
    plan_rules.check_tasks("PLAN.md", text, entries)
    plan_rules.check_coverage("PLAN.md", entries, locked, "CONTEXT.md")
    plan_rules.check_ambition("PLAN.md", text, entries, "", strict=True)
    cycle_reports.check_verification("VERIFICATION.md", text, ["It works"])
    must_haves.check_must_haves("PLAN.md", text, will_exist=bool, strict=True)


@reader("@@", "## Summary\n- @@ b\n", "## Findings\n| a | b |\n|-|-|\n| @@ | b |\n")
def reports(text):
    tree, report, earlier = tree_of({"a.py": "a\n", MAIN: SPEC}), Report("r.md", text), Report("r.md", "")
    knowledge.check_context(report, tree)
    knowledge.check_architecture(report, tree, ["c"], earlier)
    health.check_health(report, tree, earlier)
    secrets.check_secrets(report, tree)
    citations.check_citations(report, tree)
    verdicts.check_test(report, tree, {tier: {} for tier in TEST_TIERS})
    verdicts.check_audit(report, tree, ["a"], [])
    evolution.check_takeaways(report, ["c"], earlier)
    evolution.lasting_part(text)


@reader("@@", "---\ntone: calm\ncolors: {text: '#000', background: '@@'}\n---\n", "---\ntone: calm\n---\n@@")
def design(text):
    project.declared_touch(text)
    reference.named_reference("a.md", text)
    rules.check_restyle("a.md", text)
    rules.check_design(read := UiDesign("ui-design.md", text))
    color_rules.check_colors(read)
    preview.render(read)


@reader("@@", '<a class="@@" style={@@}>', "a { color: @@ }")
def interface_code(text):
    files = dict.fromkeys(("src/a.css", "src/a.tsx", "src/a.html"), text)
    delivery.check_delivery({}, files)
    survey.survey(tree_of(files))
    for path in files:
        styling.check_styling_only(path, "a", text)


@reader(
    "@@",
    "<task><name>a</name><files>@@</files><action>@@</action><verify>@@</verify></task>",
    "# Tasks: a\n## Phase 1: a\n- [ ] T001 [P] @@ b\n## Dependencies\n@@",
)
def markdown_plan(text):
    read = change_files.with_checklist_ids(formats.read_plan("PLAN.md", text))
    change_files.checklist(read)
    change_files.request(read, "PLAN.md", [])
    if not change_files.unbound(read):
        change_files.contract(read)


@reader("@@", '{"schema_version": 1, "tasks": [@@]}', '{"nodes": [{"id": "a", "data": {"label": "@@"}}], "edges": []}')
def json_plan(text):
    fingerprints.stamp(fingerprints.Source.of_file(f"{CHANGE}/tasks.json", text.encode()))
    task_list.check("tasks.json", text, strict=True)
    formats.read_plan("plan.json", text)


@reader("@@", "schema: a\nrules: {a: [@@]}\n")
def openspec_yaml(text):
    names = (
        "openspec/config.yaml",
        "openspec/schemas/a/schema.yaml",
        f"{CHANGE}/.openspec.yaml",
        f"{CHANGE}/proposal.md",
    )
    tree = tree_of(dict.fromkeys(names, text))
    for read, *arguments in (
        (yaml_files.read_config,),
        (yaml_files.read_metadata, CHANGE),
        (yaml_files.read_schema, "a"),
        (dependencies.read_dependencies, CHANGE),
        (bases.read_bases, CHANGE),
    ):
        with contextlib.suppress(FlowError):
            read(tree, *arguments)


@reader(
    "@@",
    "checks: [{run: a, stdout_matches: '@@'}]\n",
    "git: {message: '@@'}\nlimits: {timeout: @@}\n",
    "agents:\n  a: {use: command, run: [a], @@}\n",
    "workflows:\n  a:\n    extends: sflow\n    targets:\n      b: {out: b.md, @@}\n",
    "workflows:\n  a:\n    targets:\n      b: {type: tasks, tasks: [{id: a, @@}]}\n",
)
def settings(text):
    tree = tree_of({"flow.yaml": text})
    loaded = load_settings(tree)
    for fault in workflow_faults(loaded.settings, tree):
        loaded.finding(*fault)


@reader("@@", "targets:\n  a:\n    inputs: {a: b}\n@@\nversion: 1\n")
def locks(text):
    list(lock.salvage(text))
    lock.parse("flow.lock", text.encode())


@reader("@@", '{"version": 1, "specs": {"a": {"undo": [{"part": "a", "new": "@@"}]}}}')
def archive_records(text):
    record = replaced.read_record(tree_of({"a/flow.replaced": text}), "a")
    for each in record.specs.values():
        each.earlier_requirements()


@reader("@@", "## Requirements\n### Requirement: A\n@@\n### Requirement: B\n")
def parts_of_a_spec(text):
    parts = spec_parts.parts_of("spec.md", text.encode())
    assert "".join(parts.values()) == text
    spec_parts.swapped({}, spec_parts.swaps_between({}, parts))


@reader("@@", '{"kind": "answered", "target": @@}')
def decision_trail(text):
    decisions.without_merge_markers(text.encode())
    decisions.read_decisions("decisions.jsonl", text)


@reader("@@", '{"verdict": "pass", "findings": [@@]}')
def reply(text):
    with contextlib.suppress(replies.UnusableReplyError):
        replies.parse(text, Review)


@reader("@@b")
def path_pattern(text):
    patterns.may_overlap(text, "a/" * 20 + "a" * 40)
