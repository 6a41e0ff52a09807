import click

from dodo_flow.base.errors import Exit, FlowError
from dodo_flow.base.layout import DECISIONS
from dodo_flow.cli.options import change_option
from dodo_flow.cli.output import count, say
from dodo_flow.graph.change import Change
from dodo_flow.graph.project import Project
from dodo_flow.ops.main_specs.repairing import capabilities_with_locks, repair_proofs
from dodo_flow.ops.repair import join_decisions, managed_changes, repair
from dodo_flow.store.proof_lock import path_of


@click.command("repair")
@change_option
def command(change: str | None) -> Exit:
    """Mend a flow.lock that is corrupt or holds merge markers.

    Entries that match the files are kept, from either side. A target whose entry is lost is stale until it is
    rebuilt or accepted. Resolve any conflict in the documents first. The locks of the main specs are mended too.

    \b
    Examples:
      flow repair
      flow repair -c due-dates
    """
    project = Project.open()
    exit_status, is_all_sound = Exit.OK, True
    for name in [change] if change else managed_changes(project):
        try:
            chosen = Change.of(project, name)
            if join_decisions(chosen):
                say(f"{chosen.path(DECISIONS)}: kept the decisions of both sides.")
                is_all_sound = False
            done = repair(chosen)
        except FlowError as error:
            say(f"flow: {error}", err=True)
            exit_status, is_all_sound = error.exit, False
            continue
        if done:
            is_all_sound = False
            lost = f"; lost {', '.join(done.lost)}, now stale" if done.lost else ""
            say(
                f"{chosen.lock_path}: kept {count(len(done.kept), 'receipt')}{lost}. The damaged file is in {done.copy}"
            )
    for capability in [] if change else capabilities_with_locks(project):
        try:
            done = repair_proofs(project, capability)
        except FlowError as error:
            say(f"flow: {error}", err=True)
            exit_status, is_all_sound = error.exit, False
            continue
        if done:
            is_all_sound = False
            say(f"{path_of(capability)}: kept {count(len(done.kept), 'proof')}. The damaged file is in {done.copy}")
    if exit_status == Exit.OK:
        say("No lock is damaged." if is_all_sound else "Next: `git add` what was mended, then: flow status")
    return exit_status
