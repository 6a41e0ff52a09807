from pathlib import Path
from typing import TYPE_CHECKING

import click

from dodo_flow.agents.choice import Choice
from dodo_flow.base.errors import Exit
from dodo_flow.base.settings.workflow_language import ExecutionMode
from dodo_flow.cli.options import (
    CommandWithAfk,
    afk_option,
    agent_option,
    change_option,
    model_option,
    targets_argument,
)
from dodo_flow.cli.output import count, say, say_json, say_warnings
from dodo_flow.cli.progress import cancelled_by_signals, progress
from dodo_flow.engine.build import BuildOptions, BuildOutcome, build
from dodo_flow.graph.change import Change
from dodo_flow.graph.modes import MODES
from dodo_flow.graph.project import Project
from dodo_flow.graph.status.freshness import Assessment
from dodo_flow.ops.run_worktree import refuse_if_behind
from dodo_flow.ops.views.status import in_words, next_step, notes_on

if TYPE_CHECKING:
    from dodo_flow.ops.views.estimate import Estimate, Spending
    from dodo_flow.ops.views.forecast import Forecast


@click.command("build", cls=CommandWithAfk)
@targets_argument
@change_option
@click.option("-f", "--file", type=click.Path(path_type=Path), help="Import this plan first, unless it was before.")
@click.option("-j", "--jobs", type=click.IntRange(1, 256), metavar="N", help="How many targets at once.  [default: 4]")
@click.option("-n", "--dry-run", is_flag=True, help="Forecast its calls, tokens and dollars, and do nothing.")
@click.option("-B", "--always-make", is_flag=True, help="Build the named targets even if fresh or given up on.")
@click.option("-k", "--keep-going", is_flag=True, help="After a failure, go on with what does not depend on it.")
@click.option("--mode", type=click.Choice(MODES), help="How tasks are built, instead of execution.mode.")
@afk_option
@click.option("--json", "as_json", is_flag=True, help="Print each event as a line of JSON.")
@click.option("--allowance", type=click.Path(exists=True, path_type=Path), hidden=True)
@agent_option
@model_option
def command(
    targets: tuple[str, ...],
    change: str | None,
    file: Path | None,
    jobs: int | None,
    dry_run: bool,
    always_make: bool,
    keep_going: bool,
    mode: ExecutionMode | None,
    afk: int,
    as_json: bool,
    allowance: Path | None,
    agent: str | None,
    model: str | None,
) -> Exit:
    """Rebuild whatever is stale, and prove it.

    A TARGET is a target or a phase. With none, this builds the whole workflow, short of shipping.

    \b
    Examples:
      flow build closing              everything, up to the verification
      flow build specifying           only the planning documents
      flow build task:1.2 -B          try one task again
      flow build closing --afk        do not stop for my approval
      flow build -f workflow.json     another tool's plan
      flow build proof                mend and find the main specs' proofs
      flow build -n                   what would it cost?
    """
    project = Project.open()
    if file:
        from dodo_flow.cli.imports import show_import
        from dodo_flow.ops.import_plan import import_plan

        show_import(imported := import_plan(project, file, change, dry_run=dry_run), err=as_json)
        project, change = imported.change.project, imported.change.id
    say_warnings(project.config_warnings())
    options = BuildOptions(
        targets=targets,
        jobs=jobs,
        force=always_make,
        keep_going=keep_going,
        choice=Choice(agent, model),
        mode=mode,
        afk=afk,
        allowance=allowance,
    )
    if afk and not dry_run:
        from dodo_flow.ops.person import refuse_agents

        refuse_agents("delegate with --afk")
    if _means_main_specs(project, change, targets):
        return _build_proof(project, options, dry_run=dry_run, as_json=as_json)
    chosen = Change.of(project, change, targets)
    refuse_if_behind(chosen, "build")
    if dry_run:
        from dodo_flow.ops.views.forecast import forecast

        return _show_forecast(forecast(Assessment(chosen), options), as_json)
    with progress(as_json=as_json) as listener:
        outcome = build(project, chosen.id, options, listener, cancelled_by_signals())
    if not as_json:
        _summarise(outcome, targets)
    return outcome.exit


def _means_main_specs(project: Project, change: str | None, targets: tuple[str, ...]) -> bool:
    """A target or a phase that a workflow calls `proof` keeps the name."""
    if targets != ("proof",) or change not in (None, "project") or "proof" in project.own_workflow.targets:
        return False
    specs = Change.of(project).workflow.targets if not change and len(project.change_ids()) == 1 else {}
    return not any("proof" in (name, spec.phase) for name, spec in specs.items())


