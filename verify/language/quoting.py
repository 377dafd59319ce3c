"""A user's one-line function as they wrote it, which reads the same at every width."""

import ast
import linecache
from collections.abc import Callable, Sequence
from functools import lru_cache


@lru_cache(1024)
def quoted(function: Callable[..., object], parameters: Sequence[str]) -> str | None:
    """Its expression, unless that would mislead: other names for inputs, or captured values."""
    code = getattr(function, "__code__", None)
    if not code or code.co_freevars or code.co_varnames[: code.co_argcount] != tuple(parameters):
        return None
    starts = {(line, column) for line, _, column, end in code.co_positions() if end}
    for body in _bodies(code.co_filename).get(code.co_firstlineno, ()):
        if {(node.lineno, node.col_offset) for node in _leaves(body)} & starts:
            return ast.unparse(body)
    return None


def _leaves(body: ast.expr) -> list[ast.expr]:
    return [node for node in ast.walk(body) if isinstance(node, ast.Name | ast.Constant)]


@lru_cache(16)
def _bodies(file: str) -> dict[int, list[ast.expr]]:
    """By first line, innermost first: each lambda, and each function that only returns."""
    found: dict[int, list[ast.expr]] = {}
    for node in ast.walk(ast.parse("".join(linecache.getlines(file)))):
        match node:
            case ast.Lambda(body=body) | ast.FunctionDef(body=[ast.Return(ast.expr() as body)]):
                found.setdefault(node.lineno, []).insert(0, body)
    return found
