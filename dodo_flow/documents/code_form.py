"""What a block of code in a document says, apart from the layout that a Markdown formatter gives it.

Only languages that formatters rewrite get a looser form. In any other, indentation and spacing count.
"""

import re
from collections.abc import Iterator

Piece = tuple[str, object]

MAX_YAML_DEPTH = 100

_JSON = ("json", "jsonc", "json5")
_SCRIPTS = ("js", "javascript", "jsx", "mjs", "cjs", "ts", "typescript", "tsx", "mts", "cts")
_STYLES = ("css", "scss", "less")

# A string or comment that is never closed runs as far as it can, so that no text is scanned twice.
_STRING = r""""(?:\\.|[^"\\\n])*+"?|'(?:\\.|[^'\\\n])*+'?|`(?:\\.|[^`\\])*+`?"""
_BLOCK_COMMENT = r"/\*.*?(?:\*/|\Z)"
_SCRIPT_TOKEN = rf"(?s){_STRING}|//[^\n]*|{_BLOCK_COMMENT}|\d[\w.]*|[\w$]+|=>|\+\+|--|\S"
_STYLE_TOKEN = rf"(?s){_STRING}|{_BLOCK_COMMENT}|[\w.#%$@&-]+|\S"


def code_form(language: str, source: str) -> object:
    if language in ("yaml", "yml") and (values := _yaml(source)) is not None:
        return values
    if language in _JSON:
        return _without_last_commas(_tokens(_SCRIPT_TOKEN, source))
    if language in _SCRIPTS:
        return _without_last_commas([t for t in _tokens(_SCRIPT_TOKEN, source) if t != ";"])
    if language in _STYLES:
        return _tokens(_STYLE_TOKEN, source)
    return "\n".join(line.rstrip() for line in source.split("\n")).strip("\n")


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
            if isinstance(event, yaml.ScalarEvent):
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


def _tokens(pattern: str, source: str) -> list[str]:
    tokens = []
    for token in re.findall(pattern, source):
        if token[0] in "'\"" and len(token) > 1 and token[-1] == token[0]:
            token = '"' + re.sub(r"""\\(['"])|(\\.)""", r"\1\2", token[1:-1]) + '"'
        elif token.startswith(("//", "/*")):
            token = " ".join(token.split())
        tokens.append(token)
    return tokens


def _without_last_commas(tokens: list[str]) -> list[str]:
    following = [*tokens[1:], ""]
    return [
        t for t, after in zip(tokens, following, strict=False) if t != "," or after not in (")", "]", "}")
    ]
