import unittest

from tests.page import page


class Loaves(unittest.TestCase):
    def test_the_opening_days_are_in_order(self):
        assert [day.text for day in page().iter("h3")] == ["Thursday", "Friday", "Saturday"]

    def test_every_day_has_loaves_with_prices(self):
        for day in page().iter("article"):
            loaves, prices = day.findall("dl/dt"), day.findall("dl/dd")
            assert loaves
            assert len(loaves) == len(prices)
