"""Plain aligned columns, and the figures that go in them."""

from collections.abc import Collection, Sequence

from dodo_flow.base.text import visible_line
from dodo_flow.cli.output import say


def say_table(heading: Sequence[str], rows: Sequence[Sequence[object]], *, right: Collection[str] = ()) -> None:
    """Print aligned columns. `right` names the columns that hold numbers."""
    lines = [list(heading), *([visible_line(str(cell)) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        cells = zip(heading, line, widths, strict=True)
        say("  ".join((str.rjust if name in right else str.ljust)(cell, width) for name, cell, width in cells).rstrip())


def dollars(usd: float | None) -> str:
    return "unknown" if usd is None else f"${usd:.4f}" if 0 < usd < 0.1 else f"${usd:,.2f}"


def tokens(number: int | None) -> str:
    return "unknown" if number is None else f"{number:,}"


def duration(seconds: float | None) -> str:
    if seconds is None:
        return ""
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes}m{rest:02}s" if minutes else f"{seconds:.1f}s"
