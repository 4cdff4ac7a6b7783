"""The public losses, which check their operands and tell tensors from DTensors."""

from typing import Any

import torch
from torch import Tensor

from ..errors import OperandTypeError, OperandValueError
from ._checks import choose, has_layout, require_number, require_tensor, require_tensors
from ._dispatch import overridable
from ._loss_operators import REDUCTIONS, Options, loss_of_logits, loss_of_projection


def _checked_labels(
    name: str, target: Tensor, ignore_index: int, reduction: str, label_smoothing: float
) -> tuple[int, int, float]:
    require_tensor(name, "target", target)
    if target.is_floating_point():
        raise OperandTypeError(f"{name}: target must hold class indices, not {target.dtype}")
    require_number(name, ignore_index=ignore_index, label_smoothing=label_smoothing)
    return ignore_index, choose(name, "reduction", reduction, REDUCTIONS), label_smoothing


def _is_autocast(data: Tensor) -> bool:
    device = "cuda" if data.is_cuda else "cpu"
    return data.dtype is not torch.float64 and bool(torch.is_autocast_enabled(device))


def _as_rows(name: str, data: Tensor, target: Tensor) -> tuple[Tensor, Tensor]:
    """`data` has one more dimension than `target`, at its end."""
    if data.ndim == 0 or data.shape[:-1] != target.shape:
        raise OperandValueError(
            f"{name}: target must have the shape {list(data.shape[:-1])}, not {list(target.shape)}"
        )
    if target.dtype is torch.uint8:
        target = target.long()
    if data.ndim == 2:
        return data, target
    return data.reshape(target.numel(), data.shape[-1]), target.reshape(-1)


def _shaped(loss: Any, target: Tensor, reduction: str) -> Tensor:
    shaped: Tensor = loss.view(target.shape) if reduction == "none" and target.ndim != 1 else loss
    return shaped


@overridable
def cross_entropy(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    ignore_index: int = -100,
    reduction: str = "mean",
    label_smoothing: float = 0.0,
) -> Tensor:
    """Like `torch.nn.functional.cross_entropy` for class indices, of a tensor or a DTensor."""
    name = "cross_entropy"
    require_tensor(name, "input", input)
    require_tensors(name, weight=weight)
    labels = _checked_labels(name, target, ignore_index, reduction, label_smoothing)
    if weight is not None and weight.requires_grad and torch.is_grad_enabled():
        raise OperandValueError(f"{name}: weight has no gradient, so it can't require one")
    dtype = torch.float32 if _is_autocast(input) else None
    logits, targets = _as_rows(name, input.movedim(1, -1) if input.ndim > 2 else input, target)
    if has_layout(logits, targets, weight):
        from ._sharded_losses import sharded_loss

        loss = sharded_loss(logits, None, targets, Options(weight, *labels), dtype)
    else:
        loss = loss_of_logits(logits, targets, weight, *labels, dtype)[0]
    return _shaped(loss, target, reduction)


@overridable
def linear_cross_entropy(
    hidden: Tensor,
    weight: Tensor,
    target: Tensor,
    *,
    ignore_index: int = -100,
    reduction: str = "mean",
    label_smoothing: float = 0.0,
) -> Tensor:
    """The cross-entropy of `hidden @ weight.T`, without those logits in memory.

    `hidden` is `[*target.shape, width]`, and `weight` is `[classes, width]`.
    """
    name = "linear_cross_entropy"
    require_tensor(name, "hidden", hidden)
    require_tensor(name, "weight", weight)
    labels = _checked_labels(name, target, ignore_index, reduction, label_smoothing)
    dtype = None
    if _is_autocast(hidden):
        narrow = torch.get_autocast_dtype("cuda" if hidden.is_cuda else "cpu")
        hidden, weight, dtype = hidden.to(narrow), weight.to(narrow), torch.float32
    rows, targets = _as_rows(name, hidden, target)
    if has_layout(rows, weight, targets):
        from ._sharded_losses import sharded_loss

        loss = sharded_loss(rows, weight, targets, Options(None, *labels), dtype)
    else:
        loss = loss_of_projection(rows, weight, targets, *labels, dtype)[0]
    return _shaped(loss, target, reduction)
