"""What is wrong with a proof that names existing code and tests, as far as can be told without running it."""

import re
from collections.abc import Iterator

from dodo_flow.base import patterns
from dodo_flow.base.tree import Tree
from dodo_flow.documents.tasks.task import Task, is_protected, is_test
from dodo_flow.documents.tasks.weak_checks import weakness


def proof_faults(task: Task, tree: Tree) -> Iterator[str]:
    """A sentence for each fault. The tests of a `code` task are yet to be written, so are not looked for."""
    if not task.proves:
        yield "It names no code under `proves`."
    if not task.tests:
        yield "It names no `tests`."
    test_files = [each.partition("::")[0] for each in task.tests]
    for path in task.proves:
        if not _is_file(path, tree):
            yield f"`proves` names {path}, which is no file of the project."
        elif is_test(path, []) or patterns.matches(path, test_files) or is_protected(path):
            yield f"`proves` names {path}, which holds tests or plans. Name the code that the tests run."
        elif patterns.matches(path, task.writes):
            yield f"It may write {path}, which it is only to prove."
    for test in task.tests if task.kind == "check" else ():
        file, _, name = test.partition("::")
        own_name = re.split(r"::| > |/", name.partition("[")[0])[-1]
        if not _is_file(file, tree):
            yield f"The test file {file} does not exist."
        elif own_name.encode() not in (tree.read(file) or b""):
            yield f"{file} has no test '{name}'."
    yield from (f"The check `{check.run}` {why}." for check in task.checks if (why := weakness(check)))


def _is_file(path: str, tree: Tree) -> bool:
    return not path.startswith("/") and not patterns.leaves_project(path) and tree.read(path) is not None
