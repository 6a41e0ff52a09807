"""What a block of code in a document says, apart from the layout that a Markdown formatter gives it.

Only languages that formatters rewrite get a looser form. In any other, indentation and spacing count.
"""

import re
from collections.abc import Iterator
from itertools import pairwise

Piece = tuple[str, object]

MAX_YAML_DEPTH = 100

_SCRIPTS = ("js", "javascript", "jsx", "mjs", "cjs", "ts", "typescript", "tsx", "mts", "cts")

# A string or comment that is never closed runs as far as it can, so that no text is scanned twice.
_STRING = r""""(?:\\.|[^"\\\n])*+"?|'(?:\\.|[^'\\\n])*+'?|`(?:\\.|[^`\\])*+`?"""
_COMMENT = r"/\*.*?(?:\*/|\Z)"
_REGEX = r"[(=,:]\s*+/(?![/*])(?:\\.|[^/\\\n])*+"
_SCRIPT_TOKEN = rf"{_STRING}|//[^\n]*|{_COMMENT}|{_REGEX}|\d*\.\d\w*|[\w$]+|=>|\+\+|--|\S"
_STYLE_TOKEN = rf"{_STRING}|{_COMMENT}|[\w.#%$@&-]+|\S"
_TOKENS = {
    **dict.fromkeys((*_SCRIPTS, "json", "jsonc", "json5"), _SCRIPT_TOKEN),
    **dict.fromkeys(("css", "scss", "less", "html"), _STYLE_TOKEN),
}


def code_form(language: str, source: str) -> object:
    if language in ("yaml", "yml") and (values := _yaml(source)) is not None:
        return values
    if language not in _TOKENS or re.search("<pre|<textarea", source):
        return "\n".join(line.rstrip() for line in source.split("\n")).strip("\n")
    tokens = [_respelled(token, language) for token in re.findall(_TOKENS[language], source, re.DOTALL)]
    if language in _SCRIPTS:
        tokens = list(_without_script_style(tokens))
    closing = ((",", ")"), (",", "]"), (",", "}"), (";", "}"), ("/", ">"))
    return [token for token, after in pairwise([*tokens, ""]) if (token, after) not in closing]


def inline_code_form(source: str) -> str:
    """Inline code with each run of spaces outside strings as one. Unwrapping a line leaves its indentation behind."""
    return re.sub(rf"({_STRING})| +", lambda match: match[1] or " ", source)


def _yaml(source: str) -> list[Piece] | None:
    """The structure, values and comments, or None if `source` is no YAML. No value is converted."""
    import yaml

    pieces: list[Piece] = []
    depth = position = 0
    try:
        for event in yaml.parse(source, Loader=yaml.CBaseLoader):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > MAX_YAML_DEPTH:
                return None
            fields = [getattr(event, name, None) for name in ("anchor", "tag", "value")]
            if isinstance(event, yaml.ScalarEvent) and event.start_mark and event.end_mark:
                pieces += _comments(source[position : event.start_mark.index])
                position = event.end_mark.index
                if event.style in ("|", ">"):
                    pieces += _comments(source[event.start_mark.index : position].partition("\n")[0])
                # Quotes can be swapped, but their absence can give a value another type.
                fields.append(bool(event.style))
            pieces.append((type(event).__name__, fields))
    except yaml.YAMLError:
        return None
    pieces += _comments(source[position:])
    return sorted(pieces, key=lambda piece: piece[0] == "comment")


def _comments(between_values: str) -> Iterator[Piece]:
    return (("comment", comment.split()) for comment in re.findall("#.*", between_values))


def _respelled(token: str, language: str) -> str:
    """A token with one spelling for each string, comment, number and colour."""
    if token[0] in "'\"" and len(token) > 1 and token[-1] == token[0]:
        return '"' + re.sub(r"""\\(['"])|(\\.)""", r"\1\2", token[1:-1]) + '"'
    if token.startswith(("//", "/*")):
        return " ".join(token.split())
    if token[0] in "(=,:":
        return token[0] + token[1:].lstrip()
    if language == "html":
        return token
    if number := re.fullmatch(r"(-?)(\d*+)\.(\d++)([a-z%]*)", token):
        sign, whole, fraction, unit = number.groups()
        return f"{sign}{whole or 0}.{fraction}".rstrip("0").rstrip(".") + unit
    return token.lower() if re.fullmatch(r"#[0-9A-Fa-f]{3,8}", token) else token


def _without_script_style(tokens: list[str]) -> Iterator[str]:
    """The tokens without those that JavaScript leaves to taste. Parentheses that group an expression always stay."""
    padded = ["", "", *tokens, "", "", ""]
    brackets = []
    for at, token in enumerate(tokens, 2):
        before, after = padded[at - 1], padded[at + 1]
        if token[0] in "([{":
            brackets.append(token[0])
        elif token in (")", "]", "}"):
            del brackets[-1:]
        optional = (
            (token == ";" and brackets[-1:] != ["("])
            or (token == "|" and before in ("=", ":"))
            or (token == "(" and padded[at + 2 : at + 4] == [")", "=>"])
            or (token == ")" and padded[at - 2] == "(" and after == "=>")
        )
        is_key = before in ("{", ",") and after == ":" and token.strip('"').isidentifier()
        if not optional:
            yield token.strip('"') if is_key else token
