"""Cuts a file of test code into named pieces, so that an edit to one piece says nothing of the others."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from math import prod
from pathlib import PurePosixPath

from dodo_flow.runners import python_tests
from dodo_flow.runners.configuration import settings_in
from dodo_flow.runners.tokens import LANGUAGES, Tokens

WHOLE = "*"
"""The one piece of a file that cannot be cut, such as a snapshot."""

_UNCALLED = re.compile(
    r"\*|pytest(_\w+|mark)|__test__|load_tests|TestMain|(before|after)(Each|All)?|(?i:(async)?(set_?up|tear_?down)\w*)"
)
_TEST_MODULE = re.compile(r"(^|\.)(tests?|conftest|test_\w+)(\.|$)")
_DECLARING = {"const", "let", "var", "function", "class", "func", "fn", "static"}
_CALLS = {"describe", "suite", "it", "test", "before", "after", "beforeEach", "afterEach", "beforeAll", "afterAll"}
_IMPORTING = {"import", "export", "use", "package", "#"}
_NEXT_STATEMENT = {
    "python": re.compile(r"\n(?=    (?!(?:else|elif|except|finally)\b)\S)"),
    "braced": re.compile(r"(?<=[)}]) (?=(?!(?:else|catch|finally|function)\b)[A-Za-z_])"),
}


@lru_cache(maxsize=64)
def pieces(path: str, text: str) -> dict[str, str]:
    """The code of each top-level name, in a form that formatting does not change. A member is `Class::member`.

    Imports follow the code when it moves, so all that is kept of one is an alias, or that it comes from test code.
    """
    suffix = PurePosixPath(path).suffix
    if suffix == ".py" and (module := python_tests.definition(text, "")) is not None:
        found = _of_python(ast.parse(module).body)
    elif (settings := settings_in(path, text)) is not None:
        return {WHOLE: settings} if settings else {}
    elif suffix in LANGUAGES:
        found = _of_braced(Tokens(LANGUAGES[suffix], text))
    else:
        return {WHOLE: " ".join(text.split())}
    by_name = defaultdict(list)
    for name, code in found:
        by_name[name].append(code)
    return {name: "\n".join(codes) for name, codes in by_name.items()}


def acts_uncalled(name: str, code: str) -> bool:
    """Whether a piece bears on tests that do not name it, as set-up does."""
    return bool(_UNCALLED.fullmatch(name.rpartition("::")[2])) or "autouse=True" in code


def shorter_forms(path: str, code: str) -> Iterator[str]:
    """What a test's `definition` was before statements were added at its end, for each place where they may begin."""
    suffix = PurePosixPath(path).suffix
    if suffix == ".py" and "yield" not in code:  # A `yield` at the end would keep the whole body from running.
        yield from (code[: cut.start()] for cut in _NEXT_STATEMENT["python"].finditer(code))
    elif suffix in LANGUAGES and (end := code.rfind(" }")) > 0:
        yield from (code[: cut.start()] + code[end:] for cut in _NEXT_STATEMENT["braced"].finditer(code, 0, end))


def tables_apart(path: str, code: str) -> tuple[str, list[list[str]]]:
    """A test's `definition` less the rows that it lists for pytest's `parametrize`, and those rows, table by table."""
    if not path.endswith(".py") or "parametrize" not in code:
        return code, []
    try:
        module = ast.parse(code)
    except SyntaxError:  # The marks of its class come first, and need not fit with the rest.
        return code, []
    tables = []
    for mark in getattr(module.body[-1], "decorator_list", []):
        match mark:
            case ast.Call(func=ast.Attribute(attr="parametrize"), args=[names, ast.List() | ast.Tuple() as table]):
                tables.append(list(map(ast.unparse, table.elts)))
                mark.args = [ast.Constant(" ".join(re.findall(r"\w+", ast.unparse(names))))]
    return ast.unparse(module), tables


def cases_listed(path: str, code: str) -> int:
    """The least number of cases that a test has, by its tables."""
    return prod(sum(not row.startswith("*") for row in rows) or 1 for rows in tables_apart(path, code)[1])


def _of_python(body: list[ast.stmt], within: str = "") -> Iterator[tuple[str, str]]:
    for statement in body:
        match statement:
            case ast.ClassDef(name=name):
                bases = (ast.unparse(base).rpartition(".")[2] for base in statement.bases)
                marks = map(ast.unparse, statement.decorator_list)
                yield within + name, " ".join([*marks, "class", *(base for base in bases if base != "object")])
                yield from _of_python(statement.body, f"{within}{name}::")
            case ast.ImportFrom(module=module, names=names):
                is_test_code = bool(_TEST_MODULE.search(module or ""))
                for each in names:
                    if is_test_code or each.asname:
                        yield within + (each.asname or each.name), f"{'test code ' * is_test_code}{each.name}"
            case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name):
                yield within + name, ast.unparse(statement)
            case ast.If(test=ast.Compare(left=ast.Name(id="__name__"))) if "main()" in ast.unparse(statement):
                pass
            case _ if not any(isinstance(node, ast.Import | ast.ImportFrom | ast.Pass) for node in ast.walk(statement)):
                for name in _names_set_by(statement) or [WHOLE]:
                    yield within + name, ast.unparse(statement)


def _names_set_by(statement: ast.stmt) -> list[str]:
    names = (node for node in ast.walk(statement) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store))
    return [node.id for node in names] if isinstance(statement, ast.Assign | ast.AnnAssign | ast.AugAssign) else []


def _of_braced(tokens: Tokens, span: range | None = None) -> Iterator[tuple[str, str]]:
    span = range(len(tokens.words)) if span is None else span
    starts = [
        index
        for index in tokens.outermost(span)
        if tokens.at(index) in _DECLARING | _CALLS | _IMPORTING and tokens.at(index - 1) not in (".", "=", *_DECLARING)
    ]
    for start, stop in pairwise([*starts, span.stop]):
        word, code = tokens.at(start), tokens.form(range(start, stop))
        if word in ("describe", "suite") and tokens.at(start + 1) == "(":
            body = [each for each in tokens.outermost(tokens.inside(start + 1)) if tokens.at(each) == "{"]
            inside = _of_braced(tokens, tokens.inside(body[-1])) if body else ()
            yield from ((f"{tokens.at(start + 2)}::{name}", piece) for name, piece in inside)
        elif word in _DECLARING and "require (" not in code:
            yield tokens.at(start + 1), code
        elif word in _CALLS:
            yield f"{word} {tokens.at(start + 2)}" if word in ("it", "test") else word, code
