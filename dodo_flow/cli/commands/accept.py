import sys

import click

from dodo_flow.base.errors import UsageError, WaitingError
from dodo_flow.cli.approval import change_to_decide
from dodo_flow.cli.options import change_option, complete_target
from dodo_flow.cli.output import say, say_diff
from dodo_flow.engine.shipping.branches import own_branch
from dodo_flow.graph.change import Change
from dodo_flow.graph.living.specs import SPEC_PREFIX
from dodo_flow.graph.project import Project
from dodo_flow.graph.status.freshness import Assessment
from dodo_flow.graph.targets import commands_of
from dodo_flow.ops.accept import accept
from dodo_flow.ops.accept_all.survey import StaleWork, survey
from dodo_flow.ops.fix.fixing import let_fix_land, means_the_fix
from dodo_flow.ops.person import refuse_agents
from dodo_flow.ops.run_worktree import is_edited_here, refuse_if_behind, worktree_ahead
from dodo_flow.ops.views.status import next_step


@click.command("accept")
@click.argument("target", required=False, shell_complete=complete_target)
@change_option
@click.option("--candidate", is_flag=True, help="Take the agent's version, its patch or its wider boundary.")
@click.option("--all", "everything", is_flag=True, help="Take all that an edit made stale as right, the approval too.")
@click.option("-y", "--yes", is_flag=True, help="With --all: accept without being asked.")
def command(target: str | None, change: str | None, candidate: bool, everything: bool, yes: bool) -> None:
    """Say that a target is right as it stands.

    A code task, or a main requirement (spec:CAPABILITY/NAME), is accepted only if its checks pass on your checkout.

    \b
    Examples:
      flow accept task:3.1              a manual task is done
      flow accept design                keep my design, though its inputs changed
      flow accept design --candidate    take the agent's version instead
      flow accept --all                 my edit changes nothing that was built
    """
    if everything == (target is not None) or (everything and candidate):
        raise UsageError("Name one target, or give --all alone", "See what is stale with: flow status")
    project = Project.open()
    if target is None:
        _accept_all(Change.of(project, change), yes=yes)
    elif target.startswith(SPEC_PREFIX):
        if candidate:
            raise UsageError("A main requirement has no candidate", "Leave out --candidate.")
        _accept_requirement(project, target)
    elif means_the_fix(project, change, [target]):
        say(let_fix_land(project))
    else:
        say(accept(_version_meant(Change.of(project, change, [target])), target, candidate=candidate))


def _version_meant(change: Change) -> Change:
    """The one that `flow status` shows, unless the person has edited the checkout's, and so vouches for that."""
    return change if worktree_ahead(change) and is_edited_here(change) else change_to_decide(change, "accept")


def _accept_requirement(project: Project, target: str) -> None:
    from dodo_flow.cli.progress import cancelled_by_signals
    from dodo_flow.ops.main_specs.accepting import accept_requirement

    say(accept_requirement(project, target, cancelled_by_signals()))


def _accept_all(change: Change, *, yes: bool) -> None:
    from dodo_flow.cli.progress import cancelled_by_signals, progress
    from dodo_flow.ops.accept_all.taking import accept_all

    refuse_agents("accept")
    refuse_if_behind(change, "accept")
    stale = survey(Assessment(change))
    _show(stale)
    if not stale.taken:
        say(f"There is nothing to accept. {next_step(stale.assessment)}")
        return
    if not yes and not sys.stdin.isatty():
        raise WaitingError("There is no terminal to ask at", f"To accept, run: {change.command('accept --all --yes')}")
    if not yes and not click.confirm("Take these as right, in your name?"):
        raise WaitingError("Nothing was accepted", f"To have them revised, run: {change.command('build')}")
    with progress() as listener:
        now = accept_all(stale, listener, cancelled_by_signals())
    settled = ", ".join(each.id for each in stale.taken if now[each.id].status == "fresh")
    say(f"Accepted in your name, with no call: {settled or 'nothing'}. {next_step(now)}")


def _show(stale: StaleWork) -> None:
    change = stale.assessment.change
    for edit in stale.edits:
        say(f"Changed, in {edit.title}:")
        say_diff(edit.text, "  ")
    if stale.taken:
        say("To be taken as right:")
    for target in stale.taken:
        remark = " (recorded as accepted, not as proven)" if target.task else ""
        if target.kind == "gate":
            remark = f" (approved again, and committed to {own_branch(change) or 'this branch'})"
        say(f"  {target.id}{remark}")
    if checks := list(dict.fromkeys(check for each in stale.checked for check in commands_of(change, each))):
        say("These must pass first:")
    for check in checks:
        say(f"  {check}")
    for name, why in stale.left.items():
        say(f"Left for a build: {name}, as {why}.")
