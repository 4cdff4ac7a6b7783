"""Softmax and log-softmax, and their gradients."""

from typing import Any, cast

import torch
from torch import Tensor
from torch.overrides import handle_torch_function

from .. import _core
from ._checks import require_local
from ._dispatch import differentiable, has_function_mode


def _empty_like(tensor: Tensor, dtype: torch.dtype | None) -> Tensor:
    # PyTorch takes longer to parse keywords than we do to see that they aren't needed.
    if dtype is None and tensor.is_contiguous():
        return torch.empty_like(tensor)
    return torch.empty_like(tensor, dtype=dtype, memory_format=torch.contiguous_format)


def _run_forward(input: Tensor, dim: int, dtype: torch.dtype | None, log: bool) -> Tensor:
    output = _empty_like(input, dtype)
    _core.softmax(input, output, dim, log)
    return output


def _save_forward(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
    input, dim, _, log = inputs
    ctx.options = dim, None if input.dtype is output.dtype else input.dtype, log
    ctx.save_for_backward(output)


def _differentiate_forward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
    return _backward(*ctx.saved_tensors, grad, *ctx.options), None, None, None


_forward = differentiable(
    "softmax(Tensor input, int dim, ScalarType? dtype, bool log) -> Tensor",
    _run_forward,
    lambda input, dim, dtype, log: _empty_like(input, dtype),
    _save_forward,
    _differentiate_forward,
)


def _run_backward(p: Tensor, dp: Tensor, dim: int, dtype: torch.dtype | None, log: bool) -> Tensor:
    result = _empty_like(p, dtype)
    _core.softmax_backward(p, dp, result, dim, log)
    return result


def _save_backward(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
    p, dp, ctx.dim, _, ctx.log = inputs
    ctx.save_for_backward(p, dp)


def _differentiate_backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
    """Second derivatives, as gradient penalties need them."""
    p, dp = ctx.saved_tensors

    def total(terms: Tensor) -> Tensor:
        return terms.sum(ctx.dim, keepdim=True)

    if ctx.log:
        weighted = grad * p.exp()
        return -weighted * total(dp), grad - total(weighted), None, None, None
    of_p = grad * (dp - total(p * dp)) - dp * total(p * grad)
    return of_p, _backward(p, grad, ctx.dim, dp.dtype, False), None, None, None


_backward = differentiable(
    "softmax_backward(Tensor p, Tensor dp, int dim, ScalarType? dtype, bool log) -> Tensor",
    _run_backward,
    lambda p, dp, dim, dtype, log: _empty_like(p, dtype),
    _save_backward,
    _differentiate_backward,
)


def _softmax(input: Tensor, dim: int, dtype: torch.dtype | None, log: bool) -> Tensor:
    is_plain = type(input) is Tensor
    if has_function_mode() or (not is_plain and isinstance(input, torch.fx.Proxy)):
        function = log_softmax if log else softmax
        return cast(Tensor, handle_torch_function(function, (input,), input, dim, dtype))
    if not is_plain:
        require_local("softmax", "input", input)
    if dtype is None:
        # PyTorch's own rule: autocast gives f32 on a GPU, and leaves the CPU's softmax alone.
        if torch.is_autocast_enabled() and input.is_cuda and input.dtype is not torch.float64:
            dtype = torch.float32
    elif not input.is_floating_point():
        input = input.to(dtype)
    return _forward(input, dim, dtype, log)


def _checked_backward(p: Tensor, dp: Tensor, dim: int, dtype: Any, log: bool) -> Tensor:
    if has_function_mode():
        function = log_softmax_backward if log else softmax_backward
        return cast(Tensor, handle_torch_function(function, (p, dp), p, dp, dim, dtype))
    if type(p) is not Tensor or type(dp) is not Tensor:
        require_local("softmax backward", "the output", p)
        require_local("softmax backward", "the output's gradient", dp)
    return _backward(p, dp, dim, dtype, log)


def softmax(input: Tensor, dim: int = -1, dtype: torch.dtype | None = None) -> Tensor:
    """Like `torch.softmax`. The result has `dtype`, and the input isn't rounded to it first."""
    return _softmax(input, dim, dtype, False)


def log_softmax(input: Tensor, dim: int = -1, dtype: torch.dtype | None = None) -> Tensor:
    """Like `torch.log_softmax`. The result has `dtype`, and the input isn't rounded to it first."""
    return _softmax(input, dim, dtype, True)


def softmax_backward(
    p: Tensor, dp: Tensor, dim: int = -1, dtype: torch.dtype | None = None
) -> Tensor:
    """`p * (dp - sum(p * dp))`: the gradient of softmax's input. Its dtype is `dtype` or `p`'s."""
    return _checked_backward(p, dp, dim, dtype, False)


def log_softmax_backward(
    log_p: Tensor, grad: Tensor, dim: int = -1, dtype: torch.dtype | None = None
) -> Tensor:
    """`grad - exp(log_p) * sum(grad)`: the gradient of log-softmax's input."""
    return _checked_backward(log_p, grad, dim, dtype, True)
