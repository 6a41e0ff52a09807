"""The frontend example, as test material."""

from dodo_flow.base.files import bundled

EXAMPLE = bundled("examples") / "bakery"
DESIGN = (EXAMPLE / "replay/answers/ui-design/ui-design.md").read_text()


def edited(old, new, text=DESIGN):
    assert old in text
    return text.replace(old, new, 1)
