"""Functions of each element."""

from __future__ import annotations

from ._tensor import Value, tensor
from ._types import builtin


@builtin
def abs(x: Value) -> tensor:
    """The absolute value."""


@builtin
def ceil(x: Value) -> tensor:
    """Rounds up to a whole number."""


@builtin
def floor(x: Value) -> tensor:
    """Rounds down to a whole number."""


@builtin
def exp(x: Value) -> tensor:
    """e to the power of `x`."""


@builtin
def exp2(x: Value) -> tensor:
    """2 to the power of `x`."""


@builtin
def log(x: Value) -> tensor:
    """The natural logarithm."""


@builtin
def log2(x: Value) -> tensor:
    """The logarithm to base 2."""


@builtin
def sin(x: Value) -> tensor:
    """The sine."""


@builtin
def cos(x: Value) -> tensor:
    """The cosine."""


@builtin
def erf(x: Value) -> tensor:
    """The error function."""


@builtin
def sqrt(x: Value) -> tensor:
    """The square root, fast and approximate."""


@builtin
def sqrt_rn(x: Value) -> tensor:
    """The square root, correctly rounded."""


@builtin
def rsqrt(x: Value) -> tensor:
    """One over the square root."""


@builtin
def fdiv(x: Value, y: Value, ieee_rounding: bool = False) -> tensor:
    """Divides floats."""


@builtin
def div_rn(x: Value, y: Value) -> tensor:
    """Divides floats, correctly rounded."""


@builtin
def fma(x: Value, y: Value, z: Value) -> tensor:
    """`x * y + z`, rounded once."""


@builtin
def umulhi(x: Value, y: Value) -> tensor:
    """The upper half of the full product of two unsigned integers."""
