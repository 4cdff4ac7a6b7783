"""Launch arguments other than numbers and tensors, which the extension reads by itself."""

from __future__ import annotations

import sys
from enum import Enum
from functools import lru_cache
from typing import Any

from .. import _core, _types
from .._constexpr import Constexpr, unwrap
from ..errors import ArgumentError
from ..tools.tensor_descriptor import TensorDescriptor
from ._captures import ArgumentCaptures, Captures, current_class, plain_number
from ._classes import family_of, fields_of
from ._interface import KernelInterface
from ._lambdas import is_lambda
from ._objects import is_dtype_of_torch


@lru_cache(maxsize=1024, typed=True)
def _immutable_argument(value: object) -> _core.Argument:
    return _core.Argument(Captures().constant(value))


@lru_cache(maxsize=64)
def _last_reading(key: object) -> list[tuple[object, list[_core.Guards], _core.Argument]]:
    """A place for one reading of an object, which `_object_argument` fills."""
    return []


def _object_argument(value: Any) -> _core.Argument:
    """Reads an instance or a lambda again only if it has changed. The reading keeps it alive, so
    that no other object gets its id."""
    key: object = id(value)
    # Each launch makes its lambda anew, and without these it is the same one.
    if is_lambda(value) and not (value.__closure__ or value.__defaults__ or value.__kwdefaults__):
        key = id(value.__code__), id(value.__globals__)
    last = _last_reading(key)
    if not (last and all(guards.hold() for guards in last[0][1])):
        captures = ArgumentCaptures()
        argument = _core.Argument.constexpr(captures.constant(value))
        last[:] = [(value, captures.all_guards, argument)]
    return last[0][2]


def simplify(value: Any, is_constexpr: bool) -> object:
    """Something that the extension can pass in place of `value`, or NotImplemented."""
    if is_constexpr and (isinstance(value, str | _types.dtype | Enum) or is_dtype_of_torch(value)):
        return _immutable_argument(value)
    if isinstance(value, Constexpr):
        return value.value if is_constexpr else simplify_element(value)
    if isinstance(value, KernelInterface):
        return value._jit._as_argument()
    if (number := plain_number(value)) is not None:
        return number
    if is_constexpr and (family_of(type(value)) or is_lambda(value)):
        return _object_argument(value)
    if is_constexpr:
        return _core.Argument(ArgumentCaptures().constant(value))
    if hasattr(value, "data_ptr") and (name := short_dtype_name(getattr(value, "dtype", None))):
        return _address(value, name)
    if _is_descriptor_of_triton(value):
        padding = getattr(value, "padding", "zero")
        return TensorDescriptor(value.base, value.shape, value.strides, value.block_shape, padding)
    return NotImplemented


def _is_descriptor_of_triton(value: object) -> bool:
    """Beside the real Triton, a program may well have kept this import."""
    module = sys.modules.get("triton.tools.tensor_descriptor")
    return isinstance(value, getattr(module, "TensorDescriptor", ()))


def is_descriptor(value: object) -> bool:
    return isinstance(value, TensorDescriptor) or _is_descriptor_of_triton(value)


def holds_descriptor(value: object) -> bool:
    if isinstance(value, tuple):
        return any(holds_descriptor(element) for element in value)
    return is_descriptor(value)


def simplify_element(value: object) -> object:
    """In a tuple, `tl.constexpr(1)` is a constexpr, and so is what can be nothing else."""
    is_object = family_of(type(value)) and not (
        hasattr(value, "data_ptr") or _is_descriptor_of_triton(value)
    )
    is_constant = isinstance(value, str | _types.dtype | Constexpr | Enum | list)
    if is_constant or is_object or is_lambda(value) or is_dtype_of_torch(value):
        return _as_constexpr(value)
    return value


@lru_cache(maxsize=1024, typed=True)
def _immutable_constexpr(value: object) -> _core.Argument:
    return _core.Argument.constexpr(Captures().constant(value))


