"""Knocking out a source file, so that a test which needs the file's behaviour cannot pass."""

import ast
from pathlib import PurePosixPath


def gutted(path: str, data: bytes) -> bytes:
    """Python can still be imported, so a test has to use it to fail. A file in any other language is emptied."""
    if PurePosixPath(path).suffix != ".py":
        return b""
    try:
        module = ast.parse(data)
    except (SyntaxError, ValueError):  # The project's Python may be newer than flow's.
        return b""
    _gut(module)
    return ast.unparse(module).encode()


def _gut(node: ast.AST) -> None:
    match node:
        case ast.FunctionDef() | ast.AsyncFunctionDef():
            node.body = ast.parse("raise NotImplementedError('knocked out by flow')").body
        case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
            if node.value and _is_literal(node.value) and not name.startswith("__"):
                node.value = ast.Constant(...)
        case _:
            for child in ast.iter_child_nodes(node):
                _gut(child)


def _is_literal(node: ast.expr) -> bool:
    return not any(isinstance(each, ast.Name | ast.Lambda) for each in ast.walk(node))
