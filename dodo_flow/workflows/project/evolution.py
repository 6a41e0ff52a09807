"""From archived changes to EVOLUTION.md, by way of a draft that has one section for each change."""

from collections.abc import Collection

from dodo_flow.documents.markdown.report import Report, says_nothing, word
from dodo_flow.documents.markdown.structure import outline

KINDS = ("Abstraction", "Decision", "Contract", "Dependency", "Prohibition")

_TITLE = "# Evolution\n\nWhat archived changes settled for the project, oldest first. A person agreed to each entry.\n"


def lasting_part(design: str) -> str:
    """A design's own takeaways or, as few designs have any, its decisions."""
    document = outline(design)
    for name in ("takeaway", "decision"):
        for index, heading in enumerate(document.headings):
            if heading.level > 1 and name in heading.title.casefold() and (body := document.body(index)):
                return body
    return ""


def check_takeaways(report: Report, archived: Collection[str], recorded: Report) -> None:
    """Check a draft's sections and items. `recorded` is EVOLUTION.md, which may name changes no longer archived."""
    known, seen = {*map(word, archived), *_titles(recorded)}, set()
    for section in report.sections(2):
        if (name := word(section.title)) in seen:
            report.fault(section.line, f"'{section.title}' is repeated", "Give each change one section.")
        elif name not in known:
            report.fault(section.line, f"'{section.title}' is no archived change", "Use its folder's name.")
        seen.add(name)
        if says_nothing(section.text.strip() or "empty"):
            continue
        items = section.items()
        if not items:
            report.fault(section.line, f"'{section.title}' has no list", "List its takeaways, or write 'None.'")
        for item in items:
            kind, _, text = item.text.partition(":")
            if word(kind) not in map(word, KINDS) or says_nothing(text):
                report.fault(item.line, "this takeaway has no kind", f"Start it with one of: {':, '.join(KINDS)}:")


def check_coverage(report: Report, changes: Collection[str], recorded: Report) -> None:
    covered = _titles(report) | _titles(recorded)
    for name in changes:
        if word(name) not in covered:
            report.fault(1, f"{name} has no section", f"Add '## {name}', with 'None.' if nothing lasts.")


def appended(recorded: Report, draft: Report) -> str:
    """What is to be added at the end of `recorded`: the draft's sections that it lacks, empty ones aside."""
    settled = _titles(recorded)
    entries = "".join(
        f"\n## {section.title}\n\n{section.text.strip()}\n"
        for section in draft.sections(2)
        if word(section.title) not in settled and not says_nothing(section.text)
    )
    if not recorded.text.strip():
        return _TITLE + entries
    return f"\n{entries}" if entries and not recorded.text.endswith("\n") else entries


def _titles(report: Report) -> set[str]:
    return {word(section.title) for section in report.sections(2)}