def _as_constexpr(value: object) -> _core.Argument:
    held = unwrap(value)
    if held is None or type(held) in (bool, int, str):
        return _immutable_constexpr(held)
    if family_of(type(held)) or is_lambda(held):
        return _object_argument(held)
    return _core.Argument.constexpr(ArgumentCaptures().constant(value))


@lru_cache(maxsize=256)
def _naming_argument(kind: _core.Constant) -> _core.Argument:
    return _core.Argument(_core.Constant.namespace({"<instance of>": kind}))


def simplify_named(value: tuple[object, ...]) -> tuple[object, ...]:
    """A plain tuple for a named one. Its class follows the fields, which makes that a part of what
    the kernel is specialized on."""
    kind: type = type(value)
    elements = list(tuple.__iter__(value))
    if not family_of(kind):
        return tuple(elements)
    for i, field in enumerate(fields_of(kind)[: len(elements)]):
        if field.annotation == "constexpr":
            elements[i] = _as_constexpr(elements[i])
    return (*elements, _naming_argument(current_class(kind)[1]))


@lru_cache
def _empty_tensor(device: object) -> object:
    return sys.modules["torch"].empty(0, device=device)


def _address(value: Any, dtype: str) -> _core.Address:
    """All that Triton asks of a tensor is `data_ptr()` and `dtype`, so programs make their own."""
    neighbor, extent = None, None
    device = getattr(value, "device", None)
    if "torch" in sys.modules and isinstance(device, sys.modules["torch"].device):
        neighbor = _empty_tensor(device)
    if hasattr(value, "untyped_storage"):
        storage = value.untyped_storage()
        extent = storage.data_ptr(), storage.data_ptr() + storage.nbytes()
    return _core.Address(value.data_ptr(), dtype, extent, neighbor)


def short_dtype_name(value: object) -> str | None:
    """The library's name, such as "f32", for a dtype of ours, PyTorch's or NumPy's. Or None."""
    if not isinstance(value, _types.dtype):
        kind = value if isinstance(value, type) else type(value)
        name = value.__name__ if isinstance(value, type) else str(value).removeprefix("torch.")
        is_dtype = kind is value or "dtype" in kind.__name__.lower()
        value = _types.BY_NAME.get(name) if is_dtype else None
    return _types.SHORT_NAMES.get(value.name) if isinstance(value, _types.dtype) else None


class TensorWrapper(_core.Reinterpreted):
    """A tensor whose bytes a kernel sees as another dtype. Other attributes are the tensor's."""

    def __init__(self, base: object, dtype: object) -> None:
        name = short_dtype_name(dtype)
        if name is None:
            raise ArgumentError(f"can't reinterpret a tensor as {dtype!r}")
        super().__init__(base, name)
        self.dtype = dtype

    def __getattr__(self, name: str) -> Any:
        return getattr(self.base, name)

    def clone(self) -> TensorWrapper:
        return TensorWrapper(self.base.clone(), self.dtype)

    def cpu(self) -> Any:
        return self.to("cpu")

    def to(self, *args: Any, **kwargs: Any) -> Any:
        """On another device it is still reinterpreted. With another dtype it is a plain tensor."""
        moved = self.base.to(*args, **kwargs)
        return TensorWrapper(moved, self.dtype) if moved.dtype == self.base.dtype else moved

    def new_empty(self, sizes: Any) -> TensorWrapper:
        return TensorWrapper(self.base.new_empty(sizes), self.dtype)

    def copy_(self, other: Any) -> TensorWrapper:
        self.base.copy_(other.base if isinstance(other, TensorWrapper) else other)
        return self


def reinterpret(tensor: object, dtype: object) -> TensorWrapper:
    """Passes a tensor to a kernel as if its elements had another type."""
    return TensorWrapper(tensor.base if isinstance(tensor, TensorWrapper) else tensor, dtype)
