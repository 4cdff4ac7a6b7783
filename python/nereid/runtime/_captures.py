"""Turns the Python values that a kernel uses into the front end's constants."""

from __future__ import annotations

import numbers
import sys
from collections import defaultdict
from contextlib import suppress
from enum import Enum
from inspect import Parameter
from itertools import count
from types import FunctionType, ModuleType
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

from .._core import Constant, Guards
from ..errors import InvalidValueError
from ..language._types import constexpr, dtype, path_of
from ._interface import KernelInterface
from ._source import Mentions

if TYPE_CHECKING:
    from .jit import JITFunction

_MISSING = object()
_ITSELF = Mentions(is_used_itself=True)


def plain_number(value: object) -> bool | int | float | None:
    """The Python number that a NumPy scalar or the like stands for, or None."""
    if isinstance(value, bool | getattr(sys.modules.get("numpy"), "bool_", bool)):
        return bool(value)
    if isinstance(value, numbers.Integral):
        return int(value)
    return float(value) if isinstance(value, numbers.Real) else None


_enum_names: WeakKeyDictionary[type, str] = WeakKeyDictionary()
_namesakes: defaultdict[str, count[int]] = defaultdict(count)


def _name_of_enum(kind: type) -> str:
    """No other enum gets this name. It is a part of cache keys, so it has no address in it."""
    if kind not in _enum_names:
        name = kind.__qualname__
        _enum_names.setdefault(kind, f"{name}#{next(_namesakes[name])}")
    return _enum_names[kind]


def _member(member: Enum, value: Constant) -> Constant:
    """The front end knows a member by these names, and takes it for `value` in all but `==`."""
    kind = type(member)
    enumeration = Constant.string(_name_of_enum(kind))
    is_value = Constant.scalar(kind.__eq__ is not object.__eq__)
    return Constant.namespace({"value": value, "<enum>": enumeration, "<is value>": is_value})


class Captures:
    """Reads a kernel and all that it reaches. `guards` then tells whether any of it has changed."""

    def __init__(self) -> None:
        self.guards = Guards()
        self._seen: dict[int, tuple[object, Constant]] = {}
        self._plain_functions: dict[FunctionType, JITFunction] = {}

    def function(self, kernel: JITFunction) -> Constant:
        if id(kernel) in self._seen:
            return self._seen[id(kernel)][1]
        cycle = f"the function {kernel.__name__}, which calls itself through another"
        self._seen[id(kernel)] = kernel, Constant.opaque(cycle)

        source, fn = kernel._source, kernel.fn
        cells = dict(zip(fn.__code__.co_freevars, fn.__closure__ or (), strict=True))
        captures = {name: self.constant(value) for name, value in source.pinned.items()}
        for name, mentions in source.mentions.attributes.items():
            if name in cells:
                value = self.guards.cell(cells[name], _MISSING)
            else:
                value = self.guards.item(fn.__globals__, name, _MISSING)
            if kernel._runs_at_compile_time:
                value = self._as_constexpr_function(value)
            is_itself = isinstance(value, KernelInterface) and value._jit is kernel
            if value is not _MISSING and not (is_itself and name == fn.__code__.co_name):
                captures[name] = self.constant(value, mentions)
        function = Constant.function(source.text, source.file, source.line, captures)
        self._seen[id(kernel)] = kernel, function
        return function

    def _as_constexpr_function(self, value: object) -> object:
        """To Triton a `constexpr_function` is Python, so it may call plain functions."""
        from .jit import constexpr_function

        if not isinstance(value, FunctionType) or path_of(value) or hasattr(value, "__wrapped__"):
            return value
        if value not in self._plain_functions:
            with suppress(InvalidValueError):  # Without source it stays opaque.
                self._plain_functions[value] = constexpr_function(value)
        return self._plain_functions.get(value, value)

    def constant(self, value: Any, mentions: Mentions = _ITSELF) -> Constant:
        if isinstance(value, constexpr):
            # `X.value` is `X`, so what follows it applies to the value.
            inner = mentions.merged(mentions.attributes.get("value", Mentions()))
            held = self.guards.attribute(value, "value", _MISSING)
            if isinstance(held, Enum) and inner.is_used_itself and not path_of(held):
                return _member(held, self.constant(held))  # Its `value` is the member.
            return self.constant(held, inner)
        if isinstance(value, KernelInterface):
            return self.function(value._jit)
        if isinstance(value, dtype) and value._short_name:
            return Constant.dtype(value._short_name)
        if path := path_of(value):
            return Constant.builtin(path)
        if not mentions.is_used_itself and type(value) not in (bool, int, float, str, tuple, list):
            return self._namespace(value, mentions)
        data = self._data(value)
        return _member(value, data) if isinstance(value, Enum) else data

    def _namespace(self, holder: object, mentions: Mentions) -> Constant:
        names = {}
        for name, inner in mentions.attributes.items():
            if type(holder) is ModuleType and name in vars(holder):
                value = self.guards.item(vars(holder), name, _MISSING)
            else:
                value = self.guards.attribute(holder, name, _MISSING)
            if value is not _MISSING:
                names[name] = self.constant(value, inner)
        return Constant.namespace(names)

    def _data(self, value: Any) -> Constant:
        if value is None:
            return Constant.scalar(None)
        if (number := plain_number(value)) is not None:
            if isinstance(number, int) and not -(2**63) <= number < 2**64:
                return Constant.opaque("an integer of more than 64 bits")
            return Constant.scalar(number)
        if isinstance(value, str):
            return Constant.string(value)
        if isinstance(value, Enum):
            return self.constant(value.value)
        if isinstance(value, tuple | list):
            if id(value) in self._seen:
                return self._seen[id(value)][1]
            self._seen[id(value)] = value, Constant.opaque("a list that holds itself")
            items = self.guards.elements(value) if isinstance(value, list) else value
            self._seen[id(value)] = value, Constant.sequence([self.constant(i) for i in items])
            return self._seen[id(value)][1]
        if value is Parameter.empty:
            return Constant.opaque("a default that was removed: pass the argument")
        if callable(value) and hasattr(value, "__name__"):
            return Constant.opaque(f"the Python function {value.__name__}, which has no @jit")
        return Constant.opaque(f"a Python object of type {type(value).__name__}")
