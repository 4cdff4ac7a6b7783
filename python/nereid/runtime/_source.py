"""A function's text, and the outside names that it mentions."""

from __future__ import annotations

import ast
import builtins
import inspect
import linecache
from collections.abc import Iterator
from types import FunctionType
from typing import Any

from ..errors import InvalidValueError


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


class Source:
    """One `def`, read when it is decorated, since its file may change afterwards.

    Python evaluates defaults and annotations once, in a scope that may be gone or changed by the
    first launch. So in `def f(x, N: tl.constexpr = size * 2)` the default becomes a new name, which
    `pinned` binds to the value that Python found. So does an annotation that uses a local name.
    """

    def __init__(self, fn: FunctionType) -> None:
        lines, self.line = _lines_of(fn)
        self.file = fn.__code__.co_filename
        self.pinned: dict[str, Any] = {}
        self.mentions = Mentions()

        # The first line lets an indented `def` parse, and keeps its columns.
        is_indented = lines[0][:1].isspace()
        self._lines = ["if True:\n" if is_indented else "\n", *lines]
        tree = ast.parse("".join(self._lines))
        definition = next((n for n in ast.walk(tree) if isinstance(n, ast.FunctionDef)), None)
        if definition is None or fn.__name__ == "<lambda>":
            raise InvalidValueError("@jit needs a function that is written with `def`")
        if definition.name != fn.__code__.co_name:
            raise InvalidValueError(
                f"{self.file} has changed since {fn.__name__} was compiled: import it again"
            )

        for statement in definition.body:
            self.mentions.add(statement)
        for name in {*fn.__code__.co_varnames, *fn.__code__.co_cellvars}:
            # In Triton, unlike Python, `silu = silu(x)` first reads the global.
            if name not in fn.__globals__ or not _is_read_first(name, definition):
                self.mentions.attributes.pop(name, None)
        # From the last to the first, so that a replacement moves none of those to come.
        for node, value, pin in reversed(list(self._signature(fn, definition.args))):
            if pin is None:
                self.mentions.add(node)
            else:
                self._pin(node, pin, value)
        self.line += definition.lineno - 2
        self.text = "".join(self._lines[definition.lineno - 1 :])

    def decorate(self, name: str) -> None:
        """Shows the front end a decorator. `text` has none of the original ones."""
        indentation = self.text.removesuffix(self.text.lstrip())
        self.text, self.line = f"{indentation}@{name}\n{self.text}", self.line - 1

    @staticmethod
    def _signature(
        fn: FunctionType, arguments: ast.arguments
    ) -> Iterator[tuple[ast.expr, Any, str | None]]:
        """Each annotation and default, with its value and the name to pin it under, if any."""
        positional = [*arguments.posonlyargs, *arguments.args]
        defaults = [None] * (len(positional) - len(arguments.defaults)) + arguments.defaults
        parameters = inspect.signature(fn).parameters
        visible = {*fn.__code__.co_freevars, *vars(builtins)}
        for argument, default in zip(
            [*positional, *arguments.kwonlyargs], [*defaults, *arguments.kw_defaults], strict=True
        ):
            name, parameter = argument.arg, parameters[argument.arg]
            if annotation := argument.annotation:
                names = {node.id for node in ast.walk(annotation) if isinstance(node, ast.Name)}
                is_lost = any(n not in fn.__globals__ for n in names - visible)
                can_pin = is_lost and not isinstance(parameter.annotation, str)
                yield annotation, parameter.annotation, f"type_of_{name}" if can_pin else None
            if default and not isinstance(default, ast.Constant):
                yield default, parameter.default, f"default_of_{name}"

    def _pin(self, node: ast.expr, name: str, value: Any) -> None:
        while name in self.mentions.attributes:
            name += "_"
        self.pinned[name] = value
        first, last = node.lineno - 1, (node.end_lineno or node.lineno) - 1
        # Columns count bytes.
        before = self._lines[first].encode()[: node.col_offset].decode()
        after = self._lines[last].encode()[node.end_col_offset :].decode()
        replacement = before + name + "\n" * (last - first) + after
        self._lines[first : last + 1] = [line + "\n" for line in replacement.split("\n")[:-1]]
