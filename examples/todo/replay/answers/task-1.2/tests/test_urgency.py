from datetime import date, timedelta
from unittest import TestCase

from todo.urgency import mark

SOON_DAYS = 3
TODAY = date(2030, 1, 31)


class DueSoon(TestCase):
    def test_the_window_includes_its_last_day(self):
        assert mark(TODAY + timedelta(SOON_DAYS), TODAY) == "soon"
        assert mark(TODAY + timedelta(SOON_DAYS + 1), TODAY) == ""

    def test_an_item_is_overdue_from_the_day_after(self):
        assert mark(TODAY, TODAY) == "soon"
        assert mark(TODAY - timedelta(1), TODAY) == "overdue"
