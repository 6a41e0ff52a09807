"""A plan's `must_haves`. Truths are for the verifier; artifacts and key links become checks that flow runs."""

import re
from collections.abc import Callable, Iterator
from pathlib import PurePosixPath
from shlex import quote

from msgspec import Struct, field

from dodo_flow.base import patterns
from dodo_flow.base.commands import Check, Text, regex_fault
from dodo_flow.base.errors import Fault, Finding
from dodo_flow.base.settings.workflow_language import OneOrMore, as_list
from dodo_flow.documents.markdown.front_matter import front_matter


class RequiredFile(Struct, forbid_unknown_fields=True):
    path: Text
    provides: str = ""
    min_lines: int = 0
    exports: OneOrMore = []
    contains: OneOrMore = []


class KeyLink(Struct, forbid_unknown_fields=True):
    source: Text = field(name="from")
    to: Text
    via: str = ""
    pattern: str = ""


class MustHaves(Struct, forbid_unknown_fields=True):
    truths: list[str] = []
    artifacts: list[RequiredFile] = []
    key_links: list[KeyLink] = []


class _FrontMatter(Struct):
    must_haves: MustHaves = field(default_factory=MustHaves)


def read_must_haves(path: str, text: str) -> MustHaves:
    found = file.convert(_FrontMatter)[0] if (file := front_matter(path, text)) else None
    return found.must_haves if found else MustHaves()


def check_must_haves(path: str, text: str, *, will_exist: Callable[[str], bool], strict: bool) -> list[Finding]:
    if (file := front_matter(path, text)) is None:
        stray = re.search(r"(?m)^must_haves:", text)
        remedy = "Start the file with '---', then `must_haves:` with `truths`, `artifacts` and `key_links`, then '---'."
        return [Finding(path, 1, "there is no front matter", remedy)] if strict or stray else []
    found, findings = file.convert(_FrontMatter)
    # Other keys are allowed here, so one that is nearly right would silently turn every check off.
    for key in file.data if found else ():
        if key != "must_haves" and re.fullmatch(r"(?i)must.?haves?|truths|artifacts|key.links", key):
            remedy = "Write `must_haves:`, with `truths`, `artifacts` and `key_links` indented under it."
            findings.append(file.finding([key], f"'{key}' is not read here", remedy))
    if findings or found is None:
        return findings
    faults = _faults(found.must_haves, will_exist, strict=strict)
    return [file.finding(["must_haves", *where], message, remedy) for where, message, remedy in faults]


def checks_for(wanted: MustHaves) -> Iterator[Check]:
    for artifact in wanted.artifacts:
        path = quote(artifact.path)
        yield Check(f"test -s {path}")
        if artifact.min_lines:
            yield Check(f"test \"$(grep -c '' < {path})\" -ge {artifact.min_lines}")
        # grep would take the lines of a text one by one, and be content with any of them.
        for flags, texts in (("-qwF", artifact.exports), ("-qF", artifact.contains)):
            lines = (line.strip() for text in as_list(texts) for line in text.splitlines() if line.strip())
            yield from (Check(f"grep {flags} -e {quote(line)} < {path}") for line in lines)
    for link in wanted.key_links:
        command = f"cat < {quote(link.source)} # must reach {' '.join(link.to.split())}"
        yield Check(command, stdout_matches=link.pattern or re.escape(PurePosixPath(link.to).stem or link.to))


def _faults(wanted: MustHaves, will_exist: Callable[[str], bool], *, strict: bool) -> Iterator[Fault]:
    if strict and not wanted.truths:
        yield (), "`must_haves` has no `truths`", "List what a user can observe once the goal is met."
    places = [
        *((("artifacts", index, "path"), each.path) for index, each in enumerate(wanted.artifacts)),
        *((("key_links", index, "from"), each.source) for index, each in enumerate(wanted.key_links)),
    ]
    for where, path in places:
        if path.startswith(("/", "~")) or patterns.leaves_project(path):
            yield where, f"'{path}' is outside the project", "Give a path relative to its root."
        elif strict and not will_exist(path.removeprefix("./")):
            yield where, f"{path} does not exist, and no task writes it", "Add it to a task's Files, or correct it."
    for index, link in enumerate(wanted.key_links):
        if why := regex_fault(link.pattern):
            message = f"'pattern' is not a regular expression ({why})"
            yield ("key_links", index, "pattern"), message, "Escape its special characters."
