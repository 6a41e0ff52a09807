"""The checks of `ui-design.md`, V1 to V7."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from dodo_flow.base.errors import Finding, suggest
from dodo_flow.documents import ui_colors
from dodo_flow.documents.markdown import LIST_MARKER, Outline, outline
from dodo_flow.documents.ui_design import Pair, UiDesign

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
_HEX_VALUE = re.compile(r"(?i)(?:--[\w-]{1,80}:|\|)[ \t`]*+(#(?:[\da-f]{8}|[\da-f]{6}|(?!\d{3})[\da-f]{3}))`? *[;|]")
_ROW = re.compile(rf"(?m)^(?:\||{LIST_MARKER} )(.*)")


def check_design(path: str, text: str) -> list[Finding]:
    design = UiDesign(path, text)
    document = outline(design.body)
    findings = [
        *design.faults,
        *_declarations(design),
        *_color_formats(design),
        *_fonts(design),
        *_components(path, document),
        *_required(path, document, "Placeholder Strategy", "V5: ", "say what stands in for missing images and data"),
        *_categories(path, document),
        *_required(path, document, "Accessibility Guidelines", "V7: ", "say how WCAG AA is met"),
        *_contrasts(design),
    ]
    return sorted(findings, key=lambda finding: finding.line)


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


def _color_formats(design: UiDesign) -> Iterator[Finding]:
    for name, token in design.colors.items():
        if not (ui_colors.parse(token.value) and token.value.lower().startswith("oklch(")):
            yield design.source.finding(token.where, f"V1: the colour '{name}' is not OKLCH", _rewrite(token.value))
    for number, line in enumerate(design.body.split("\n"), 1):
        # Beside its OKLCH value, a hex one is a record of what was, or a fallback.
        if "oklch(" not in line.lower() and (found := _HEX_VALUE.search(line)):
            yield Finding(design.path, number, f"V1: the colour {found[1]} is not OKLCH", _rewrite(found[1]))
    yield from _unquoted_colors(design)


def _unquoted_colors(design: UiDesign) -> Iterator[Finding]:
    """To YAML, `accent: #0a5` is a key and a comment, so the token would silently be missing."""
    for number, line in enumerate(design.front_matter.split("\n"), design.first_line):
        if found := re.match(r"\s++([\w-]+): +(#[\da-fA-F]{3,8})\s*$", line):
            yield Finding(design.path, number, f"V1: the colour '{found[1]}' is not OKLCH", _rewrite(found[2]))


def _rewrite(written: str) -> str:
    color = ui_colors.parse(written)
    return f"Write {ui_colors.as_oklch(color)}." if color else "Write lightness, chroma and hue: oklch(0.55 0.12 250)."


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
        yield Finding(path, _line(document, index), message, "Give each a heading, with its states.", "WARNING")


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
        yield Finding(path, _line(document, index), message, f"Add rows for: {', '.join(missing)}.", "WARNING")


def _required(path: str, document: Outline, title: str, code: str, purpose: str) -> Iterator[Finding]:
    index = _find(document, title)
    if index is None or not re.search(r"\w", re.sub(r"(?m)^#.*|^<!--.*", "", _visible_body(document, index))):
        message = f"{code}'{title}' is missing or empty"
        yield Finding(path, _line(document, index), message, f"Under '## {title}', {purpose}.")


def _contrasts(design: UiDesign) -> Iterator[Finding]:
    pairs = design.pairs()
    if design.colors and not any(pair.use == "text" for pair in pairs):
        remedy = "Under 'contrast', list the colours that meet: - {color: ink, on: paper}"
        yield design.source.finding(["contrast"], "V7: nothing says which colours text is set in and on", remedy)
    for pair, where in pairs.items():
        if fault := _contrast_fault(design, pair):
            yield design.source.finding(where, f"V7: {fault[0]}", fault[1])


def _contrast_fault(design: UiDesign, pair: Pair) -> tuple[str, str] | None:
    for name in (pair.color, pair.on):
        if name not in design.colors:
            return f"there is no colour '{name}'", suggest(name, design.colors)
    color, ground = (ui_colors.parse(design.colors[name].value) for name in (pair.color, pair.on))
    if color is None or ground is None:
        return None  # V1 reports it.
    if ground.alpha() < 1:
        return f"'{pair.on}' is translucent, so contrast on it is unknown", "Put text on an opaque colour."
    if (ratio := ui_colors.contrast(color, ground)) >= pair.minimum:
        return None
    lightness = ui_colors.lightness_for(color, ground, pair.minimum)
    return (
        f"'{pair.color}' on '{pair.on}' has a contrast of {ratio:.2f}:1, and WCAG AA needs {pair.minimum:g}:1",
        f"Change '{pair.on}', or make '{pair.color}' more opaque."
        if lightness is None
        else f"A lightness of {lightness:g} for '{pair.color}' would pass.",
    )


def _find(document: Outline, title: str) -> int | None:
    """Whatever the heading's level, case, numbering and punctuation."""
    wanted = _letters(title)
    return next(
        (index for index, each in enumerate(document.headings) if _letters(each.title).startswith(wanted)), None
    )


def _letters(title: str) -> str:
    return re.sub("[^a-z]", "", title.lower())


def _line(document: Outline, index: int | None) -> int:
    return 1 if index is None else document.headings[index].line


def _visible_body(document: Outline, index: int) -> str:
    return document.visible[document.headings[index].end : document.start_of(document.after(index))]


def _rows(document: Outline, index: int) -> list[str]:
    """A section's list items and table rows, without a table's head."""
    rows: list[str] = []
    for row in _ROW.findall(_visible_body(document, index)):
        if row.strip("|:- \t"):
            rows.append(row)
        else:
            del rows[-1:]
    return rows
