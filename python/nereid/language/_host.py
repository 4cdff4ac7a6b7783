"""Helpers for grids and block sizes. Kernels may call them on constexprs."""

from typing import Any


def cdiv(x: Any, y: Any) -> Any:
    """`x / y`, rounded up."""
    return (x + y - 1) // y


def _by_doubling(n: int) -> int:
    """Asks no more of a symbolic size than the answer needs, so one graph serves all like it."""
    power = 1 if n > 0 else 0
    while power and power < n:
        power *= 2
    return power


def next_power_of_2(n: int) -> int:
    """The smallest power of two that is at least `n`. As in Triton, 0 gives 0."""
    if type(n) is not int and type(n).__name__ == "SymInt":
        return _by_doubling(n)
    return 1 << (int(n) - 1).bit_length() if n > 0 else 0
