"""Making blocks, and changing their shape or type."""

from __future__ import annotations

from ._tensor import Shape, Value, tensor
from ._types import builtin, dtype


@builtin
def arange(start: int, end: int) -> tensor:
    """The i32 values from `start` up to `end`. Their count is a power of two."""


@builtin
def full(shape: Shape, value: Value, dtype: dtype) -> tensor:
    """A block with one value throughout."""


@builtin
def zeros(shape: Shape, dtype: dtype) -> tensor:
    """A block of zeros."""


@builtin
def zeros_like(input: Value) -> tensor:
    """Zeros with the shape and type of `input`."""


@builtin
def cast(
    input: Value, dtype: dtype, fp_downcast_rounding: str | None = None, bitcast: bool = False
) -> tensor:
    """Converts each element, or with `bitcast` keeps its bits."""


@builtin
def broadcast(input: Value, other: Value) -> tuple[tensor, tensor]:
    """Both blocks, repeated to their common shape."""


@builtin
def broadcast_to(input: Value, *shape: int | Shape) -> tensor:
    """Repeats the axes of size one."""


@builtin
def expand_dims(input: Value, axis: int | Shape) -> tensor:
    """Inserts axes of size one."""


@builtin
def reshape(input: Value, *shape: int | Shape, can_reorder: bool = False) -> tensor:
    """The same elements, in row-major order, under another shape."""


@builtin
def view(input: Value, *shape: int | Shape) -> tensor:
    """Like `reshape`, with no promise about the order."""


@builtin
def ravel(x: Value, can_reorder: bool = False) -> tensor:
    """All elements along one axis."""


@builtin
def permute(input: Value, *dims: int | Shape) -> tensor:
    """Reorders the axes."""


@builtin
def trans(input: Value, *dims: int | Shape) -> tensor:
    """Like `permute`. Without `dims` it swaps the last two axes."""


@builtin
def cat(input: Value, other: Value, can_reorder: bool = False) -> tensor:
    """One block after the other."""


@builtin
def join(a: Value, b: Value) -> tensor:
    """Pairs two blocks along a new last axis of size two."""


@builtin
def split(a: Value) -> tuple[tensor, tensor]:
    """The inverse of `join`."""


@builtin
def interleave(a: Value, b: Value) -> tensor:
    """Alternates the elements of two blocks along the last axis."""


@builtin
def flip(x: Value, dim: int | None = None) -> tensor:
    """Reverses one axis."""


@builtin
def gather(src: Value, index: Value, axis: int) -> tensor:
    """Picks the elements of `src` that `index` names along one axis."""
