"""Bags, and a step of SGD from their gradient."""

from collections.abc import Callable

import torch
from operator_work import draw_ids, sum_by_id
from torch import Tensor
from torch.nn import functional
from work import Outputs, Work, randn


def draw_bags(kind: str, rows: int, bags: int, mean: int) -> tuple[Tensor, Tensor, Tensor]:
    """The ids, the offsets, and each id's bag. Lengths are geometric, so some are 0."""
    chances = 1 - torch.rand(bags, dtype=torch.float64)
    lengths = (chances.log() / chances.new_tensor(mean / (mean + 1)).log()).long()
    owners = torch.repeat_interleave(lengths)
    return draw_ids(kind, rows, len(owners)), lengths.cumsum(0) - lengths, owners


def pooling(dtype: torch.dtype, rows: int, width: int, bags: int, mean: int, kind: str) -> Work:
    (ids, offsets, owners), table = draw_bags(kind, rows, bags, mean), randn(dtype, rows, width)
    return Work(
        (ids, table, offsets),
        ids.nbytes + offsets.nbytes + (len(ids.unique()) + bags) * table[0].nbytes,
        lambda *inputs: functional.embedding_bag(*inputs, mode="sum"),
        lambda ops, *inputs: ops.embedding_bag(*inputs, mode="sum"),
        terms=lambda ids, table, _: sum_by_id(table[ids].square(), owners, bags).sqrt_(),
    )


def step(dtype: torch.dtype, rows: int, width: int, bags: int, mean: int, kind: str) -> Work:
    """PyTorch is given each id's bag, and adds with atomics in any order."""
    ids, offsets, owners = draw_bags(kind, rows, bags, mean)
    table, grad = randn(dtype, rows, width), randn(dtype, bags, width)

    def check(run: Callable[[], Outputs]) -> bool:
        table.zero_()
        run()
        terms = grad[owners].double()
        error = (sum_by_id(terms, ids, rows) + table).abs_()
        return bool((error <= 1e-4 * sum_by_id(terms.square(), ids, rows).sqrt_()).all())

    return Work(
        (table, grad, ids, offsets),
        ids.nbytes + offsets.nbytes + grad.nbytes + 2 * len(ids.unique()) * table[0].nbytes,
        lambda table, grad, ids, _: table.index_add_(0, ids, grad[owners], alpha=-1),
        lambda ops, *inputs: ops.embedding_bag_step(*inputs, lr=1, mode="sum"),
        check=check,
    )
