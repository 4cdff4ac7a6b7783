"""The types of a kernel's run-time values, for annotations and for editors."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any


class tensor:
    """A scalar, or a block whose shape is known at compile time. It exists only in kernels."""

    dtype: Any
    type: Any
    shape: tuple[int, ...]
    numel: int
    T: tensor
    to: Callable[..., tensor]

    __getitem__: Callable[[tensor, Any], tensor]
    __neg__: Callable[[tensor], tensor]
    __invert__: Callable[[tensor], tensor]

    def _operator(self, other: object) -> tensor:
        raise NotImplementedError

    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __mod__ = __rmod__ = _operator
    __truediv__ = __rtruediv__ = __floordiv__ = __rfloordiv__ = __pow__ = __rpow__ = _operator
    __and__ = __rand__ = __or__ = __ror__ = __xor__ = __rxor__ = _operator
    __lshift__ = __rlshift__ = __rshift__ = __rrshift__ = _operator
    __lt__ = __le__ = __gt__ = __ge__ = _operator

    def __getattr__(self, name: str) -> Callable[..., Any]:
        """Most functions of the language are methods too: `x.sum(0)` is `sum(x, 0)`."""
        raise AttributeError(name)


class tensor_descriptor:
    """A strided array that is accessed in blocks of one shape. It exists only in kernels."""

    shape: tuple[tensor, ...]
    strides: tuple[tensor, ...]
    block_shape: tuple[int, ...]
    block_type: Any
    dtype: Any

    load: Callable[..., tensor]
    gather: Callable[..., tensor]
    store: Callable[..., None]
    scatter: Callable[..., None]
    atomic_add: Callable[..., None]
    atomic_and: Callable[..., None]
    atomic_max: Callable[..., None]
    atomic_min: Callable[..., None]
    atomic_or: Callable[..., None]
    atomic_xor: Callable[..., None]
