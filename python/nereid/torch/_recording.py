"""Turns a traced launch into a call of `nereid::launch`. Dynamo runs this, and doesn't trace it."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import torch
from torch import Tensor
from torch._subclasses.fake_tensor import is_fake
from torch.fx.experimental.proxy_tensor import get_proxy_mode
from torch.utils._python_dispatch import _disable_current_modes

from .._autograd_cache import note_hidden_launch
from ..errors import ArgumentError, InvalidValueError
from ..runtime import Autotuner, Config, KernelInterface
from ..runtime._arguments import is_descriptor
from ..runtime._hooks import Values
from ..runtime._patches import has_own_run
from ._launch import Plan, Slot, operator
from ._values import SYMBOLS, Item, leaves, map_leaves, specialize, specialize_fields
from ._writes import Question

Arguments = tuple[Any, ...]


def is_tracing(args: Arguments, kwargs: Values) -> bool:
    tensors = [leaf for leaf in leaves((args, kwargs)) if isinstance(leaf, Tensor)]
    return bool(torch._C._len_torch_dispatch_stack()) or any(
        is_fake(tensor) or (tensor.is_meta and tensor.numel() > 0) for tensor in tensors
    )


def refuse_export(kernel: KernelInterface) -> InvalidValueError:
    return InvalidValueError(
        f"{kernel._jit.__name__}(): an exported program can't hold a launch. Make it inside a "
        "function under @torch.library.triton_op, which is exported as that operator"
    )


def _configs(kernel: KernelInterface, args: Arguments, kwargs: Values) -> list[Config]:
    """Those that pruning leaves. What it asks of symbolic sizes becomes a guard."""
    if not isinstance(kernel, Autotuner):
        return []
    kernel._current_launcher()  # It reads `configs` again.
    with suppress(Exception):  # It may need real tensors, and then gets them at the launch.
        return kernel._hooks.pruned_configs(dict(zip(kernel.arg_names, args, strict=False)), kwargs)
    return kernel._hooks.configs


def _rehearse(config: Config, given: Values) -> tuple[Values, list[Tensor]]:
    """Runs a config's hook on stand-ins. Returns its block shapes, and the tensors it wrote to."""
    if not config.pre_hook:
        return {}, []
    stand_ins: list[tuple[Tensor, Tensor]] = []

    def hint(size: Any) -> Any:
        return (size.node.hint or 1) if isinstance(size, SYMBOLS) else size

    def stand_in(leaf: Any) -> Any:
        if not isinstance(leaf, Tensor):
            return hint(leaf)
        shape, strides = map_leaves(hint, (leaf.shape, leaf.stride()))
        stand_ins.append(
            (leaf, torch.empty_strided(shape, strides, dtype=leaf.dtype, device="meta"))
        )
        return stand_ins[-1][1]

    with _disable_current_modes(), torch.inference_mode(False):
        values = map_leaves(stand_in, given)
        try:
            config.pre_hook(config.all_kwargs() | values)
            written = [tensor for tensor, meta in stand_ins if meta._version]
        except Exception:  # It needs real tensors, and may do anything to them.
            written = [tensor for tensor, _ in stand_ins]
    return {n: list(v.block_shape) for n, v in values.items() if is_descriptor(v)}, written


def candidates(
    kernel: KernelInterface, args: Arguments, kwargs: Values
) -> tuple[Values, list[Any]]:
    """The defaults, and for each config that may run its values and the block shapes that its hook
    sets. They are constants, where Dynamo would make symbols of numbers that it reads itself."""
    given = dict(zip(kernel.arg_names, args, strict=False)) | kwargs
    found = [
        (specialize(config.all_kwargs()), _rehearse(config, given)[0])
        for config in _configs(kernel, args, kwargs)
    ]
    return kernel._jit._defaults, found or [({}, {})]


def _has_unknown_steps(kernel: KernelInterface) -> bool:
    """Whether code of the program's gets the tensors at the launch, and may do anything to them."""
    if isinstance(kernel, Autotuner):
        hooks = kernel._hooks
        if hooks.pre_hook or hooks.post_hook or any(map(has_own_run, kernel._below())):
            return True
    return bool(kernel._jit.pre_run_hooks)


