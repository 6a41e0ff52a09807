import sys

from wordcount.words import words_in

print(len(words_in(sys.stdin.read())))
