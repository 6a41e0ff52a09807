"""`openspec/lessons.md`: what debugging taught, and which of it bears on a new piece of work."""

import re
from collections.abc import Sequence
from itertools import count

from msgspec import Struct

from dodo_flow.base import patterns
from dodo_flow.base.text import visible
from dodo_flow.documents.markdown.structure import outline

_TITLE = re.compile(r"L-(\d+)\b")
_MOST_LESSONS = 5
_SHARED_WORDS_NEEDED = 2
_COMMON_WORDS = frozenset(
    ("after", "because", "before", "change", "check", "checks", "code", "could", "does", "every", "exited", "fails")
) | frozenset(
    ("from", "have", "into", "only", "shall", "should", "test", "tests", "that", "then", "this", "when", "with")
)


class BugReport(Struct):
    """What an investigator says of its fix."""

    symptom: str = ""
    root_cause: str = ""
    fix: str = ""
    regression_test: str = ""
    lesson: str = ""
    tags: list[str] = []


def with_report(data: bytes | None, title: str, report: BugReport) -> bytes:
    parts = {
        "Symptom": report.symptom,
        "Root cause": report.root_cause,
        "Fix": report.fix,
        "Regression test": report.regression_test,
    }
    body = "".join(f"- **{name}:** {_one_line(text) or 'Not stated.'}\n" for name, text in parts.items())
    return (data or b"# Debugging\n") + f"\n## {title}\n\n{body}".encode()


def with_lesson(data: bytes | None, report: BugReport, *, origin: str, files: Sequence[str]) -> bytes:
    title = _one_line(report.lesson or report.root_cause or report.symptom)[:100]
    tags = ", ".join(re.findall(r"\w+", " ".join(report.tags))[:4])
    fields = {
        "First seen": origin,
        "Status": "active",
        "Files": ", ".join(f"`{path}`" for path in files),
        "Keywords": ", ".join(_words(f"{report.root_cause} {report.lesson}")[:12]),
        "Situation": report.symptom,
        "Why it failed": report.root_cause,
        "What to do now": report.lesson or report.fix,
    }
    heading = f"### L-{_next_number(data or b''):03} · {f'[{tags}] ' if tags else ''}{title}"
    body = "".join(f"- **{name}:** {_one_line(text)}\n" for name, text in fields.items() if text)
    return (data or b"# Lessons\n") + f"\n{heading}\n\n{body}".encode()


def with_both(ancestor: bytes, ours: bytes, theirs: bytes) -> bytes | None:
    """`theirs`, followed by the lessons that `ours` has added, renumbered. None if `ours` did more than add."""
    if not ours.startswith(kept := ancestor or b"# Lessons\n"):
        return None
    numbers = count(_next_number(theirs))
    added = re.sub(rb"(?m)^(#+ L-)\d+", lambda found: b"%s%03d" % (found[1], next(numbers)), ours[len(kept) :])
    return (theirs or b"# Lessons\n") + added


def matching_lessons(text: str, *, writes: Sequence[str], subject: str) -> list[str]:
    """The active lessons about these files, or that share words with `subject`; the closest first."""
    document, words = outline(text), set(_words(subject))
    scored = []
    for index, heading in enumerate(document.headings):
        body = document.body(index) if _TITLE.match(heading.title) else ""
        if not body or not (_field(body, "status") or "active").casefold().startswith("active"):
            continue
        files = re.findall(r"[^`,\s][^`,]*", _field(body, "files"))
        same_files = sum(patterns.matches(path, writes) for path in files)
        same_words = len(words.intersection(_words(_field(body, "keywords") or heading.title)))
        if same_files or same_words >= _SHARED_WORDS_NEEDED:
            scored.append((same_files, same_words, index, f"{heading.title}\n{body}"))
    return [lesson for *_, lesson in sorted(scored, reverse=True)[:_MOST_LESSONS]]


def _next_number(data: bytes) -> int:
    return max(map(int, re.findall(rb"(?m)^#+ L-(\d{1,9})", data)), default=0) + 1


def _field(body: str, name: str) -> str:
    found = re.search(rf"(?im)^[-*+_ ]*+{name}[*_]*:[*_]* *(.*)", body)
    return found[1] if found else ""


def _words(text: str) -> list[str]:
    return [word for word in dict.fromkeys(re.findall(r"[^\W\d]\w{3,}", text.casefold())) if word not in _COMMON_WORDS]


def _one_line(text: str) -> str:
    return visible(" ".join(text.split()))[:1000]
