"""What must hold of any text that a reader takes: above all, that whatever rewrites it keeps the rest."""

import json
import re

from dodo_flow.base.errors import errors_in
from dodo_flow.base.files import decode
from dodo_flow.documents import feedback
from dodo_flow.documents.markdown import edits
from dodo_flow.documents.markdown.normal_form import normal_form, plain_form, without_ticks
from dodo_flow.documents.openspec import merge, merge_block, merge_trial
from dodo_flow.documents.openspec.spec import read_spec
from dodo_flow.documents.plans import change_files, conflux, formats, workflow_json
from dodo_flow.documents.plans.step_pages import overview
from dodo_flow.documents.tasks import checklist, contract
from dodo_flow.ops.export.steps import steps_of_plan
from dodo_flow.store import lock
from dodo_flow.workflows.iflow import plan, plan_rules
from tests.fuzz.readers import BLOCK, DELTA, MAIN, MODIFIED, SPEC
from tests.fuzz.registry import reader, tree_of

WORD, OTHER_WORD = "quokka", "wombat"
"""An example has the first where a person's word must survive, or count."""


def _words(text):
    return re.findall(r"\w+", text)


@reader("@@", "- [ ] 1.1 a\n@@\n- [x] 1.2 b\n", "- [@@] a\n- [ ] b\n")
def a_tick_changes_only_boxes(text):
    items = checklist.read_checklist(text)
    ticked = checklist.with_ticks(text.encode(), {item.id: not item.done for item in items}).decode()
    after = checklist.read_checklist(ticked)
    assert [(each.id, each.text, not each.done) for each in items] == [(e.id, e.text, e.done) for e in after]
    assert len({item.id for item in items}) == len(items)
    assert without_ticks(ticked) == without_ticks(text)


@reader("@@", "a @@ b", "- a\n  @@\n- b", "a|b\n-|-\n@@")
def the_normal_form_is_idempotent(text):
    plain = plain_form(text)
    assert plain_form(plain) == plain
    assert normal_form(plain) == normal_form(text)


@reader("@@", "a @@ b", "a|b\n-|-\n@@", *(f"```{each}\n@@\n```" for each in ("ts", "yaml", "css", "md")))
def a_changed_word_counts(text):
    first, second = (f"{text[: len(text) // 2]} {word} {text[len(text) // 2 :]}" for word in (WORD, OTHER_WORD))
    if not re.search(rf"\[[^\[\]\n]*{WORD}[^\[\]\n]*\]", first):  # It may be a task's box.
        assert normal_form(first) != normal_form(second)


def _merged(main, delta):
    tree = tree_of({MAIN: main, DELTA: delta})
    trial = merge_trial.try_merge(tree, DELTA, "a", merge.BaseEvidence(), retire=False, strict=False)
    return None if errors_in([*trial.faults, *trial.obstacles]) or trial.merge.refusals else trial.after().decode()


@reader(
    f"{SPEC}@@",
    f"{SPEC}\n{BLOCK.replace('One', 'Two')}@@",
    SPEC.replace("## Requirements\n", "## Requirements\n@@"),
    SPEC.replace("## Purpose", "@@\n## Purpose"),
)
def a_merge_keeps_the_rest_of_the_spec(text):
    if merged := _merged(text, MODIFIED):
        assert set(_words(text)) - set(_words(read_spec(text).by_name["One"].text)) <= set(_words(merged))
        assert "work well" in merged


@reader(
    f"{MODIFIED}@@\n{WORD}\n",
    f"{MODIFIED}\n## ADDED Requirements\n\n{BLOCK.replace('One', 'Two')}".replace("work.", f"work. @@ {WORD}"),
)
def a_merge_keeps_the_deltas_blocks(text):
    tree = tree_of({MAIN: SPEC, DELTA: text})
    trial = merge_trial.try_merge(tree, DELTA, "a", merge.BaseEvidence(), retire=False, strict=False)
    if not (trial.faults or trial.obstacles or trial.remarks or trial.merge.refusals):
        for block in (*trial.delta.added, *trial.delta.modified):
            assert WORD not in block.text or WORD in trial.after().decode()


@reader("@@")
def a_three_way_merge_keeps_both_sides(text):
    base = BLOCK + text
    merged = merge_block.merge_blocks(base, base.replace("used", WORD, 1), base.replace("work", OTHER_WORD, 1))
    assert merged.clashes or {WORD, OTHER_WORD} <= set(_words(merged.text))


@reader("@@", "## A\n- same\n@@\n## B\n- same\n")
def dropping_a_repeated_line_is_seen(text):
    generated = f"{text}\n{WORD}\n{text}\n{OTHER_WORD}"
    edited = f"{generated}\n{WORD}"
    edit = edits.hand_edit(edited, generated)
    later = edits.hand_edit(edited, edited, edit.lines_in(edited), edit.still_struck(edited))
    assert all(each.undone_by(generated) and not each.undone_by(edited) for each in (edit, later))


@reader("@@")
def dropping_a_persons_line_is_seen(text):
    edited = f"{text}\n{WORD} {OTHER_WORD}\n"
    edit = edits.hand_edit(edited, text)
    assert edit.undone_by(text)
    assert not edit.undone_by(edited)


@reader("@@")
def a_note_reaches_its_target(text):
    notes = feedback.read_feedback(feedback.with_note(None, "design", f"{text}\n{WORD}").decode())
    assert list(notes) == ["design"]
    assert WORD in notes["design"]


