from datetime import date
from unittest import TestCase

from todo.dates import parse_due

TODAY = date(2030, 1, 31)


class DateFormats(TestCase):
    def test_each_format_is_read(self):
        assert parse_due("2030-03-01", TODAY) == date(2030, 3, 1)
        assert parse_due("today", TODAY) == TODAY
        assert parse_due("tomorrow", TODAY) == date(2030, 2, 1)
        assert parse_due("+2", TODAY) == date(2030, 2, 2)

    def test_anything_else_is_refused_with_the_formats(self):
        with self.assertRaisesRegex(ValueError, "YYYY-MM-DD"):  # noqa: PT027
            parse_due("someday", TODAY)
