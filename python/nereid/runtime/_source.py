"""A function's text, and the outside names that it mentions."""

from __future__ import annotations

import ast
import inspect
import linecache
import re
from collections.abc import Iterator
from types import FunctionType
from typing import Any

from .._types import dtype
from ..errors import InvalidValueError
from ._lambdas import is_lambda, lambda_as_def


class Mentions:
    """How a value is used. `a.b.c + a.d` uses `a` for its attributes alone, and `a.d` itself."""

    def __init__(self, is_used_itself: bool = False) -> None:
        self.is_used_itself = is_used_itself
        self.attributes: dict[str, Mentions] = {}

    def merged(self, other: Mentions) -> Mentions:
        both = Mentions(self.is_used_itself or other.is_used_itself)
        both.attributes = self.attributes | other.attributes
        for name in self.attributes.keys() & other.attributes.keys():
            both.attributes[name] = self.attributes[name].merged(other.attributes[name])
        return both

    def add(self, node: ast.AST) -> None:
        path = []
        while isinstance(node, ast.Attribute):
            path.append(node.attr)
            node = node.value
        if not isinstance(node, ast.Name):
            for child in ast.iter_child_nodes(node):
                self.add(child)
            return
        mentions = self
        for name in [node.id, *reversed(path)]:
            mentions = mentions.attributes.setdefault(name, Mentions())
        mentions.is_used_itself = True


def _lines_of(fn: FunctionType) -> tuple[list[str], int]:
    """The lines of a `def` with its decorators, and the number of the first."""
    # `inspect` begins by going through all loaded modules, which takes milliseconds with PyTorch's.
    file, first = fn.__code__.co_filename, fn.__code__.co_firstlineno
    if is_lambda(fn):
        linecache.lazycache(file, fn.__globals__)
        return [lambda_as_def(file, fn.__code__, first)], first
    linecache.checkcache(file)
    lines = linecache.getlines(file, fn.__globals__)[first - 1 :]
    if lines and lines[0].lstrip().startswith(("@", "def ")):
        return list(inspect.getblock(lines)), first
    try:
        return inspect.getsourcelines(fn)
    except OSError as error:
        raise InvalidValueError(
            f"can't find the source of {fn.__name__}: define kernels in a file or a notebook"
        ) from error


def _is_read_first(name: str, definition: ast.FunctionDef) -> bool:
    def uses(node: ast.AST) -> Iterator[bool]:
        if isinstance(node, ast.Name) and node.id == name:
            yield isinstance(node.ctx, ast.Load)
        elif isinstance(node, ast.arg) and node.arg == name:
            yield False
        elif isinstance(node, ast.AugAssign) and any(True for _ in uses(node.target)):
            yield True
        children = list(ast.iter_child_nodes(node))
        for child in children[::-1] if isinstance(node, ast.Assign | ast.AnnAssign) else children:
            yield from uses(child)

    return next(uses(definition), False)


def _spelling_of(annotation: object) -> str:
    """What tells the front end an annotation's meaning: "constexpr", a type's name, or nothing."""
    if isinstance(annotation, str):
        return annotation
    if isinstance(annotation, dtype):
        return annotation.codegen_name()
    if annotation is inspect.Parameter.empty:
        return ""
    text = annotation.__name__ if isinstance(annotation, type) else str(annotation)
    name = "const" if re.search(r"\.const\b", text) else text.rpartition(".")[2]
    return "constexpr" if "constexpr" in text else name if name.isidentifier() else ""


def _spells(node: ast.expr, spelling: str) -> bool:
    if isinstance(node, ast.Constant) and node.value == spelling:
        return True
    text = ast.unparse(node)
    if isinstance(node, ast.Call | ast.Subscript | ast.BinOp):
        return spelling in (text, "constexpr" if ".constexpr" in text else "")
    return spelling in (text, getattr(node, "attr", None))


