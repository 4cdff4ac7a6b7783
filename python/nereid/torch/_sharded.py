"""Embedding of DTensors. The library infers the layouts, and each rank looks up its own shard.

Nothing here communicates. PyTorch does, when a Partial result is redistributed.
"""

import functools
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.distributed.tensor import Partial, Shard

from .. import _core
from ..errors import OperandValueError
from ._dtensors import FromLocal, Spec, ToLocal, from_core, slice_of, spec_of, to_core
from ._lookup import local_embedding, unpacked_width


class Plan(NamedTuple):
    output: Spec
    output_grad: Spec
    table_grad: Spec
    first_row: int = 0
    local_table: torch.Size | None = None  # The shape that this rank must hold, if it takes part.

    @property
    def may_be_sparse(self) -> bool:
        """PyTorch can't apply a sparse gradient that is Partial or has no columns."""
        has_columns = self.local_table is not None and self.local_table[1] > 0
        return has_columns and Partial() not in self.table_grad.placements


@functools.lru_cache(maxsize=256)
def plan_lookup(table: Spec, ids: Spec, has_max_norm: bool, scale: bool, bits: int) -> Plan:
    values = table
    if bits and len(table.shape) == 2:
        if Shard(1) in table.placements:
            raise OperandValueError(f"sharded embedding: a table of {bits} bits needs whole rows")
        values = table._replace(
            shape=torch.Size([table.shape[0], unpacked_width(table.shape[1], bits)])
        )
    found = _core.infer_embedding(to_core(values), to_core(ids), has_max_norm, scale)
    assert table.mesh is not None
    output, output_grad, table_grad = (from_core(spec, table.mesh) for spec in found)
    if table.mesh.get_coordinate() is None:
        return Plan(output, output_grad, table_grad)
    start, shape = slice_of(table)
    return Plan(output, output_grad, table_grad, start[0], shape)


def local_table(table: Tensor, plan: Plan) -> Tensor:
    local: Tensor = ToLocal.apply(table, spec_of(table), plan.table_grad)
    if plan.local_table is not None and local.shape != plan.local_table:
        raise OperandValueError(
            f"sharded embedding: this rank holds {list(local.shape)} of the table, but its "
            f"layout gives it {list(plan.local_table)}. For a split of your own, pass local "
            "tensors with first_row and total_rows"
        )
    return local


@torch._disable_dynamo
def sharded_embedding(
    ids: Any,
    table: Any,
    padding_idx: int | None,
    max_norm: float | None,
    norm_type: float,
    scale_grad_by_freq: bool,
    sparse: bool,
    bits: int,
    dtype: torch.dtype | None,
) -> Tensor:
    plan = plan_lookup(spec_of(table), spec_of(ids), max_norm is not None, scale_grad_by_freq, bits)
    local = local_table(table, plan)
    if plan.local_table is not None:
        options = (
            padding_idx,
            max_norm,
            norm_type,
            scale_grad_by_freq,
            sparse and plan.may_be_sparse,
        )
        shard = plan.first_row, table.shape[0]
        local = local_embedding(ids.to_local(), local, *options, bits, dtype, *shard)
    if max_norm is not None:
        torch.autograd.graph.increment_version(table)
    output: Tensor = FromLocal.apply(local, plan.output, plan.output_grad)
    return output
