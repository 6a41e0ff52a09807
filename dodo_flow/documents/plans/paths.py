"""Finding the paths of files in what people and models write."""

import re
from collections.abc import Iterable

_NOTE = re.compile(r"(?<!\S)\([^()]*\)(?![\w/.])|\s(?:[—–§#]|--?\s).*")
# Scripts that put no space between words are left out, or a path would run on into its sentence.
_PATH = re.compile(r"[\w\u00c0-\u024f\u0300-\u052f@~.*/\[\]()$+:-]+", re.ASCII)
_BARE_NAME = re.compile(r"[A-Z]\w*file|justfile|makefile|LICENSE|README|CHANGELOG|CODEOWNERS")
_EXTENSION = re.compile(
    r"\.(?:[cm]?[jt]sx?|py|go|rs|rb|php|java|kts?|swift|cs|csproj|sln|[ch](?:pp)?|vue|svelte|s?css|html|sql|sh"
    r"|mdx?|json|ya?ml|toml|xml|txt|lock|ini|cfg)$"
)
_ALTERNATIVES = re.compile(r"((?<![^\s,`{])[^\s,`{]*+)\{([^{}]*,[^{}]*)\}([^\s,`]*)")
_NAME_WITH_SPACES = re.compile(r"([`\"])((?:[^`\"\s.]++ )++[^`\"\s]++)\1")
_MAX_LINE = 2000


def listed_paths(text: str) -> list[str]:
    """The paths in a list of files, parted by commas or lines, without markers, quotes and notes such as `(new)`."""
    found = []
    for line in text.replace("\\", "/").split("\n"):
        line = re.sub(r"</?\w+>", ",", re.sub(r"^\s*(?:[-*+]|\d+[.)])\s+", "", line))
        line = _NOTE.sub("", _ALTERNATIVES.sub(_each_alternative, line) if len(line) < _MAX_LINE else line)
        for entry in line.split(","):
            quoted = _NAME_WITH_SPACES.fullmatch(entry.strip())
            words = [quoted[2]] if quoted else [_bare(word) for word in entry.split()]
            found += [word for word in words if _is_path(word)]
    return _distinct(found)


def mentioned_paths(sentence: str) -> list[str]:
    """Those words of a sentence that can only be a file or a folder of the project."""
    words = (_without_punctuation(word) for word in _PATH.findall(sentence))
    return _distinct(
        word
        for word in words
        if len(word) < _MAX_LINE
        if re.match(r"\.?\w", word) and ":" not in word and not re.fullmatch(r"[A-Z][a-z]+\.js", word)
        if _EXTENSION.search(word) or ("/" in word and re.search(r"(?:/|\.[A-Za-z]\w*+)$", word))
    )


def _each_alternative(found: re.Match[str]) -> str:
    return ", ".join(f"{found[1]}{each.strip()}{found[3]}" for each in found[2].split(","))


def _bare(word: str) -> str:
    word = word.strip("`'\";").rstrip(":.`" if re.search(r"[\w`][:.]$", word) else "")
    return word[2:-2].strip("`") if re.fullmatch(r"\*\*[^/].*[^/]\*\*", word) else word


def _is_path(word: str) -> bool:
    return word.casefold() != "n/a" and bool(re.search(r"[\w*]/|/\w|\.\w", word) or _BARE_NAME.fullmatch(word))


def _without_punctuation(word: str) -> str:
    word = word.rstrip(".:").removeprefix("**").removeprefix("(").removeprefix("./")
    word = word if word.endswith("/**") else word.removesuffix("**")
    return word.rstrip(").") if word.count(")") > word.count("(") else word


def _distinct(paths: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(path.removeprefix("./").removeprefix("@") for path in paths))
