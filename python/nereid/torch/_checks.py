"""Checks of operands. In a message, `operator` names the function and `role` the operand."""

import sys
from numbers import Integral, Real

import torch
from torch import Tensor

from ..errors import OperandTypeError, OperandValueError
from ._version import RELEASE

INTEGERS = (int, Integral, torch.SymInt, Tensor)
NUMBERS = (float, Real, torch.SymFloat, *INTEGERS)
_DTENSOR_MODULE = "torch.distributed.tensor" if RELEASE >= (2, 5) else "torch.distributed._tensor"


def choose(operator: str, role: str, value: object, choices: tuple[object, ...]) -> int:
    """The position of `value` among `choices`."""
    if value not in choices:
        raise OperandValueError(f"{operator}: {role} must be one of {choices}, not {value!r}")
    return choices.index(value)


def require_number(operator: str, **values: object) -> None:
    for role, value in values.items():
        if not isinstance(value, NUMBERS):
            raise OperandTypeError(f"{operator}: {role} must be a number, not {value!r}")


def require_tensors(operator: str, **values: object) -> None:
    """Each may also be None."""
    for role, value in values.items():
        if value is not None:
            require_tensor(operator, role, value)


def require_tensor(operator: str, role: str, value: object) -> None:
    if not isinstance(value, Tensor):
        raise OperandTypeError(f"{operator}: {role} must be a tensor, not {type(value).__name__}")


def has_layout(*tensors: Tensor | None) -> bool:
    """Whether one of them is a DTensor."""
    # There is no DTensor until something has imported its module, which takes a second.
    dtensor = getattr(sys.modules.get(_DTENSOR_MODULE), "DTensor", None)
    found = dtensor is not None and any(isinstance(tensor, dtensor) for tensor in tensors)
    if found and RELEASE < (2, 5):
        raise OperandValueError("DTensors need PyTorch 2.5 or later")
    return found


def require_local(operator: str, role: str, value: Tensor) -> None:
    require_tensor(operator, role, value)
    if has_layout(value):
        raise OperandValueError(f"{operator}: {role} can't be a DTensor; pass its `to_local()`")
