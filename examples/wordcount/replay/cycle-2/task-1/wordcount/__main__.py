import argparse
import sys

from wordcount.ranking import commonest
from wordcount.words import words_in

parser = argparse.ArgumentParser("wordcount")
parser.add_argument("--top", type=int, metavar="N", help="show the N commonest words")
top = parser.parse_args().top
words = words_in(sys.stdin.read())

if top is None:
    print(len(words))
else:
    for word, count in commonest(words, top):
        print(word, count)
