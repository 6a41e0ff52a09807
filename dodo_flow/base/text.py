"""Text that people, agents and file names supply, as it is shown and compared."""

from dodo_flow.base.lazy_pattern import lazy_pattern

# C0 and C1 controls but for tab and newline, Unicode's line and paragraph separators, its Bidi_Control
# characters, and the surrogates by which Python holds a file name's undecodable bytes.
STEERING = lazy_pattern(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
# Unicode's Default_Ignorable_Code_Point.
_IGNORABLE = lazy_pattern(
    r"[\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f\u202a-\u202e\u2060-\u206f\u3164\ufe00-\ufe0f"
    r"\ufeff\uffa0\ufff0-\ufff8\U0001bca0-\U0001bca3\U0001d173-\U0001d17a\U000e0000-\U000e0fff]"
)


def visible(text: str) -> str:
    """`text` with an escape for each character that would move the cursor, set a colour or reorder what is read."""
    if text.isprintable():
        return text
    return STEERING.sub(lambda found: ascii(found[0])[1:-1], text)


def visible_line(text: str) -> str:
    """`visible(text)` with line breaks escaped too, for a name or a path, which must not start a line of its own."""
    return visible(text).replace("\n", "\\n")


def as_seen(name: str) -> str:
    """`name` as a reader sees it: in one Unicode form, with plain spaces, and without characters that show nothing."""
    if not name.isascii():
        import unicodedata

        name = unicodedata.normalize("NFC", _IGNORABLE.sub("", name))
    return " ".join(name.split())


def first_few(names: list[str], most: int) -> str:
    """The first `most` names, and how many more there are."""
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")