def _specialize_constexprs(kernel: KernelInterface, values: Values) -> Values:
    """Launch options are no parameters, and count as constexprs."""
    function: Any = kernel._jit
    run_time = {parameter.name for parameter in function.params if not parameter.is_constexpr}
    return {
        n: map_leaves(_settle_bool, specialize_fields(v)) if n in run_time else specialize(v)
        for n, v in values.items()
    }


def _settle_bool(leaf: object) -> object:
    """Inductor can't pass a symbolic one."""
    return bool(leaf) if isinstance(leaf, torch.SymBool) else leaf


def _unique(values: Sequence[Any], kinds: Any) -> list[Any]:
    return list({id(value): value for value in values if isinstance(value, kinds)}.values())


def _check_grid(kernel: KernelInterface, grid: Any) -> None:
    if not isinstance(grid, tuple | list) or any(isinstance(size, Tensor) for size in grid):
        raise ArgumentError(
            f"{kernel._jit.__name__}(): the grid of a traced launch must be a tuple of one to "
            f"three integers, not {grid!r}"
        )


def describe(
    kernel: KernelInterface,
    args: Arguments,
    kwargs: Values,
    choices: list[Values],
    grids: list[Any],
) -> tuple[Any, tuple[Any, ...]]:
    """The operator, and its arguments."""
    for grid in grids:
        _check_grid(kernel, grid)
    named = _specialize_constexprs(kernel, dict(zip(kernel.arg_names, args, strict=False)))
    args, kwargs = (*named.values(), *args[len(named) :]), _specialize_constexprs(kernel, kwargs)
    choices = [_specialize_constexprs(kernel, choice) for choice in choices]
    given = named | kwargs

    found = leaves((args, kwargs, grids))
    tensors, numbers = _unique(found, Tensor), _unique(found, SYMBOLS)
    items = _unique([leaf.tensor for leaf in found if isinstance(leaf, Item)], Tensor)
    function: Any = kernel._jit
    question = Question(function, tensors)
    hooked: list[Tensor] = []
    configs = _configs(kernel, args, kwargs) or [Config({})]
    for config, choice in zip(configs, choices, strict=True):
        block_shapes, written_by_hook = _rehearse(config, given)
        hooked += written_by_hook
        # A copy, since each config gives the descriptors its own block shapes.
        values = map_leaves(lambda leaf: leaf, function._defaults | given | choice)
        for name, block_shape in block_shapes.items():
            values[name].block_shape = block_shape
        question.add(values, tensors)
    places = question.answer()
    has_hooks = _has_unknown_steps(kernel)
    places |= {i for i, t in enumerate(tensors) if has_hooks or any(t is h for h in hooked)}
    written = [tensor for place, tensor in enumerate(tensors) if place in places]
    read = [tensor for place, tensor in enumerate(tensors) if place not in places] + items
    slots = {id(value): index for index, value in enumerate([*written, *read, *numbers])}

    def to_slot(leaf: Any) -> Any:
        if isinstance(leaf, Item):
            return Slot(slots[id(leaf.tensor)], is_item=True)
        return Slot(slots[id(leaf)]) if id(leaf) in slots else leaf

    chosen = {name for config in configs for name in config.all_kwargs()}
    keys = [specialize({n: v for n, v in choice.items() if n in chosen}) for choice in choices]
    if not isinstance(kernel, Autotuner):
        keys = []
    args, kwargs, grids = map_leaves(to_slot, (args, kwargs, grids))
    plan = Plan(kernel, args, kwargs, grids, keys, question, places)
    return operator(len(written)), (plan.register(), read, numbers, [], *written)


def record(
    kernel: KernelInterface,
    args: Arguments,
    kwargs: Values,
    choices: list[Values],
    grids: list[Any],
) -> None:
    if torch.compiler.is_exporting() and get_proxy_mode():
        raise refuse_export(kernel)
    note_hidden_launch()
    overload, inputs = describe(kernel, args, kwargs, choices, grids)
    overload(*inputs)
