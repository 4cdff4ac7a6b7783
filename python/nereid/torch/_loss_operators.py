"""The operators of the two losses in local tensors. Each returns its loss and what it saves.

Each takes three tensors, the three `labels` that are fields of `Options` too, and the loss's dtype.
"""

from typing import Any, NamedTuple

import torch
from torch import Tensor

from .. import _core
from ._dispatch import differentiable, differentiable_once
from ._softmax import softmax, softmax_backward

REDUCTIONS = ("none", "sum", "mean")
_NONE, _MEAN = REDUCTIONS.index("none"), REDUCTIONS.index("mean")
_LABELS = "SymInt ignore_index, int reduction, float label_smoothing"


class Options(NamedTuple):
    weight: Tensor | None
    ignore_index: int
    reduction: int
    label_smoothing: float
    first_class: int = 0
    total_classes: int | None = None


def empty_summaries(data: Tensor, count: int) -> Tensor:
    return data.new_empty(count, 4, dtype=torch.promote_types(data.dtype, torch.float32))


def empty_loss(data: Tensor, reduction: int, dtype: Any) -> tuple[Tensor, Tensor]:
    rows = data.shape[0] if data.ndim else 0
    loss = data.new_empty((rows,) if reduction == _NONE else (), dtype=dtype)
    return loss, empty_summaries(data, rows + 1)


def _fake_loss(data: Tensor, *rest: Any) -> tuple[Tensor, Tensor]:
    *_, reduction, label_smoothing, dtype = rest
    return empty_loss(data, reduction, dtype)


def _save_loss(ctx: Any, inputs: tuple[Any, ...], output: tuple[Tensor, Tensor]) -> None:
    ctx.labels = inputs[3:6]
    ctx.mark_non_differentiable(output[1])
    ctx.set_materialize_grads(False)
    ctx.save_for_backward(*inputs[:3], output[1])


def _run_loss(input: Tensor, target: Tensor, weight: Any, *rest: Any) -> tuple[Tensor, Tensor]:
    ignore_index, reduction, label_smoothing, dtype = rest
    loss, saved = empty_loss(input, reduction, dtype)
    options = Options(weight, ignore_index, reduction, label_smoothing)
    _core.cross_entropy(options, input, target, loss, saved)
    return loss, saved


def _differentiate_loss(ctx: Any, grad: Tensor | None, _: Any) -> tuple[Tensor | None, ...]:
    of_input = None if grad is None else _backward(grad, *ctx.saved_tensors, *ctx.labels)
    return of_input, *[None] * 6


loss_of_logits = differentiable(
    f"cross_entropy(Tensor input, Tensor target, Tensor? weight, {_LABELS}, ScalarType? dtype) "
    "-> (Tensor, Tensor)",
    _run_loss,
    _fake_loss,
    _save_loss,
    _differentiate_loss,
)


def _run_backward(
    grad: Tensor, input: Tensor, target: Tensor, weight: Any, saved: Tensor, *labels: Any
) -> Tensor:
    result = input.new_empty(input.shape)
    _core.cross_entropy_backward(Options(weight, *labels), input, target, saved, grad, result)
    return result


def _save_backward(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
    ctx.labels = inputs[5:]
    ctx.save_for_backward(*inputs[:5])


def _differentiate_backward(ctx: Any, outer: Tensor) -> tuple[Tensor | None, ...]:
    """A row's gradient is `grad * (mass * softmax(input) - constants)`. `saved` has the mass."""
    grad, input, target, weight, saved = ctx.saved_tensors
    unit = _backward(torch.ones_like(grad), input, target, weight, saved, *ctx.labels)
    mass = saved[:-1, 3]
    if Options(weight, *ctx.labels).reduction == _MEAN:
        mass = torch.where(mass == 0, 0, mass / saved[-1, 0])
    of_input = softmax_backward(softmax(input), outer * (grad * mass)[:, None])
    return (outer * unit).sum(1).sum_to_size(grad.shape), of_input, *[None] * 6


_backward = differentiable(
    "cross_entropy_backward(Tensor grad, Tensor input, Tensor target, Tensor? weight, "
    f"Tensor saved, {_LABELS}) -> Tensor",
    _run_backward,
    lambda grad, input, *rest: input.new_empty(input.shape),
    _save_backward,
    _differentiate_backward,
)


def _run_linear(
    hidden: Tensor, weight: Tensor, target: Tensor, *rest: Any
) -> tuple[Tensor, Tensor]:
    ignore_index, reduction, label_smoothing, dtype = rest
    loss, saved = empty_loss(hidden, reduction, dtype)
    options = Options(None, ignore_index, reduction, label_smoothing)
    _core.linear_cross_entropy(options, hidden, weight, target, loss, saved)
    return loss, saved


def _differentiate_linear(ctx: Any, grad: Tensor | None, _: Any) -> tuple[Tensor | None, ...]:
    wanted = [grad is not None and needed for needed in ctx.needs_input_grad[:2]]
    if not any(wanted):
        return (None,) * 7
    grads = _linear_backward(grad, *ctx.saved_tensors, *wanted, *ctx.labels)
    return *[each if on else None for each, on in zip(grads, wanted, strict=True)], *[None] * 5


loss_of_projection = differentiable(
    f"linear_cross_entropy(Tensor hidden, Tensor weight, Tensor target, {_LABELS}, "
    "ScalarType? dtype) -> (Tensor, Tensor)",
    _run_linear,
    _fake_loss,
    _save_loss,
    _differentiate_linear,
)


def _fake_linear_backward(
    grad: Tensor, hidden: Tensor, weight: Tensor, target: Tensor, saved: Tensor, *rest: Any
) -> tuple[Tensor, Tensor]:
    """A gradient that isn't wanted is empty."""
    of_hidden, of_weight = rest[:2]
    return (
        hidden.new_empty(hidden.shape if of_hidden else 0),
        weight.new_empty(weight.shape if of_weight else 0),
    )


def _run_linear_backward(
    grad: Tensor, hidden: Tensor, weight: Tensor, target: Tensor, saved: Tensor, *rest: Any
) -> tuple[Tensor, Tensor]:
    of_hidden, of_weight, *labels = rest
    grads = _fake_linear_backward(grad, hidden, weight, target, saved, *rest)
    wanted = grads[0] if of_hidden else None, grads[1] if of_weight else None
    tensors = hidden, weight, target, saved, grad, *wanted
    _core.linear_cross_entropy_backward(Options(None, *labels), *tensors)
    return grads


_linear_backward = differentiable_once(
    "linear_cross_entropy_backward(Tensor grad, Tensor hidden, Tensor weight, Tensor target, "
    f"Tensor saved, bool of_hidden, bool of_weight, {_LABELS}) -> (Tensor, Tensor)",
    _run_linear_backward,
    _fake_linear_backward,
)
