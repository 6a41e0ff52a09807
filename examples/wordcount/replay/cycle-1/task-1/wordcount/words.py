import re


def words_in(text: str) -> list[str]:
    return re.findall(r"\w+(?:'\w+)*", text)
