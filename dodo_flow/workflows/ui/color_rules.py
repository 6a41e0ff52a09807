"""The checks of `ui-design.md` that compute with colours: their format (V1) and their contrast (V7)."""

import re
from collections.abc import Iterator

from dodo_flow.base.errors import Finding, suggest
from dodo_flow.workflows.ui.colors import as_oklch, contrast, lightness_for, parse
from dodo_flow.workflows.ui.design import Pair, UiDesign

_HEX_VALUE = re.compile(r"(?i)(?:--[\w-]{1,80}:|\|)[ \t`]*+(#(?:[\da-f]{8}|[\da-f]{6}|(?!\d{3})[\da-f]{3}))`? *[;|]")


def check_colors(design: UiDesign) -> list[Finding]:
    return [*_color_formats(design), *_contrasts(design)]


def _color_formats(design: UiDesign) -> Iterator[Finding]:
    for name, token in design.colors.items():
        if not (parse(token.value) and token.value.lower().startswith("oklch(")):
            yield design.source.finding(token.where, f"V1: the colour '{name}' is not OKLCH", _rewrite(token.value))
    for number, line in enumerate(design.body.split("\n"), 1):
        # Beside its OKLCH value, a hex one is a record of what was, or a fallback.
        if "oklch(" not in line.lower() and (found := _HEX_VALUE.search(line)):
            yield Finding(design.path, number, f"V1: the colour {found[1]} is not OKLCH", _rewrite(found[1]))
    yield from _unquoted_colors(design)


def _unquoted_colors(design: UiDesign) -> Iterator[Finding]:
    """Findings for unquoted hex colours. To YAML, `accent: #0a5` is a key and a comment, so the token is lost."""
    for number, line in enumerate(design.head.split("\n"), 1):
        if found := re.match(r"\s++([\w-]+): +(#[\da-fA-F]{3,8})\s*$", line):
            yield Finding(design.path, number, f"V1: the colour '{found[1]}' is not OKLCH", _rewrite(found[2]))


def _rewrite(written: str) -> str:
    color = parse(written)
    return f"Write {as_oklch(color)}." if color else "Write lightness, chroma and hue: oklch(0.55 0.12 250)."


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
    color, ground = (parse(design.colors[name].value) for name in (pair.color, pair.on))
    if color is None or ground is None:
        return None  # V1 reports it.
    if ground.alpha() < 1:
        return f"'{pair.on}' is translucent, so contrast on it is unknown", "Put text on an opaque colour."
    if (ratio := contrast(color, ground)) >= pair.minimum:
        return None
    lightness = lightness_for(color, ground, pair.minimum)
    return (
        f"'{pair.color}' on '{pair.on}' has a contrast of {ratio:.2f}:1, and WCAG AA needs {pair.minimum:g}:1",
        f"Change '{pair.on}', or make '{pair.color}' more opaque."
        if lightness is None
        else f"A lightness of {lightness:g} for '{pair.color}' would pass.",
    )
