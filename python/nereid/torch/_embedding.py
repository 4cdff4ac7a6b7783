"""The public embedding functions, which check their operands and tell tensors from DTensors."""

from typing import Any, cast

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode, handle_torch_function

from ..errors import OperandTypeError, OperandValueError
from ._checks import INTEGERS, has_layout, require_local, require_tensor
from ._dispatch import PLAIN_TYPES, has_function_mode
from ._lookup import gradient, local_embedding


def embedding_backward(
    grad: Tensor,
    ids: Tensor,
    num_weights: int,
    padding_idx: int | None = None,
    scale_grad_by_freq: bool = False,
    sparse: bool = False,
    *,
    first_row: int = 0,
    total_rows: int | None = None,
) -> Tensor:
    """The gradient of a table, or a row shard, of `num_weights` rows: dense, or a COO tensor."""
    if has_function_mode():
        inputs = grad, ids, num_weights, padding_idx, scale_grad_by_freq, sparse
        shard = {"first_row": first_row, "total_rows": total_rows}
        return cast(Tensor, handle_torch_function(embedding_backward, inputs[:2], *inputs, **shard))
    if type(grad) is not Tensor or type(ids) is not Tensor:
        require_local("embedding_backward", "grad", grad)
        require_local("embedding_backward", "ids", ids)
    if not isinstance(num_weights, INTEGERS):
        raise OperandTypeError(f"embedding_backward: num_weights can't be {num_weights!r}")
    if num_weights < 0:
        raise OperandValueError(f"embedding_backward: num_weights can't be {num_weights}")
    grad = grad.detach() if sparse else grad
    return gradient(
        grad, ids, num_weights, padding_idx, scale_grad_by_freq, sparse, first_row, total_rows
    )


def embedding(
    input: Tensor,
    weight: Tensor,
    padding_idx: int | None = None,
    max_norm: float | None = None,
    norm_type: float = 2.0,
    scale_grad_by_freq: bool = False,
    sparse: bool = False,
    *,
    bits: int = 0,
    dtype: torch.dtype | None = None,
    first_row: int = 0,
    total_rows: int | None = None,
) -> Tensor:
    """Like `torch.nn.functional.embedding`, for tensors or DTensors.

    With `bits` of 8 or 4, `weight` is what PyTorch's `embedding_bag_byte_prepack` or
    `embedding_bag_4bit_prepack` gives, and the result is f32. `dtype` asks for another float there,
    or for one that is wider than a table of floats.

    With `first_row` and `total_rows`, `weight` is a row shard, and other shards' ids yield zeros.
    """
    options = padding_idx, max_norm, norm_type, scale_grad_by_freq, sparse
    has_mode = has_function_mode()
    if has_mode or type(input) is not Tensor or type(weight) not in PLAIN_TYPES:
        if has_mode or any(isinstance(operand, torch.fx.Proxy) for operand in (input, weight)):
            others = {
                "bits": bits,
                "dtype": dtype,
                "first_row": first_row,
                "total_rows": total_rows,
            }
            operands = input, weight
            traced = handle_torch_function(embedding, operands, *operands, *options, **others)
            return cast(Tensor, traced)
        require_tensor("embedding", "input", input)
        require_tensor("embedding", "weight", weight)
        if has_layout(input, weight):
            from ._sharded import sharded_embedding

            if first_row != 0 or total_rows is not None:
                raise OperandValueError("embedding: a DTensor's layout gives its first_row")
            return sharded_embedding(input, weight, *options, bits, dtype)

    return local_embedding(input, weight, *options, bits, dtype, first_row, total_rows)


class _OnNereid(TorchFunctionMode):
    """Beneath all other modes, it takes the lookup that they pass on."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        function = embedding if func is torch.nn.functional.embedding else func
        return function(*args, **kwargs or {})


def _through_modes(*inputs: Any) -> Tensor:
    """Modes that act on `torch.nn.Embedding` know its lookup as PyTorch's function."""

    def pop_all() -> list[Any]:
        count = torch._C._len_torch_function_stack()
        return [torch._C._pop_torch_function_stack() for _ in range(count)][::-1]

    modes = pop_all()
    for mode in [_OnNereid(), *modes]:
        torch._C._push_on_torch_function_stack(mode)
    try:
        return torch.nn.functional.embedding(*inputs)
    finally:
        for mode in pop_all()[1:]:
            torch._C._push_on_torch_function_stack(mode)


class Embedding(torch.nn.Embedding):
    """`torch.nn.Embedding` on Nereid's kernels. Its parameters and state dict are the same."""

    def forward(self, input: Tensor) -> Tensor:
        return (_through_modes if has_function_mode() else embedding)(
            input,
            self.weight,
            self.padding_idx,
            self.max_norm,
            self.norm_type,
            self.scale_grad_by_freq,
            self.sparse,
        )
