"""Running checks. They always run in a workspace, so they can neither see stray files nor leave any."""

import json
import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from threading import Event

from dodo_flow.base import process
from dodo_flow.base.commands import Check, seconds
from dodo_flow.engine.session import Session
from dodo_flow.graph.freshness import Assessment
from dodo_flow.graph.targets import Target, commands_of
from dodo_flow.store.notes import CheckResult, CheckRun
from dodo_flow.workspace import index
from dodo_flow.workspace.leaks import refuse_leaks
from dodo_flow.workspace.workspace import Workspace

_OUTPUT_KEPT = 6000
_SEARCH = "import json, re, sys; print(bool(re.search(*json.load(sys.stdin), re.MULTILINE)))"


def run_checks(session: Session, target: Target, workspace: Workspace, checks: Sequence[Check]) -> CheckRun:
    def before(check: Check) -> None:
        session.require_approval(target)
        session.emit("working", target.id, f"running {check.run}")

    refuse_leaks(workspace)
    return run_in(workspace, checks, session.cancel, before)


def run_in(
    workspace: Workspace, checks: Sequence[Check], cancel: Event, before: Callable[[Check], None] = lambda _: None
) -> CheckRun:
    """On whatever the workspace holds. Checks that share a command run it once."""
    finished = {}
    results = []
    for check in checks:
        folder = workspace.root / check.cwd
        if not folder.is_dir() or not any(map(folder.resolve().is_relative_to, (workspace.top, *workspace.linked))):
            results.append(CheckResult(check.run, f"has no folder '{check.cwd}' to run in", ""))
            continue
        if (check.run, folder) not in finished:
            before(check)
            argv = ["sh", "-c", check.run]
            finished[check.run, folder] = workspace.run(argv, cwd=folder, timeout=seconds(check.timeout))
        done = finished[check.run, folder]
        output = (done.stdout + done.stderr).replace(f"{workspace.top}/", "").strip()
        results.append(CheckResult(check.run, shortfall(check, done, cancel), output[-_OUTPUT_KEPT:]))
    return CheckRun(results)


def shortfall(check: Check, done: process.Finished, cancel: Event) -> str | None:
    """How a result differs from what is expected, or None if it passes."""
    if done.overrun:
        return f"ran over {check.timeout}" if done.overrun == "timeout" else "printed without end"
    if done.exit_code != check.exit_code:
        return f"exited {done.exit_code}" + (f", not {check.exit_code}" if check.exit_code else "")
    for pattern, text, wanted, otherwise in (
        (check.stdout_matches, done.stdout, True, "nothing"),
        (check.stdout_not_matches, done.stdout, False, "something"),
        (check.stderr_matches, done.stderr, True, "nothing on stderr"),
    ):
        if pattern and (found := _search(pattern, text, seconds(check.timeout), cancel)) != wanted:
            if found is None:
                return f"printed what could not be matched against /{pattern}/ within {check.timeout}"
            return f"printed {otherwise} that matches /{pattern}/"
    return None


def _search(pattern: str, text: str, timeout: float, cancel: Event) -> bool | None:
    """None if it did not finish. A match can take for ever, and only a process can be stopped in the middle of one."""
    argv, given = [sys.executable, "-I", "-S", "-c", _SEARCH], json.dumps([pattern, text])
    done = process.supervise(argv, cwd=Path("/"), env=os.environ, stdin=given, timeout=timeout, cancel=cancel)
    return {"True\n": True, "False\n": False}.get(done.stdout)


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
