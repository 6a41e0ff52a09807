"""Reads `go test`: the verbose output that `probes/go-exec.sh` kept, and what go says of packages that did not run."""

import re
import shlex
from collections.abc import Iterator
from pathlib import Path

from dodo_flow.base.lazy_pattern import lazy_pattern
from dodo_flow.runners.results import Ending, TestCase, TestReport, project_path

_RUNNER = "go test"
_ENDINGS: dict[str, Ending] = {"PASS": "passed", "FAIL": "failed", "SKIP": "skipped"}
_STARTED = lazy_pattern(r"=== RUN   (\S+)")
_ENDED = lazy_pattern(r"--- (PASS|FAIL|SKIP): (\S+) \(\d")
_FUNCTION = lazy_pattern(r"^func (\w+)\(", re.MULTILINE)
_NOT_RUN = lazy_pattern(r"^(?:FAIL|\? +)\t\S+\s\[(build failed|setup failed|no test files)\]$", re.MULTILINE)
_FAULT = lazy_pattern(r"^(\S+_test\.go):\d+:\d+: ", re.MULTILINE)


def export_flags(script: Path) -> str:
    """A shell's line that adds to GOFLAGS. A cached result would not run `script`.

    The user's own flags come last, and so win. They may be those that `go env -w` saved, which the variable hides.
    """
    if {"'", '"'} & set(str(script)):
        return ""
    ours = shlex.quote(f"-count=1 '-exec=sh \"{script}\"' ")
    return f'export GOFLAGS={ours}"${{GOFLAGS:-$(GOTOOLCHAIN=local go env GOFLAGS 2>/dev/null)}}"'


def reports(records: Path, root: Path, cwd: Path, stdout: str, stderr: str) -> Iterator[TestReport]:
    for log in sorted(records.glob("go-*.txt")):
        folder, _, output = log.read_text("utf-8", "replace").partition("\n")
        files = {
            function: project_path(file, root)
            for file in Path(folder).glob("*_test.go")
            for function in _FUNCTION.findall(file.read_text("utf-8", "replace"))
        }
        # A test that starts and never ends was stopped by a panic, an exit or a time limit.
        endings = dict.fromkeys(_STARTED.findall(output), _ENDINGS["FAIL"])
        endings |= {name: _ENDINGS[word] for word, name in _ENDED.findall(output) if name in endings}
        tests = [TestCase(files.get(name.partition("/")[0], ""), name, ending) for name, ending in endings.items()]
        yield TestReport(_RUNNER, tests)
    if _NOT_RUN.search(stdout):
        broken = [cwd / file for file in _FAULT.findall(stdout + stderr)]
        yield TestReport(
            _RUNNER, [TestCase(project_path(file, root), "", "failed") for file in broken if file.exists()]
        )
