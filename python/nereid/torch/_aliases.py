"""Makes `nereid::launch` functional, as AOTAutograd needs it, and keeps its arguments' aliasing.

PyTorch does most of it. But it would part a written tensor from a view of it that is only read, and
it loses its way in an input that doesn't start at the beginning of its storage. So it is given only
roots, which are no views. The launch makes the views again, from a list of integers that has

    place, -1                                        for a tensor as it is, or
    place, rank, dtype, bytes, *shape, *strides      for a view that starts so far into it

for each argument. A place counts through the written tensors, and then the others.
"""

from collections import defaultdict
from itertools import islice
from typing import Any

import torch
from torch import Tensor
from torch._higher_order_ops import auto_functionalize
from torch._prims_common import clone_preserve_strides, is_non_overlapping_and_dense_or_false
from torch.fx.experimental.symbolic_shapes import statically_known_true

from ..errors import InvalidValueError

_DTYPES = sorted({kind for kind in vars(torch).values() if isinstance(kind, torch.dtype)}, key=str)


def make_views(tensors: list[Tensor], views: list[int]) -> list[Tensor]:
    made, words = [], iter(views)
    for place in words:
        tensor, rank = tensors[place], next(words)
        if rank >= 0:
            dtype, start = _DTYPES[next(words)], _start(tensor) + next(words)
            layout = start // dtype.itemsize, [*islice(words, rank)], [*islice(words, rank)]
            tensor = tensor.new_empty(0, dtype=dtype).set_(tensor.untyped_storage(), *layout)
        made.append(tensor)
    return made


def _start(tensor: Tensor) -> Any:
    return tensor.storage_offset() * tensor.element_size()


def _root_of(tensor: Tensor) -> Tensor:
    base = auto_functionalize.get_base(tensor)
    return tensor if base is None else base


def _holds(root: Tensor, tensor: Tensor) -> bool:
    if _root_of(tensor) is root:
        return True
    last = sum((size - 1) * step for size, step in zip(tensor.shape, tensor.stride(), strict=True))
    return bool(
        is_non_overlapping_and_dense_or_false(root)
        and _start(root) <= _start(tensor)
        and _start(tensor) + last * tensor.element_size()
        < _start(root) + root.numel() * root.element_size()
    )


def _common_root(name: str, written: list[Tensor], read: list[Tensor]) -> Tensor:
    """`detach` gives one memory a second root, and writing that back would undo the first."""
    for needed in written + read, written:
        for root in map(_root_of, written + read):
            if all(_holds(root, tensor) for tensor in needed):
                return root
    raise InvalidValueError(
        f"{name.partition(':')[0]}(): it writes to arguments that share memory but aren't views of "
        "one tensor, which PyTorch can't trace"
    )


def functionalize(operator: Any, mode: Any, op: Any, types: object, args: Any, kwargs: Any) -> None:
    name, read, numbers, views, *written = args
    if views:  # Its tensors are roots already.
        return _write_unseen(mode, op, args)

    def memory(tensor: Any) -> int:
        return int(getattr(tensor, "elem", tensor).untyped_storage()._cdata)

    groups: defaultdict[int, list[Tensor]] = defaultdict(list)
    for tensor in written:
        groups[memory(tensor)].append(tensor)
    roots = {
        key: _common_root(name, group, [tensor for tensor in read if memory(tensor) == key])
        for key, group in groups.items()
    }
    others: list[Tensor] = []
    words: list[Any] = []
    for tensor in written + read:
        root = roots.get(memory(tensor))
        if root is None or not _holds(root, tensor):
            words += len(roots) + len(others), -1
            others.append(tensor)
        elif tensor is root:
            words += list(roots).index(memory(tensor)), -1
        else:
            words += list(roots).index(memory(tensor)), tensor.ndim, _DTYPES.index(tensor.dtype)
            words += _start(tensor) - _start(root), *tensor.shape, *tensor.stride()
    if [*map(id, written + read)] == [*map(id, [*roots.values(), *others])]:
        words = []
    _write_unseen(mode, operator(len(roots)), (name, others, numbers, words, *roots.values()))


def _write_unseen(mode: Any, op: Any, args: tuple[Any, ...]) -> None:
    """Autograd sees no more of a kernel's writes than it does eagerly."""
    auto_functionalize.do_auto_functionalize_v2(mode, op, args, {})
    for root in args[4:]:
        torch._functionalize_mark_mutation_hidden_from_autograd(root.elem)


def _copy(tensor: Tensor) -> Tensor:
    """With the same strides. PyTorch's way starts at the storage, which Inductor can't reach."""
    if is_non_overlapping_and_dense_or_false(tensor):
        return tensor.clone()
    if statically_known_true(tensor.storage_offset() == 0):
        return clone_preserve_strides(tensor)
    copy = tensor.new_empty_strided(tensor.shape, tensor.stride())
    once = tuple(slice(1 if statically_known_true(step == 0) else None) for step in copy.stride())
    copy[once] = tensor[once]
    return copy


def _copy_roots_ourselves(original: Any) -> Any:
    def generate(schema: Any, kwargs: Any, bases: Any, to_copy: Any) -> Any:
        if schema.name != "nereid::launch":
            return original(schema, kwargs, bases, to_copy)
        bases = [_copy(base) if place in to_copy else base for place, base in enumerate(bases)]
        return original(schema, kwargs, bases, ())

    return generate


auto_functionalize._generate_new_op_kwargs_from_bases = _copy_roots_ourselves(
    auto_functionalize._generate_new_op_kwargs_from_bases
)
