"""Tells what the statements of a JavaScript, TypeScript, Go or Rust test do."""

from collections.abc import Iterator

from dodo_flow.base.lazy_pattern import lazy_pattern
from dodo_flow.runners.effects import Effect
from dodo_flow.runners.tokens import Tokens

_JOINING = {*".,=+-*/%?:<|&", "=>", "==", "===", "!=", "!==", ":=", "||", "&&"}
_CONTINUING = {*_JOINING, "{", "(", "catch", "finally", "else"}
_CONSTANT = lazy_pattern(r"""true|false|null|undefined|nil|\d\w*|".*"|[-+*/.,!<>\[\]{}()]|[=!]==?""")
_LOGGING = lazy_pattern(r"(console \. \w+|t \. (Logf?|Parallel|Helper|diagnostic)|fmt \. Print\w*|e?println !)")
_TRUTH = lazy_pattern(r"(t \. )?assert( \. ok| \. isTrue| !)?|(assert|require) \. True")
_EQUALITY = lazy_pattern(r"(t \. )?(assert|require) \. (deep|strict|deepStrict)?[eE]qual|assert_eq !")
_SAME = {"toBe", "toEqual", "toStrictEqual"}
_PRESENT = {"toBeTruthy", "toBeDefined"}


def effects(tokens: Tokens, body: range, *, imports_count: bool = True) -> Iterator[Effect]:
    for statement in _statements(tokens, body):
        words = [tokens.at(index) for index in statement]
        if words == ["return"]:
            return
        if words[0] == "import" and not imports_count:
            continue
        if words[0] in ("const", "let", "var", "use") or ":=" in words[1:4]:
            yield _declaration(tokens, range(statement[0], tokens.after(statement[-1])))
        elif words[0] == "try":
            yield "pretends" if _swallows(tokens, statement) else "checks"
        elif words[-1] == "(" and _LOGGING.fullmatch(" ".join(words[:-1])):
            if not _is_constant(tokens, tokens.inside(statement[-1])):
                yield "prepares"
        else:
            yield "pretends" if _always_passes(tokens, statement) else "checks"


def _statements(tokens: Tokens, body: range) -> Iterator[list[int]]:
    """The outermost tokens of each statement."""
    statement: list[int] = []
    for index in tokens.outermost(body):
        word, last = tokens.at(index), tokens.at(index - 1)
        is_next = index in tokens.line_starts and last not in _JOINING and word not in _CONTINUING
        if statement and (word == ";" or is_next):
            yield statement
            statement = []
        if word != ";":
            statement.append(index)
    if statement:
        yield statement


def _declaration(tokens: Tokens, span: range) -> Effect:
    return "checks" if _asserts(tokens, span) or {"unwrap", "?"} & {*map(tokens.at, span)} else "prepares"


def _asserts(tokens: Tokens, span: range) -> bool:
    return any(tokens.at(index).startswith(("assert", "expect")) for index in span)


def _swallows(tokens: Tokens, statement: list[int]) -> bool:
    if [tokens.at(index) for index in statement if tokens.at(index) != "("] != ["try", "{", "catch", "{"]:
        return False
    handler = _statements(tokens, tokens.inside(statement[-1]))
    return _asserts(tokens, tokens.inside(statement[1])) and all(tokens.at(each[0]) == "console" for each in handler)


def _always_passes(tokens: Tokens, statement: list[int]) -> bool:
    words = [tokens.at(index) for index in statement]
    if words[-1] != "(":
        return False
    values, callee = _split(tokens, tokens.inside(statement[-1]), ","), " ".join(words[:-1])
    if words[:3] == ["expect", "(", "."] and len(words) == 5:
        subject = tokens.inside(statement[1])
        if words[3] in _SAME and values:
            is_true = tokens.form(values[0]) == "true" and _always_holds(tokens, subject)
            return is_true or _are_alike(tokens, subject, values[0])
        return not values and _always_holds(tokens, subject) and words[3] in _PRESENT
    if values and tokens.form(values[0]) == "t":  # testify takes the test first.
        values = values[1:]
    if _TRUTH.fullmatch(callee) and values:
        return _always_holds(tokens, values[0])
    return bool(_EQUALITY.fullmatch(callee)) and len(values) > 1 and _are_alike(tokens, values[0], values[1])


def _always_holds(tokens: Tokens, span: range) -> bool:
    if any(tokens.form(each) == "true" for each in _split(tokens, span, "||")):
        return True
    sides = _split(tokens, span, "==", "===")
    is_constant = _is_constant(tokens, span) and tokens.form(span) != "false"
    return is_constant or (len(sides) == 2 and _are_alike(tokens, *sides))


def _are_alike(tokens: Tokens, left: range, right: range) -> bool:
    """Whether the code under test has no say in how the two compare. Two calls may well give different results."""
    is_same = len(left) == 1 and tokens.form(left) == tokens.form(right)
    return is_same or (_is_constant(tokens, left) and _is_constant(tokens, right))


def _is_constant(tokens: Tokens, span: range) -> bool:
    return all(_CONSTANT.fullmatch(tokens.at(index)) for index in span)


def _split(tokens: Tokens, span: range, *separators: str) -> list[range]:
    cuts = [index for index in tokens.outermost(span) if tokens.at(index) in separators]
    parts = map(range, [span.start, *(cut + 1 for cut in cuts)], [*cuts, span.stop])
    return [part for part in parts if part]
