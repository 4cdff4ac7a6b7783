"""The public embedding functions, which check their operands and tell tensors from DTensors."""

from typing import cast

import torch
from torch import Tensor
from torch.overrides import handle_torch_function

from ..errors import OperandTypeError, OperandValueError
from ._dispatch import PLAIN_TYPES, has_layout, require_local, require_tensor
from ._lookup import INTEGERS, gradient, local_embedding
from ._version import RELEASE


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
    first_row: int = 0,
    total_rows: int | None = None,
) -> Tensor:
    """Like `torch.nn.functional.embedding`, for tensors or DTensors.

    With `first_row` and `total_rows`, `weight` is a row shard, and other shards' ids yield zeros.
    """
    options = padding_idx, max_norm, norm_type, scale_grad_by_freq, sparse
    if type(input) is not Tensor or type(weight) not in PLAIN_TYPES:
        if any(isinstance(operand, torch.fx.Proxy) for operand in (input, weight)):
            shard = {"first_row": first_row, "total_rows": total_rows}
            operands = input, weight
            traced = handle_torch_function(embedding, operands, *operands, *options, **shard)
            return cast(Tensor, traced)
        require_tensor("embedding", "input", input)
        require_tensor("embedding", "weight", weight)
        if has_layout(input, weight):
            if RELEASE < (2, 5):
                raise OperandValueError("embedding: DTensors need PyTorch 2.5 or later")
            from ._sharded import sharded_embedding

            if first_row != 0 or total_rows is not None:
                raise OperandValueError("embedding: a DTensor's layout gives its first_row")
            return sharded_embedding(input, weight, *options)

    return local_embedding(input, weight, *options, first_row, total_rows)


class Embedding(torch.nn.Embedding):
    """`torch.nn.Embedding` on Nereid's kernels. Its parameters and state dict are the same."""

    def forward(self, input: Tensor) -> Tensor:
        return embedding(
            input,
            self.weight,
            self.padding_idx,
            self.max_norm,
            self.norm_type,
            self.scale_grad_by_freq,
            self.sparse,
        )
