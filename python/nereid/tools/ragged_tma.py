"""Descriptors for a tensor that holds batches of unequal sizes, one after another along an axis.

A descriptor checks an index only against 0 and a fixed size. So the ragged axis gets a huge size,
and an access slides it until its end is the batch's end. Two more axes, with blocks of 1, do that:
the second moves to the end of the batch, and the first back by the huge size. With a size of 100,
row 2 of the batch at rows 7 to 11 has the index 100 - 5 + 2, and lies at -100 + 12 + 97 = 9.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from .. import language as tl
from .._absent import other_names
from ..errors import InvalidValueError
from ..runtime.jit import jit
from .tensor_descriptor import TensorDescriptor

_SIZE = 1 << 30
_FIRST = tl.constexpr(0)


def create_ragged_descriptor(
    T: Any, block_shape: Sequence[int], ragged_dim: int = 0
) -> TensorDescriptor:
    """For `load_ragged` and the functions beside it, which must get the same `ragged_dim`."""
    whole = TensorDescriptor.from_tensor(T, block_shape)
    shape = list(whole.shape)
    axis = ragged_dim + len(shape) if ragged_dim < 0 else ragged_dim
    if not 0 <= axis < len(shape) - 1 or len(shape) > 3 or shape[axis] > _SIZE:
        raise InvalidValueError(
            f"axis {ragged_dim} of a tensor of shape {shape} can't be ragged: it must precede the "
            f"last of at most 3 axes, and have a size of at most {_SIZE}"
        )
    shape[axis], step = _SIZE, whole.strides[axis]
    strides = [-_SIZE * step, step, *whole.strides]
    return TensorDescriptor(T, [2, _SIZE + 1, *shape], strides, [1, 1, *block_shape])


@jit
def to_ragged_indices(batch_offset: Any, batch_size: Any, row: Any) -> Any:
    """The indices on the two added axes, and on the ragged one."""
    return 1, batch_offset + batch_size, row - batch_size + _SIZE


@jit
def _offsets(batch_offset: Any, batch_size: Any, coords: Any, axis: tl.constexpr) -> Any:
    back, end, row = to_ragged_indices(batch_offset, batch_size, coords[axis])
    return [back, end] + coords[:axis] + [row] + coords[axis + 1 :]


@jit
def load_ragged(
    TMA: Any, batch_offset: Any, batch_size: Any, coords: Any, ragged_dim: tl.constexpr = _FIRST
) -> Any:
    """The block at `coords` within the batch, with zeros past its end."""
    block = TMA.load(_offsets(batch_offset, batch_size, coords, ragged_dim))
    return block.reshape(block.shape[2:])


@jit
def store_ragged(
    TMA: Any,
    batch_offset: Any,
    batch_size: Any,
    coords: Any,
    data: Any,
    ragged_dim: tl.constexpr = _FIRST,
) -> None:
    """Drops what lies past the batch's end."""
    TMA.store(_offsets(batch_offset, batch_size, coords, ragged_dim), data[None, None])


@jit
def atomic_add_ragged(
    TMA: Any,
    batch_offset: Any,
    batch_size: Any,
    coords: Any,
    data: Any,
    ragged_dim: tl.constexpr = _FIRST,
) -> None:
    TMA.atomic_add(_offsets(batch_offset, batch_size, coords, ragged_dim), data[None, None])


__getattr__ = other_names(__name__)
