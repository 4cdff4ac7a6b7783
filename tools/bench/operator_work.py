"""Softmax and embedding, forward and backward."""

from collections.abc import Callable
from dataclasses import replace

import torch
from torch import Tensor
from torch.nn import functional
from work import KERNELS, Kernel, Work, block_for, randn

dense_backward = torch.ops.aten.embedding_dense_backward


def softmax(dtype: torch.dtype, rows: int, width: int) -> Work:
    x, block = 3 * randn(dtype, rows, width), block_for(width)
    x[0] += 100  # This overflows unless the maximum is subtracted.

    def call(launch: Callable[..., object]) -> Tensor:
        launch(x, out := torch.empty_like(x), width, block)
        return out

    return Work(
        (x,),
        2 * x.nbytes,
        lambda x: torch.softmax(x, -1),
        lambda ops, x: ops.softmax(x, -1),
        Kernel("kernels/softmax.py", "softmax", rows, block, call),
    )


def softmax_backward(dtype: torch.dtype, rows: int, width: int) -> Work:
    p, dp = (3 * randn(dtype, rows, width)).softmax(-1), randn(dtype, rows, width)
    block = block_for(width)

    def call(launch: Callable[..., object]) -> Tensor:
        launch(p, dp, out := torch.empty_like(p), width, block)
        return out

    return Work(
        (p, dp),
        3 * p.nbytes,
        lambda p, dp: torch._softmax_backward_data(dp, p, -1, p.dtype),
        lambda ops, p, dp: ops.softmax_backward(p, dp),
        Kernel(KERNELS, "softmax_backward", rows, block, call),
        terms=lambda p, dp: p * (dp.abs() + (p * dp.abs()).sum(-1, keepdim=True)),
    )


def draw_ids(kind: str, rows: int, count: int) -> Tensor:
    """Ids are "uniform", all "equal", or "zipf": the nth most common has a frequency near 1/n."""
    if kind != "zipf":
        return torch.randint({"uniform": rows, "equal": 1}[kind], (count,))
    ranks = torch.pow(rows, torch.rand(count, dtype=torch.float64)).long()
    return torch.randperm(rows)[ranks - 1]


def lookup(dtype: torch.dtype, rows: int, width: int, count: int, kind: str = "uniform") -> Work:
    ids, table, block = draw_ids(kind, rows, count), randn(dtype, rows, width), block_for(width)

    def call(launch: Callable[..., object]) -> Tensor:
        launch(out := table.new_empty(count, width), ids, table, width, block)
        return out

    return Work(
        (ids, table),
        ids.nbytes + (len(ids.unique()) + count) * table[0].nbytes,
        lambda ids, table: functional.embedding(ids, table),
        lambda ops, ids, table: ops.embedding(ids, table),
        Kernel("kernels/embedding.py", "lookup", count, block, call),
        is_copy=True,
    )


def sum_by_id(grad: Tensor, ids: Tensor, rows: int) -> Tensor:
    return grad.new_zeros(rows, grad.shape[1]).index_add_(0, ids, grad)


def gradient(dtype: torch.dtype, rows: int, width: int, count: int, kind: str = "uniform") -> Work:
    ids, grad, block = draw_ids(kind, rows, count), randn(dtype, count, width), block_for(width)

    def call(launch: Callable[..., object]) -> Tensor:
        launch(sums := grad.new_zeros(rows, width, dtype=torch.float32), ids, grad, width, block)
        return sums.to(dtype)

    return Work(
        (grad, ids),
        ids.nbytes + (count + rows) * grad[0].nbytes,
        lambda grad, ids: dense_backward(grad, ids, rows, -1, False),
        lambda ops, grad, ids: ops.embedding_backward(grad, ids, rows),
        Kernel(KERNELS, "add_rows", count, block, call),
        exact=lambda grad, ids: sum_by_id(grad, ids, rows),
        terms=lambda grad, ids: sum_by_id(grad.square(), ids, rows).sqrt_(),
    )


def recorded(work: Work) -> Work:
    """The same, with autograd recording it."""
    inputs = tuple(x.requires_grad_(x.is_floating_point()) for x in work.inputs)
    return replace(work, inputs=inputs)


class Shard:
    """The fourth of 8 row shards. PyTorch's way is to shift, mask, look up and multiply."""

    def __init__(self, dtype: torch.dtype, total_rows: int, width: int, count: int) -> None:
        self.dtype, self.width, self.ids = dtype, width, draw_ids("uniform", total_rows, count)
        self.rows, self.first = total_rows // 8, 3 * total_rows // 8
        self.options = {"first_row": self.first, "total_rows": total_rows}

    def localize(self, ids: Tensor) -> tuple[Tensor, Tensor]:
        owned = (ids >= self.first) & (ids < self.first + self.rows)
        return (ids - self.first) * owned, owned[:, None]

    def lookup(self) -> Work:
        def formula(ids: Tensor, table: Tensor) -> Tensor:
            local, owned = self.localize(ids)
            return functional.embedding(local, table) * owned

        table, (local, owned) = randn(self.dtype, self.rows, self.width), self.localize(self.ids)
        rows_moved = len(local[owned[:, 0]].unique()) + len(self.ids)
        return Work(
            (self.ids, table),
            self.ids.nbytes + rows_moved * table[0].nbytes,
            formula,
            lambda ops, ids, table: ops.embedding(ids, table, **self.options),
            is_copy=True,
        )

    def gradient(self) -> Work:
        grad, rows = randn(self.dtype, len(self.ids), self.width), self.rows
        local, owned = self.localize(self.ids)  # Autograd would have saved these.
        return Work(
            (grad, self.ids),
            self.ids.nbytes + (int(owned.sum()) + rows) * grad[0].nbytes,
            lambda grad, ids: dense_backward(grad * owned, local, rows, -1, False),
            lambda ops, grad, ids: ops.embedding_backward(grad, ids, rows, **self.options),
            exact=lambda grad, ids: sum_by_id(grad * owned, local, rows),
            terms=lambda grad, ids: sum_by_id(grad.square() * owned, local, rows).sqrt_(),
        )


def shard_lookup(dtype: torch.dtype, *shape: int) -> Work:
    return Shard(dtype, *shape).lookup()


def shard_gradient(dtype: torch.dtype, *shape: int) -> Work:
    return Shard(dtype, *shape).gradient()
