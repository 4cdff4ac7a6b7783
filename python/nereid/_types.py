"""The language's types on the host, with the attributes, equality and `repr` of Triton's.

lib/Frontend/Builtins/TypeAttributes.cpp gives the same answers in kernels.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from enum import Enum
from math import prod
from typing import Any

from ._constexpr import unwrap
from .errors import ArgumentError, InvalidValueError

# Each float's bits in all and in its mantissa, and its exponent's bias.
_FLOATS = {
    "fp8e4b15": (8, 3, 15),
    "fp8e4nv": (8, 3, 7),
    "fp8e4b8": (8, 3, 8),
    "fp8e5": (8, 2, 15),
    "fp8e5b16": (8, 2, 16),
    "fp16": (16, 10, 15),
    "bf16": (16, 7, 127),
    "fp32": (32, 23, 127),
    "fp64": (64, 52, 1023),
}

# The library's names for the types that tensors can have.
SHORT_NAMES = {"int1": "bool", "fp8e4nv": "f8e4m3", "fp8e5": "f8e5m2", "bf16": "bf16"}
SHORT_NAMES |= {f"fp{bits}": f"f{bits}" for bits in (16, 32, 64)}
SHORT_NAMES |= {f"{t}{bits}": f"{t[0]}{bits}" for t in ("int", "uint") for bits in (8, 16, 32, 64)}


def _is_among(*names: str) -> Callable[[dtype], bool]:
    return lambda self: self.name in names


class dtype:
    """The type of a block's elements, and the base of all types."""

    __module__ = "nereid.language"  # Pickles name it.

    SINT_TYPES = ["int8", "int16", "int32", "int64"]
    UINT_TYPES = ["int1", "uint8", "uint16", "uint32", "uint64"]
    FP_TYPES = list(_FLOATS)
    STANDARD_FP_TYPES = [name for name in _FLOATS if "fp8" not in name]
    OTHER_TYPES = ["void"]

    class KIND(Enum):
        __module__ = "nereid.language"
        BOOLEAN, INTEGRAL, FLOATING = range(3)

    class SIGNEDNESS(Enum):
        __module__ = "nereid.language"
        SIGNED, UNSIGNED = range(2)

    def __init__(self, name: str) -> None:
        self.name: str = unwrap(name)
        if not self.is_dtype(self.name):
            raise InvalidValueError(f"there is no dtype {self.name!r}")
        bits = 0
        if self.is_floating():
            bits, self.fp_mantissa_width, self.exponent_bias = _FLOATS[self.name]
        elif self.is_int():
            bits = self.int_bitwidth = int(self.name.partition("int")[2])
            self.int_signedness = dtype.SIGNEDNESS(self.is_int_unsigned())
        self.primitive_bitwidth, self.itemsize = bits, bits // 8

    def _arguments(self) -> tuple[Any, ...]:
        """What its class makes it from. Two types of one class are equal if these are."""
        return (self.name,)

    def __reduce__(self) -> tuple[type[dtype], tuple[Any, ...]]:
        return type(self), self._arguments()

    def __eq__(self, other: object) -> bool:
        other = unwrap(other)
        return isinstance(other, dtype) and other._arguments() == self._arguments()

    def __hash__(self) -> int:
        return hash(self._arguments())

    def __str__(self) -> str:
        return self.name

    def __repr__(self) -> str:
        return f"triton.language.{self.codegen_name()}" if self.is_dtype(self.name) else self.name

    @staticmethod
    def is_dtype(type_str: str) -> bool:
        return type_str in dtype.SINT_TYPES + dtype.UINT_TYPES + dtype.FP_TYPES + dtype.OTHER_TYPES

    is_int1 = is_bool = _is_among("int1")
    is_int8 = _is_among("int8")
    is_int16 = _is_among("int16")
    is_int32 = _is_among("int32")
    is_int64 = _is_among("int64")
    is_uint8 = _is_among("uint8")
    is_uint16 = _is_among("uint16")
    is_uint32 = _is_among("uint32")
    is_uint64 = _is_among("uint64")
    is_fp8e4nv = _is_among("fp8e4nv")
    is_fp8e5 = _is_among("fp8e5")
    is_fp8e4b8 = _is_among("fp8e4b8")
    is_fp8e4b15 = _is_among("fp8e4b15")
    is_fp8e5b16 = _is_among("fp8e5b16")
    is_fp16 = _is_among("fp16")
    is_bf16 = _is_among("bf16")
    is_fp32 = _is_among("fp32")
    is_fp64 = _is_among("fp64")
    is_void = _is_among("void")
    is_int = _is_among(*SINT_TYPES, *UINT_TYPES)
    is_int_signed = _is_among(*SINT_TYPES)
    is_int_unsigned = _is_among(*UINT_TYPES)
    is_floating = _is_among(*FP_TYPES)
    is_standard_floating = _is_among(*STANDARD_FP_TYPES)

    def is_fp8(self) -> bool:
        """As in Triton, that holds for pointers and blocks too."""
        return "fp8" in self.name

    def is_ptr(self) -> bool:
        return isinstance(self, pointer_type)

    def is_const(self) -> bool:
        return isinstance(self, pointer_type) and self.const

    def is_block(self) -> bool:
        return isinstance(self, block_type)

    def kind(self) -> dtype.KIND:
        if self.is_floating():
            return dtype.KIND.FLOATING
        return dtype.KIND.BOOLEAN if self.int_bitwidth == 1 else dtype.KIND.INTEGRAL

    def get_int_max_value(self) -> int:
        return (1 << (self.int_bitwidth - self.is_int_signed())) - 1

    def get_int_min_value(self) -> int:
        return self.get_int_max_value() + 1 - (1 << self.int_bitwidth)

    @property
    def scalar(self) -> dtype:
        return self

    def with_element_ty(self, element_ty: dtype) -> dtype:
        return element_ty

    @property
    def cache_key_part(self) -> str:
        return self.name

    def codegen_name(self) -> str:
        """Its name in the language."""
        family = {"fp": "float", "bf": "bfloat"}.get(self.name[:2])
        return family + self.name[2:] if family else self.name

    def mangle(self) -> str:
        if self.is_int():
            return f"{'i' if self.is_int_signed() else 'u'}{self.int_bitwidth}"
        return self.name if self.is_floating() else "V"


