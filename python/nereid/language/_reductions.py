"""Reductions, scans and sorting. An axis of None means all axes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from ._tensor import Value, tensor
from ._types import builtin, dtype


@builtin
def sum(
    input: Value, axis: int | None = None, keep_dims: bool = False, dtype: dtype | None = None
) -> tensor:
    """Adds up. 16-bit floats accumulate in f32, and small integers in 32 bits."""


@builtin
def max(
    input: Value,
    axis: int | None = None,
    return_indices: bool = False,
    return_indices_tie_break_left: bool = True,
    keep_dims: bool = False,
) -> Any:
    """The largest value, ignoring NaN, and on request its index."""


@builtin
def min(
    input: Value,
    axis: int | None = None,
    return_indices: bool = False,
    return_indices_tie_break_left: bool = True,
    keep_dims: bool = False,
) -> Any:
    """The smallest value, ignoring NaN, and on request its index."""


@builtin
def argmax(input: Value, axis: int, tie_break_left: bool = True, keep_dims: bool = False) -> tensor:
    """The lowest index of the largest value."""


@builtin
def argmin(input: Value, axis: int, tie_break_left: bool = True, keep_dims: bool = False) -> tensor:
    """The lowest index of the smallest value."""


@builtin
def xor_sum(input: Value, axis: int | None = None, keep_dims: bool = False) -> tensor:
    """Combines with `^`."""


@builtin
def reduce_or(input: Value, axis: int, keep_dims: bool = False) -> tensor:
    """Combines with `|`."""


@builtin
def reduce(
    input: Value | Sequence[Value],
    axis: int | None,
    combine_fn: Callable[..., Any],
    keep_dims: bool = False,
) -> Any:
    """Combines a block, or a tuple of blocks, with an associative @jit function."""


@builtin
def associative_scan(
    input: Value | Sequence[Value], axis: int, combine_fn: Callable[..., Any], reverse: bool = False
) -> Any:
    """Like `reduce`, but keeps the result for each prefix."""


@builtin
def cumsum(
    input: Value, axis: int = 0, reverse: bool = False, dtype: dtype | None = None
) -> tensor:
    """The sum of each prefix."""


@builtin
def cumprod(input: Value, axis: int = 0, reverse: bool = False) -> tensor:
    """The product of each prefix."""


@builtin
def sort(x: Value, dim: int | None = None, descending: bool = False) -> tensor:
    """Sorts along one axis, by default the last."""


@builtin
def bitonic_merge(x: Value, dim: int | None = None, descending: bool = False) -> tensor:
    """Sorts values that rise and then fall along `dim`."""


@builtin
def topk(x: Value, k: int, dim: int | None = None) -> tensor:
    """The `k` largest values, in descending order."""


@builtin
def histogram(input: Value, num_bins: int, mask: Value | None = None) -> tensor:
    """How often each of the integers below `num_bins` occurs."""


@builtin
def softmax(
    x: Value, dim: int | None = None, keep_dims: bool = False, ieee_rounding: bool = False
) -> tensor:
    """The softmax along one axis, by default the first."""
