"""Running checks. They always run in a workspace, so they can neither see stray files nor leave any."""

from collections.abc import Sequence

from dodo_flow.base.commands import Check, seconds
from dodo_flow.engine.session import Session
from dodo_flow.graph.freshness import Assessment
from dodo_flow.graph.targets import Target, commands_of
from dodo_flow.store.notes import CheckResult, CheckRun
from dodo_flow.workspace import index
from dodo_flow.workspace.leaks import refuse_leaks
from dodo_flow.workspace.workspace import Workspace

_OUTPUT_KEPT = 6000


def run_checks(session: Session, target: Target, workspace: Workspace, checks: Sequence[Check]) -> CheckRun:
    """On whatever the workspace holds. Checks that share a command run it once."""
    refuse_leaks(workspace)
    finished = {}
    results = []
    for check in checks:
        folder = workspace.root / check.cwd
        if not folder.is_dir() or not any(map(folder.resolve().is_relative_to, (workspace.top, *workspace.linked))):
            results.append(CheckResult(check.run, f"has no folder '{check.cwd}' to run in", ""))
            continue
        if (check.run, folder) not in finished:
            session.require_approval(target)
            session.emit("working", target.id, f"running {check.run}")
            argv = ["sh", "-c", check.run]
            finished[check.run, folder] = workspace.run(argv, cwd=folder, timeout=seconds(check.timeout))
        done = finished[check.run, folder]
        if done.overrun:
            shortfall: str | None = f"ran over {check.timeout}" if done.overrun == "timeout" else "printed without end"
        else:
            shortfall = check.shortfall(done.exit_code, done.stdout, done.stderr)
        output = (done.stdout + done.stderr).replace(f"{workspace.top}/", "").strip()
        results.append(CheckResult(check.run, shortfall, output[-_OUTPUT_KEPT:]))
    return CheckRun(results)


def check_checkout(session: Session, assessment: Assessment, target: Target) -> CheckRun:
    """Run a target's checks on a copy of the checkout as it is now. The result is noted for that code."""
    tree, code_key = index.snapshot(session.repository)
    with session.workspace() as workspace:
        workspace.load(tree, head=session.repository.head())
        run = run_checks(session, target, workspace, commands_of(assessment.change, target))
    assessment.change.notes(target.id).put(run, assessment.checks_key(target, code_key))
    return run


def failures(run: CheckRun) -> list[str]:
    return [f"`{each.command}` {each.shortfall}\n{each.output}".strip() for each in run.results if each.shortfall]
