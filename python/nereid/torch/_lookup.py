"""The operators of a lookup in local tensors, and of its dense and sparse gradients."""

from numbers import Integral, Real
from typing import Any

import torch
from torch import Tensor

from .. import _core
from ..errors import OperandTypeError
from ._dispatch import (
    differentiable,
    register,
)

# The last parameters of each operator say which rows of the whole table it has.
_SHARD = "SymInt first_row, SymInt? total_rows"
INTEGERS = (int, Integral, torch.SymInt, Tensor)
_NUMBERS = (float, Real, torch.SymFloat, *INTEGERS)


def _empty_rows(weight: Tensor, ids: Tensor, *options: Any) -> Tensor:
    # A weight that isn't 2-D is left for the library to refuse.
    return weight.new_empty(*ids.shape, weight.shape[1] if weight.ndim == 2 else 0)


def _run_lookup(
    weight: Tensor,
    ids: Tensor,
    padding_idx: int | None,
    scale: bool,
    sparse: bool,
    first_row: int,
    total_rows: int | None,
) -> Tensor:
    output = _empty_rows(weight, ids)
    _core.embedding(weight, ids, output, padding_idx, first_row, total_rows)
    return output


def _save_lookup(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
    ctx.options = (inputs[0].shape[0], *inputs[2:])
    ctx.save_for_backward(inputs[1])


def _differentiate_lookup(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
    return (gradient(grad, *ctx.saved_tensors, *ctx.options), *[None] * 6)


_lookup = differentiable(
    "embedding(Tensor weight, Tensor ids, SymInt? padding_idx, bool scale_grad_by_freq, "
    f"bool sparse, {_SHARD}) -> Tensor",
    _run_lookup,
    _empty_rows,
    _save_lookup,
    _differentiate_lookup,
)


def _run_renorm(weight: Tensor, ids: Tensor, *options: Any) -> None:
    _core.embedding_renorm(weight, ids, *options)
    torch.autograd.graph.increment_version(weight)


_renorm = register(
    "embedding_renorm_(Tensor(a!) weight, Tensor ids, float max_norm, float norm_type, "
    f"SymInt? padding_idx, {_SHARD}) -> ()",
    _run_renorm,
    lambda *inputs: None,
)


def _empty_table(grad: Tensor, ids: Tensor, height: int, *options: Any) -> Tensor:
    return grad.new_empty(height, grad.shape[-1] if grad.ndim else 0)


def _run_dense(grad: Tensor, ids: Tensor, height: int, *options: Any) -> Tensor:
    table_grad = _empty_table(grad, ids, height)
    _core.embedding_backward(grad, ids, table_grad, *options)
    return table_grad


def _save_dense(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
    ctx.options = inputs[2:]
    ctx.save_for_backward(inputs[1])


def _differentiate_dense(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
    """The gradient is linear, and its transpose is a lookup."""
    (ids,) = ctx.saved_tensors
    height, padding_idx, scale, *shard = ctx.options
    # How often each row counts: never if it is padding.
    ones = grad.new_ones((*ids.shape, 1), dtype=torch.float64)
    counts = _dense(ones, ids, height, padding_idx, False, *shard)
    rows = torch.where(counts > 0, (grad / counts.clamp(1)).to(grad.dtype) if scale else grad, 0)
    return (_lookup(rows, ids, None, False, False, *shard), *[None] * 6)


_dense = differentiable(
    "embedding_backward(Tensor grad, Tensor ids, SymInt num_weights, SymInt? padding_idx, "
    f"bool scale_grad_by_freq, {_SHARD}) -> Tensor",
    _run_dense,
    _empty_table,
    _save_dense,
    _differentiate_dense,
)


def _empty_entries(grad: Tensor, count: int) -> tuple[Tensor, Tensor]:
    return grad.new_empty(count, dtype=torch.int64), _empty_table(grad, grad, count)


def _run_sparse(grad: Tensor, ids: Tensor, *options: Any) -> tuple[Tensor, Tensor]:
    rows, values = _empty_entries(grad, ids.numel())
    count = _core.embedding_backward_sparse(grad, ids, rows, values, *options)
    return rows[:count], values[:count]


_sparse = register(
    "embedding_backward_sparse(Tensor grad, Tensor ids, SymInt num_weights, SymInt? padding_idx, "
    f"bool scale_grad_by_freq, {_SHARD}) -> (Tensor, Tensor)",
    _run_sparse,
    lambda grad, *rest: _empty_entries(grad, torch.library.get_ctx().new_dynamic_size()),
)


def gradient(
    grad: Tensor,
    ids: Tensor,
    height: int,
    padding_idx: int | None,
    scale: bool,
    sparse: bool,
    *shard: int | None,
) -> Tensor:
    # Only the dense gradient has a derivative of its own.
    if not sparse or (grad.requires_grad and torch.is_grad_enabled()):
        return _dense(grad, ids, height, padding_idx, scale, *shard)
    rows, values = _sparse(grad, ids, height, padding_idx, scale, *shard)
    # The rows are in range already. The public constructor warns if it isn't to check them.
    return torch.ops.aten._sparse_coo_tensor_unsafe(
        rows[None], values, (height, values.shape[1]), dtype=values.dtype, device=values.device
    )


# A compiled graph can't hold a sparse gradient, so such a lookup stays outside, as PyTorch's does.
_lookup_outside_graph = torch._disable_dynamo(_lookup)


def local_embedding(
    input: Tensor,
    weight: Tensor,
    padding_idx: int | None,
    max_norm: float | None,
    norm_type: float,
    scale_grad_by_freq: bool,
    sparse: bool,
    first_row: int,
    total_rows: int | None,
) -> Tensor:
    if max_norm is not None:
        if not isinstance(max_norm, _NUMBERS) or not isinstance(norm_type, _NUMBERS):
            raise OperandTypeError("embedding: max_norm and norm_type must be numbers")
        _renorm(weight.detach(), input, max_norm, norm_type, padding_idx, first_row, total_rows)
    lookup = _lookup_outside_graph if sparse and torch.compiler.is_compiling() else _lookup
    return lookup(weight, input, padding_idx, scale_grad_by_freq, sparse, first_row, total_rows)
