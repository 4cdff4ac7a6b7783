"""The operators of a lookup in local tensors, and of its dense and sparse gradients."""

from typing import Any

import torch
from torch import Tensor

from .. import _core
from ..errors import OperandTypeError
from ._checks import NUMBERS
from ._dispatch import differentiable, register

# The last parameters of each operator say which rows of the whole table it has.
_SHARD = "SymInt first_row, SymInt? total_rows"
_LOOKUP = (
    "Tensor weight, Tensor ids, SymInt? padding_idx, bool scale_grad_by_freq, bool sparse, "
    + _SHARD
)


def unpacked_width(columns: int, bits: int) -> int:
    """A row ends in as many bytes of scale and bias as a value has bits."""
    return max(columns - bits, 0) * 8 // bits if bits in (4, 8) else columns


def width_of(weight: Tensor, bits: int) -> int:
    # A weight that isn't 2-D is left for the library to refuse.
    return unpacked_width(weight.shape[1], bits) if weight.ndim == 2 else 0


def empty_result(weight: Tensor, ids: Tensor, shape: Any, dtype: torch.dtype | None) -> Tensor:
    """It is on the GPU if a table in pinned memory is looked up from there."""
    if dtype is None and weight.is_cuda == ids.is_cuda and weight.dtype is not torch.uint8:
        return weight.new_empty(shape)
    dtype = dtype or (torch.float32 if weight.dtype is torch.uint8 else weight.dtype)
    return (weight if weight.is_cuda else ids).new_empty(shape, dtype=dtype)


def _empty_rows(weight: Tensor, ids: Tensor, *options: Any) -> Tensor:
    bits, dtype = options[5:] or (0, None)  # Only `embedding_converted` has these.
    return empty_result(weight, ids, (*ids.shape, width_of(weight, bits)), dtype)


def _run_lookup(weight: Tensor, ids: Tensor, *options: Any) -> Tensor:
    # The usual result is made here, since the general way takes a quarter of a small lookup's time.
    shape, is_converted = weight.shape, len(options) > 5
    if not is_converted and len(shape) == 2 and weight.is_cuda == ids.is_cuda:
        output = weight.new_empty(*ids.shape, shape[1])
    else:
        output = _empty_rows(weight, ids, *options)
    bits = options[5] if is_converted else 0
    _core.embedding(weight, ids, output, options[0], options[3], options[4], bits)
    return output


def _save_lookup(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
    weight = inputs[0]
    ctx.options = (weight.shape[0], *inputs[2:7])
    is_alike = weight.dtype is output.dtype and weight.is_cuda == output.is_cuda
    ctx.conversion = () if is_alike else (weight.device, weight.dtype)
    ctx.save_for_backward(inputs[1])


def _differentiate_lookup(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
    of_table = gradient(grad, *ctx.saved_tensors, *ctx.options)
    if ctx.conversion:
        of_table = of_table.to(*ctx.conversion)
    return (of_table, *[None] * (len(ctx.needs_input_grad) - 1))


_lookup, _converted_lookup = (
    differentiable(schema, _run_lookup, _empty_rows, _save_lookup, _differentiate_lookup)
    for schema in (
        f"embedding({_LOOKUP}) -> Tensor",
        f"embedding_converted({_LOOKUP}, int bits, ScalarType? dtype) -> Tensor",
    )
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


def empty_entries(grad: Tensor, count: int) -> tuple[Tensor, Tensor]:
    return grad.new_empty(count, dtype=torch.int64), _empty_table(grad, grad, count)


def fake_entries(grad: Tensor, *rest: Any) -> tuple[Tensor, Tensor]:
    return empty_entries(grad, torch.library.get_ctx().new_dynamic_size())


def _run_sparse(grad: Tensor, ids: Tensor, *options: Any) -> tuple[Tensor, Tensor]:
    rows, values = empty_entries(grad, ids.numel())
    count = _core.embedding_backward_sparse(grad, ids, rows, values, *options)
    return rows[:count], values[:count]


_sparse = register(
    "embedding_backward_sparse(Tensor grad, Tensor ids, SymInt num_weights, SymInt? padding_idx, "
    f"bool scale_grad_by_freq, {_SHARD}) -> (Tensor, Tensor)",
    _run_sparse,
    fake_entries,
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
    return sparse_gradient(rows, values, height)


def sparse_gradient(rows: Tensor, values: Tensor, height: int) -> Tensor:
    # The rows are in range already. The public constructor warns if it isn't to check them.
    return torch.ops.aten._sparse_coo_tensor_unsafe(
        rows[None], values, (height, values.shape[1]), dtype=values.dtype, device=values.device
    )


def renormalize(
    weight: Tensor, ids: Tensor, max_norm: float | None, norm_type: float, *rows: int | None
) -> None:
    """`rows` are `padding_idx`, `first_row` and `total_rows`."""
    if max_norm is not None:
        if not isinstance(max_norm, NUMBERS) or not isinstance(norm_type, NUMBERS):
            raise OperandTypeError("embedding: max_norm and norm_type must be numbers")
        _renorm(weight.detach(), ids, max_norm, norm_type, *rows)


def _look_up(weight: Tensor, ids: Tensor, bits: int, dtype: Any, *options: Any) -> Tensor:
    if bits or dtype is not None:
        return _converted_lookup(weight, ids, *options, bits, dtype)
    return _lookup(weight, ids, *options)


# A compiled graph can't hold a sparse gradient, so such a lookup stays outside, as PyTorch's does.
_look_up_outside_graph = torch._disable_dynamo(_look_up)


def local_embedding(
    input: Tensor,
    weight: Tensor,
    padding_idx: int | None,
    max_norm: float | None,
    norm_type: float,
    scale_grad_by_freq: bool,
    sparse: bool,
    bits: int,
    dtype: torch.dtype | None,
    *shard: int | None,
) -> Tensor:
    renormalize(weight, input, max_norm, norm_type, padding_idx, *shard)
    look_up = _look_up_outside_graph if sparse and torch.compiler.is_compiling() else _look_up
    return look_up(weight, input, bits, dtype, padding_idx, scale_grad_by_freq, sparse, *shard)
