"""Helpers for grids and block sizes. Kernels may call them on constexprs."""

from typing import Any


def cdiv(x: Any, y: Any) -> Any:
    """`x / y`, rounded up."""
    return (x + y - 1) // y


def next_power_of_2(n: int) -> int:
    """The smallest power of two that is at least `n`. As in Triton, 0 gives 0."""
    return 1 << (int(n) - 1).bit_length() if n > 0 else 0
