import unittest

from tests.page import page


class Page(unittest.TestCase):
    def test_it_names_the_shop(self):
        assert page().findtext(".//h1") == "The Corner Bakery"
