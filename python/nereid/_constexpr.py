"""What `tl.constexpr(value)` does on the host."""

import operator
from collections.abc import Callable
from typing import Any


def unwrap(value: object) -> Any:
    return value.value if isinstance(value, Constexpr) else value


def _forward(operation: Callable[..., Any]) -> Callable[..., Any]:
    return lambda self, *others: type(self)(operation(self.value, *map(unwrap, others)))


def _both_ways(operation: Callable[..., Any]) -> tuple[Callable[..., Any], Callable[..., Any]]:
    return _forward(operation), _forward(lambda right, left: operation(left, right))


class Constexpr:
    """A value that is compiled into kernels. It computes as the value does."""

    def __init__(self, value: object) -> None:
        self.value = unwrap(value)

    def __repr__(self) -> str:
        return f"constexpr[{self.value}]"

    def __hash__(self) -> int:
        return hash(self.value)

    def __bool__(self) -> bool:
        return bool(self.value)

    def __index__(self) -> int:
        return operator.index(self.value)

    def __float__(self) -> float:
        return float(self.value)

    __add__, __radd__ = _both_ways(operator.add)
    __sub__, __rsub__ = _both_ways(operator.sub)
    __mul__, __rmul__ = _both_ways(operator.mul)
    __truediv__, __rtruediv__ = _both_ways(operator.truediv)
    __floordiv__, __rfloordiv__ = _both_ways(operator.floordiv)
    __mod__, __rmod__ = _both_ways(operator.mod)
    __pow__, __rpow__ = _both_ways(operator.pow)
    __and__, __rand__ = _both_ways(operator.and_)
    __or__, __ror__ = _both_ways(operator.or_)
    __xor__, __rxor__ = _both_ways(operator.xor)
    __lshift__, __rlshift__ = _both_ways(operator.lshift)
    __rshift__, __rrshift__ = _both_ways(operator.rshift)
    __lt__, __gt__ = _both_ways(operator.lt)
    __le__, __ge__ = _both_ways(operator.le)
    __eq__, __ne__ = _forward(operator.eq), _forward(operator.ne)
    __neg__, __invert__ = _forward(operator.neg), _forward(operator.invert)
    __getitem__ = _forward(operator.getitem)
