"""Finds a test in Python source, and tells whether it can fail."""

import ast
import warnings
from collections.abc import Iterator, Sequence
from functools import lru_cache

from msgspec import Struct

from dodo_flow.base.memo import remembered
from dodo_flow.runners.effects import Effect, shows_nothing

_Function = ast.FunctionDef | ast.AsyncFunctionDef
_CATCH_ALL = {"AssertionError", "Exception", "BaseException"}
_HARMLESS_DECORATORS = ("pytest.mark.", "mark.", "unittest.", "mock.", "patch", "skip")
_COMPARING = {"assertEqual", "assertIs", "assertAlmostEqual", "assertGreaterEqual", "assertLessEqual"}


class _Scope(Struct):
    """A module or class. `marks` is what the scope applies to every test inside."""

    members: dict[str, "_Function | _Scope"]
    marks: list[str]
    node: ast.Module | ast.ClassDef


@remembered
def definition(text: str, name: str) -> str | None:
    try:
        found, marks = _find(text, name)
        return "\n".join([*marks, ast.unparse(found)]) if found else None
    except RecursionError:
        return None


def is_vacuous(text: str, name: str) -> bool:
    try:
        found, _ = _find(text, name)
        if isinstance(found, ast.Module):
            return not any(_effects(found.body))
        if not isinstance(found, _Function):
            return False
        is_plain = all(ast.unparse(each).startswith(_HARMLESS_DECORATORS) for each in found.decorator_list)
        return is_plain and shows_nothing(_effects(found.body))
    except RecursionError:
        return False


def _find(text: str, name: str) -> tuple[ast.AST | None, list[str]]:
    found: _Function | _Scope | None = _module(text)
    marks = []
    for part in name.partition("[")[0].split("::") if name else ():
        if not isinstance(found, _Scope):
            return None, []
        marks += found.marks
        found = found.members.get(part)
    return found.node if isinstance(found, _Scope) else found, marks


@lru_cache(maxsize=8)
def _module(text: str) -> _Scope | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            module = ast.parse(text.removeprefix("\ufeff"))
    except (SyntaxError, ValueError, MemoryError):
        return None
    for node in ast.walk(module):
        if isinstance(node, ast.Module | ast.ClassDef | _Function) and ast.get_docstring(node) is not None:
            node.body = node.body[1:] or [ast.Pass()]
    return _scope(module, {})


def _scope(node: ast.Module | ast.ClassDef, outer: dict[str, _Function | _Scope]) -> _Scope:
    scope = _Scope({}, [], node)
    if isinstance(node, ast.ClassDef):
        scope.marks += [f"@{ast.unparse(each)}" for each in node.decorator_list]
        for base in reversed(node.bases):
            if isinstance(inherited := outer.get(ast.unparse(base)), _Scope):
                scope.members |= inherited.members
    for statement in _declarations(node.body):
        if isinstance(statement, _Function):
            scope.members[statement.name] = statement
        elif isinstance(statement, ast.ClassDef):
            scope.members[statement.name] = _scope(statement, scope.members)
        elif isinstance(statement, ast.Assign) and ast.unparse(statement.targets[0]) in ("pytestmark", "__test__"):
            scope.marks.append(ast.unparse(statement))
    return scope


def _declarations(body: Sequence[ast.stmt]) -> Iterator[ast.stmt]:
    for statement in body:
        if isinstance(statement, ast.If | ast.Try):
            yield from _declarations([*statement.body, *statement.orelse])
        else:
            yield statement


def _effects(body: Sequence[ast.stmt]) -> Iterator[Effect]:
    for statement in body:
        match statement:
            case ast.Return(value=None | ast.Constant()):
                return
            case ast.Pass() | ast.Expr(value=ast.Constant() | ast.Call(func=ast.Name(id="print"), args=[])):
                pass
            case ast.Expr(value=ast.Call(func=ast.Name(id="print"), args=values)):
                if not all(map(_is_constant, values)):
                    yield "prepares"
            case ast.Assert(test=test):
                yield "pretends" if _always_holds(test) else "checks"
            case ast.Expr(value=ast.Call(func=ast.Attribute(attr=method), args=values)):
                yield "pretends" if _always_passes(method, values) else "checks"
            case ast.Assign(value=value) | ast.AnnAssign(value=ast.expr() as value):
                if not _is_constant(value):
                    yield "prepares"
            case ast.Import() | ast.ImportFrom():
                yield "prepares"
            case ast.Try() if _swallows(statement):
                # A test of an expected error fails from the end of the `try`, which the handler then hides too.
                yield "pretends"
                yield from _effects([*statement.orelse, *statement.finalbody])
            case ast.If(test=ast.Constant(value=value)):
                yield from _effects(statement.body if value else statement.orelse)
            case ast.For() | ast.If():
                yield "prepares"
                yield from _effects(statement.body)
                yield from _effects(statement.orelse)
            case _:
                yield "checks"


def _swallows(statement: ast.Try) -> bool:
    """Whether a failed assertion is caught and dropped. `pytest.fail` and `pytest.raises` raise no Exception."""
    caught = {
        getattr(kind, "id", "")
        for handler in statement.handlers
        for kind in ast.walk(handler.type or ast.Name("BaseException"))
    }
    inside = [node for each in statement.body for node in ast.walk(each)]
    names = {getattr(node, "attr", None) or getattr(node, "id", "") for node in inside}
    asserts = any(isinstance(node, ast.Assert) for node in inside) or any(name.startswith("assert") for name in names)
    is_quiet = all(_is_quiet(each) for handler in statement.handlers for each in handler.body)
    escapes = bool(names & {"fail", "raises"}) or any(isinstance(node, ast.Raise) for node in inside)
    return bool(caught & _CATCH_ALL) and asserts and is_quiet and not escapes


def _is_quiet(statement: ast.stmt) -> bool:
    match statement:
        case ast.Pass() | ast.Expr(value=ast.Constant() | ast.Call(func=ast.Name(id="print"))):
            return True
    return False


def _always_passes(method: str, values: Sequence[ast.expr]) -> bool:
    match method, values:
        case "assertTrue", [value, *_]:
            return _always_holds(value)
        case "assertFalse", [ast.Constant(value=constant), *_]:
            return not constant
        case _, [left, right, *_] if method in _COMPARING:
            return _are_alike(left, right)
    return False


def _always_holds(test: ast.expr) -> bool:
    match test:
        case ast.Constant(value=value):
            return bool(value)
        case ast.Tuple(elts=[_, *_]):
            return True
        case ast.BoolOp(op=operator, values=values):
            return (any if isinstance(operator, ast.Or) else all)(map(_always_holds, values))
        case ast.Compare(left=left, ops=[ast.Eq() | ast.Is() | ast.GtE() | ast.LtE()], comparators=[right]):
            return _are_alike(left, right)
    return _is_constant(test)


def _are_alike(left: ast.expr, right: ast.expr) -> bool:
    """Whether the code under test has no say in how the two compare. Two calls may well give different results."""
    is_same = ast.dump(left) == ast.dump(right) and isinstance(left, ast.Name)
    return is_same or (_is_constant(left) and _is_constant(right))


def _is_constant(value: ast.expr) -> bool:
    return not any(isinstance(node, ast.Name) for node in ast.walk(value))
