"""Tensor descriptors that the host makes, as arguments of a launch."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ..errors import ArgumentError, InvalidValueError

__all__ = ["TensorDescriptor"]


@dataclass
class TensorDescriptor:
    """A strided array in the memory of `base`, which a kernel gets as a `tl.tensor_descriptor`.

    Strides count elements, and the last one is 1. A load outside `shape` gives the `padding`,
    "zero" or "nan". Each launch reads and checks the fields, so a `pre_hook` may change them.
    """

    base: Any
    shape: Sequence[int]
    strides: Sequence[int]
    block_shape: Sequence[int]
    padding: str = "zero"

    @staticmethod
    def from_tensor(
        tensor: Any, block_shape: Sequence[int], padding: str = "zero"
    ) -> TensorDescriptor:
        """Describes all of a tensor of PyTorch, CuPy or NumPy."""
        strides = _strides_of(tensor)
        return TensorDescriptor(tensor, tensor.shape, strides, block_shape, padding)


def _strides_of(tensor: Any) -> Sequence[int]:
    if hasattr(tensor, "stride"):
        return tuple(tensor.stride())
    if not hasattr(tensor, "strides"):
        raise ArgumentError(f"from_tensor needs a tensor, not a {type(tensor).__name__}")
    # NumPy and CuPy count bytes.
    if any(stride % tensor.itemsize for stride in tensor.strides):
        raise InvalidValueError(f"the strides {tensor.strides} aren't whole elements")
    return tuple(stride // tensor.itemsize for stride in tensor.strides)
