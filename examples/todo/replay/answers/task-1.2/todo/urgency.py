"""Which items need attention."""

from datetime import date

SOON_DAYS = 3


def mark(due: date, today: date) -> str:
    if due < today:
        return "overdue"
    return "soon" if (due - today).days <= SOON_DAYS else ""
