"""The grid, loops, hints to the compiler, and debugging."""

from __future__ import annotations

from collections.abc import Iterator

from ._tensor import Shape, Value, tensor
from ._types import builtin


@builtin
def program_id(axis: int) -> tensor:
    """This program's index on one axis of the grid."""


@builtin
def num_programs(axis: int) -> tensor:
    """The grid's size on one axis."""


@builtin
def range(
    arg1: Value, arg2: Value | None = None, step: Value | None = None, **hints: object
) -> Iterator[tensor]:
    """A run-time loop, like Python's `range`. The hints are ignored."""


@builtin
def condition(arg1: Value, disable_licm: bool = False) -> tensor:
    """The condition of a `while` loop. The option is ignored."""


@builtin
def static_range(arg1: int, arg2: int | None = None, step: int | None = None) -> Iterator[int]:
    """A loop that is unrolled, so that its variable is a constexpr."""


@builtin
def multiple_of(input: Value, values: int | Shape) -> tensor:
    """Promises that each contiguous run starts at a multiple of `values`."""


@builtin
def max_contiguous(input: Value, values: int | Shape) -> tensor:
    """Promises that each group of `values` elements counts up by one."""


@builtin
def max_constancy(input: Value, values: int | Shape) -> tensor:
    """Promises that each group of `values` elements is equal."""


@builtin
def assume(cond: Value) -> None:
    """Promises that a condition holds."""


@builtin
def static_assert(cond: object, msg: str = "") -> None:
    """Stops compilation unless a constexpr condition holds."""


@builtin
def static_print(
    *values: object, sep: str = " ", end: str = "\n", file: object = None, flush: bool = False
) -> None:
    """Prints during compilation."""


@builtin
def device_assert(cond: Value, msg: str = "", mask: Value | None = None) -> None:
    """Reports an error unless a condition holds at run time."""


@builtin
def device_print(prefix: str, *args: object, hex: bool = False) -> None:
    """Prints at run time."""
