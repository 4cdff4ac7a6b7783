"""Registers an operator with PyTorch, and gives each call the shortest way that is right for it.

PyTorch's dispatcher costs more than a launch does, so it is used only where something needs it:

    traced, or a tensor subclass or mode    torch.ops.nereid.NAME
    under torch.func                        the same, inside an autograd.Function
    else, if autograd must record it        an autograd.Function
    else                                    the library, directly
"""

import functools
import re
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar, cast

import torch
from torch import Tensor
from torch.autograd import forward_ad
from torch.compiler import is_dynamo_compiling
from torch.overrides import handle_torch_function

from ..errors import OperandTypeError
from ._version import RELEASE

_library = torch.library.Library("nereid", "DEF")

_Parameters = ParamSpec("_Parameters")
_Result = TypeVar("_Result")

PLAIN_TYPES = (Tensor, torch.nn.Parameter)
_is_grad_enabled = torch.is_grad_enabled
_count_modes = torch._C._len_torch_dispatch_stack
_are_transforms_active = torch._C._are_functorch_transforms_active
_is_jit_tracing = torch._C._is_tracing
_has_storage = torch._C._has_storage
# Before PyTorch 2.5, `torch.compile` can't trace the question.
_is_transforming = (
    _are_transforms_active
    if RELEASE >= (2, 5)
    else lambda: not is_dynamo_compiling() and _are_transforms_active()
)
# A public function first offers its call to a `TorchFunctionMode`, as PyTorch's own do.
has_function_mode: Callable[[], bool] = (
    torch._C._is_torch_function_mode_enabled
    if RELEASE >= (2, 11)
    else lambda: not is_dynamo_compiling() and torch._C._is_torch_function_mode_enabled()
)


def register(schema: str, run: Callable[..., Any], fake: Callable[..., Any]) -> Any:
    """Defines an operator without a gradient. `fake` makes its outputs and leaves them empty."""
    name = _library.define(schema, tags=(torch.Tag.pt2_compliant_tag,))
    for device in ("CPU", "CUDA"):
        _library.impl(name, run, device)
    torch.library.register_fake(f"nereid::{name}", fake, lib=_library)
    return getattr(torch.ops.nereid, name).default


def differentiable(
    schema: str,
    run: Callable[..., _Result],
    fake: Callable[..., _Result],
    save: Callable[..., None],
    backward: Callable[..., tuple[Tensor | None, ...]],
) -> Callable[..., _Result]:
    """Defines an operator whose tensors come first, and returns the function to call it by.

    `save(ctx, inputs, output)` keeps what `backward(ctx, *grads)` needs.
    """
    registered = register(schema, run, fake)
    torch.library.register_autograd(registered, backward, setup_context=save, lib=_library)
    tensor_count = len(re.findall(r"Tensor\?? \w", schema))

    def forward(ctx: Any, *inputs: Any) -> _Result:
        output = run(*inputs)
        save(ctx, inputs, output)
        return output

    def function(**methods: Any) -> Any:
        name = "Nereid" + registered._opname.title().replace("_", "")
        members = {key: staticmethod(method) for key, method in methods.items()}
        return type(name, (torch.autograd.Function,), members | {"generate_vmap_rule": True})

    # A registered gradient serves no `torch.func`, and would drop forward mode's tangents unseen.
    transform: Callable[..., _Result] = function(
        forward=lambda *inputs: registered(*inputs), setup_context=save, backward=backward
    ).apply
    # `Function.apply` only adds the handling of transforms, which never come this way.
    recorded = function(forward=forward, backward=backward)
    record: Callable[..., _Result] = super(torch.autograd.Function, recorded).apply
    dispatch: Callable[..., _Result] = registered

    def call(*inputs: Any) -> _Result:
        if _is_transforming() or forward_ad._current_level >= 0:
            return transform(*inputs)
        if is_dynamo_compiling() or _count_modes() or _is_jit_tracing():
            return dispatch(*inputs)
        needs_grad = False
        for tensor in inputs[:tensor_count]:
            if tensor is None:
                continue
            # Their memory doesn't hold their values. Autograd makes the last two kinds.
            if (
                type(tensor) not in PLAIN_TYPES
                or tensor.is_meta
                or tensor.is_neg()
                or tensor._is_zerotensor()
                or not _has_storage(tensor)
            ):
                return dispatch(*inputs)
            needs_grad = needs_grad or tensor.requires_grad
        return record(*inputs) if needs_grad and _is_grad_enabled() else run(*inputs)

    return call


def differentiable_once(
    schema: str, run: Callable[..., _Result], fake: Callable[..., _Result]
) -> Callable[..., _Result]:
    """The same, for an operator that is a gradient and has none of its own."""

    def refuse(ctx: Any, *grads: Any) -> tuple[Tensor | None, ...]:
        raise OperandTypeError(f"{schema.partition('(')[0]} can't be differentiated again")

    return differentiable(schema, run, fake, lambda ctx, inputs, output: None, refuse)


def overridable(function: Callable[_Parameters, _Result]) -> Callable[_Parameters, _Result]:
    """Lets a `TorchFunctionMode` or `torch.fx` take a public function's calls."""

    @functools.wraps(function)
    def public(*args: _Parameters.args, **kwargs: _Parameters.kwargs) -> _Result:
        operands = (*args, *kwargs.values())
        if has_function_mode() or any(isinstance(each, torch.fx.Proxy) for each in operands):
            return cast(_Result, handle_torch_function(public, operands, *args, **kwargs))
        return function(*args, **kwargs)

    return public


def allocate_scratch(like: Tensor, size: int) -> Tensor | None:
    """The extension calls this for the library's scratch memory."""
    try:
        return like.new_empty(size, dtype=torch.uint8)
    except torch.OutOfMemoryError:
        return None
