from collections import Counter


def commonest(words: list[str], n: int) -> list[tuple[str, int]]:
    return Counter(word.casefold() for word in words).most_common(n)
