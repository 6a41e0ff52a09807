"""Bringing a change up to its edited plan. The copy in `source/` tells the plan's edits from a person's."""

from collections.abc import Mapping

from dodo_flow.base.errors import FlowError, errors_in
from dodo_flow.base.files import decode, encode_like
from dodo_flow.base.layout import CONTRACT, IMPORTED, LOCK, METADATA
from dodo_flow.documents.plans import change_files
from dodo_flow.documents.plans.plan import Plan
from dodo_flow.documents.plans.plan_edit import PlanEdit, merged_text
from dodo_flow.documents.plans.three_way import EditedTwiceError, merged_lines, merged_value
from dodo_flow.documents.tasks import task_list
from dodo_flow.engine.jobs.outputs import Outputs
from dodo_flow.engine.landing import receipts
from dodo_flow.graph.change import Change
from dodo_flow.graph.status.freshness import Assessment
from dodo_flow.ops.importing.neighbours import Neighbours
from dodo_flow.ops.importing.new_files import files_for
from dodo_flow.ops.importing.plan_file import PlanFile

Files = dict[str, bytes | None]
"""By project path. None is a file that is removed."""


def revised_files(
    change: Change, copy: PlanFile, source: PlanFile, plan: Plan, neighbours: Neighbours
) -> tuple[PlanEdit, Files]:
    """What was edited from `copy` to `source`, and the files of the change that differ for it."""
    old = copy.read_for_a_change(change.project)
    edit = PlanEdit(old, plan)
    before = files_for(change.project, copy, old, neighbours.dependencies(copy, old))
    after = files_for(change.project, source, plan, neighbours.dependencies(source, plan))
    files: Files = {}
    for name in dict.fromkeys([*before, *after, CONTRACT]):
        path = change.path(name)
        try:
            merged = _merged(change, edit, name, before.get(name), after.get(name))
        except EditedTwiceError as clash:
            part = f"task {clash.part}" if clash.part else "the same text"
            raise FlowError(
                f"{source.shown} and {path} were both edited, and differ in {part}",
                "Nothing was written. Make the two agree, or take one edit back, and import again.\n"
                f"Or start again: {source.command()}",
            ) from None
        if merged != change.tree.read(path):
            files[path] = merged
    return edit, files if change_files.unbound(plan) else files | _with_contract_renewed(change, files)


def _merged(change: Change, edit: PlanEdit, name: str, base: bytes | None, theirs: bytes | None) -> bytes | None:
    path = change.path(name)
    mine = change.tree.read(path)
    if name.startswith(f"{IMPORTED}/") or (mine is None and name in (CONTRACT, LOCK, METADATA)):
        return theirs
    if name == LOCK:
        return mine
    if mine is not None and name == CONTRACT:
        return encode_like(mine, edit.contract(path, decode(path, mine)))
    if base is None or mine is None or theirs is None:
        return merged_value(base, mine, theirs)
    texts = [decode(path, each) for each in (base, mine, theirs)]
    if name == task_list.MARKDOWN:
        return encode_like(mine, edit.checklist(texts[1], change.tree.text(change.path(CONTRACT))))
    if name == task_list.JSON:
        merged = encode_like(mine, merged_lines(*(task_list.without_statuses(name, text) for text in texts)))
        done = {item.id: True for text in texts[1:] for item in task_list.read_items(path, text) if item.done}
        return task_list.with_ticks(path, merged, done)
    return encode_like(mine, (merged_text if name.endswith(".md") else merged_lines)(*texts))


def _with_contract_renewed(change: Change, files: Mapping[str, bytes | None]) -> Files:
    """The lock, with the contract recorded as up to date. Otherwise an agent would be paid to revise it again."""
    was, now = Assessment(change), Assessment(change.with_files(files))
    target = next((each for each in now.targets.values() if change.path(CONTRACT) in each.outputs), None)
    if not (target and was.receipt(target) and was[target.id].status == "fresh") or errors_in(now[target.id].findings):
        return {}
    outputs = Outputs(now, target)
    rewrites = receipts.in_lock(now.change, {target.id: outputs.receipt_for(outputs.contents)})
    return {path: rewrite(change.tree.read(path)) for path, rewrite in rewrites.items()}
