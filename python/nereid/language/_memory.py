"""Loads, stores and atomics."""

from __future__ import annotations

from collections.abc import Sequence

from ._tensor import Shape, Value, tensor
from ._types import builtin


@builtin
def load(
    pointer: Value,
    mask: Value | None = None,
    other: Value | None = None,
    boundary_check: Shape = (),
    padding_option: str = "",
    cache_modifier: str = "",
    eviction_policy: str = "",
    volatile: bool = False,
) -> tensor:
    """Reads memory. Where `mask` is false it reads nothing, and gives `other` or zero."""


@builtin
def store(
    pointer: Value,
    value: Value,
    mask: Value | None = None,
    boundary_check: Shape = (),
    cache_modifier: str = "",
    eviction_policy: str = "",
) -> None:
    """Writes memory where `mask` is true, converting `value` to the pointer's type."""


@builtin
def make_block_ptr(
    base: Value,
    shape: Sequence[Value],
    strides: Sequence[Value],
    offsets: Sequence[Value],
    block_shape: Shape,
    order: Shape,
) -> tensor:
    """A window of `block_shape` at `offsets` in a strided array."""


@builtin
def advance(base: Value, offsets: Sequence[Value]) -> tensor:
    """Moves the window of a block pointer."""


@builtin
def atomic_add(
    pointer: Value,
    val: Value,
    mask: Value | None = None,
    sem: str | None = None,
    scope: str | None = None,
) -> tensor:
    """Adds atomically. Returns the old values."""


@builtin
def atomic_max(
    pointer: Value,
    val: Value,
    mask: Value | None = None,
    sem: str | None = None,
    scope: str | None = None,
) -> tensor:
    """Keeps the larger value, atomically. Returns the old values."""


@builtin
def atomic_min(
    pointer: Value,
    val: Value,
    mask: Value | None = None,
    sem: str | None = None,
    scope: str | None = None,
) -> tensor:
    """Keeps the smaller value, atomically. Returns the old values."""


@builtin
def atomic_and(
    pointer: Value,
    val: Value,
    mask: Value | None = None,
    sem: str | None = None,
    scope: str | None = None,
) -> tensor:
    """Applies `&` atomically. Returns the old values."""


@builtin
def atomic_or(
    pointer: Value,
    val: Value,
    mask: Value | None = None,
    sem: str | None = None,
    scope: str | None = None,
) -> tensor:
    """Applies `|` atomically. Returns the old values."""


@builtin
def atomic_xor(
    pointer: Value,
    val: Value,
    mask: Value | None = None,
    sem: str | None = None,
    scope: str | None = None,
) -> tensor:
    """Applies `^` atomically. Returns the old values."""


@builtin
def atomic_xchg(
    pointer: Value,
    val: Value,
    mask: Value | None = None,
    sem: str | None = None,
    scope: str | None = None,
) -> tensor:
    """Stores atomically. Returns the old values."""


@builtin
def atomic_cas(
    pointer: Value, cmp: Value, val: Value, sem: str | None = None, scope: str | None = None
) -> tensor:
    """Stores `val` atomically where memory holds `cmp`. Returns the old values."""


@builtin
def debug_barrier() -> None:
    """Waits for all threads of this program."""
