"""The kernels of examples/kernels."""

from collections.abc import Callable

import torch
from timing import DEVICE
from torch import Tensor
from torch.nn import functional
from work import Kernel, Outputs, Programs, Work, block_for, randn

EPS = 1e-5
IGNORED_LABEL = -100
Launch = Callable[..., object]


def example(name: str, rows: Programs, block: int, call: Callable[[Launch], Outputs]) -> Kernel:
    return Kernel(f"examples/kernels/{name}.py", name, rows, block, call)


def layer_norm(dtype: torch.dtype, rows: int, width: int) -> Work:
    x, weight, bias = randn(dtype, rows, width), randn(dtype, width), randn(dtype, width)
    block = block_for(width)

    def call(launch: Launch) -> Outputs:
        outputs = torch.empty_like(x), *(torch.empty(rows, device=DEVICE) for _ in range(2))
        launch(x, weight, bias, *outputs, width, width, EPS, block)
        return outputs

    def exact(x: Tensor, weight: Tensor, bias: Tensor) -> Outputs:
        variance, mean = torch.var_mean(x, 1, correction=0)
        rstd = (variance + EPS).rsqrt()
        return (x - mean[:, None]) * rstd[:, None] * weight + bias, mean, rstd

    return Work(
        (x, weight, bias),
        2 * x.nbytes + 2 * weight.nbytes + 8 * rows,
        lambda x, weight, bias: functional.layer_norm(x, (width,), weight, bias, EPS),
        kernel=example("layer_norm", rows, block, call),
        exact=exact,
        terms=lambda x, weight, bias: bias.abs(),
    )


def rms_norm(dtype: torch.dtype, rows: int, width: int) -> Work:
    x, weight, block = randn(dtype, rows, width), randn(dtype, width), block_for(width)

    def call(launch: Launch) -> Outputs:
        outputs = torch.empty_like(x), torch.empty(rows, device=DEVICE)
        launch(x, weight, *outputs, width, width, EPS, block)
        return outputs

    def exact(x: Tensor, weight: Tensor) -> Outputs:
        rstd = (x.square().mean(1) + EPS).rsqrt()
        return x * rstd[:, None] * weight, rstd

    return Work(
        (x, weight),
        2 * x.nbytes + weight.nbytes + 4 * rows,
        lambda x, weight: functional.rms_norm(x, (width,), weight, EPS),
        kernel=example("rms_norm", rows, block, call),
        exact=exact,
    )


def cross_entropy(dtype: torch.dtype, rows: int, width: int) -> Work:
    logits, block = randn(dtype, rows, width), block_for(width)
    labels = torch.randint(width, (rows,), device=DEVICE)
    labels[::50] = IGNORED_LABEL

    def call(launch: Launch) -> Outputs:
        grads, losses = torch.empty_like(logits), torch.empty(rows, device=DEVICE)
        launch(logits, labels, losses, grads, width, width, IGNORED_LABEL, block)
        return grads, losses

    def formula(logits: Tensor, labels: Tensor) -> Outputs:
        logs = logits.log_softmax(1, dtype=torch.float32)
        is_label = torch.arange(width, device=DEVICE) == labels[:, None]
        grads = (logs.exp() - is_label.float()) * (labels != IGNORED_LABEL)[:, None]
        losses = functional.nll_loss(logs, labels, reduction="none", ignore_index=IGNORED_LABEL)
        return grads.to(dtype), losses

    def exact(logits: Tensor, labels: Tensor) -> Outputs:
        leaf = logits.requires_grad_()
        loss = functional.cross_entropy(leaf, labels, reduction="none", ignore_index=IGNORED_LABEL)
        return *torch.autograd.grad(loss.sum(), leaf), loss.detach()

    rows_moved = rows + int((labels != IGNORED_LABEL).sum())
    return Work(
        (logits, labels),
        rows_moved * logits[0].nbytes + labels.nbytes + 4 * rows,
        formula,
        kernel=example("cross_entropy", rows, block, call),
        exact=exact,
    )


def rotary(dtype: torch.dtype, rows: int, width: int) -> Work:
    heads, half, length = width // 128, 64, min(rows, 1024)
    x, angles = randn(dtype, rows // length, length, heads, 2 * half), randn(dtype, length, 1, half)
    cos, sin, tile = angles.cos(), angles.sin(), block_for(heads)

    def call(launch: Launch) -> Outputs:
        launch(x, cos, sin, out := torch.empty_like(x), length, heads, half, tile, half)
        return out

    def formula(x: Tensor, cos: Tensor, sin: Tensor) -> Outputs:
        first, second = x.chunk(2, -1)
        return torch.cat([first * cos - second * sin, second * cos + first * sin], -1)

    return Work(
        (x, cos, sin),
        2 * x.nbytes + 2 * cos.nbytes,
        formula,
        kernel=example("rotary", rows, tile * half, call),
        terms=lambda x, cos, sin: x.square().add(x.roll(half, -1).square()).sqrt_(),
    )


def swiglu(dtype: torch.dtype, rows: int, width: int) -> Work:
    gate, up, block = randn(dtype, rows, width), randn(dtype, rows, width), block_for(width)

    def call(launch: Launch) -> Outputs:
        launch(gate, up, out := torch.empty_like(gate), width, width, block)
        return out

    return Work(
        (gate, up),
        3 * gate.nbytes,
        lambda gate, up: functional.silu(gate) * up,
        kernel=example("swiglu", rows, block, call),
    )