@reader("@@")
def a_lock_reads_back(text):
    receipts = {f"task:{text}": lock.Receipt({text: text}, by=text, findings=[text])}
    data = lock.render(receipts)
    # With one more line, it is no longer the text that `render` remembers.
    assert lock.parse("flow.lock", data + b"\n") == lock.parse("flow.lock", data) == receipts
    assert not text.isprintable() or len(text) > 100 or dict(lock.salvage(data.decode())) == receipts


@reader(
    *(f"```yaml\ntasks:\n- id: a\n  checks: [b]\n  writes:{each}\n```\n" for each in (" [a@@]", "\n  - a@@", " @@"))
)
def widening_a_contract_adds_only_the_path(text):
    before = contract.read_contract("c.md", text)
    if (
        not before.findings
        and (task := next(iter(before.tasks), None))
        and task.writes
        and "*" not in "".join(task.writes)
    ):
        after = contract.read_contract(
            "c.md", contract.with_wider_writes("c.md", text.encode(), task.id, [WORD]).decode()
        )
        assert (after.findings, after.tasks[0].writes) == ([], (*task.writes, WORD))
        assert after.tasks[1:] == before.tasks[1:]


@reader("### Task 1: a\n- **Files**: @@\n- **Verification**: `<automated>a</automated>`\n")
def widening_a_plan_adds_only_the_path(text):
    entries = plan.read_plan(text)
    if (
        not plan_rules.check_tasks("PLAN.md", text, entries)
        and (task := entries[0].task).writes
        and "*" not in task.writes[0]
    ):
        widened = plan.with_more_files("PLAN.md", text.encode(), task.id, [WORD]).decode()
        after = plan.read_plan(widened)[0].task
        assert (set(after.writes), after.checks, after.text) == ({*task.writes, WORD}, task.checks, task.text)
        assert set(_words(text)) <= set(_words(widened))


@reader(
    '{"schema_version": 1, "tasks": [{"id": "a", "title": "a", "status": "pending", "section": "implementation"@@}]}',
    '{"schema_version": 1, "tasks": [], "acceptance_follow_up": {"findings": [{"text": "a"}, {"text": "@@"}]}}',
)
def a_status_changes_nothing_else(text):
    items = conflux.read_items("tasks.json", text)
    ticked = conflux.with_ticks("tasks.json", text.encode(), {item.id: True for item in items}).decode()
    assert [(e.id, e.text, e.done) for e in conflux.read_items("tasks.json", ticked)] == [
        (each.id, each.text, True) for each in items
    ]
    assert len({item.id for item in items}) == len(items)


def _imported_and_exported(path, text):
    read = formats.read_plan(path, text)
    assert not any(
        each.startswith("/") or ".." in each.split("/") for t in read.tasks for each in (*t.writes, *t.reads)
    )
    steps = steps_of_plan("a", read)
    page = set(_words(overview(steps)))
    numbered = change_files.with_checklist_ids(read)
    items = checklist.read_checklist(decode("tasks.md", change_files.checklist(numbered).encode()))
    assert [(item.id, item.done) for item in items] == [(task.id, task.ticked) for task in numbered.tasks]
    for task, item in zip(read.tasks, items, strict=True):
        assert set(_words(task.text)) <= set(_words(item.text)) & page
    if not change_files.unbound(numbered):
        written = contract.read_contract("c.md", change_files.contract(numbered))
        faults = contract.check_tasks(written, checklist=("tasks.md", items), requirements={}, resolves=bool)
        assert errors_in(faults) == []
        assert [each.checks for each in written.tasks] == [each.checks for each in read.tasks if not each.ticked]
    if all(node.acceptance for node in steps.nodes):
        assert workflow_json.parse("workflow.json", workflow_json.render(steps).decode()) == (steps, [])
    return read, change_files.request(numbered, path, []) + change_files.checklist(numbered)


_TASK = "<task><name>a</name><files>a.py</files><verify>make</verify>\n<action>b</action></task>\n"


@reader(
    "@@",
    *(_TASK.replace(each, "@@", 1) + _TASK for each in ("a.py", "make")),
    _TASK.replace(">b<", f">@@ {WORD}<") + _TASK,
    f'<task id="@@">\n<name>@@</name>\n{WORD}\n</task>\n{_TASK}',
    f"### Task 1: a\n**Files:** a.py\n\n@@\n\n{WORD}\n### Task 2: b\n",
    f"## Phase 1: a\n- [ ] T001 a @@ {WORD}\n- [ ] T002 b\n",
)
def an_import_keeps_a_plans_text(text):
    _, written = _imported_and_exported("PLAN.md", text)
    if not re.search(f"(?m)^#.*{WORD}", text):  # A heading with nothing under it is left out.
        assert WORD not in text or WORD in written


@reader("@@")
def an_import_keeps_any_value(text):
    acceptance = [{"command": text, "expect": {"exitCode": 0}}]
    node = {"id": "a", "title": text, "goal": text, "acceptance": acceptance}
    feature = {"id": text[:20], "title": text, "targets": ["a.py", text], "validation": ["make", text]}
    is_workflow = len(text) % 2
    data = {"version": "1", "name": text, "nodes": [node]} if is_workflow else {"features": [feature]}
    _imported_and_exported("plan.json", json.dumps(data))
