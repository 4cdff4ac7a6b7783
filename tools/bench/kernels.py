#!/usr/bin/env python3
"""Times the kernels of examples/kernels under Triton and under Nereid, on a GPU.

Both run the same source in bf16, autotuned over num_warps, with a cold L2 cache. A ratio is
Triton's time over Nereid's. The exit status is 1 if a result is wrong or a kernel fails.
"""

from __future__ import annotations

import argparse
import importlib.util
import multiprocessing
import re
import statistics
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any
from unittest import mock

import nereid
import nereid.language
import torch
import triton
import triton.language
from torch import Tensor
from torch.nn import functional

EXAMPLES = Path(__file__).resolve().parents[2] / "examples" / "kernels"
DEVICE = "cuda"
ELEMENTS = 1 << 26
EPS = 1e-5
WARPS = (1, 2, 4, 8, 16, 32)
# Past this many elements a thread, Triton spills and takes seconds to compile.
MOST_ELEMENTS = 128


@dataclass
class Work:
    """The arguments of one launch, and what its outputs must then hold, in float64."""

    arguments: list[Any]
    block: int
    outputs: list[Tensor]
    expected: Callable[[], list[Tensor]]


def randn(*shape: int) -> Tensor:
    return torch.randn(shape, device=DEVICE, dtype=torch.bfloat16)


def layer_norm(rows: int, width: int) -> Work:
    x, weight, bias, out = randn(rows, width), randn(width), randn(width), randn(rows, width)
    means, rstds, block = randn(rows).float(), randn(rows).float(), triton.next_power_of_2(width)

    def expected() -> list[Tensor]:
        variance, mean = torch.var_mean(x.double(), 1, correction=0)
        rstd = (variance + EPS).rsqrt()
        return [(x - mean[:, None]) * rstd[:, None] * weight + bias, mean, rstd]

    arguments = [x, weight, bias, out, means, rstds, width, width, EPS, block]
    return Work(arguments, block, [out, means, rstds], expected)


def rms_norm(rows: int, width: int) -> Work:
    x, weight, out = randn(rows, width), randn(width), randn(rows, width)
    rstds, block = randn(rows).float(), triton.next_power_of_2(width)

    def expected() -> list[Tensor]:
        rstd = (x.double().square().mean(1) + EPS).rsqrt()
        return [x * rstd[:, None] * weight, rstd]

    return Work([x, weight, out, rstds, width, width, EPS, block], block, [out, rstds], expected)


def cross_entropy(rows: int, width: int) -> Work:
    logits, grads, losses = randn(rows, width), randn(rows, width), randn(rows).float()
    labels, block = torch.randint(width, (rows,), device=DEVICE), triton.next_power_of_2(width)
    labels[::50] = -100

    def expected() -> list[Tensor]:
        leaf = logits.double().requires_grad_()
        loss = functional.cross_entropy(leaf, labels, reduction="none", ignore_index=-100)
        return [loss.detach(), *torch.autograd.grad(loss.sum(), leaf)]

    arguments = [logits, labels, losses, grads, width, width, -100, block]
    return Work(arguments, block, [losses, grads], expected)


def rotary(rows: int, width: int) -> Work:
    heads, half, length = width // 128, 64, 1024
    x, out = randn(rows, heads, 2 * half), randn(rows, heads, 2 * half)
    angles, tile = randn(length, half), triton.next_power_of_2(heads)
    cos, sin = angles.cos(), angles.sin()

    def expected() -> list[Tensor]:
        positions = torch.arange(rows, device=DEVICE) % length
        c, s, (a, b) = cos[positions, None], sin[positions, None], x.double().chunk(2, -1)
        return [torch.cat([a * c - b * s, b * c + a * s], -1)]

    return Work([x, cos, sin, out, length, heads, half, tile, half], tile * half, [out], expected)


def swiglu(rows: int, width: int) -> Work:
    gate, up, out = randn(rows, width), randn(rows, width), randn(rows, width)
    block = triton.next_power_of_2(width)
    arguments = [gate, up, out, width, width, block]
    return Work(arguments, block, [out], lambda: [functional.silu(gate.double()) * up])


Example = Callable[[int, int], Work]
# Narrow, usual and very wide rows. An example has the name of its file and its kernel.
WIDTHS: dict[Example, tuple[int, ...]] = {
    layer_norm: (128, 4096, 65536),
    rms_norm: (128, 4096, 65536),
    cross_entropy: (128, 32000, 128256),
    rotary: (128, 4096, 32768),
    swiglu: (128, 14336, 53248),
}


