"""Proof in plain words: what flow will demand of a task, and what it then saw. Every view takes its words from here."""

from collections.abc import Collection

from dodo_flow.documents.tasks.task import Exemption, Task
from dodo_flow.store.lock import Evidence, Proof, Receipt

_MOST_NAMED = 5
_DEMANDS: dict[Exemption | None, str] = {
    None: "Its checks must fail with its tests alone, and then pass with a test that really runs.",
    "not red": "It has `red: false`, so its checks need only pass.",
    "only tests": "It writes only tests, so its checks need only pass.",
    "tests in the code": "Its tests sit in the code, so there is no red run, and a new named test must pass.",
    "no tests": "It names no tests. If its checks pass before the work too, they prove nothing, and it still lands.",
}
_MEANINGS: dict[Proof, str] = {
    "red, then green": "Its checks failed without its code, and passed with it.",
    "knocked out": "Its tests passed on code that existed, and did not with that code knocked out.",
    "new test passes": "A new test passed. It was not seen to fail, as it shares a file with the code.",
    "checks": "Its checks passed. They were not seen to fail.",
    "passed before and after": "Its checks passed without the patch too, so they show nothing about it.",
    "reviewed": "It was revised, and no test was seen to fail first. A reviewer found its text met.",
    "accepted": "It was revised, and no test was seen to fail first. A person took the code as right.",
    "checks, done by hand": "A person did it, and its checks passed. They were not seen to fail.",
    "attested": "A person said that it is done. No check ran.",
}


def demand(task: Task) -> str:
    if task.proves:
        return f"{_listed(task.tests)} must pass, and must not with {_listed(task.proves)} knocked out."
    return _DEMANDS[task.exemption]


def remark(task: Task) -> str:
    """Two or three words on a task that is not proven in the usual way."""
    if task.proves:
        return "existing code"
    if task.kind != "code":
        return task.kind
    return "" if task.exemption is None else "no tests" if task.exemption == "no tests" else "no red run"


def exemptions(task: Task) -> list[str]:
    """A sentence for each way in which a task's entry asks for less proof, or more freedom, than is usual."""
    if task.kind != "code":
        return [demand(task)] if task.proves else []
    sentences = [
        task.exemption and demand(task),
        task.alterable and f"It may change or remove the tests of other work in {', '.join(task.alterable)}.",
        task.broken_until and f"It may leave the project's checks failing until task {task.broken_until}.",
    ]
    return [each for each in sentences if each]


def label(task: Task, receipt: Receipt | None) -> str:
    if task.kind == "deferred":
        return "deferred"
    if receipt is None or receipt.proof is None:
        return "none"
    return receipt.proof + (f" by {receipt.by}" if receipt.by else "")


def source(task: Task, receipt: Receipt | None) -> str:
    """Where flow read the result of the task's checks."""
    if receipt is None or not task.checks:
        return ""
    return (receipt.evidence and receipt.evidence.runner) or "exit status only"


def account(task: Task, receipt: Receipt | None) -> list[str]:
    """Sentences on what was shown for a task, and what was not."""
    if receipt is None or receipt.proof is None:
        return []
    seen = receipt.evidence or Evidence()
    if seen.runner and seen.tests:
        read = [f"The report of {seen.runner} shows that these passed: {_listed(seen.tests)}."]
    elif seen.runner:
        read = [f"The report of {seen.runner} was read, and names no test of this task's own."]
    else:
        read = ["Only the exit status was read, so flow cannot tell which tests ran."] if task.checks else []
    return [_MEANINGS[receipt.proof], *read, *reservations(seen)]


def reservations(seen: Evidence) -> list[str]:
    """Sentences on all that a patch was let off."""
    kinds = {
        "It changed or removed existing tests": seen.altered,
        "These of its tests did not run": seen.skipped,
        "These failed without it too, and were excused": seen.excused,
        "It left these failing for a later task": seen.broken,
        "These were too slow to run for its commit": seen.postponed,
    }
    return [f"{opening}: {_listed(names)}." for opening, names in kinds.items() if names]


def ruling(receipt: Receipt) -> str:
    """The result of a gate or a verdict. A verdict that a person passed is no reviewer's pass."""
    return "accepted" if receipt.verdict and receipt.by else receipt.verdict or "approved"


def _listed(names: Collection[str]) -> str:
    more = f", and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(list(names)[:_MOST_NAMED]) + more
