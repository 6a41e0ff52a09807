"""Reads the output of `cargo test`, which has no report on stable Rust."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, cached_property
from pathlib import Path

from dodo_flow.base.lazy_pattern import lazy_pattern
from dodo_flow.runners.colours import uncoloured
from dodo_flow.runners.results import Ending, TestCase, TestReport, project_path

_RUNNER = "cargo test"
_BINARY = lazy_pattern(r"^ +(?:Running (?:unittests )?(\S+\.rs) \(.*?([\w-]+)-\w+\)|Doc-tests \S+)$", re.MULTILINE)
_START = lazy_pattern(r"^running \d+ tests?$", re.MULTILINE)
_TEST = lazy_pattern(r"^test (\S+(?: - .*?\(line \d+\))?)(?: - [a-z ]+)? \.\.\. (ignored|FAILED)?", re.MULTILINE)
_TOTALS = lazy_pattern(r"^test result: \w+\. (\d+) passed; (\d+) failed", re.MULTILINE)
_FAILURES = lazy_pattern(r"^failures:\n((?:    .+\n)+)\ntest result", re.MULTILINE)
_DOC_TEST = lazy_pattern(r"(\S+) - (.*?) ?\(line \d+\)")
_NOT_COMPILED = lazy_pattern(r'^error: could not compile `\S+` \((?:test "|.* test\))', re.MULTILINE)
_FAULT = lazy_pattern(r"^error.*\n +--> (\S+\.rs):\d", re.MULTILINE)


def reports(root: Path, cwd: Path, command: str, stdout: str, stderr: str) -> Iterator[TestReport]:
    """Nothing for `cargo test --quiet`, which prints a dot in place of each name."""
    stdout, stderr = uncoloured(stdout), uncoloured(stderr)
    both, sources = f"{stdout}\n{stderr}", _Sources(root, cwd)
    if _NOT_COMPILED.search(both):
        yield TestReport(_RUNNER, [TestCase(sources.named(file), "", "failed") for file in _FAULT.findall(both)])
    binaries, runs = _BINARY.findall(both), _START.split(stdout)[1:]
    if not runs or not (binaries or "cargo" in command):
        return
    if len(binaries) != len(runs):
        binaries = [("", "")] * len(runs)
    tests = []
    for (entry, crate), run in zip(binaries, runs, strict=True):
        endings, totals = _endings(run), _TOTALS.findall(run)
        if not endings and totals and totals[-1] != ("0", "0"):
            return
        tests += [TestCase(*sources.place(entry, crate, name), ending) for name, ending in endings.items()]
    yield TestReport(_RUNNER, tests)


def _endings(run: str) -> dict[str, Ending]:
    """What a test prints can come between its name and `ok`, so a pass is a test that the summary does not list."""
    failed = {line.strip() for block in _FAILURES.findall(run)[-1:] for line in block.splitlines()}
    finished = bool(_TOTALS.search(run))
    return {
        name: "skipped" if word == "ignored" else "failed" if word or name in failed or not finished else "passed"
        for name, word in _TEST.findall(run)
    }


class _Sources:
    """Finds a test's file. cargo names only the file that a binary starts from, and from the folder of its package."""

    def __init__(self, root: Path, cwd: Path) -> None:
        self._root, self._cwd = root, cwd
        self._functions = cache(lambda file: set(re.findall(r"\bfn (\w+)", file.read_text("utf-8", "replace"))))

    def named(self, path: str) -> str:
        found = [folder / path for folder in (self._cwd, *self._packages) if (folder / path).is_file()]
        return project_path(found[0], self._root) if found else ""

    def place(self, entry: str, crate: str, name: str) -> tuple[str, str]:
        if documented := _DOC_TEST.fullmatch(name):
            return self.named(documented[1]), f"{documented[2]} (doc)".strip()
        *modules, function = name.split("::")
        holding: dict[bool, list[tuple[Path, int]]] = defaultdict(list)
        for package in self._packages if entry else ():
            if (package / entry).is_file():
                file, depth = _module_file(package / entry, modules)
                holding[function in self._functions(file)].append((file, depth))
        found = holding[True] or holding[False]
        if not found:
            return "", name
        file, depth = max(found, key=lambda each: crate in str(each[0]).replace("-", "_").split(os.sep))
        return project_path(file, self._root), "::".join([*modules[depth:], function])

    @cached_property
    def _packages(self) -> list[Path]:
        packages = []
        for folder, folders, files in os.walk(self._root):
            folders[:] = sorted(name for name in folders if name[0] != "." and name not in ("target", "node_modules"))
            if "Cargo.toml" in files:
                packages.append(Path(folder))
        return sorted(packages, key=lambda package: not package.is_relative_to(self._cwd))


def _module_file(entry: Path, modules: list[str]) -> tuple[Path, int]:
    """The file of the innermost module that has one, and how many of `modules` lead to that file."""
    for depth in range(len(modules), 0, -1):
        module = entry.parent.joinpath(*modules[:depth])
        for file in (module.with_suffix(".rs"), module / "mod.rs"):
            if file.is_file():
                return file, depth
    return entry, 0
