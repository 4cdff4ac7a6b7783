"""Arithmetic and selection, beside the operators and `math`."""

from __future__ import annotations

from ._tensor import Value, tensor
from ._types import PropagateNan, builtin


@builtin
def add(x: Value, y: Value, sanitize_overflow: bool = True) -> tensor:
    """`x + y`."""


@builtin
def sub(x: Value, y: Value, sanitize_overflow: bool = True) -> tensor:
    """`x - y`."""


@builtin
def mul(x: Value, y: Value, sanitize_overflow: bool = True) -> tensor:
    """`x * y`."""


@builtin
def cdiv(x: Value, div: Value) -> tensor:
    """`x / div`, rounded up."""


@builtin
def maximum(x: Value, y: Value, propagate_nan: PropagateNan = PropagateNan.NONE) -> tensor:
    """The larger of each pair."""


@builtin
def minimum(x: Value, y: Value, propagate_nan: PropagateNan = PropagateNan.NONE) -> tensor:
    """The smaller of each pair."""


@builtin
def clamp(
    x: Value, min: Value, max: Value, propagate_nan: PropagateNan = PropagateNan.NONE
) -> tensor:
    """Limits each element to a range."""


@builtin
def where(condition: Value, x: Value, y: Value) -> tensor:
    """`x` where the condition holds, and else `y`. Both are evaluated."""


@builtin
def sigmoid(x: Value) -> tensor:
    """`1 / (1 + exp(-x))`."""


@builtin
def swizzle2d(
    i: Value, j: Value, size_i: Value, size_j: Value, size_g: Value
) -> tuple[tensor, tensor]:
    """Renumbers a row-major grid to run down groups of `size_g` rows."""
