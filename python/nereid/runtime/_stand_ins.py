"""What stands for a tensor where there is only a dtype or an address, as in `warmup`."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate
from operator import mul
from types import SimpleNamespace
from typing import Any

from .. import _core
from .._types import SHORT_NAMES, dtype
from ._arguments import short_dtype_name


def pointer_at(address: int, element: dtype) -> _core.Address:
    return _core.Address(address, SHORT_NAMES[element.name], None if address else (0, 0), None)


class MockTensor:
    """Stands for an aligned tensor in `warmup`."""

    def __init__(self, dtype: Any, shape: Sequence[int] | None = None) -> None:
        self.dtype, self.shape = dtype, [1] if shape is None else shape

    @staticmethod
    def wrap_dtype(arg: Any) -> Any:
        return MockTensor(arg) if short_dtype_name(arg) and not isinstance(arg, dtype) else arg

    def stride(self) -> tuple[int, ...]:
        return tuple(accumulate(self.shape[:0:-1], mul, initial=1))[::-1]

    @staticmethod
    def data_ptr() -> int:
        return 0

    ptr_range = data_ptr


class _Nowhere:
    """A tensor without bytes, so that like most real ones it overlaps no other argument."""

    def __init__(self, dtype: Any, address: int) -> None:
        self.dtype, self.address = dtype, address

    def data_ptr(self) -> int:
        return self.address

    def untyped_storage(self) -> SimpleNamespace:
        return SimpleNamespace(data_ptr=lambda: 0, nbytes=lambda: 0)


def stand_in(value: Any, may_be_dtype: bool = True) -> Any:
    """For `warmup`: a dtype, or an object whose address only tells its alignment, is a pointer."""
    if may_be_dtype and short_dtype_name(value):
        return _Nowhere(value, 0)
    if type(value) is tuple:
        return tuple(stand_in(element, may_be_dtype=False) for element in value)
    if hasattr(value, "data_ptr") and not hasattr(value, "__dlpack__") and value.data_ptr() <= 16:
        return _Nowhere(value.dtype, 8 if value.data_ptr() % 16 else 0)
    return value
