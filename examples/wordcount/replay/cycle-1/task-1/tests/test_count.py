import unittest

from wordcount.words import words_in


class Words(unittest.TestCase):
    def test_punctuation_parts_words_and_an_apostrophe_does_not(self):
        assert words_in("Well,don't!") == ["Well", "don't"]
