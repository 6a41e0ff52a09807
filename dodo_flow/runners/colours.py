"""Test runners and installers colour what they print, some even when it goes to no terminal."""

from dodo_flow.base.lazy_pattern import lazy_pattern

_STYLE = lazy_pattern(r"\x1b(?:\[[0-9;?]*[A-Za-z]|\(B)")


def uncoloured(output: str) -> str:
    """Without the codes that set a colour or move the cursor."""
    return _STYLE.sub("", output)
