"""Running checks on the trees that the judge asks about, each check once on each tree."""

from collections.abc import Iterable, Sequence

from dodo_flow.base.commands import Check
from dodo_flow.engine.checks import Trial, run_checks
from dodo_flow.engine.rejection import RejectedError
from dodo_flow.engine.session import Session
from dodo_flow.graph.status.subjects import Subject
from dodo_flow.runners.results import TestCase, merged
from dodo_flow.workspace.provisions import SetupError
from dodo_flow.workspace.workspace import Workspace


class Trials:
    """Every run starts from a fresh load, so that nothing which will not be committed can make a check pass."""

    def __init__(
        self, session: Session, subject: Subject, workspace: Workspace, head: str, *, exact_setup: bool = False
    ) -> None:
        self.workspace = workspace
        self._session = session
        self._subject = subject
        self._head = head
        self._exact_setup = exact_setup
        self._known: dict[tuple[str, Check], Trial] = {}

    def on_patched(self, tree: str, checks: Sequence[Check]) -> list[Trial]:
        """For the agent's whole work, which is rejected if it breaks the workspace's set-up."""
        if unrun := self._unrun(tree, checks):
            load_patched(self.workspace, tree, self._head, exact_setup=self._exact_setup)
            self._run(tree, unrun)
        return [self._known[tree, check] for check in checks]

    def on(self, tree: str, checks: Sequence[Check], *, set_up_for: str | None = None) -> list[Trial]:
        """For any other tree, on which a set-up that fails is a failure of each check."""
        if unrun := self._unrun(tree, checks):
            try:
                self.workspace.load(set_up_for or tree, head=self._head, exact_setup=self._exact_setup)
            except SetupError as error:
                why = "could not run, as set-up failed"
                return [Trial.unrun(check, "does not build", why, error.output) for check in checks]
            if set_up_for:
                self.workspace.load(tree, head=self._head, provision=False)
            self._run(tree, unrun)
        return [self._known[tree, check] for check in checks]

    def forget(self, tree: str, checks: Iterable[Check]) -> None:
        """Have these checks run again when they are next asked about."""
        for check in checks:
            self._known.pop((tree, check), None)

    def _unrun(self, tree: str, checks: Sequence[Check]) -> list[Check]:
        return [check for check in dict.fromkeys(checks) if (tree, check) not in self._known]

    def _run(self, tree: str, checks: Sequence[Check]) -> None:
        trials = run_checks(self._session, self._subject, self.workspace, checks, with_reports=True)
        self._known |= {(tree, each.check): each for each in trials}


def load_patched(workspace: Workspace, tree: str, head: str, *, exact_setup: bool = False) -> None:
    """The patch is at fault only if set-up works without it, and then fails again with it. Networks come and go."""
    try:
        workspace.load(tree, head=head, exact_setup=exact_setup)
    except SetupError:
        workspace.load(head, head=head, exact_setup=exact_setup)
        try:
            workspace.load(tree, head=head, exact_setup=exact_setup)
        except SetupError as error:
            raise RejectedError(f"it breaks what worked without it. {error.message}\n{error.output}") from None


def tests_in(trials: Iterable[Trial]) -> dict[str, TestCase]:
    """The reported tests, by their ids."""
    report = merged(each.report for each in trials if each.report)
    return {test.id: test for test in report.tests} if report else {}


def runner_of(trials: Iterable[Trial]) -> str:
    """The runners whose reports were read, or "" if there was none."""
    return ", ".join(dict.fromkeys(each.report.runner for each in trials if each.report))


def failed_tests(trial: Trial) -> list[TestCase]:
    return [test for test in tests_in([trial]).values() if test.ending == "failed"] if trial.failed else []
