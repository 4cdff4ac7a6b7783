"""Counter-based random numbers (Philox), with the same bits as Triton."""

from __future__ import annotations

from ._tensor import Value, tensor
from ._types import builtin


@builtin
def randint(seed: Value, offset: Value, n_rounds: int = 10) -> tensor:
    """32 random bits for each offset."""


@builtin
def randint4x(
    seed: Value, offset: Value, n_rounds: int = 10
) -> tuple[tensor, tensor, tensor, tensor]:
    """Four blocks like `randint`, for the cost of one."""


@builtin
def rand(seed: Value, offset: Value, n_rounds: int = 10) -> tensor:
    """An f32 in [0, 1) for each offset."""


@builtin
def rand4x(
    seed: Value, offsets: Value, n_rounds: int = 10
) -> tuple[tensor, tensor, tensor, tensor]:
    """Four blocks like `rand`, for the cost of one."""


@builtin
def randn(seed: Value, offset: Value, n_rounds: int = 10) -> tensor:
    """A normally distributed f32 for each offset."""


@builtin
def randn4x(
    seed: Value, offset: Value, n_rounds: int = 10
) -> tuple[tensor, tensor, tensor, tensor]:
    """Four blocks like `randn`, for the cost of one."""


@builtin
def philox(
    seed: Value, c0: Value, c1: Value, c2: Value, c3: Value, n_rounds: int = 10
) -> tuple[tensor, tensor, tensor, tensor]:
    """The generator itself, on four counter words."""


@builtin
def philox_impl(
    c0: Value, c1: Value, c2: Value, c3: Value, k0: Value, k1: Value, n_rounds: int = 10
) -> tuple[tensor, tensor, tensor, tensor]:
    """Like `philox`, with the two key words given."""


@builtin
def uint_to_uniform_float(x: Value) -> tensor:
    """Maps random bits to [0, 1)."""


@builtin
def pair_uniform_to_normal(u1: Value, u2: Value) -> tuple[tensor, tensor]:
    """The Box-Muller transform."""
