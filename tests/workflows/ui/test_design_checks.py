import re
from html.parser import HTMLParser

import pytest

from dodo_flow.base.errors import UnreadableError
from dodo_flow.base.files import bundled, decode
from dodo_flow.workflows.ui.color_rules import check_colors
from dodo_flow.workflows.ui.colors import contrast, parse
from dodo_flow.workflows.ui.design import UiDesign
from dodo_flow.workflows.ui.preview import render
from dodo_flow.workflows.ui.rules import check_design
from tests.workflows.ui.bakery import DESIGN, edited

MUTED = "oklch(0.46 0.04 60)"


def findings(text):
    design = UiDesign("ui-design.md", text)
    return [*check_design(design), *check_colors(design)]


def emptied(title, filler=""):
    return re.sub(rf"(?s)(## {title}\n).*?(\n## )", rf"\1{filler}\2", DESIGN)


@pytest.mark.parametrize(
    "text",
    [
        DESIGN,
        decode("", b"\xef\xbb\xbf" + DESIGN.replace("\n", "\r\n").encode()),
        f"\n# A title on top\n\n{DESIGN}",
        re.sub(r"(?m)^## (.*)", lambda found: f"## 3. {found[1].upper()}", DESIGN),
        edited("Georgia, serif", "Interstate, Arial"),
        edited(MUTED, "OKLCH(46% 0.04 60deg)"),
        f"{DESIGN}\n| accent | #aa3311 | oklch(0.47 0.13 38) |\n",
    ],
    ids=["clean", "bom-crlf", "title", "numbered", "fallback font", "units", "old and new"],
)
def test_a_sound_design_passes_however_it_is_typed(text):
    assert findings(text) == []


@pytest.mark.parametrize(
    ("text", "code", "level", "at"),
    [
        (edited(MUTED, '"#695342"'), "V1", "ERROR", "#695342"),
        (edited(MUTED, "#695342"), "V1", "ERROR", "#695342"),
        (edited(MUTED, "oklch(dark)"), "V1", "ERROR", "oklch(dark)"),
        (f"{DESIGN}\n```css\n--link: #00f;\n```\n", "V1", "ERROR", "--link"),
        (edited("Georgia, serif", "Inter, serif"), "V2", "WARNING", "  body:"),
        (edited("tone: artisan", "tone:"), "V3", "ERROR", "tone:"),
        (edited("### Price\n", ""), "V4", "WARNING", "## Component Architecture"),
        (emptied("Placeholder Strategy", "<!-- later -->\n"), "V5", "ERROR", "## Placeholder"),
        (DESIGN.replace("| None |", "| |").replace("| 7 | Copy", "| 7 | Fun"), "V6", "WARNING", "## Anti"),
        (emptied("Accessibility Guidelines"), "V7", "ERROR", "## Accessibility"),
        (edited(MUTED, "oklch(0.53 0.04 60)"), "V7", "ERROR", "text-muted:"),
        (edited(MUTED, "oklch(0.46 0.04 60 / 0.88)"), "V7", "ERROR", "text-muted:"),
        (edited(", use: ui", ""), "V7", "ERROR", "color: border"),
        (edited("on: surface", "on: surfase"), "V7", "ERROR", "surfase"),
        (edited("contrast:", "  on-accent: oklch(0.6 0.1 38)\ncontrast:"), "V7", "ERROR", "on-accent"),
        (
            edited("contrast:", "  dark:\n    surface: oklch(0.2 0 0)\n    text: oklch(0.4 0 0)\ncontrast:"),
            "V7",
            "ERROR",
            "oklch(0.4 0 0)",
        ),
    ],
    ids=lambda value: value if len(value) < 30 else "",
)
def test_each_check_reports_its_own_fault_at_its_line(text, code, level, at):
    [finding] = findings(text)
    assert (finding.message[:2], finding.level) == (code, level)
    assert at in text.split("\n")[finding.line - 1]


def test_a_design_with_no_front_matter_is_refused():
    with pytest.raises(UnreadableError, match="V3"):
        findings(DESIGN.partition("\n---\n")[2])


def test_naming_no_text_colour_does_not_escape_the_contrast_check():
    text = re.sub(r"(?s)contrast:.*?typography:", "typography:", DESIGN).replace("  text", "  ink")
    assert "which colours text is set in" in findings(text)[0].message


@pytest.mark.parametrize(("color", "ratio"), [("#000", 21), ("#767676", 4.54), ("#777", 4.47), ("#00f", 8.59)])
def test_contrast_agrees_with_the_well_known_figures_on_white(color, ratio):
    assert contrast(parse(color), parse("oklch(1 0 0)")) == ratio


def test_the_remedies_for_colours_work():
    as_hex = edited(MUTED, '"#695342"')
    assert findings(edited('"#695342"', findings(as_hex)[0].remedy[6:-1], as_hex)) == []
    pale = edited(MUTED, "oklch(0.53 0.04 60)")
    lightness = re.search(r"0\.\d+", findings(pale)[0].remedy)[0]
    assert findings(edited("0.53", lightness, pale)) == []


def test_the_template_passes_once_filled_but_for_its_single_component():
    values = {"page colour": 0.98, "panel colour": 0.95, "colour of text on the accent": 0.98}
    text = re.sub(
        r"FLOW-FILL\((.*?)\)",
        lambda found: f"oklch({values.get(found[1], 0.3)} 0.02 80)" if "colour" in found[1] else "1",
        (bundled("templates") / "documents/ui-design.md").read_text(),
    )
    assert [finding.message[:2] for finding in findings(text)] == ["V4"]


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.attributes, self.words = set(), [], ""
        self.feed(render(UiDesign("ui-design.md", text)))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes += attributes

    def handle_data(self, data):
        self.words += data


def test_the_preview_shows_palette_contrast_and_type():
    page = Page(DESIGN)
    assert ("style", "background: #953a1c") in page.attributes
    assert "13.90:1" in page.words
    assert any("font-family: Georgia, serif; font-size: 1rem" in value for _, value in page.attributes)


def test_the_documents_words_stay_text_in_the_preview():
    markup = '"><b id=x>$title</b><script>1</script>'
    text = DESIGN
    for old in ("Weekly loaves", "A customer"):
        text = edited(old, markup, text)
    for old in ("artisan", "Georgia, serif", "0.5rem", "4px"):
        text = edited(f": {old}", f": '{markup}'", text)
    text = edited("size: 1rem", "size: '1rem; background: url(a.png)'", edited("  heading:", f"  '{markup}':", text))
    page, clean = Page(text), Page(DESIGN)
    assert page.tags == clean.tags
    assert {name for name, _ in page.attributes} == {name for name, _ in clean.attributes}
    assert not any("url(" in value or "script" in value for _, value in page.attributes)
    assert page.words.count(markup) == 8


def test_keys_and_names_are_read_in_any_of_their_usual_spellings():
    front = (
        "Tone: calm\nColours: {onPrimary: a, Primary: b, text_muted: c, Surface: d}\n"
        "Contrast: [{color: Primary, on: Surface}]\ntypography: {body: {fontFamily: Inter, line_height: 2}}"
    )
    design = UiDesign("ui-design.md", f"# Title\n\n---\n{front}\n---\n## Body\n")
    pairs = [(pair.color, pair.on) for pair in design.pairs()]
    assert pairs == [("onPrimary", "Primary"), ("text_muted", "Surface"), ("Primary", "Surface")]
    assert (design.tone, design.typography["body"].family, design.typography["body"].line_height) == (
        "calm",
        "Inter",
        "2",
    )
    assert design.body == "# Title" + "\n" * 8 + "## Body\n"
