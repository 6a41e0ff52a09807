"""Due dates as people type them."""

from datetime import date, timedelta

NAMED = {"today": "+0", "tomorrow": "+1"}


def parse_due(text: str, today: date) -> date:
    written = NAMED.get(text, text)
    try:
        if written.startswith("+"):
            return today + timedelta(days=int(written))
        return date.fromisoformat(written)
    except (ValueError, OverflowError):
        raise ValueError(f"'{text}' is not a date. Write YYYY-MM-DD, today, tomorrow or +N.") from None
