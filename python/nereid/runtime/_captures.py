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
from typing import Any
from weakref import WeakKeyDictionary

from .._constexpr import Constexpr
from .._core import Constant, Guards
from .._types import SHORT_NAMES, dtype
from ..errors import InvalidValueError
from ._interface import KernelInterface
from ._paths import path_of
from ._source import Mentions, Source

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
        self._plain_functions: dict[FunctionType, Source] = {}

    def function(self, source: Source) -> Constant:
        if id(source) in self._seen:
            return self._seen[id(source)][1]
        cycle = f"the function {source.fn.__name__}, which calls itself through another"
        self._seen[id(source)] = source, Constant.opaque(cycle)

        fn = source.fn
        cells = dict(zip(fn.__code__.co_freevars, fn.__closure__ or (), strict=True))
        captures = {name: self.constant(value) for name, value in source.pinned.items()}
        for name, mentions in source.mentions.attributes.items():
            if name in cells:
                value = self.guards.cell(cells[name], _MISSING)
            else:
                value = self.guards.item(fn.__globals__, name, _MISSING)
            helper = self._source_of(value, may_be_plain=source.runs_at_compile_time)
            if value is not _MISSING and not (helper is source and name == fn.__code__.co_name):
                captures[name] = self.function(helper) if helper else self.constant(value, mentions)
        function = Constant.function(source.text, source.file, source.line, captures)
        self._seen[id(source)] = source, function
        return function

    def _source_of(self, value: object, may_be_plain: bool) -> Source | None:
        """To Triton a `constexpr_function` is Python, so it may call plain functions."""
        if isinstance(value, KernelInterface):
            return value._jit._source
        if not (may_be_plain and isinstance(value, FunctionType)):
            return None
        if not (value in self._plain_functions or path_of(value) or hasattr(value, "__wrapped__")):
            with suppress(InvalidValueError):  # Without source it stays opaque.
                self._plain_functions[value] = Source(value, runs_at_compile_time=True)
        return self._plain_functions.get(value)

    def constant(self, value: Any, mentions: Mentions = _ITSELF) -> Constant:
        if isinstance(value, Constexpr):
            # `X.value` is `X`, so what follows it applies to the value.
            inner = mentions.merged(mentions.attributes.get("value", Mentions()))
            held = self.guards.attribute(value, "value", _MISSING)
            if isinstance(held, Enum) and inner.is_used_itself and not path_of(held):
                return _member(held, self.constant(held))  # Its `value` is the member.
            return self.constant(held, inner)
        if isinstance(value, KernelInterface):
            return self.function(value._jit._source)
        if isinstance(value, dtype) and value.name in SHORT_NAMES:
            return Constant.dtype(SHORT_NAMES[value.name])
        if path := path_of(value):
            return Constant.builtin(path, [])
        if isinstance(value, dtype):
            maker = "pointer_type" if value.is_ptr() else "block_type"
            arguments = [self.constant(argument) for argument in value._arguments()]
            return Constant.builtin(f"triton.language.{maker}", arguments)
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
