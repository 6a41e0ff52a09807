"""`flow archive`: merge a change's deltas into the main specs and move it, all or nothing."""

import os
from collections.abc import Callable, Sequence

from msgspec import Struct
from msgspec.structs import replace

from dodo_flow.base.errors import WaitingError
from dodo_flow.base.events import Listener
from dodo_flow.base.layout import ABANDONED, CHANGES, CONTRACT, LOCK
from dodo_flow.base.tree import Tree
from dodo_flow.engine.landing.checkout import write_files, writing
from dodo_flow.graph.change import Change
from dodo_flow.graph.project import Project
from dodo_flow.ops.archive.planning import ArchiveOptions, ArchivePlan, ClashError, check_name, plan_archive
from dodo_flow.ops.openspec.items import OpenSpecError
from dodo_flow.store.journal import Journal


class ArchiveRequest(Struct, kw_only=True):
    options: ArchiveOptions
    dry_run: bool = False
    force: bool = False
    propose: bool = False
    accept_proposal: bool = False
    agent: str | None = None


def archive(
    project: Project,
    name: str | None,
    request: ArchiveRequest,
    *,
    show: Callable[[ArchivePlan], None],
    agree: Callable[[ArchivePlan], None],
    listener: Listener,
) -> ArchivePlan:
    """Archive the change. `show` gets the plan before any write, and `agree` raises unless a person consents."""
    project.refuse_if_git_fails()
    if not request.dry_run and (interrupted := _interrupted(project, name)):
        with writing(project, interrupted.change_id):
            return interrupted
    change_id = check_name(project, name)
    if request.dry_run:
        return _prepare(project, change_id, request, show, listener)
    with writing(project, change_id):
        project = project.reread()
        files = _files(project.tree, check_name(project, name))
        plan = _prepare(project, change_id, request, show, listener)
        agree(plan)
        # The main specs are compared as they are written. The change is only moved, so it is compared here.
        if _files(project.reread().tree, change_id) != files:
            raise OpenSpecError("archive_spec_update_failed", f"'{change_id}' was edited meanwhile", "Try again.")
        require_writable(project, [*(edit.path for edit in plan.edits), plan.move.source, plan.move.destination])
        write_files(project, plan.edits, [plan.move])
        _retire(project, change_id)
    return plan


def _retire(project: Project, change_id: str) -> None:
    """Retire the change's calls, so that a later change of the same name starts with its own budget."""
    from dodo_flow.store.history import History

    History(project.local.path).retire(change_id)


def _interrupted(project: Project, name: str | None) -> ArchivePlan | None:
    """The plan of this archive, if it was agreed to and then cut short. Taking the writer's lock finishes it."""
    pending = Journal(project.local.journal_file, project.root).pending()
    if name and pending and [move.source for move in pending.moves] == [f"{CHANGES}/{name}"]:
        return ArchivePlan(
            name, pending.moves[0], [edit for edit in pending.edits if not edit.path.startswith(CHANGES)]
        )
    return None


def _prepare(
    project: Project, change_id: str, request: ArchiveRequest, show: Callable[[ArchivePlan], None], listener: Listener
) -> ArchivePlan:
    def has(name: str) -> bool:
        return project.tree.read(f"{CHANGES}/{change_id}/{name}") is not None

    if has(ABANDONED):
        request = replace(request, force=True, options=replace(request.options, skip_specs=True, validate=False))
    unrun = []
    if not request.force and (has(CONTRACT) or has(LOCK)):
        from dodo_flow.ops.archive.proof import require_complete, run_checks

        unrun = require_complete(Change.of(project, change_id))
    try:
        plan = plan_archive(project, change_id, request.options)
    except ClashError as clash:
        plan = _with_proposals(project, change_id, request, clash, listener)
    if unrun and not request.dry_run:
        run_checks(project, change_id, unrun, listener)
    show(plan)
    if plan.proposals and request.propose:
        fix = f"If it is right, run: flow archive {change_id} --accept-proposal"
        raise WaitingError("The agent's proposal needs a person to accept it", fix)
    return plan


def _with_proposals(
    project: Project, change_id: str, request: ArchiveRequest, clash: ClashError, listener: Listener
) -> ArchivePlan:
    if not (request.propose or request.accept_proposal) or not all(each.delta for each in clash.disputes):
        raise clash
    from dodo_flow.ops.archive.proposal import propose, saved_proposal

    proposals = {}
    for dispute in clash.disputes:
        proposal = saved_proposal(project, change_id, dispute)
        if proposal is None and (request.dry_run or not request.propose):
            raise clash
        proposals[dispute.name] = proposal or propose(project, change_id, dispute, request.agent, listener)
    settled = {**request.options.settled, **{name: each.text for name, each in proposals.items()}}
    plan = plan_archive(project, change_id, replace(request.options, settled=settled))
    plan.proposals = {name: each.reply for name, each in proposals.items()}
    return plan


def _files(tree: Tree, change_id: str) -> dict[str, bytes | None]:
    return {path: tree.read(path) for path in tree.glob(f"{CHANGES}/{change_id}/**/*.md")}


def require_writable(project: Project, paths: Sequence[str]) -> None:
    """Refuse paths whose folders cannot be written, which would otherwise stop the landing halfway."""
    for path in paths:
        folder = next(each for each in (project.root / path).parents if os.path.lexists(each))
        if not folder.is_dir() or not os.access(folder, os.W_OK | os.X_OK):
            raise OpenSpecError("archive_error", f"{folder} is not a folder that flow can write in", "Make it one.")
