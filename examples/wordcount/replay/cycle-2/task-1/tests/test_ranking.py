import unittest

from wordcount.ranking import commonest


class Ranking(unittest.TestCase):
    def test_the_commonest_word_comes_first(self):
        assert commonest(["a", "b", "b"], 1) == [("b", 2)]