def _require_type(element_ty: object) -> dtype:
    if not isinstance(element := unwrap(element_ty), dtype):
        raise ArgumentError(f"element_ty must be a type of the language, not {element!r}")
    return element


class pointer_type(dtype):
    """The type of a pointer to `element_ty`."""

    __module__ = "nereid.language"

    def __init__(self, element_ty: dtype, address_space: int = 1, const: bool = False) -> None:
        self.element_ty = _require_type(element_ty)
        self.address_space, self.const = unwrap(address_space), bool(const)
        self.name = f"{'const_' if const else ''}pointer<{self.element_ty}>"

    def __setstate__(self, state: dict[str, dtype]) -> None:
        """A pickle of release 0.1 holds the attributes."""
        pointer_type.__init__(self, state["element_ty"])

    def _arguments(self) -> tuple[Any, ...]:
        return self.element_ty, self.address_space, self.const

    def mangle(self) -> str:
        return f"P{self.element_ty.mangle()}"


class block_type(dtype):
    """The type of a block."""

    __module__ = "nereid.language"

    def __init__(self, element_ty: dtype, shape: Sequence[int]) -> None:
        self.element_ty = _require_type(element_ty).scalar
        self.shape = tuple(map(int, shape))
        self.numel = prod(self.shape)
        self.name = f"<{[str(size) for size in self.shape]}, {self.element_ty}>"

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A pickle of release 0.1 holds the attributes."""
        block_type.__init__(self, **state)

    def _arguments(self) -> tuple[Any, ...]:
        return self.element_ty, self.shape

    def get_block_shapes(self) -> tuple[int, ...]:
        return self.shape

    @property
    def nbytes(self) -> int:
        return self.numel * self.element_ty.itemsize

    @property
    def scalar(self) -> dtype:
        return self.element_ty

    def with_element_ty(self, element_ty: dtype) -> dtype:
        return block_type(element_ty, self.shape)

    def mangle(self) -> str:
        return f"{self.element_ty.mangle()}S{'_'.join(map(str, self.shape))}S"


# One object for each scalar type, by its name in the language, in PyTorch or in NumPy.
BY_NAME = {t.codegen_name(): t for t in map(dtype, {*SHORT_NAMES, *_FLOATS, *dtype.OTHER_TYPES})}
BY_NAME["bool"] = BY_NAME["int1"]
BY_NAME["float8_e4m3fn"], BY_NAME["float8_e5m2"] = BY_NAME["float8e4nv"], BY_NAME["float8e5"]
