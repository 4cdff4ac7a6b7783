"""The losses of DTensors. Each mesh axis may shard the classes, or the rows, or neither.

Shards of the classes exchange four numbers for each row, and the gradient of `hidden`.
"""

from typing import Any

import torch
import torch.distributed as dist
from torch import Tensor
from torch.autograd.function import once_differentiable
from torch.distributed.tensor import DTensor, Partial, Placement, Replicate, Shard

from .. import _core
from ..errors import OperandValueError
from ._dtensors import FromLocal, Spec, ToLocal, slice_of, spec_of
from ._loss_operators import REDUCTIONS, Options, empty_loss, empty_summaries

# For each role of a mesh axis, the placements of the logits, and of `hidden` and `weight`.
_R, _ROWS = Replicate(), Shard(0)
_OF_LOGITS = {(_R,): "neither", (_ROWS,): "rows", (Shard(1),): "classes"}
_OF_PROJECTION = {(_R, _R): "neither", (_ROWS, _R): "rows", (_R, Shard(0)): "classes"}


def _refuse(cause: str) -> OperandValueError:
    return OperandValueError(f"sharded cross_entropy: {cause}")


def _gather(partials: Tensor, group: Any) -> Tensor:
    gathered = partials.new_empty(group.size() * len(partials), *partials.shape[1:])
    dist.all_gather_into_tensor(gathered, partials, group)
    return gathered


class _ShardLoss(torch.autograd.Function):
    """`groups` has the process groups that shard the classes, and those that shard the rows."""

    @staticmethod
    def forward(
        ctx: Any,
        data: Tensor,
        weight: Any,
        target: Tensor,
        options: Options,
        dtype: Any,
        groups: Any,
    ) -> Tensor:
        class_groups, row_groups = groups
        partials = empty_summaries(data, len(data))
        if weight is None:
            _core.cross_entropy_partial(options, data, target, partials)
        else:
            _core.linear_cross_entropy_partial(options, data, weight, target, partials)
        partials = partials[None]
        for group in class_groups:
            partials = _gather(partials, group)

        # Shards of the rows add up their sums, and what divides a mean, which is saved last.
        reduction = REDUCTIONS[options.reduction]
        is_split = reduction != "none" and bool(row_groups)
        own = options._replace(reduction=REDUCTIONS.index("sum")) if is_split else options
        loss, saved = empty_loss(data, options.reduction, partials.dtype)
        _core.combine_cross_entropy(own, partials, target, loss, saved)
        if is_split:
            totals = torch.stack([loss, saved[-1, 0]])
            for group in row_groups:
                dist.all_reduce(totals, group=group)
            saved[-1] = totals[1]
            loss = totals[0] / totals[1] if reduction == "mean" else totals[0]
        ctx.options, ctx.class_groups = options, class_groups
        ctx.save_for_backward(data, weight, target, saved)
        return loss.to(dtype or data.dtype, copy=True)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        data, weight, target, saved = ctx.saved_tensors
        of_data, of_weight = (
            tensor.new_empty(tensor.shape) if wanted else None
            for tensor, wanted in zip((data, weight), ctx.needs_input_grad, strict=False)
        )
        if weight is None:
            _core.cross_entropy_backward(ctx.options, data, target, saved, grad, of_data)
        else:
            tensors = data, weight, target, saved, grad, of_data, of_weight
            _core.linear_cross_entropy_backward(ctx.options, *tensors)
            for group in ctx.class_groups if of_data is not None else ():
                dist.all_reduce(of_data, group=group)
        return of_data, of_weight, None, None, None, None


def _on_mesh(role: str, tensor: Tensor, mesh: Any) -> Any:
    """A plain tensor is taken to be the same on all ranks."""
    if not isinstance(tensor, DTensor):
        whole = Spec(tensor.shape, mesh, (_R,) * mesh.ndim)
        return FromLocal.apply(tensor, whole, whole)
    if tensor.device_mesh != mesh:
        raise _refuse(f"{role} is on another mesh")
    return tensor


def _roles(operands: list[Any]) -> list[str]:
    known: dict[Any, str] = _OF_LOGITS if len(operands) == 1 else _OF_PROJECTION
    roles = []
    for axis, placements in enumerate(zip(*(each.placements for each in operands), strict=True)):
        if placements not in known:
            names = "the logits" if len(operands) == 1 else "hidden and weight"
            raise _refuse(
                f"on mesh axis {axis}, {names} can't be placed as {list(placements)}: it may shard "
                "the rows or the classes"
            )
        roles.append(known[placements])
    return roles


@torch._disable_dynamo
def sharded_loss(data: Any, weight: Any, target: Any, options: Options, dtype: Any) -> Tensor:
    """`data` holds the logits if `weight` is None."""
    by_classes = data if weight is None else weight
    if not isinstance(by_classes, DTensor):
        raise _refuse(f"{'input' if weight is None else 'weight'} must be a DTensor too")
    if by_classes.ndim != 2:
        raise _refuse(f"weight must be 2-D, not {list(by_classes.shape)}")
    mesh = by_classes.device_mesh
    if mesh.get_coordinate() is None:
        raise _refuse("this rank isn't in the mesh")
    data, target = _on_mesh("hidden", data, mesh), _on_mesh("target", target, mesh)
    roles = _roles([data] if weight is None else [data, weight])

    def placed(of_rows: Placement, others: tuple[Placement, ...] = (_R,) * mesh.ndim) -> Any:
        pairs = zip(roles, others, strict=True)
        return tuple(of_rows if role == "rows" else other for role, other in pairs)

    dim = 1 if weight is None else 0
    start, shape = slice_of(spec_of(by_classes))
    if by_classes._local_tensor.shape != shape:
        raise _refuse(f"this rank holds {list(by_classes._local_tensor.shape)}, not {list(shape)}")
    options = options._replace(first_class=start[dim], total_classes=by_classes.shape[dim])
    if isinstance(options.weight, DTensor):
        options = options._replace(weight=options.weight.full_tensor())
    if weight is not None:
        of_weight = spec_of(weight)
        of_grad = of_weight._replace(placements=placed(Partial(), of_weight.placements))
        weight = ToLocal.apply(weight, of_weight, of_grad)
    of_rows = Spec(target.shape, mesh, placed(_ROWS))
    groups = [
        [mesh.get_group(axis) for axis, role in enumerate(roles) if role == wanted]
        for wanted in ("classes", "rows")
    ]
    own = ToLocal.apply(data, spec_of(data), spec_of(data))
    loss = _ShardLoss.apply(
        own, weight, ToLocal.apply(target, of_rows, of_rows), options, dtype, groups
    )
    output = of_rows if loss.ndim else Spec(loss.shape, mesh, placed(_R))
    whole: Tensor = FromLocal.apply(loss, output, output)
    return whole
