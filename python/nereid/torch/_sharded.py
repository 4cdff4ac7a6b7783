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
from ._lookup import local_embedding


class _Spec(NamedTuple):
    shape: torch.Size
    mesh: DeviceMesh | None = None
    placements: tuple[Placement, ...] = ()


class _Plan(NamedTuple):
    output: _Spec
    output_grad: _Spec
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
    found = _core.infer_embedding(whole, _to_core(ids), has_max_norm, scale_grad_by_freq)
    assert table.mesh is not None
    output, output_grad, table_grad = (_from_core(spec, table.mesh) for spec in found)
    if table.mesh.get_coordinate() is None:
        return _Plan(output, output_grad, table_grad)
    start, shape = whole.slice(table.mesh.get_rank())
    return _Plan(output, output_grad, table_grad, start[0], torch.Size(shape))


def _row_major(shape: torch.Size) -> tuple[int, ...]:
    return tuple(math.prod(max(n, 1) for n in shape[axis + 1 :]) for axis in range(len(shape)))


# These two are each other's gradients. PyTorch's `to_local` and `from_local` have gradients whose
# strides differ between uneven shards, and which cut the graph that a second derivative needs.


class _ToLocal(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, whole: DTensor, spec: _Spec, grad_spec: _Spec) -> Tensor:
        ctx.specs = grad_spec, spec
        if whole.placements != spec.placements:
            whole = whole.redistribute(placements=spec.placements)
        return whole.to_local().detach()

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[DTensor, None, None]:
        return _FromLocal.apply(grad, *ctx.specs), None, None


class _FromLocal(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, local: Tensor, spec: _Spec, grad_spec: _Spec) -> DTensor:
        ctx.specs = grad_spec, spec
        shape, mesh, placements = spec
        layout = DTensorSpec(mesh, placements, TensorMeta(shape, _row_major(shape), local.dtype))
        # Autograd would ask a DTensor that says it is sparse for indices, which it can't give.
        whole = DTensor(
            (local._values() if local.is_sparse else local).detach(), layout, requires_grad=False
        )
        whole._local_tensor = local.detach()
        return whole

    @staticmethod
    def backward(ctx: Any, grad: DTensor) -> tuple[Tensor, None, None]:
        return _ToLocal.apply(grad, *ctx.specs), None, None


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
    of_table = _spec_of(table)
    plan = _plan(of_table, _spec_of(ids), max_norm is not None, scale_grad_by_freq)
    local = _ToLocal.apply(table, of_table, plan.table_grad)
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
        local = local_embedding(ids.to_local(), local, *options, plan.first_row, table.shape[0])
    if max_norm is not None:
        torch.autograd.graph.increment_version(table)
    output: Tensor = _FromLocal.apply(local, plan.output, plan.output_grad)
    return output
