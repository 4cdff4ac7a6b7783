"""Turns the Python values that a kernel uses into the front end's constants."""

from __future__ import annotations

import numbers
import sys
from contextlib import suppress
from enum import Enum
from functools import lru_cache
from inspect import Parameter
from types import FunctionType, MethodType, ModuleType
from typing import Any

from .._constexpr import Constexpr
from .._core import Constant, Guards
from .._types import SHORT_NAMES, dtype
from ..errors import InvalidValueError
from . import _classes
from ._classes import family_of, identity_of
from ._interface import KernelInterface
from ._lambdas import is_lambda
from ._objects import (
    BINDINGS,
    class_constant,
    is_dtype_of_torch,
    member_constant,
    strings,
    torch_dtype_constant,
    torch_function_constant,
)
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


class Captures:
    """Reads a kernel and all that it reaches. `guards` then tells whether any of it has changed."""

    def __init__(self) -> None:
        self.guards = Guards()
        self._seen: dict[int, tuple[object, Constant]] = {}
        self._plain_functions: dict[FunctionType, Source] = {}
        self._open_classes: set[type] = set()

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
        if not isinstance(value, FunctionType):
            return None
        is_builtin = hasattr(value, "__triton_builtin__")
        if not (is_builtin or (may_be_plain and not hasattr(value, "__wrapped__"))):
            return None
        if not (value in self._plain_functions or path_of(value)):
            with suppress(InvalidValueError):  # Without source it stays opaque.
                self._plain_functions[value] = Source(value, runs_at_compile_time=True)
        return self._plain_functions.get(value)

    def constant(self, value: Any, mentions: Mentions = _ITSELF) -> Constant:
        if isinstance(value, Constexpr):
            # `X.value` is `X`, so what follows it applies to the value.
            inner = mentions.merged(mentions.attributes.get("value", Mentions()))
            held = self.guards.attribute(value, "value", _MISSING)
            if isinstance(held, Enum) and inner.is_used_itself and not path_of(held):
                return member_constant(held, self.constant(held))  # Its `value` is the member.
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
        is_data = type(value) in (bool, int, float, str, tuple, list)
        if not (mentions.is_used_itself or is_data or _calls_method(value, mentions)):
            return self._namespace(value, mentions)
        data = self._data(value)
        return member_constant(value, data) if isinstance(value, Enum) else data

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
        if is_dtype_of_torch(value):
            return torch_dtype_constant(value)
        if constant := torch_function_constant(value):
            return constant
        if isinstance(value, type) and family_of(value):
            return self.class_of(value)
        if family_of(type(value)):
            return self._instance(value)
        if is_lambda(value) and (source := self._source_of(value, may_be_plain=True)):
            return self.function(source)
        if isinstance(value, tuple | list):
            if id(value) in self._seen:
                return self._seen[id(value)][1]
            self._seen[id(value)] = value, Constant.opaque("a list that holds itself")
            items = self.guards.elements(value) if isinstance(value, list) else value
            self._seen[id(value)] = value, Constant.sequence([self.constant(i) for i in items])
            return self._seen[id(value)][1]
        if value is Parameter.empty:
            return Constant.opaque("a default that was removed: pass the argument")
        if is_lambda(value):
            return Constant.opaque("a lambda whose source can't be found")
        if callable(value) and hasattr(value, "__name__"):
            return Constant.opaque(f"the Python function {value.__name__}, which has no @jit")
        return Constant.opaque(f"a Python object of type {type(value).__name__}")

    def class_of(self, kind: type) -> Constant:
        if kind in self._open_classes:
            return Constant.namespace({"<class>": Constant.sequence(strings(identity_of(kind)))})
        if id(kind) not in self._seen:
            # What its methods reach may name it in that short way, which is valid only inside it.
            outside, self._seen = self._seen, {}
            self._open_classes.add(kind)
            outside[id(kind)] = kind, self._read_class(kind)
            self._open_classes.remove(kind)
            self._seen = outside
        return self._seen[id(kind)][1]

    def _read_class(self, kind: type) -> Constant:
        fields = [
            strings(name, annotation)
            + ([] if default is Parameter.empty else [self.constant(default)])
            for name, annotation, default in _classes.fields_of(kind)
        ]
        attributes: dict[str, dict[str, Constant]] = {binding: {} for binding in BINDINGS}
        for base, name in _classes.attributes_of(kind):
            member = vars(base)[name]
            if not isinstance(member, classmethod):  # Each read of one makes a new method.
                self.guards.attribute(kind, name, _MISSING)
            is_function = isinstance(member, FunctionType | KernelInterface)
            binding, held = _classes.unbind(member, is_function)
            source = self._source_of(held, may_be_plain=True)
            attributes[binding][name] = self.function(source) if source else self.constant(held)
        if _classes.needs_python_to_construct(kind):
            attributes["<plain>"]["__new__"] = Constant.scalar(None)
        lineage = [identity_of(base) for base in kind.__mro__ if family_of(base)]
        return class_constant(lineage, family_of(kind) or "", fields, attributes)

    def _instance(self, value: Any) -> Constant:
        if id(value) in self._seen:
            return self._seen[id(value)][1]
        self._seen[id(value)] = value, Constant.opaque("an object that holds itself")

        def read(name: str) -> Constant:
            held = self.guards.attribute(value, name, _MISSING)
            return Constant.opaque("unset") if held is _MISSING else self.constant(held)

        kind: type = type(value)
        fields = [field.name for field in _classes.fields_of(kind)]
        names = {name: read(name) for name in getattr(value, "__dict__", ()) if name not in fields}
        if hasattr(value, "__dict__"):  # It may yet get one that hides its class's.
            for _, name in _classes.attributes_of(kind):
                self.guards.item(vars(value), name, _MISSING)
        names["<instance of>"] = self.class_of(kind)
        names["<values>"] = Constant.sequence([read(name) for name in fields])
        self._seen[id(value)] = value, Constant.namespace(names)
        return self._seen[id(value)][1]


def _calls_method(value: object, mentions: Mentions) -> bool:
    """A method needs the object itself, and so does a static one that has no @jit."""
    kind = value if isinstance(value, type) else type(value)
    methods = FunctionType, MethodType, *(() if kind is value else (KernelInterface,))
    return bool(family_of(kind)) and any(
        isinstance(getattr(kind, name, None), methods) for name in mentions.attributes
    )


@lru_cache(maxsize=256)
def _last_reading_of(kind: type) -> list[tuple[Guards, Constant]]:
    """A place for one reading of the class, which `current_class` fills."""
    return []


def current_class(kind: type) -> tuple[Guards, Constant]:
    """A class's constant. It is read again once the class, or what its methods reach, changes."""
    last = _last_reading_of(kind)
    if not (last and last[0][0].hold()):
        captures = Captures()
        last[:] = [(captures.guards, captures.class_of(kind))]
    return last[0]


class ArgumentCaptures(Captures):
    """For the arguments of a launch, which are often new objects of classes that aren't."""

    def __init__(self) -> None:
        super().__init__()
        self.all_guards = [self.guards]

    def class_of(self, kind: type) -> Constant:
        guards, constant = current_class(kind)
        self.all_guards.append(guards)
        return constant