class Source:
    """One `def` or lambda, read when it is decorated, since its file may change afterwards.

    Python evaluates defaults and annotations once, in a scope that may be gone or changed by the
    first launch, and a decorator may replace them. So the text is made to agree with `signature`.
    In `def f(x, n: index, N: tl.constexpr = size * 2)` the annotation `index` becomes 'int64', and
    the default becomes a new name, which `pinned` binds to the value that Python found.
    """

    def __init__(self, decorated: FunctionType, runs_at_compile_time: bool = False) -> None:
        fn: FunctionType = inspect.unwrap(decorated)
        self.fn, self.runs_at_compile_time = fn, runs_at_compile_time
        # As in Triton a wrapper's `__signature__` counts, but not one for other parameters.
        self.signature, own = inspect.signature(decorated), inspect.signature(fn)
        if list(self.signature.parameters) != list(own.parameters):
            self.signature = own
        if is_lambda(fn) and not runs_at_compile_time:
            raise InvalidValueError("@jit needs a function that is written with `def`")
        lines, self.line = _lines_of(fn)
        self.file = fn.__code__.co_filename
        self.pinned: dict[str, Any] = {}
        self.mentions = Mentions()

        # The first line lets an indented `def` parse, and keeps its columns.
        is_indented = lines[0][:1].isspace()
        self._lines = ["if True:\n" if is_indented else "\n", *lines]
        tree = ast.parse("".join(self._lines))
        definition = next((n for n in ast.walk(tree) if isinstance(n, ast.FunctionDef)), None)
        if definition is None:
            raise InvalidValueError("@jit needs a function that is written with `def`")
        if definition.name != fn.__code__.co_name and not is_lambda(fn):
            raise InvalidValueError(
                f"{self.file} has changed since {fn.__name__} was compiled: import it again"
            )

        for statement in definition.body:
            self.mentions.add(statement)
        for name in {*fn.__code__.co_varnames, *fn.__code__.co_cellvars}:
            # In Triton, unlike Python, `silu = silu(x)` first reads the global.
            if name not in fn.__globals__ or not _is_read_first(name, definition):
                self.mentions.attributes.pop(name, None)
        self._agree_with_signature(definition)
        self.line += definition.lineno - 2
        self.text = "".join(self._lines[definition.lineno - 1 :])
        if runs_at_compile_time:  # `text` has none of the original decorators.
            indentation = self.text.removesuffix(self.text.lstrip())
            self.text, self.line = f"{indentation}@constexpr_function\n{self.text}", self.line - 1

    def _agree_with_signature(self, definition: ast.FunctionDef) -> None:
        arguments = definition.args
        positional = [*arguments.posonlyargs, *arguments.args]
        defaults = [None] * (len(positional) - len(arguments.defaults)) + arguments.defaults
        written = zip(
            [*positional, *arguments.kwonlyargs], [*defaults, *arguments.kw_defaults], strict=True
        )
        # From the last to the first, so that a replacement moves none of those to come.
        for argument, default in reversed(list(written)):
            if argument.arg not in self.signature.parameters:
                raise InvalidValueError(
                    f"the __signature__ of {definition.name} lacks the parameter '{argument.arg}'"
                )
            parameter = self.signature.parameters[argument.arg]
            self._set_default(argument, default, parameter.default)
            self._set_annotation(argument, _spelling_of(parameter.annotation))

    def _set_default(self, argument: ast.arg, written: ast.expr | None, value: object) -> None:
        if written is None and value is inspect.Parameter.empty:
            return
        is_literal = isinstance(written, ast.Constant) and type(written.value) is type(value)
        if written and is_literal and repr(ast.literal_eval(written)) == repr(value):
            return
        name = f"default_of_{argument.arg}"
        while name in self.mentions.attributes or name in self.pinned:
            name += "_"
        self.pinned[name] = value
        self._write(name if written else f"={name}", written or argument, replaces=bool(written))

    def _set_annotation(self, argument: ast.arg, spelling: str) -> None:
        written = argument.annotation
        if written and _spells(written, spelling):
            self.mentions.add(written)
        elif written:
            self._write(repr(spelling), written, replaces=True)
        elif spelling:
            self._write(f": {spelling!r}", argument, replaces=False)

    def _write(self, text: str, node: ast.expr | ast.arg, replaces: bool) -> None:
        """Puts `text` in the place of `node`, or else after it. Every line keeps its number."""
        last, end = (node.end_lineno or node.lineno) - 1, node.end_col_offset
        first, start = (node.lineno - 1, node.col_offset) if replaces else (last, end)
        # Columns count bytes.
        before = self._lines[first].encode()[:start].decode()
        after = self._lines[last].encode()[end:].decode()
        replacement = before + text + "\n" * (last - first) + after
        self._lines[first : last + 1] = [line + "\n" for line in replacement.split("\n")[:-1]]
