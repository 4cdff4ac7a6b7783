"""Embedding of DTensors. The library infers the layouts, and each rank looks up its own shard.

Nothing here communicates. PyTorch does, when a Partial result is redistributed.
"""

import functools
import math
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.distributed.device_mesh import DeviceMesh
from torch.distributed.tensor import DTensor, Partial, Placement, Replicate, Shard
from torch.distributed.tensor._dtensor_spec import DTensorSpec, TensorMeta

from .. import _core
from ..errors import OperandValueError
from ._embedding import embedding


class _Spec(NamedTuple):
    shape: torch.Size
    mesh: DeviceMesh | None = None
    placements: tuple[Placement, ...] = ()


class _Plan(NamedTuple):
    output: _Spec
    table_grad: _Spec
    first_row: int = 0
    local_table: torch.Size | None = None  # The shape that this rank must hold, if it takes part.


def _spec_of(tensor: Tensor) -> _Spec:
    if isinstance(tensor, DTensor):
        return _Spec(tensor.shape, tensor.device_mesh, tuple(tensor.placements))
    return _Spec(tensor.shape)


def _placement_to_core(placement: Placement) -> _core.Placement:
    if type(placement) is Shard:
        return _core.Placement.shard(placement.dim)
    if placement.is_partial():
        return _core.Placement.partial()
    if placement.is_replicate():
        return _core.Placement.replicate()
    raise OperandValueError(f"sharded embedding: the placement {placement!r} isn't supported")


def _to_core(spec: _Spec) -> _core.TensorSpec:
    if spec.mesh is None:
        return _core.TensorSpec(spec.shape)
    ranks = spec.mesh.mesh
    placements = [_placement_to_core(placement) for placement in spec.placements]
    return _core.TensorSpec(spec.shape, ranks.shape, ranks.flatten().tolist(), placements)


def _from_core(spec: _core.TensorSpec, mesh: DeviceMesh) -> _Spec:
    placements = tuple(
        Shard(each.dim) if each.is_shard else Partial() if each.is_partial else Replicate()
        for each in spec.placements
    )
    return _Spec(torch.Size(spec.shape), mesh, placements)


@functools.lru_cache(maxsize=256)
def _plan(table: _Spec, ids: _Spec, has_max_norm: bool, scale_grad_by_freq: bool) -> _Plan:
    whole = _to_core(table)
    output, _, grad = _core.infer_embedding(whole, _to_core(ids), has_max_norm, scale_grad_by_freq)
    assert table.mesh is not None
    specs = _from_core(output, table.mesh), _from_core(grad, table.mesh)
    if table.mesh.get_coordinate() is None:
        return _Plan(*specs)
    start, shape = whole.slice(table.mesh.get_rank())
    return _Plan(*specs, start[0], torch.Size(shape))


def _row_major(shape: torch.Size) -> tuple[int, ...]:
    return tuple(math.prod(max(n, 1) for n in shape[axis + 1 :]) for axis in range(len(shape)))


class _LocalTable(torch.autograd.Function):
    """`DTensor.to_local`, whose own gradient has strides that differ between uneven shards."""

    @staticmethod
    def forward(ctx: Any, table: DTensor, grad_spec: _Spec) -> Tensor:
        ctx.spec = grad_spec
        return table.to_local().detach()

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[DTensor, None]:
        shape, mesh, placements = ctx.spec
        spec = DTensorSpec(mesh, placements, TensorMeta(shape, _row_major(shape), grad.dtype))
        if not grad.is_sparse:
            return DTensor(grad, spec, requires_grad=False), None
        # Autograd would ask a DTensor that says it is sparse for indices, which it can't give.
        result = DTensor(grad._values(), spec, requires_grad=False)
        result._local_tensor = grad
        return result, None


@torch._disable_dynamo
def sharded_embedding(
    ids: Any,
    table: Any,
    padding_idx: int | None,
    max_norm: float | None,
    norm_type: float,
    scale_grad_by_freq: bool,
    sparse: bool,
) -> Tensor:
    plan = _plan(_spec_of(table), _spec_of(ids), max_norm is not None, scale_grad_by_freq)
    local = _LocalTable.apply(table, plan.table_grad)
    if plan.local_table is not None:
        if local.shape != plan.local_table:
            raise OperandValueError(
                f"sharded embedding: this rank holds {list(local.shape)} of the table, but its "
                f"layout gives it {list(plan.local_table)}. For a split of your own, pass local "
                "tensors with first_row and total_rows"
            )
        # PyTorch can't apply a sparse gradient that is Partial or has no columns.
        sparse = sparse and Partial() not in plan.table_grad.placements and local.shape[1] > 0
        options = padding_idx, max_norm, norm_type, scale_grad_by_freq, sparse
        local = embedding(
            ids.to_local(), local, *options, first_row=plan.first_row, total_rows=table.shape[0]
        )
    shape, _, placements = plan.output
    return DTensor.from_local(
        local, table.device_mesh, placements, run_check=False, shape=shape, stride=_row_major(shape)
    )
