"""Text that people, agents and file names supply, as it is shown and compared."""

from dodo_flow.base.lazy_pattern import lazy_pattern

# C0 and C1 controls but for tab and newline, Unicode's line and paragraph separators, its Bidi_Control
# characters, and the surrogates by which Python holds a file name's undecodable bytes.
_STEERING = lazy_pattern(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def visible(text: str) -> str:
    """`text` with an escape for each character that would move the cursor, set a colour or reorder what is read."""
    return _STEERING.sub(lambda found: ascii(found[0])[1:-1], text)


def visible_line(text: str) -> str:
    """`visible`, for a name or a path, which must not start a line of its own."""
    return visible(text).replace("\n", "\\n")
