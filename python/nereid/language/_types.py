"""The language's objects that host code handles too: dtypes and `constexpr`.

They only carry names and values. Every typing rule is the C++ front end's.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from enum import Enum
from functools import wraps
from string import ascii_lowercase
from types import BuiltinFunctionType, FunctionType, ModuleType
from typing import Any, NoReturn, TypeVar, cast

from ..errors import InvalidValueError

_F = TypeVar("_F", bound=Callable[..., Any])


def refuse_outside_kernel(name: str) -> NoReturn:
    raise InvalidValueError(f"{name}() works only inside a @jit function")


def builtin(stub: _F) -> _F:
    """Declares a function of the language. The front end implements it, or refuses it by name."""

    @wraps(stub)
    def on_host(*args: object, **kwargs: object) -> NoReturn:
        refuse_outside_kernel(stub.__name__)

    return cast(_F, on_host)


def path_of(value: object) -> str | None:
    """The front end's name for a module, class or function of the language. None for the rest."""
    if isinstance(value, ModuleType):
        package, dot, rest = value.__name__.partition(".")
        return f"triton{dot}{rest}" if package in ("nereid", "triton") else None
    if isinstance(value, PropagateNan):
        return f"triton.language.PropagateNan.{value.name}"
    if isinstance(value, dtype):
        return f"triton.language.{value.name.replace('fp', 'float')}"
    if isinstance(value, pointer_type):
        pointee = _unwrap(value.element_ty)
        return f"*{path_of(pointee)}" if isinstance(pointee, dtype) else None
    if isinstance(value, BuiltinFunctionType) and value.__module__ == "math":
        return f"math.{value.__name__}"
    if not isinstance(value, FunctionType | type):
        return None
    module = str(value.__module__)
    if module == "nereid.language._host":
        return f"triton.{value.__name__}"
    if f"{module}.".startswith("nereid.language."):
        family = module.removeprefix("nereid.language.") + "." if ".extra." in module else ""
        return f"triton.language.{family}{value.__name__}"
    return None


class PropagateNan(Enum):
    """Whether `maximum`, `minimum` and `clamp` return NaN if an operand is NaN."""

    NONE = 0
    ALL = 0xFFFF


_SHORT_NAMES = {"int1": "bool", "fp8e4nv": "f8e4m3", "fp8e5": "f8e5m2", "bf16": "bf16"}
_SHORT_NAMES |= {f"fp{bits}": f"f{bits}" for bits in (16, 32, 64)}
_SHORT_NAMES |= {f"{t}{bits}": f"{t[0]}{bits}" for t in ("int", "uint") for bits in (8, 16, 32, 64)}
# Host code may name the last four, in tables of types for instance. Kernels can't use them.
_NAMES = (*_SHORT_NAMES, "fp8e4b8", "fp8e4b15", "fp8e5b16", "void")


class dtype:
    """The type of a block's elements."""

    __module__ = "nereid.language"  # Pickles name it.

    def __init__(self, name: str) -> None:
        if name not in _NAMES:
            raise InvalidValueError(f"there is no dtype {name!r}")
        bits = int(name.lstrip(ascii_lowercase).partition("e")[0] or 0)
        self.name, self.primitive_bitwidth, self.itemsize = name, bits, (bits + 7) // 8
        self._short_name = _SHORT_NAMES.get(name)

    def __reduce__(self) -> tuple[type[dtype], tuple[str]]:
        return dtype, (self.name,)

    @property
    def int_bitwidth(self) -> int:
        if not self.is_int():
            raise AttributeError("int_bitwidth")
        return self.primitive_bitwidth

    @property
    def fp_mantissa_width(self) -> int:
        if not self.is_floating():
            raise AttributeError("fp_mantissa_width")
        exponent = {"fp16": 5, "bf16": 8, "fp32": 8, "fp64": 11}.get(self.name)
        return self.primitive_bitwidth - 1 - (exponent or int(self.name.removeprefix("fp8e")[0]))

    def get_int_max_value(self) -> int:
        return (1 << (self.int_bitwidth - self.is_int_signed())) - 1

    def get_int_min_value(self) -> int:
        return self.get_int_max_value() + 1 - (1 << self.int_bitwidth)

    def is_standard_floating(self) -> bool:
        return self.is_floating() and not self.is_fp8()

    def is_floating(self) -> bool:
        return self.name.startswith(("fp", "bf"))

    def is_int(self) -> bool:
        return "int" in self.name

    def is_int_signed(self) -> bool:
        return self.is_int() and not self.is_int_unsigned()

    def is_int_unsigned(self) -> bool:
        return self.name.startswith("uint") or self.is_bool()

    def is_bool(self) -> bool:
        return self.name == "int1"

    def is_fp8(self) -> bool:
        return self.name.startswith("fp8")

    def __getattr__(self, name: str) -> Callable[[], bool]:
        """`is_fp16()`, `is_bf16()`, `is_uint8()` and so on."""
        if name not in (f"is_{kind}" for kind in (*_NAMES, "block", "const", "ptr")):
            raise AttributeError(f"a dtype has no attribute {name!r}")
        return lambda: self.name == name.removeprefix("is_")

    def __eq__(self, other: object) -> bool:
        other = _unwrap(other)
        return isinstance(other, dtype) and other.name == self.name

    def __hash__(self) -> int:
        return hash(self.name)

    def __str__(self) -> str:
        return self.name

    def __repr__(self) -> str:
        return str(path_of(self))


