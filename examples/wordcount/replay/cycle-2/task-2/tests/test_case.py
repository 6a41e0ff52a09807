import unittest

from wordcount.ranking import commonest


class Case(unittest.TestCase):
    def test_case_is_ignored(self):
        assert commonest(["The", "the"], 1) == [("the", 2)]
