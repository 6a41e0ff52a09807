"""Splits JavaScript, TypeScript, Go and Rust into tokens, and pairs their brackets. That is enough to find a test."""

import re
from collections.abc import Iterator
from typing import Literal

from dodo_flow.base.lazy_pattern import lazy_pattern

Language = Literal["javascript", "go", "rust"]
_SCRIPTS = (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts")
LANGUAGES: dict[str, Language] = {".go": "go", ".rs": "rust", **dict.fromkeys(_SCRIPTS, "javascript")}

# A string that is never closed ends with its line or the file, so that no text is scanned twice.
_BLANK = r"(?P<blank>[\s\ufeff]+|//[^\n]*|/\*.*?(?:\*/|\Z))"
_LINE_STRINGS = r"""  "(?:\\.|[^"\\\n])*+"?  |  '(?:\\.|[^'\\\n])*+'?  """
_OTHERS = r"[\w$]+ | => | [=!]==? | := | \|\| | && | ."
_FLAGS = re.VERBOSE | re.DOTALL
_TOKEN = {
    "javascript": lazy_pattern(rf"{_BLANK} | (?<![\w$])(?:{_LINE_STRINGS}) | `(?:\\.|[^`\\])*+`? | {_OTHERS}", _FLAGS),
    "go": lazy_pattern(rf"{_BLANK} | {_LINE_STRINGS} | `[^`]*`? | {_OTHERS}", _FLAGS),
    "rust": lazy_pattern(
        rf"""{_BLANK} | b?r(?P<fence>\#*)".*?(?:"(?P=fence)|\Z) | "(?:\\.|[^"\\])*+"? | '(?:\\.|[^'\\])' | {_OTHERS}""",
        _FLAGS,
    ),
}
_REGEX = lazy_pattern(r"/(?:\\.|\[(?:\\.|[^\]\\\n]){0,200}+\]|[^/\\\n\[]){1,500}+/")
_BEFORE_REGEX = {*"(,=:[!?{;", "=>", "&&", "||", "return"}
_ESCAPED_QUOTE = lazy_pattern(r"""\\(['"`])|(\\.)""")
_OPENERS = {")": "(", "]": "[", "}": "{"}


class Tokens:
    """`words` has no comments, and in JavaScript has each plain string in double quotes."""

    def __init__(self, language: Language, text: str) -> None:
        self.words: list[str] = []
        self.line_starts: set[int] = set()
        self._closers: dict[int, int] = {}
        text, position = text.replace("\r\n", "\n"), 0
        opened: list[int] = []
        while found := self._next(language, text, position):
            word, position = found[0], found.end()
            if found.lastgroup == "blank":
                if "\n" in word:
                    self.line_starts.add(len(self.words))
                continue
            if word in "([{":
                opened.append(len(self.words))
            elif opened and self.words[opened[-1]] == _OPENERS.get(word):
                self._closers[opened.pop()] = len(self.words)
            elif language == "javascript" and word[0] in "'\"`" and not (word[0] == "`" and "${" in word):
                word = '"' + _ESCAPED_QUOTE.sub(r"\1\2", word[1:-1]) + '"'
            self.words.append(word)

    def at(self, index: int) -> str:
        return self.words[index] if 0 <= index < len(self.words) else ""

    def after(self, index: int) -> int:
        """The index past a token or, if the token opens a bracket, past the one that closes it."""
        return self._closers.get(index, index) + 1

    def outermost(self, span: range) -> Iterator[int]:
        index = span.start
        while index < span.stop:
            yield index
            index = self.after(index)

    def inside(self, opener: int) -> range:
        return range(opener + 1, self.after(opener) - 1)

    def form(self, span: range) -> str:
        """The tokens, less those that formatters add and remove."""
        return " ".join(self.words[index] for index in span if not self._is_optional(index))

    def _is_optional(self, index: int) -> bool:
        word = self.words[index]
        if word in "()":
            opener = index if word == "(" else index - 2
            return self.at(opener) == "(" and self.words[opener + 2 : opener + 4] == [")", "=>"]
        return word == ";" or (word == "," and self.at(index + 1) in _OPENERS)

    def _next(self, language: Language, text: str, position: int) -> re.Match[str] | None:
        may_be_regex = language == "javascript" and self.at(len(self.words) - 1) in _BEFORE_REGEX
        if may_be_regex and not text.startswith("/*", position) and (regex := _REGEX.match(text, position)):
            return regex
        return _TOKEN[language].match(text, position)
