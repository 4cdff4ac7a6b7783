"""The tensors and numbers inside a launch's arguments."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch

from ..runtime._arguments import TensorWrapper, is_descriptor
from ..runtime._classes import family_of, fields_of
from ..tools.tensor_descriptor import TensorDescriptor

SYMBOLS = torch.SymInt, torch.SymFloat, torch.SymBool


class Reinterpreted:
    """A `TensorWrapper` that Dynamo can make."""

    def __init__(self, base: Any, dtype: object) -> None:
        self.base, self.dtype = base, dtype

    def __repr__(self) -> str:
        return f"reinterpret({self.base!r}, {self.dtype!r})"


@dataclass(eq=False)
class Item:
    """A number that Dynamo keeps in a tensor, as it does NumPy's and those of `random`."""

    tensor: Any


def rebuilder(kind: Any) -> Callable[[Iterable[Any]], Any]:
    """Makes a list, a tuple, or a named tuple of this class, whose `__new__` has run already."""
    if issubclass(kind, list):
        return list
    return partial(tuple.__new__, kind) if family_of(kind) else tuple


def map_leaves(function: Callable[[Any], Any], value: Any) -> Any:
    """A copy of tuples, lists, dicts, descriptors and wrappers, with `function` of all else."""
    if type(value) is dict:
        return {name: map_leaves(function, item) for name, item in value.items()}
    if isinstance(value, tuple | list):
        return rebuilder(type(value))([map_leaves(function, item) for item in value])
    if isinstance(value, TensorWrapper | Reinterpreted):
        return Reinterpreted(function(value.base), value.dtype)
    if is_descriptor(value):
        parts = value.base, value.shape, value.strides, value.block_shape
        base, shape, strides, block = map_leaves(function, parts)
        return TensorDescriptor(base, shape, strides, block, getattr(value, "padding", "zero"))
    return function(value)


def leaves(value: object) -> list[Any]:
    found: list[Any] = []
    map_leaves(found.append, value)
    return found


def named_tuples(value: Any) -> list[Any]:
    """The named tuples within `value`, at any depth."""
    if type(value) is dict:
        return named_tuples(list(value.values()))
    if not isinstance(value, tuple | list):
        return []
    inner = [found for item in value for found in named_tuples(item)]
    return [value, *inner] if family_of(type(value)) else inner


def specialize(value: object) -> Any:
    """With each symbol's present value, for which alone the graph then holds."""

    def settle(leaf: Any) -> Any:
        kinds = zip(SYMBOLS, (int, float, bool), strict=True)
        return next((kind(leaf) for symbol, kind in kinds if isinstance(leaf, symbol)), leaf)

    return map_leaves(settle, value)


def specialize_fields(value: Any) -> Any:
    """Specializes those fields of named tuples that are constexprs."""
    if not isinstance(value, tuple):
        return value
    items = [specialize_fields(item) for item in value]
    if family_of(kind := type(value)):
        for place, field in enumerate(fields_of(kind)):
            if field.annotation == "constexpr":
                items[place] = specialize(items[place])
    return rebuilder(kind)(items)
