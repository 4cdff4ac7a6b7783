"""The operators of bags in local tensors: pooling, its gradients, and an optimizer's step.

Each takes a batch of `ids, offsets, per_sample_weights`, and ends in the fields of `Options`.
Pooling also returns `choices`, which says where each maximum came from, and is else empty.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor

from .. import _core
from ._dispatch import differentiable, differentiable_once, register
from ._lookup import empty_entries, empty_result, fake_entries, sparse_gradient, width_of

MODES = ("sum", "mean", "max")
_MAX = MODES.index("max")


class Options(NamedTuple):
    mode: int
    include_last_offset: bool
    padding_idx: int | None
    scale_grad_by_freq: bool
    first_row: int
    total_rows: int | None
    bits: int
    shapes: Sequence[int]  # For several tables, the height and the width of each in turn.


_BATCH = "Tensor ids, Tensor? offsets, Tensor? per_sample_weights"
_OPTIONS = (
    "int pooling, bool include_last_offset, SymInt? padding_idx, bool scale_grad_by_freq, "
    "SymInt first_row, SymInt? total_rows, int bits, int[] shapes"
)
# A `rate` counts in place of `lr`.
_RATES = "Tensor? rate, float lr, float eps"
_NO_GRADIENTS = (None,) * len(Options._fields)


def _empty_pooled(
    weight: Tensor, ids: Tensor, offsets: Tensor | None, dtype: Any, options: Options
) -> tuple[Tensor, Tensor]:
    # Shapes that make no sense are left for the library to refuse.
    if offsets is None:
        bags = ids.shape[0] if ids.ndim else 0
    else:
        bags = torch.sym_max(offsets.numel() - int(options.include_last_offset), 0)
    if options.shapes:
        shape = bags // (len(options.shapes) // 2), sum(options.shapes[1::2])
    else:
        shape = bags, width_of(weight, options.bits)
    choices = ids.new_empty(shape if options.mode == _MAX else 0, dtype=torch.int32)
    return empty_result(weight, ids, shape, dtype), choices


def _batch(ids: Tensor, offsets: Any, weights: Any, choices: Any, options: Sequence[Any]) -> Any:
    """As the extension takes it. The first option is the mode."""
    return ids, offsets, weights, choices if options[0] == _MAX else None


def _fake_pool(
    weight: Tensor, ids: Tensor, offsets: Any, weights: Any, sparse: bool, dtype: Any, *options: Any
) -> tuple[Tensor, Tensor]:
    return _empty_pooled(weight, ids, offsets, dtype, Options(*options))


def _run_pool(
    weight: Tensor, ids: Tensor, offsets: Any, weights: Any, sparse: bool, dtype: Any, *options: Any
) -> tuple[Tensor, Tensor]:
    output, choices = _empty_pooled(weight, ids, offsets, dtype, Options(*options))
    _core.embedding_bag(weight, output, _batch(ids, offsets, weights, choices, options), options)
    return output, choices


def _save_pool(ctx: Any, inputs: tuple[Any, ...], output: tuple[Tensor, Tensor]) -> None:
    weight, ids, offsets, weights, ctx.sparse, _, *ctx.options = inputs
    ctx.table = weight.shape, weight.dtype, weight.device
    ctx.set_materialize_grads(False)
    needs_table = weights is not None and weights.requires_grad
    ctx.save_for_backward(weight if needs_table else None, ids, offsets, weights, output[1])


def _differentiate_pool(ctx: Any, grad: Tensor | None, _: Any) -> tuple[Tensor | None, ...]:
    weight, *batch = ctx.saved_tensors
    shape, dtype, device = ctx.table
    of_table = of_weights = None
    if grad is not None and ctx.needs_input_grad[0]:
        if ctx.sparse:
            rows, values = _sparse(grad, *batch, shape[0], *ctx.options)
            of_table = sparse_gradient(rows, values, shape[0]).to(device, dtype)
        else:
            of_table = _dense(grad, *batch, shape, dtype, *ctx.options).to(device)
    if grad is not None and ctx.needs_input_grad[3]:
        of_weights = _of_weights(weight, grad, *batch[:3], *ctx.options)
    return of_table, None, None, of_weights, None, None, *_NO_GRADIENTS


pool = differentiable(
    f"embedding_bag(Tensor weight, {_BATCH}, bool sparse, ScalarType? dtype, {_OPTIONS}) "
    "-> (Tensor, Tensor)",
    _run_pool,
    _fake_pool,
    _save_pool,
    _differentiate_pool,
)


def _run_dense(
    grad: Tensor,
    ids: Tensor,
    offsets: Any,
    weights: Any,
    choices: Any,
    size: Any,
    dtype: Any,
    *options: Any,
) -> Tensor:
    table_grad = grad.new_empty(size, dtype=dtype)
    batch = _batch(ids, offsets, weights, choices, options)
    _core.embedding_bag_backward(grad, table_grad, batch, options)
    return table_grad


_dense = differentiable_once(
    f"embedding_bag_backward(Tensor grad, {_BATCH}, Tensor choices, SymInt[] size, "
    f"ScalarType dtype, {_OPTIONS}) -> Tensor",
    _run_dense,
    lambda grad, ids, offsets, weights, choices, size, dtype, *_: grad.new_empty(size, dtype=dtype),
)


def _run_sparse(
    grad: Tensor, ids: Tensor, offsets: Any, weights: Any, choices: Any, height: int, *options: Any
) -> tuple[Tensor, Tensor]:
    rows, values = empty_entries(grad, ids.numel())
    batch = _batch(ids, offsets, weights, choices, options)
    count = _core.embedding_bag_backward_sparse(grad, height, rows, values, batch, options)
    return rows[:count], values[:count]


_sparse = differentiable_once(
    f"embedding_bag_backward_sparse(Tensor grad, {_BATCH}, Tensor choices, SymInt num_weights, "
    f"{_OPTIONS}) -> (Tensor, Tensor)",
    _run_sparse,
    fake_entries,
)


def _run_of_weights(
    weight: Tensor, grad: Tensor, ids: Tensor, offsets: Any, weights: Tensor, *options: Any
) -> Tensor:
    result = weights.new_empty(weights.shape)
    batch = ids, offsets, weights, None
    _core.embedding_bag_weights_backward(weight, grad, result, batch, options)
    return result


_of_weights = differentiable_once(
    f"embedding_bag_weights_backward(Tensor weight, Tensor grad, {_BATCH}, {_OPTIONS}) -> Tensor",
    _run_of_weights,
    lambda weight, grad, ids, offsets, weights, *options: weights.new_empty(weights.shape),
)


def _run_step(
    weight: Tensor,
    state: Any,
    seed: Any,
    grad: Tensor,
    ids: Tensor,
    offsets: Any,
    weights: Any,
    choices: Any,
    rate: Any,
    lr: float,
    eps: float,
    *options: Any,
) -> None:
    if rate is None or (rate.is_cpu and rate.numel() == 1):
        rate = float(lr if rate is None else rate)
    batch = _batch(ids, offsets, weights, choices, options)
    _core.embedding_bag_step(weight, grad, rate, state, eps, seed, batch, options)
    for changed in weight, state:
        if changed is not None:
            torch.autograd.graph.increment_version(changed)


step = register(
    "embedding_bag_step_(Tensor(a!) weight, Tensor(b!)? state, Tensor? seed, Tensor grad, "
    f"{_BATCH}, Tensor? choices, {_RATES}, {_OPTIONS}) -> ()",
    _run_step,
    lambda *inputs: None,
)


def _as_pool(inputs: tuple[Any, ...]) -> tuple[Any, ...]:
    anchor, state, seed, weight, ids, offsets, weights, rate, lr, eps, dtype, *options = inputs
    return weight, ids, offsets, weights, False, dtype, *options


def _save_learning(ctx: Any, inputs: tuple[Any, ...], output: tuple[Tensor, Tensor]) -> None:
    # Not as saved tensors: a table that is used twice changes between the two backward passes.
    _, ctx.state, seed, ctx.weight, ids, offsets, weights, rate, lr, eps, _, *ctx.options = inputs
    ctx.rates = rate, lr, eps
    ctx.set_materialize_grads(False)
    # The weights' gradient does need the table as it was, so there autograd must object to that.
    table = ctx.weight if weights is not None and weights.requires_grad else None
    ctx.save_for_backward(table, seed, ids, offsets, weights, output[1])


def _learn(ctx: Any, grad: Tensor | None, _: Any) -> tuple[Tensor | None, ...]:
    table, seed, *batch = ctx.saved_tensors
    of_anchor = of_weights = None
    if grad is not None and ctx.needs_input_grad[6]:
        of_weights = _of_weights(table, grad, *batch[:3], *ctx.options)
    if grad is not None and ctx.needs_input_grad[0]:
        batch = [tensor if tensor is None else tensor.detach() for tensor in batch]
        step(ctx.weight, ctx.state, seed, grad.detach(), *batch, *ctx.rates, *ctx.options)
        of_anchor = ctx.weight.new_zeros(())
    return of_anchor, *(None,) * 5, of_weights, *(None,) * 4, *_NO_GRADIENTS


# Its backward pass takes the step. `anchor` is only there for autograd to come that way.
pool_and_learn = differentiable(
    f"embedding_bag_learning(Tensor anchor, Tensor? state, Tensor? seed, Tensor weight, {_BATCH}, "
    f"{_RATES}, ScalarType? dtype, {_OPTIONS}) -> (Tensor, Tensor)",
    lambda *inputs: _run_pool(*_as_pool(inputs)),
    lambda *inputs: _fake_pool(*_as_pool(inputs)),
    _save_learning,
    _learn,
)
