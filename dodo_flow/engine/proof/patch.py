"""A patch as the judge sees it: the files before and after, and trees that hold only a part of it."""

import re
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import PurePosixPath

from msgspec.structs import replace
from xxhash import xxh3_64_hexdigest

from dodo_flow.graph.fingerprints import Source
from dodo_flow.runners import sources
from dodo_flow.runners.results import TestCase
from dodo_flow.workspace import index
from dodo_flow.workspace.git import EXECUTABLE, REGULAR, Difference, Repository


class Patch:
    """From the tree `base` to `tree`. Paths are relative to the project's root."""

    def __init__(self, repository: Repository, base: str, tree: str, differences: Iterable[Difference]) -> None:
        self.base = base
        self.tree = tree
        self.files = {repository.to_project(each.path): each for each in differences}
        self._repository = repository
        self._text = cache(self._read)
        self._definition, self._is_vacuous = cache(sources.definition), cache(sources.is_vacuous)

    def before(self, path: str) -> str | None:
        """The text of one of the patch's files, or None where the file was absent."""
        return self._text(self.files[path].before)

    def after(self, path: str) -> str | None:
        return self._text(self.files[path].after)

    def adds(self, path: str) -> bool:
        return path in self.files and not self.files[path].before

    def only_adds_lines_to(self, path: str) -> bool:
        following = iter((self.after(path) or "").splitlines())
        return all(line in following for line in (self.before(path) or "").splitlines())

    def with_only(self, paths: Iterable[str]) -> str:
        """The base, with the patch's changes to these files and no others."""
        entries = {self.files[path].path: self.files[path].after for path in paths}
        return index.tree_with(self._repository, self.base, entries) if entries else self.base

    def without(self, paths: Iterable[str], *, emptied: Iterable[str] = ()) -> str:
        """The patched tree, with these files as they were in the base."""
        entries = {self.files[path].path: self.files[path].before for path in paths}
        entries |= {self.files[path].path: self._repository.store(b"") for path in emptied}
        return index.tree_with(self._repository, self.tree, entries)

    def writes(self, test: TestCase) -> bool:
        """Whether the patch is seen to add or alter the test's own code."""
        if test.file not in self.files:
            return False
        return self.adds(test.file) or self._code(test, self.before) != self._code(test, self.after)

    def reworks(self, test: TestCase) -> bool:
        """Whether the patch takes anything out of an existing test. Only a reader can tell that from gutting."""
        if test.file not in self.files or not test.name:
            return False
        before, after = (
            iter(re.findall(r"\w+|\S", self._code(test, each) or "")) for each in (self.before, self.after)
        )
        return self.defines(test) and not all(token in after for token in before)

    def creates(self, test: TestCase) -> bool:
        return self.writes(test) and (self.adds(test.file) or self._code(test, self.before) is None)

    def code_of(self, test: TestCase) -> str | None:
        return self._code(test, self.after) if test.file in self.files else None

    def stamp(self, test: TestCase) -> str:
        """A hash of the test's code as the patch leaves it, or "" if that code is not found in the patch's files."""
        return xxh3_64_hexdigest(code.encode()) if (code := self.code_of(test)) else ""

    def defines(self, test: TestCase) -> bool:
        return bool(self.stamp(test))

    def placed(self, test: TestCase, among: Iterable[str]) -> TestCase:
        """The test with its file, which some runners leave out."""
        places = () if test.file or not test.name else (replace(test, file=path) for path in among)
        return next(filter(self.defines, places), test)

    def leaves_vacuous(self, test: TestCase) -> bool:
        """Whether the test is in one of the patch's files, and cannot fail whatever the code does."""
        text = self.after(test.file) if test.file in self.files else None
        return text is not None and self._is_vacuous(test.file, text, whole(test).name)

    def _code(self, test: TestCase, version: Callable[[str], str | None]) -> str | None:
        return self._definition(test.file, version(test.file) or "", whole(test).name)

    def _read(self, entry: str) -> str | None:
        return Source(self._repository.blob(entry) or b"").text if entry.startswith((REGULAR, EXECUTABLE)) else None


def whole(test: TestCase) -> TestCase:
    """The test function of which `test` may be one case. The ids of cases change whenever a table is edited."""
    separator = {".py": "[", ".go": "/"}.get(PurePosixPath(test.file).suffix)
    return replace(test, name=test.name.partition(separator)[0]) if separator else test


def named(test_id: str) -> TestCase:
    """The passing test that a receipt records under this id."""
    file, _, name = test_id.partition("::")
    return TestCase(file, name, "passed")