int1 = dtype("int1")
int8 = dtype("int8")
int16 = dtype("int16")
int32 = dtype("int32")
int64 = dtype("int64")
uint8 = dtype("uint8")
uint16 = dtype("uint16")
uint32 = dtype("uint32")
uint64 = dtype("uint64")
float8e4nv = dtype("fp8e4nv")
float8e5 = dtype("fp8e5")
float16 = dtype("fp16")
bfloat16 = dtype("bf16")
float32 = dtype("fp32")
float64 = dtype("fp64")
float8e4b8 = dtype("fp8e4b8")
float8e4b15 = dtype("fp8e4b15")
float8e5b16 = dtype("fp8e5b16")
void = dtype("void")

BY_FRAMEWORK_NAME = {name: value for name, value in globals().items() if isinstance(value, dtype)}
BY_FRAMEWORK_NAME |= {"bool": int1, "float8_e4m3fn": float8e4nv, "float8_e5m2": float8e5}


class pointer_type:
    """The type of a pointer to `element_ty`."""

    def __init__(self, element_ty: dtype, address_space: int = 1, const: bool = False) -> None:
        self.element_ty = element_ty

    def __eq__(self, other: object) -> bool:
        other = _unwrap(other)
        return isinstance(other, pointer_type) and other.element_ty == self.element_ty

    def __hash__(self) -> int:
        return hash((pointer_type, self.element_ty))


class block_type:
    """The type of a block."""

    def __init__(self, element_ty: dtype, shape: Sequence[int]) -> None:
        self.element_ty, self.shape = element_ty, tuple(shape)


pi32_t = pointer_type(int32)


def get_int_dtype(bitwidth: int, signed: bool) -> dtype:
    """The integer type of that many bits."""
    name = f"{'int' if signed or bitwidth == 1 else 'uint'}{bitwidth}"
    if name not in BY_FRAMEWORK_NAME:
        raise InvalidValueError(f"an integer has 1, 8, 16, 32 or 64 bits, not {bitwidth}")
    return BY_FRAMEWORK_NAME[name]


class const:
    """Annotates a pointer that a kernel only reads through."""


def _unwrap(value: object) -> Any:
    return value.value if isinstance(value, constexpr) else value


def _forward(operation: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *operands: constexpr(operation(*map(_unwrap, operands)))


def _both_ways(operation: Callable[..., Any]) -> tuple[Callable[..., Any], Callable[..., Any]]:
    return _forward(operation), _forward(lambda right, left: operation(left, right))


class constexpr:
    """Annotates a parameter whose value is compiled in, or wraps a global that kernels read.

    On a `def` it is `constexpr_function`.
    """

    def __new__(cls, value: object = None) -> Any:
        if isinstance(value, FunctionType) and value.__name__ != "<lambda>" and not path_of(value):
            from ..runtime.jit import constexpr_function

            return constexpr_function(value)
        return super().__new__(cls)

    def __init__(self, value: object) -> None:
        self.value = _unwrap(value)

    def __repr__(self) -> str:
        return f"constexpr[{self.value}]"

    def __hash__(self) -> int:
        return hash(self.value)

    def __bool__(self) -> bool:
        return bool(self.value)

    def __index__(self) -> int:
        return operator.index(self.value)

    def __float__(self) -> float:
        return float(self.value)

    __add__, __radd__ = _both_ways(operator.add)
    __sub__, __rsub__ = _both_ways(operator.sub)
    __mul__, __rmul__ = _both_ways(operator.mul)
    __truediv__, __rtruediv__ = _both_ways(operator.truediv)
    __floordiv__, __rfloordiv__ = _both_ways(operator.floordiv)
    __mod__, __rmod__ = _both_ways(operator.mod)
    __pow__, __rpow__ = _both_ways(operator.pow)
    __and__, __rand__ = _both_ways(operator.and_)
    __or__, __ror__ = _both_ways(operator.or_)
    __xor__, __rxor__ = _both_ways(operator.xor)
    __lshift__, __rlshift__ = _both_ways(operator.lshift)
    __rshift__, __rrshift__ = _both_ways(operator.rshift)
    __lt__, __gt__ = _both_ways(operator.lt)
    __le__, __ge__ = _both_ways(operator.le)
    __eq__, __ne__ = _forward(operator.eq), _forward(operator.ne)
    __neg__, __invert__ = _forward(operator.neg), _forward(operator.invert)
    __getitem__ = _forward(operator.getitem)
