"""What the front end needs to know of a named tuple, an aggregate, a dataclass or an enum."""

from __future__ import annotations

import dataclasses
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property, lru_cache
from inspect import Parameter
from itertools import count
from types import FunctionType
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

_ARITHMETIC = "add sub mul truediv floordiv mod matmul pow lshift rshift and or xor".split()
_OTHERS = "eq ne lt le gt ge neg pos invert call getitem len new init post_init".split()
_SPECIAL_METHODS = {f"__{name}__" for name in _OTHERS} | {
    f"__{side}{name}__" for name in _ARITHMETIC for side in ("", "r")
}
# Python writes these for a named tuple, and the front end has its own.
_OF_NAMED_TUPLES = {"_asdict", "_field_defaults", "_make", "_replace"}

_identities: WeakKeyDictionary[type, str] = WeakKeyDictionary()
_namesakes: defaultdict[str, count[int]] = defaultdict(count)


def identity_of(kind: type) -> str:
    """No other class gets this name. It is a part of cache keys, so it has no address in it."""
    if kind not in _identities:
        _identities.setdefault(kind, f"{kind.__name__}#{next(_namesakes[kind.__name__])}")
    return _identities[kind]


def family_of(kind: type) -> str | None:
    """None for a class whose instances a kernel can't use."""
    if issubclass(kind, tuple):
        return "named tuple" if isinstance(getattr(kind, "_fields", None), tuple) else None
    if getattr(kind, "__triton_aggregate__", False):
        return "aggregate"
    return "dataclass" if dataclasses.is_dataclass(kind) else None


class Field(NamedTuple):
    name: str
    annotation: str  # "constexpr", "tensor", or nothing for any other.
    default: object  # Or `Parameter.empty`.


def _meaning_of(annotation: object) -> str:
    text = annotation.__name__ if type(annotation) is type else str(annotation)
    found = re.search(r"\b(constexpr|tensor|ClassVar)\b", text)
    return found[1] if found else ""


@lru_cache(maxsize=256)
def fields_of(kind: Any) -> list[Field]:
    annotations = {
        name: _meaning_of(annotation)
        for base in reversed(kind.__mro__)
        for name, annotation in getattr(base, "__annotations__", {}).items()
    }
    if issubclass(kind, tuple):
        defaults = getattr(kind, "_field_defaults", {})
        given = {name: defaults.get(name, Parameter.empty) for name in kind._fields}
    elif dataclasses.is_dataclass(kind):
        given = {
            field.name: Parameter.empty if field.default is dataclasses.MISSING else field.default
            for field in dataclasses.fields(kind)
        }
    else:
        names = [name for name, meaning in annotations.items() if meaning != "ClassVar"]
        given = {name: getattr(kind, name, Parameter.empty) for name in names}
    return [Field(name, annotations.get(name, ""), default) for name, default in given.items()]


def needs_python_to_construct(kind: type) -> bool:
    """Whether a dataclass takes other arguments than its fields in their order."""
    if not dataclasses.is_dataclass(kind):
        return False
    fields = dataclasses.fields(kind)
    is_plain = all(field.init and not field.kw_only for field in fields)
    return not is_plain or "InitVar" in str(getattr(kind, "__annotations__", ""))


def _is_generated(member: object) -> bool:
    """Whether Python wrote it, as it does a dataclass's `__eq__` and a named tuple's `__new__`."""
    function = getattr(member, "__func__", member)
    return isinstance(function, FunctionType) and function.__code__.co_filename == "<string>"


def attributes_of(kind: type) -> Iterator[tuple[type, str]]:
    """The name of each attribute that a kernel may use, with the base that defines it."""
    taken = {field.name for field in fields_of(kind)}
    if issubclass(kind, tuple):
        taken |= _OF_NAMED_TUPLES | {"__init__"}
    for base in kind.__mro__:
        if base.__module__ in ("abc", "builtins", "typing"):
            continue
        for name, member in vars(base).items():
            is_hidden = name.startswith("__") and name not in _SPECIAL_METHODS
            if not (name in taken or is_hidden or _is_generated(member)):
                yield base, name
            taken.add(name)


def unbind(member: Any, is_function: bool) -> tuple[str, object]:
    """How an instance binds an attribute of its class, and what it binds."""
    if isinstance(member, staticmethod):
        return "<plain>", member.__func__
    if isinstance(member, classmethod):
        return "<class methods>", member.__func__
    if isinstance(member, property):
        return "<properties>", member.fget
    if isinstance(member, cached_property):
        return "<properties>", member.func
    return "<methods>" if is_function else "<plain>", member
