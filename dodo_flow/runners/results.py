"""Which tests ran, and how each ended, in the same terms for every runner."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from msgspec import Struct

# An error is a failure. A test that is to do, or is expected to fail, is skipped however it ended.
Ending = Literal["passed", "failed", "skipped"]
_WEIGHT: dict[Ending, int] = {"skipped": 0, "passed": 1, "failed": 2}


class TestCase(Struct, frozen=True):
    """`file` is relative to the project's root, or empty if unknown.

    `name` is the full name in that file: `Class::test[parameters]` in Python, `suite > test` in JavaScript,
    `Test/subtest` in Go and `module::test` in Rust. An empty name stands for the whole file, which failed to load,
    was skipped whole, or ran as a plain script.
    """

    __test__ = False

    file: str
    name: str
    ending: Ending

    @property
    def id(self) -> str:
        return f"{self.file}::{self.name}" if self.name else self.file


class TestReport(Struct):
    __test__ = False

    runner: str
    tests: list[TestCase]


def merged(reports: Iterable[TestReport]) -> TestReport | None:
    """One report, with each test once: failed if it ever failed, and otherwise passed if it ever passed."""
    reports = list(reports)
    if not reports:
        return None
    tests: dict[str, TestCase] = {}
    for report in reports:
        for test in report.tests:
            if test.id not in tests or _WEIGHT[test.ending] > _WEIGHT[tests[test.id].ending]:
                tests[test.id] = test
    runners = {report.runner for report in reports if report.tests} or {report.runner for report in reports}
    return TestReport(", ".join(sorted(runners)), list(tests.values()))


def project_path(file: Path, root: Path) -> str:
    return os.path.relpath(os.path.realpath(file), os.path.realpath(root))