def load(example: Example, compiler: ModuleType) -> Any:
    """The example's kernel, from a copy of its module in which `triton` is `compiler`."""
    name = example.__name__
    spec = importlib.util.spec_from_file_location(name, EXAMPLES / f"{name}.py")
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    with mock.patch.dict(sys.modules, {"triton": compiler, "triton.language": compiler.language}):
        spec.loader.exec_module(module)
    return getattr(module, name)


def warps_for_triton(work: Work) -> list[int]:
    return [w for w in WARPS if work.block <= 32 * w * MOST_ELEMENTS] or [WARPS[-1]]


def fill_triton_cache(example: Example, width: int) -> None:
    kernel, work = load(example, triton), example(1, width)
    for warps in warps_for_triton(work):
        kernel[(1,)](*work.arguments, num_warps=warps)


def microseconds(run: Callable[[], object], repeats: int) -> float:
    """The median time on the device. Filling a buffer evicts the L2 and hides the host's time."""
    run()
    filler = torch.empty(1 << 29, dtype=torch.int8, device=DEVICE)
    spans = [[torch.cuda.Event(enable_timing=True) for _ in range(2)] for _ in range(repeats)]
    for start, end in spans:
        filler.zero_()
        start.record()
        run()
        end.record()
    torch.cuda.synchronize()
    return 1e3 * statistics.median(float(start.elapsed_time(end)) for start, end in spans)


def tuned(example: Example, work: Work, compiler: ModuleType) -> Any:
    warps, options = list(WARPS), {}
    if compiler is triton:
        # Its own timer takes an eighth of a second for each configuration.
        options["do_bench"] = lambda run, quantiles: [microseconds(run, 15)] * len(quantiles)
        warps = warps_for_triton(work)
    configs = [compiler.Config({}, num_warps=w) for w in warps]
    return compiler.autotune(configs, key=[], **options)(load(example, compiler))


def check(run: Callable[[], object], work: Work) -> None:
    for output in work.outputs:
        output.fill_(float("nan"))
    run()
    for output, values in zip(work.outputs, work.expected(), strict=True):
        relative = 1e-2 if output.dtype == torch.bfloat16 else 1e-4
        absolute = 1e-5 * float(values.abs().mean())
        torch.testing.assert_close(output.double(), values, rtol=relative, atol=absolute)


def measure(example: Example, width: int) -> float:
    """Prints a line of the table, and returns its ratio."""
    rows = ELEMENTS // width
    work = example(rows, width)
    theirs, ours = tuned(example, work, triton), tuned(example, work, nereid)
    times = []
    for kernel in (theirs, ours):

        def run(kernel: Any = kernel) -> object:
            return kernel[(rows,)](*work.arguments)

        times.append(microseconds(run, 41))
        check(run, work)
    mapping = ours[(rows,)](*work.arguments).mapping
    print(
        f"{example.__name__:14}{width:7}{times[0]:11.1f}{times[1]:11.1f}{times[0] / times[1]:7.2f}"
        f"  {theirs.best_config.num_warps:2} warps; {mapping}",
        flush=True,
    )
    return times[0] / times[1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="a regular expression, such as 'norm/128$'")
    only = parser.parse_args().only
    cases = [(e, w) for e in WIDTHS for w in WIDTHS[e] if re.search(only, f"{e.__name__}/{w}")]
    if not cases:
        parser.error(f"no case matches '{only}'")

    # The workers are forked before CUDA starts, which spares each the import of PyTorch.
    with ProcessPoolExecutor(len(cases), multiprocessing.get_context("fork")) as pool:
        list(pool.map(fill_triton_cache, *zip(*cases, strict=True)))

    print(f"{torch.cuda.get_device_name()}, Triton {triton.__version__}")
    print(f"{'kernel':14}{'width':>7}{'Triton us':>11}{'Nereid us':>11}{'ratio':>7}  choices")
    torch.manual_seed(0)
    ratios = []
    for example, width in cases:
        try:
            ratios.append(measure(example, width))
        except Exception as error:  # One case must not lose the others' results.
            print(f"{example.__name__:14}{width:7}  FAILED: {type(error).__name__}: {error}")
    if len(ratios) < len(cases):
        sys.exit(1)
    print(f"geometric mean {statistics.geometric_mean(ratios):.2f}, least {min(ratios):.2f}")


if __name__ == "__main__":
    main()
