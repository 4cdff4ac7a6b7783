"""Layouts of DTensors, and the ways between a DTensor and its local tensor."""

import math
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.distributed.device_mesh import DeviceMesh
from torch.distributed.tensor import DTensor, Partial, Placement, Replicate, Shard
from torch.distributed.tensor._dtensor_spec import DTensorSpec, TensorMeta

from .. import _core
from ..errors import OperandValueError


class Spec(NamedTuple):
    shape: torch.Size
    mesh: DeviceMesh | None = None
    placements: tuple[Placement, ...] = ()


def spec_of(tensor: Tensor | None) -> Spec:
    if isinstance(tensor, DTensor):
        return Spec(tensor.shape, tensor.device_mesh, tuple(tensor.placements))
    return Spec(torch.Size() if tensor is None else tensor.shape)


def _placement_to_core(placement: Placement) -> _core.Placement:
    if type(placement) is Shard:
        return _core.Placement.shard(placement.dim)
    if placement.is_partial():
        return _core.Placement.partial()
    if placement.is_replicate():
        return _core.Placement.replicate()
    raise OperandValueError(f"the placement {placement!r} isn't supported")


def to_core(spec: Spec) -> _core.TensorSpec:
    if spec.mesh is None:
        return _core.TensorSpec(spec.shape)
    ranks = spec.mesh.mesh
    placements = [_placement_to_core(placement) for placement in spec.placements]
    return _core.TensorSpec(spec.shape, ranks.shape, ranks.flatten().tolist(), placements)


def from_core(spec: _core.TensorSpec, mesh: DeviceMesh) -> Spec:
    placements = tuple(
        Shard(each.dim) if each.is_shard else Partial() if each.is_partial else Replicate()
        for each in spec.placements
    )
    return Spec(torch.Size(spec.shape), mesh, placements)


def slice_of(spec: Spec) -> tuple[list[int], torch.Size]:
    """Where this rank's part starts, and its shape."""
    assert spec.mesh is not None
    start, shape = to_core(spec).slice(spec.mesh.get_rank())
    return start, torch.Size(shape)


def _row_major(shape: torch.Size) -> tuple[int, ...]:
    return tuple(math.prod(max(n, 1) for n in shape[axis + 1 :]) for axis in range(len(shape)))


# These two are each other's gradients. PyTorch's `to_local` and `from_local` have gradients whose
# strides differ between uneven shards, and which cut the graph that a second derivative needs.


class ToLocal(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, whole: DTensor, spec: Spec, grad_spec: Spec) -> Tensor:
        ctx.specs = grad_spec, spec
        if whole.placements != spec.placements:
            whole = whole.redistribute(placements=spec.placements)
        return whole.to_local().detach()

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[DTensor, None, None]:
        return FromLocal.apply(grad, *ctx.specs), None, None


class FromLocal(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, local: Tensor, spec: Spec, grad_spec: Spec) -> DTensor:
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
        return ToLocal.apply(grad, *ctx.specs), None, None
