"""`ui-preview.html`: a design's palette, contrast, type and spacing on one page that needs no network."""

import re
from collections.abc import Iterable, Mapping
from html import escape
from string import Template

from coloraide import Color

from dodo_flow.base.files import bundled
from dodo_flow.documents.markdown.structure import outline
from dodo_flow.workflows.ui.colors import as_oklch, contrast, on_screen, parse
from dodo_flow.workflows.ui.design import Pair, TypeStyle, UiDesign

_SPECIMEN = "Sphinx of black quartz, judge my vow"
_SAMPLES = {"text": "Body text", "large": "Large text", "ui": ""}
# Names, numbers and arithmetic. A value with anything else could end its declaration, or fetch something.
_PLAIN_VALUE = re.compile(r"(?:(?:clamp|calc|min|max)\(|[\w .,%+*)-]|/(?!\*)|\"[\w .-]*\"|'[\w .-]*')++")


def render(design: UiDesign) -> str:
    colors = {name: color for name, token in design.colors.items() if (color := parse(token.value))}
    pairs = [pair for pair in design.pairs() if pair.color in colors and pair.on in colors]
    page = next((pair for pair in pairs if pair.use == "text"), None)
    title, direction = _introduction(design)
    display = next(iter(design.typography.values()), TypeStyle())
    sections = [
        _section("Palette", "tiles", (_swatch(name, color) for name, color in colors.items())),
        _section("Contrast", "tiles", (_pairing(pair, colors) for pair in pairs)),
        _section("Type", "rows", (_specimen(name, style) for name, style in design.typography.items())),
        _section("Spacing", "rows bars", (_space(name, token.value) for name, token in design.spacing.items())),
        _section("Corners", "tiles", (_corner(name, token.value) for name, token in design.radius.items())),
    ]
    return Template((bundled("templates") / "ui/preview.html.in").read_text(encoding="utf-8")).substitute(
        title=escape(title),
        title_style=_style({"font-family": display.family, "font-weight": display.weight}),
        tone=escape(design.tone),
        direction=escape(direction),
        ground=_css(colors[page.on]) if page else "Canvas",
        ink=_css(colors[page.color]) if page else "CanvasText",
        sections="".join(sections),
    )


def _introduction(design: UiDesign) -> tuple[str, str]:
    """The title, and the first paragraph of the visual direction."""
    document = outline(design.body)
    title = next((each.title for each in document.headings if each.level == 1), "UI design")
    bodies = (document.body(i) for i, each in enumerate(document.headings) if "visual direction" in each.title.lower())
    return title, next(bodies, "").partition("\n\n")[0]


def _section(title: str, layout: str, items: Iterable[str]) -> str:
    listed = "".join(f"<li>{item}</li>\n" for item in items)
    return listed and f'<h2>{title}</h2>\n<ul class="{layout}">\n{listed}</ul>\n'


def _swatch(name: str, color: Color) -> str:
    label = _label(name, as_oklch(color), _css(color))
    return f'<div class="tile" style="background: {_css(color)}"></div>{label}'


def _pairing(pair: Pair, colors: Mapping[str, Color]) -> str:
    color, ground = colors[pair.color], colors[pair.on]
    ratio = contrast(color, ground)
    verdict = f"{ratio:.2f}:1, {'meets' if ratio >= pair.minimum else 'FAILS'} {pair.minimum:g}:1"
    tile = f'<div class="tile {pair.use}" style="color: {_css(color)}; background: {_css(ground)}">'
    return f"{tile}{_SAMPLES[pair.use]}</div>{_label(pair.color, f'on {pair.on}', verdict)}"


def _specimen(name: str, style: TypeStyle) -> str:
    measures = {
        "font-size": style.size,
        "font-weight": style.weight,
        "line-height": style.line_height,
        "letter-spacing": style.tracking,
    }
    label = _label(name, style.family, " / ".join(filter(None, measures.values())))
    return f'<div>{label}</div><p style="{_style({"font-family": style.family, **measures})}">{_SPECIMEN}</p>'


def _space(name: str, value: str) -> str:
    width = _style({"width": _length(value)})
    return f'<div>{_label(name, value)}</div><div class="bar" style="width: 0; {width}"></div>'


def _corner(name: str, value: str) -> str:
    return f'<div class="tile corner" style="{_style({"border-radius": _length(value)})}"></div>{_label(name, value)}'


def _length(value: str) -> str:
    return f"{value}px" if value.isdigit() else value


def _label(name: str, *details: str) -> str:
    return f"<b>{escape(name)}</b>" + "".join(f"<code>{escape(each)}</code>" for each in details if each)


def _style(declarations: Mapping[str, str]) -> str:
    return escape(
        "; ".join(f"{name}: {value}" for name, value in declarations.items() if _PLAIN_VALUE.fullmatch(value))
    )


def _css(color: Color) -> str:
    """The colour in CSS, exactly as it was when its contrast was computed."""
    return on_screen(color).to_string(hex=True)
