import click

from dodo_flow.agents.choice import Choice
from dodo_flow.base.errors import Exit
from dodo_flow.cli.options import agent_option, change_option, model_option, targets_argument
from dodo_flow.cli.output import count, say
from dodo_flow.cli.progress import cancelled_by_signals, progress
from dodo_flow.engine.build import Options, Outcome, build
from dodo_flow.graph.freshness import Assessment
from dodo_flow.graph.project import Project
from dodo_flow.ops.status import next_step, notes_on


@click.command("build")
@targets_argument
@change_option
@click.option(
    "-j", "--jobs", type=click.IntRange(1, 256), metavar="N", help="How many targets at once.  [default: 4]"
)
@click.option("-n", "--dry-run", is_flag=True, help="List the calls that it may make, and do nothing.")
@click.option(
    "-B", "--always-make", is_flag=True, help="Build the named targets even if fresh or given up on."
)
@click.option(
    "-k", "--keep-going", is_flag=True, help="After a failure, go on with what does not depend on it."
)
@agent_option
@model_option
def command(
    targets: tuple[str, ...],
    change: str | None,
    jobs: int | None,
    dry_run: bool,
    always_make: bool,
    keep_going: bool,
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
      flow build -n                   what would it cost?
    """
    project, choice = Project.open(), Choice(agent, model)
    chosen = project.change(change)
    if dry_run:
        return _show_forecast(Assessment(chosen), targets, always_make, choice)
    options = Options(targets=targets, jobs=jobs, force=always_make, keep_going=keep_going, choice=choice)
    with progress() as listener:
        outcome = build(project, chosen.id, options, listener, cancelled_by_signals())
    _summarise(outcome)
    return outcome.exit


def _show_forecast(assessment: Assessment, targets: tuple[str, ...], force: bool, choice: Choice) -> Exit:
    from dodo_flow.ops.forecast import forecast

    found = forecast(assessment, targets, force=force, choice=choice)
    width = max((len(step.target) for step in found.steps), default=0)
    for step in found.steps:
        calls = f" ({step.least} to {step.most} calls)" if step.most else ""
        say(f"{step.target:<{width}}  {step.status:<7}  {step.plan}{calls}")
    say(f"Calls: at least {found.least}, at most {found.most}." if found.steps else "Nothing to do: 0 calls.")
    return Exit.OK


def _summarise(outcome: Outcome) -> None:
    assessment = outcome.assessment
    done = {
        kind: {event.target for event in outcome.events if event.kind == kind}
        for kind in ("built", "restored", "adopted")
    }
    touched = {name for names in done.values() for name in names}
    fresh = [name for name in outcome.selected if name not in touched and assessment[name].status == "fresh"]
    parts = [f"{kind} {len(names)}" for kind, names in done.items() if names or kind == "built"]
    cost = "" if not outcome.calls else ", cost unknown" if outcome.usd is None else f", ${outcome.usd:.2f}"
    lead = "Interrupted; what was finished is kept. " if outcome.exit == Exit.INTERRUPTED else ""
    say(
        f"{lead}{', '.join(parts).capitalize()}, skipped {len(fresh)} as fresh. Spent {count(outcome.calls, 'call')}{cost}."
    )
    for note in notes_on(assessment):
        say(f"Note: {note}.")
    worst = next(
        (error for error in outcome.stopped.values() if error.exit == outcome.exit != Exit.INTERRUPTED), None
    )
    step = worst.fix.partition("\n")[0] if worst else ""
    is_whole = step and not step.endswith(":")
    say(
        f"{assessment.change.id} is {'complete' if assessment.complete else assessment.state}. {step if is_whole else next_step(assessment)}"
    )
