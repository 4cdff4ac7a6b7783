"""The names of the language that mean something on the host. core.py declares the others."""

from enum import Enum
from types import FunctionType
from typing import Any, TypeVar

from .._constexpr import Constexpr, unwrap
from .._types import BY_NAME, block_type, dtype, pointer_type
from ..errors import InvalidValueError
from ..runtime._paths import path_of
from ..runtime.jit import constexpr_function
from ._tensor import tensor, tensor_descriptor

__all__ = [
    "PropagateNan",
    "block_type",
    "const",
    "constexpr",
    "constexpr_function",
    "constexpr_type",
    "dtype",
    "get_int_dtype",
    "pi32_t",
    "pointer_type",
    "tensor",
    "tensor_descriptor",
]

# Triton has these in `core` alone.
_OF_CORE = ["CONSTEXPR_0", "_aggregate", "_unwrap_if_constexpr"]

_Class = TypeVar("_Class", bound=type)

pi32_t = pointer_type(BY_NAME["int32"])


def get_int_dtype(bitwidth: int, signed: bool) -> dtype:
    """The integer type of that many bits."""
    name = f"{'int' if signed or bitwidth == 1 else 'uint'}{bitwidth}"
    if name not in BY_NAME:
        raise InvalidValueError(f"an integer has 1, 8, 16, 32 or 64 bits, not {bitwidth}")
    return BY_NAME[name]


class PropagateNan(Enum):
    """Whether `maximum`, `minimum` and `clamp` return NaN if an operand is NaN."""

    NONE = 0
    ALL = 0xFFFF


class const:
    """Annotates a pointer that a kernel only reads through."""


class constexpr_type:
    """Not supported, but an annotation may name it."""


class constexpr(Constexpr):
    """Annotates a parameter whose value is compiled in, or wraps a global that kernels read.

    On a `def` it is `constexpr_function`.
    """

    def __new__(cls, value: object = None) -> Any:
        if isinstance(value, FunctionType) and value.__name__ != "<lambda>" and not path_of(value):
            return constexpr_function(value)
        return super().__new__(cls)


CONSTEXPR_0 = constexpr(0)


def _aggregate(cls: _Class) -> _Class:
    """Lets kernels make instances of a class. Its annotations name their fields."""
    cls.__triton_aggregate__ = True  # type: ignore[attr-defined]
    return cls


def _unwrap_if_constexpr(o: object) -> Any:
    return unwrap(o)


# A pickle names these by their module, so that must be one which stays.
for _named in (
    PropagateNan,
    const,
    constexpr,
    constexpr_type,
    get_int_dtype,
    tensor,
    tensor_descriptor,
):
    _named.__module__ = "nereid.language"
