"""The checks of `ui-design.md`, V2 to V7, short of those that compute with colours."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from dodo_flow.base.errors import Finding
from dodo_flow.documents.markdown.structure import LIST_MARKER, Outline, outline
from dodo_flow.workflows.ui.design import UiDesign

MIN_COMPONENTS = 5
MIN_CATEGORIES = 6

_DEFAULT_FONTS = ("inter", "roboto", "arial")
_CATEGORIES = {
    "typography": "typ|font",
    "colour": "colou?r",
    "shadow": "shadow",
    "border": "border",
    "motion": "motion",
    "layout": "layout",
    "copy": "copy",
    "components": "component",
}
_ROW = re.compile(rf"(?m)^(?:\||{LIST_MARKER} )(.*)")


def check_design(design: UiDesign) -> list[Finding]:
    path, document = design.path, outline(design.body)
    return [
        *design.faults,
        *_declarations(design),
        *_fonts(design),
        *_components(path, document),
        *_required(path, document, "Placeholder Strategy", "V5: ", "say what stands in for missing images and data"),
        *_categories(path, document),
        *_required(path, document, "Accessibility Guidelines", "V7: ", "say how WCAG AA is met"),
    ]


def check_restyle(path: str, text: str) -> list[Finding]:
    document = outline(UiDesign(path, text).body)
    return list(_required(path, document, "Old and New", "", "list each token with its old and its new value"))


def _declarations(design: UiDesign) -> Iterator[Finding]:
    if not design.tone:
        yield design.source.finding(["tone"], "V3: no tone is declared", "Add one, such as 'tone: editorial'.")
    for key, tokens in (("colors", design.colors), ("typography", design.typography), ("spacing", design.spacing)):
        if not tokens:
            remedy = "Give each token a name and a value. Quote a value that starts with '#'."
            yield design.source.finding([key], f"the front matter has no tokens under '{key}'", remedy)


def _fonts(design: UiDesign) -> Iterator[Finding]:
    for name, style in design.typography.items():
        # Later names are fallbacks, for which a font that everyone has is right.
        first = style.family.split(",")[0].strip("'\" ")
        if first.casefold().removesuffix(" variable") in _DEFAULT_FONTS:
            message = f"V2: '{name}' is set in {first}, which is everyone's default"
            remedy = "Choose a face for the tone, unless the product already uses this one."
            yield replace(design.source.finding(["typography", name], message, remedy), level="WARNING")


def _components(path: str, document: Outline) -> Iterator[Finding]:
    index = _find(document, "Component Architecture")
    count = 0
    if index is not None:
        within = range(index + 1, document.after(index))
        count = sum(bool(document.body(each)) for each in within if document.after(each) == each + 1)
        count = count or len(_rows(document, index))
    if count < MIN_COMPONENTS:
        message = f"V4: 'Component Architecture' describes {count} of at least {MIN_COMPONENTS} components"
        yield Finding(path, document.line_of(index), message, "Give each a heading, with its states.", "WARNING")


def _categories(path: str, document: Outline) -> Iterator[Finding]:
    index = _find(document, "Anti-AI-Slop Checklist")
    rows = [] if index is None else _rows(document, index)
    missing = [
        name
        for name, word in _CATEGORIES.items()
        if not any(re.match(rf"(?i)[\W\d_]*+(?:{word})[^|:]*+[|:]\W*\w", row) for row in rows)
    ]
    if (count := len(_CATEGORIES) - len(missing)) < MIN_CATEGORIES:
        message = f"V6: 'Anti-AI-Slop Checklist' answers for {count} of {len(_CATEGORIES)} categories"
        yield Finding(path, document.line_of(index), message, f"Add rows for: {', '.join(missing)}.", "WARNING")


def _required(path: str, document: Outline, title: str, code: str, purpose: str) -> Iterator[Finding]:
    index = _find(document, title)
    if index is None or not re.search(r"\w", re.sub(r"(?m)^#.*|^<!--.*", "", _visible_body(document, index))):
        message = f"{code}'{title}' is missing or empty"
        yield Finding(path, document.line_of(index), message, f"Under '## {title}', {purpose}.")


def _find(document: Outline, title: str) -> int | None:
    """The index of the heading with this title, whatever its level, case, numbering and punctuation."""
    wanted = _letters(title)
    return next(
        (index for index, each in enumerate(document.headings) if _letters(each.title).startswith(wanted)), None
    )


def _letters(title: str) -> str:
    return re.sub("[^a-z]", "", title.lower())


def _visible_body(document: Outline, index: int) -> str:
    return document.visible[document.headings[index].end : document.end_of(index)]


def _rows(document: Outline, index: int) -> list[str]:
    """A section's list items and table rows, without a table's head."""
    rows: list[str] = []
    for row in _ROW.findall(_visible_body(document, index)):
        if row.strip("|:- \t"):
            rows.append(row)
        else:
            del rows[-1:]
    return rows
