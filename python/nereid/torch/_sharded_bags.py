"""Bags of DTensors. Their layouts are those of a lookup with one id for each bag.

Only the maximum over row shards communicates, to learn which shard has it.
"""

from typing import Any

import torch
import torch.distributed as dist
from torch import Tensor
from torch.distributed.tensor import DTensor, Partial, Replicate, Shard

from ..errors import OperandValueError
from ._bag_operators import MODES, Options, pool, step
from ._dtensors import FromLocal, Spec, ToLocal, spec_of
from ._lookup import renormalize
from ._sharded import Plan, local_table, plan_lookup


def _refuse(cause: str) -> OperandValueError:
    return OperandValueError(f"sharded embedding_bag: {cause}")


def _plan(table: Any, batch: tuple[Any, ...], has_max_norm: bool, options: Options) -> Plan:
    ids, offsets, weights = batch
    if options.first_row != 0 or options.total_rows is not None:
        raise _refuse("a DTensor's layout gives its first_row")
    of_ids = spec_of(ids)
    if ids.ndim != (2 if offsets is None else 1):
        raise _refuse(f"ids are 1-D with offsets or 2-D without, not {list(ids.shape)}")
    if any(p.is_shard() and (offsets is not None or p.dim != 0) for p in of_ids.placements):
        raise _refuse("ids can only be sharded by whole bags, as the rows of a matrix")
    if not all(placement.is_replicate() for placement in spec_of(offsets).placements):
        raise _refuse("offsets must be replicated")
    if weights is not None and spec_of(weights) != of_ids:
        raise _refuse("per_sample_weights must have the shape and the layout of the ids")
    bags = len(ids) if offsets is None else max(offsets.numel() - options.include_last_offset, 0)
    of_bags = of_ids._replace(shape=torch.Size([bags]))
    return plan_lookup(
        spec_of(table), of_bags, has_max_norm, options.scale_grad_by_freq, options.bits
    )


def _local_batch(batch: tuple[Any, ...], table: Any) -> tuple[Any, ...]:
    ids, offsets, weights = batch
    if weights is not None:
        spec = spec_of(weights)
        pairs = zip(spec.placements, table.placements, strict=True)
        placements = tuple(Partial() if of_table.is_shard() else own for own, of_table in pairs)
        weights = ToLocal.apply(weights, spec, spec._replace(placements=placements))
    return ids.to_local(), offsets.to_local() if isinstance(offsets, DTensor) else offsets, weights


def _keep_winners(values: Tensor, pooled: Tensor, choices: Tensor, output: Spec) -> Tensor:
    """`values` where this row shard has the first maximum of all shards', and else zeros."""
    assert output.mesh is not None
    axes = [axis for axis, placement in enumerate(output.placements) if placement.is_partial()]
    if not axes:
        return values
    own = torch.where(
        choices < 0, -torch.inf, pooled.detach().nan_to_num(torch.inf, torch.inf, -torch.inf)
    )
    best = own.clone()
    for axis in axes:
        dist.all_reduce(best, dist.ReduceOp.MAX, output.mesh.get_group(axis))
    first = torch.where((own == best) & (choices >= 0), choices, 2**31 - 1)
    for axis in axes:
        dist.all_reduce(first, dist.ReduceOp.MIN, output.mesh.get_group(axis))
    return torch.where(choices == first, values, 0)


@torch._disable_dynamo
def sharded_bags(
    table: Any,
    batch: tuple[Any, ...],
    max_norm: float | None,
    norm_type: float,
    sparse: bool,
    dtype: torch.dtype | None,
    options: Options,
) -> Tensor:
    plan = _plan(table, batch, max_norm is not None, options)
    local = local_table(table, plan)
    if plan.local_table is not None:
        own = _local_batch(batch, table)
        options = options._replace(first_row=plan.first_row, total_rows=table.shape[0])
        rows = options.padding_idx, options.first_row, options.total_rows
        renormalize(local, own[0], max_norm, norm_type, *rows)
        local, choices = pool(local, *own, sparse and plan.may_be_sparse, dtype, *options)
        if MODES[options.mode] == "max":
            local = _keep_winners(local, local, choices, plan.output)
    if max_norm is not None:
        torch.autograd.graph.increment_version(table)
    output: Tensor = FromLocal.apply(local, plan.output, plan.output_grad)
    return output


@torch._disable_dynamo
def sharded_step(
    table: Any,
    state: Any,
    seed: Tensor | None,
    grad: Any,
    batch: tuple[Any, ...],
    rates: tuple[Any, ...],
    options: Options,
) -> None:
    plan = _plan(table, batch, False, options)
    if Partial() in plan.table_grad.placements:
        raise _refuse("a step needs all ids on each rank, so they can't be sharded")
    of_grad = spec_of(grad)
    if (of_grad.shape, of_grad.mesh) != (plan.output.shape, plan.output.mesh):
        raise _refuse(f"grad must be a DTensor of {list(plan.output.shape)} on the table's mesh")
    if state is not None:
        if not all(placement in (Shard(0), Replicate()) for placement in table.placements):
            raise _refuse("Adagrad needs whole rows, so the table can't be sharded by columns")
        of_state, of_table = spec_of(state), spec_of(table)
        if (of_state.mesh, of_state.placements) != (of_table.mesh, of_table.placements):
            raise _refuse("state must be a DTensor with the table's layout")
    local = local_table(table, plan)
    if plan.local_table is None:
        return
    own, choices = _local_batch(batch, table), None
    grad = ToLocal.apply(grad, plan.output_grad, plan.output_grad)
    options = options._replace(first_row=plan.first_row, total_rows=table.shape[0])
    if MODES[options.mode] == "max":
        pooled, choices = pool(local, *own, False, None, *options)
        grad = _keep_winners(grad, pooled, choices, plan.output)
    state = state if state is None else state.to_local()
    step(local, state, seed, grad, *own, choices, *rates, *options)
    torch.autograd.graph.increment_version(table)
