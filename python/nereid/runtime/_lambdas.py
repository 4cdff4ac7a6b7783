"""Finds the text of a lambda, of which Python remembers only the line."""

import ast
import linecache
import os
from collections.abc import Iterator
from functools import lru_cache
from types import CodeType, FunctionType

from ..errors import InvalidValueError


def is_lambda(value: object) -> bool:
    return isinstance(value, FunctionType) and value.__code__.co_name == "<lambda>"


def _is_within(node: ast.expr, line: int, column: int) -> bool:
    end = node.end_lineno or 0, node.end_col_offset or 0
    return (node.lineno, node.col_offset) <= (line, column) <= end


def _codes_in(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _codes_in(constant)


def _meaning_of(code: CodeType) -> list[object]:
    return [
        (part.co_code, part.co_names, [repr(c) for c in part.co_consts if type(c) is not CodeType])
        for part in _codes_in(code)
    ]


def _is_current(tree: ast.Module, file: str, code: CodeType) -> bool:
    """A lambda is read at its first launch, when its file may have changed."""
    return not os.path.isfile(file) or any(
        other.co_firstlineno == code.co_firstlineno and _meaning_of(other) == _meaning_of(code)
        for other in _codes_in(compile(tree, file, "exec", dont_inherit=True))
    )


@lru_cache(maxsize=1024)
def lambda_as_def(file: str, code: CodeType, line: int) -> str:
    """A `def` that does what a lambda does.

    `file` and `line` are the code's own, for the cache: code from two places may compare equal.
    """
    linecache.checkcache(file)
    try:
        tree = ast.parse("".join(linecache.getlines(file)))
        nodes = ast.walk(tree) if _is_current(tree, file, code) else iter([])
    except SyntaxError:
        nodes = iter([])
    names = list(code.co_varnames[: code.co_argcount])
    found = [
        node
        for node in nodes
        if isinstance(node, ast.Lambda)
        and node.lineno == line
        and [argument.arg for argument in node.args.posonlyargs + node.args.args] == names
    ]
    if len(found) > 1 and hasattr(code, "co_positions"):
        # Of those on one line, it is the innermost whose body has all of its instructions.
        starts = [
            (row, column)
            for row, _, column, end in code.co_positions()
            if row is not None and column is not None and end
        ]
        found = [n for n in found if starts and all(_is_within(n.body, *s) for s in starts)][-1:]
    if len({ast.dump(node) for node in found}) != 1:
        raise InvalidValueError("can't find the source of a lambda")
    return f"def lambda_({ast.unparse(found[0].args)}): return {ast.unparse(found[0].body)}\n"