def _build_proof(project: Project, options: BuildOptions, *, dry_run: bool, as_json: bool) -> Exit:
    from dodo_flow.ops.mending.building import build_proof
    from dodo_flow.ops.mending.forecast import proof_forecast

    if dry_run or not as_json:
        _show_forecast(proof_forecast(project, options), as_json)
    if dry_run:
        return Exit.OK
    with progress(as_json=as_json) as listener:
        outcome = build_proof(project, options, listener, cancelled_by_signals())
    if not as_json:
        spent = f" Spent {_spending(outcome.calls, outcome.usd)} on their proofs."
        say(f"Main specs: {outcome.tally}.{spent if outcome.calls or not outcome.edits else ''}")
        if outcome.written:
            say(f"Commit the new proofs: {', '.join(outcome.written)}")
        if outcome.edits:
            _summarise(outcome.edits, ())
    return outcome.exit


def _spending(calls: int, usd: float | None) -> str:
    return count(calls, "call") + ("" if not calls else ", cost unknown" if usd is None else f", ${usd:.2f}")


def _show_forecast(found: "Forecast", as_json: bool) -> Exit:
    if as_json:
        say_json(found)
        return Exit.OK
    width = max((len(step.target) for step in found.steps), default=0)
    for step in found.steps:
        calls = f" ({step.least} to {step.most} calls)" if step.most else ""
        say(f"{step.target:<{width}}  {step.status:<7}  {step.plan}{calls}")
    say(f"Calls: at least {found.least}, at most {found.most}." if found.steps else "Nothing to do: 0 calls.")
    if found.most:
        _show_estimate(found.estimate)
    if found.limit:
        say(f"It would stop at {found.limit}. Raise that in flow.yaml to go further.")
    return Exit.OK


def _show_estimate(estimate: "Estimate | None") -> None:
    from dodo_flow.cli.tables import dollars

    def spelt(spending: "Spending") -> str:
        used = "unknown tokens" if spending.tokens is None else f"{float(f'{spending.tokens:.3g}'):,.0f} tokens"
        return f"{used} and {'an unknown cost' if spending.usd is None else dollars(spending.usd)}"

    if estimate is None:
        say("There is no history of tokens or dollars in this project yet, so neither is forecast.")
        return
    say(f"Going by {count(estimate.basis, 'earlier call')} in this project: about {spelt(estimate.sure)}.")
    if estimate.possible != estimate.sure:
        say(f"If all that may be revised is: about {spelt(estimate.possible)}.")


def _summarise(outcome: BuildOutcome, named: tuple[str, ...]) -> None:
    assessment = outcome.assessment
    kinds = ("built", "restored", "adopted")
    done = {kind: {event.target for event in outcome.events if event.kind == kind} for kind in kinds}
    untouched = (assessment[name] for name in outcome.selected if not any(name in names for names in done.values()))
    fresh = sum(standing.status == "fresh" and not standing.skipped for standing in untouched)
    made = ", ".join(f"{kind} {len(names)}" for kind, names in done.items() if names or kind == "built")
    if outcome.exit == Exit.INTERRUPTED:
        say("Interrupted; what was finished is kept.")
    say(f"{made.capitalize()}, skipped {fresh} as fresh. Spent {_spending(outcome.calls, outcome.usd)}.")
    skipped = (name for name in named if name in assessment.targets and assessment[name].skipped)
    for note in (*(f"{name} is {assessment[name].reasons[0]}" for name in skipped), *notes_on(assessment)):
        say(f"Note: {note}.")
    if not assessment.change.is_whole_project:
        # Checks that have not run here leave a change complete, but not when this build tried to run them.
        is_unproven = assessment.complete and outcome.exit != Exit.OK and _has_unrun_checks(assessment)
        state = "not proven on this code" if is_unproven else "complete" if assessment.complete else assessment.state
        state = state if outcome.exit not in (Exit.OK, Exit.WAITING) else in_words(state)
        step = f"Run: {assessment.change.command('build')}" if is_unproven else next_step(assessment)
        say(f"{assessment.change.id} is {state}. {_fix_for(outcome) or step}")


def _has_unrun_checks(assessment: Assessment) -> bool:
    return any(assessment[name].unrun for name in assessment.targets)


def _fix_for(outcome: BuildOutcome) -> str:
    """The first line of the fix for what stopped the build, unless that line only introduces others."""
    for name, error in outcome.stopped.items():
        if error.exit == outcome.exit != Exit.INTERRUPTED:
            cause, fix = (text.partition("\n")[0] for text in (error.message, error.fix))
            if not fix or error.findings:
                break
            failure = outcome.assessment[name].failure if name in outcome.assessment.targets else None
            fix += f" Then run: {failure.retry}" if failure and not error.advice.commands else ""
            return fix if error.exit == Exit.WAITING else f"{name}: {cause.rstrip('.')}. {fix}"
    return ""
