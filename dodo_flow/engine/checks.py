"""Running checks. They always run in a workspace, so they can neither see stray files nor leave any."""

import json
import os
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from threading import Event

from msgspec import Struct

from dodo_flow.base import process
from dodo_flow.base.commands import Check, seconds
from dodo_flow.base.secrets import redact
from dodo_flow.engine.session import Session
from dodo_flow.graph.status.freshness import Assessment
from dodo_flow.graph.status.subjects import Subject
from dodo_flow.graph.targets import Target, commands_of
from dodo_flow.runners.colours import uncoloured
from dodo_flow.runners.probe import Probe
from dodo_flow.runners.results import TestReport
from dodo_flow.store.notes import CheckResult, CheckRun, ShortfallKind
from dodo_flow.workspace import index
from dodo_flow.workspace.leaks import refuse_leaks
from dodo_flow.workspace.workspace import Workspace

_OUTPUT_KEPT = 6000
_SEARCH = "import json, re, sys; print(bool(re.search(*json.load(sys.stdin), re.MULTILINE)))"
_SHELL_FAILURES: dict[int, ShortfallKind] = {126: "could not run", 127: "not found"}


class Trial(Struct):
    """One check, run on one tree. There is no report where no known test runner ran, or none was asked for."""

    check: Check
    result: CheckResult
    report: TestReport | None = None
    seconds: float = 0

    @classmethod
    def unrun(cls, check: Check, kind: ShortfallKind, why: str, output: str = "") -> "Trial":
        return cls(check, CheckResult(check.run, why, output[-_OUTPUT_KEPT:], check.expects, kind))

    @property
    def failed(self) -> bool:
        return self.result.shortfall is not None


def run_checks(
    session: Session,
    target: Target | Subject,
    workspace: Workspace,
    checks: Sequence[Check],
    *,
    with_reports: bool = False,
) -> list[Trial]:
    """Run checks for a target, each only while the approvals before that target hold."""

    def before(check: Check) -> None:
        session.require_approval(target)
        session.emit("working", target.id, f"running {check.run}")

    refuse_leaks(workspace)
    return run_in(workspace, checks, session.cancel, before, with_reports=with_reports)


def run_in(
    workspace: Workspace,
    checks: Sequence[Check],
    cancel: Event,
    before: Callable[[Check], None] = lambda _: None,
    *,
    with_reports: bool = False,
) -> list[Trial]:
    """Run checks on whatever the workspace holds. Checks that share a command run it once."""
    if checks and (failed := workspace.compile()):
        why, output = "could not run, as `workspace.build` failed", _output(workspace, failed)
        return [Trial.unrun(check, "does not build", why, output) for check in checks]
    finished = {}
    trials = []
    for check in checks:
        folder = workspace.root / check.cwd
        if not folder.is_dir() or not any(map(folder.resolve().is_relative_to, (workspace.top, *workspace.linked))):
            trials.append(Trial.unrun(check, "could not run", f"has no folder '{check.cwd}' to run in"))
            continue
        if (check.run, folder) not in finished:
            before(check)
            finished[check.run, folder] = _run(workspace, check, folder, with_report=with_reports)
        done, report = finished[check.run, folder]
        kind = "ran over" if done.overrun else _SHELL_FAILURES.get(done.exit_code, "wrong result")
        result = CheckResult(check.run, shortfall(check, done, cancel), _output(workspace, done), check.expects, kind)
        trials.append(Trial(check, result, report, done.seconds))
    return trials


def _run(
    workspace: Workspace, check: Check, folder: Path, *, with_report: bool
) -> tuple[process.Finished, TestReport | None]:
    timeout = seconds(check.timeout)
    if not with_report:
        return workspace.run(["sh", "-c", check.run], cwd=folder, timeout=timeout), None
    probe = Probe(workspace.scratch / os.urandom(4).hex(), workspace.root, folder, check.run, check.junit)
    done = workspace.run(probe.prepare(), cwd=folder, timeout=timeout)
    return done, probe.report(done.stdout, done.stderr)


def _output(workspace: Workspace, done: process.Finished) -> str:
    # A colour in the middle of a secret may have hidden the secret from masking.
    return redact(uncoloured(done.stdout + done.stderr)).replace(f"{workspace.top}/", "").strip()[-_OUTPUT_KEPT:]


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


def check_checkout(session: Session, assessment: Assessment, target: Target) -> list[Trial]:
    """Run a target's checks on a copy of the checkout as it is now."""
    return check_snapshot(session, assessment, target, *index.snapshot(session.repository))


def check_snapshot(
    session: Session, assessment: Assessment, target: Target, tree: str, code_key: str, *, with_reports: bool = False
) -> list[Trial]:
    """Run a target's checks on what `index.snapshot` gave. The result is noted for that code."""
    key = assessment.checks_key(target, code_key)
    with session.workspace() as workspace:
        workspace.load(tree, head=session.repository.head(), exact_setup=True)
        checks = commands_of(assessment.change, target)
        trials = run_checks(session, target, workspace, checks, with_reports=with_reports)
    assessment.change.notes(target.id).put(CheckRun([each.result for each in trials]), key)
    return trials


def failures(trials: Iterable[Trial]) -> list[str]:
    """A text for each check that failed. Its first line says how, and the rest is the check's output."""
    failed = (each.result for each in trials if each.failed)
    return [f"`{each.command}` {each.shortfall}\n{each.output}".strip() for each in failed]
