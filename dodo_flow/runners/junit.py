"""Reads the JUnit XML files that a check names, for runners that no probe follows."""

import glob
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from dodo_flow.base.lazy_pattern import lazy_pattern
from dodo_flow.runners.results import Ending, TestCase, TestReport, project_path

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

_WORD = lazy_pattern(r"""'([^']*)'|"([^"]*)"|([^\s'"=<>;&|():,]+)""")


class JunitFiles:
    """Made before the run, so that a file which the run does not write is left out."""

    def __init__(self, root: Path, cwd: Path, command: str, pattern: str | None) -> None:
        self._root, self._cwd, self._is_declared = root, cwd, bool(pattern)
        words = ("".join(groups).rpartition("=")[2] for groups in _WORD.findall(command))
        self._patterns = [pattern] if pattern else [glob.escape(word) for word in words if word.endswith(".xml")]
        self._before = self._versions()
        self._find = cache(self._existing)

    def reports(self, beside: Sequence[TestReport]) -> Iterator[TestReport]:
        """Less what the reports `beside` hold already, since JUnit gives those tests other names."""
        written = [file for file, version in self._versions().items() if version != self._before.get(file)]
        if not written or (beside and not self._is_declared):
            return
        from xml.etree import ElementTree

        covered = {test.file for report in beside for test in report.tests}
        for file in written:
            with suppress(ElementTree.ParseError, OSError, LookupError, ValueError):
                document = ElementTree.parse(file).getroot()
                if document.tag in ("testsuites", "testsuite"):
                    suites = (suite for suite in document.iter() if suite.tag in ("testsuites", "testsuite"))
                    tests = [self._test(suite, case) for suite in suites for case in suite.findall("testcase")]
                    yield TestReport("JUnit", [test for test in tests if test.file not in covered])

    def _versions(self) -> dict[Path, tuple[int, int]]:
        names = (name for each in self._patterns for name in glob.glob(each, root_dir=self._cwd, recursive=True))
        files = (self._cwd / name for name in sorted(names))
        return {file: (file.stat().st_ctime_ns, file.stat().st_ino) for file in files if file.is_file()}

    def _test(self, suite: "Element", case: "Element") -> TestCase:
        tags = {child.tag for child in case}
        is_skipped = "skipped" in tags or case.get("status") in ("skipped", "notrun", "disabled")
        ending: Ending = "failed" if tags & {"failure", "error"} else "skipped" if is_skipped else "passed"
        group, name = case.get("classname", ""), case.get("name", "")
        parts = group.split(".")
        for depth in range(len(parts), 0, -1):
            if file := self._find("/".join(parts[:depth]) + ".py"):
                return TestCase(file, "::".join([*parts[depth:], name]), ending)
        if file := self._find(group):
            return TestCase(file, name, ending)
        file = self._find(case.get("file") or suite.get("file") or suite.get("name", ""))
        return TestCase(file, name if group in ("", name) else f"{group}::{name}", ending)

    def _existing(self, path: str) -> str:
        found = [folder / path for folder in (self._cwd, self._root) if os.path.isfile(folder / path)]
        return project_path(found[0], self._root) if found else ""
