"""The time to import, compile, tune and launch, in a process that has loaded no compiler yet."""

import os
import statistics
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from typing import Any

import compilers
import matrix_work
import operator_work
import torch
from results import Cell
from timing import DEVICE, Run, host_time, wall_time
from work import block_for

STEPS = ("import", "first_kernel", "new_shape", "tuning", "launch", "tuned_launch", "matmul_tuning")
ROWS = 64


def time_softmax(clock: Callable[[Run], float], kernel: Any, width: int, **options: int) -> Cell:
    with torch.device(DEVICE):
        work, block = operator_work.softmax(torch.float32, ROWS, width), block_for(width)
    (x,) = work.inputs
    out = torch.empty_like(x)

    def run() -> torch.Tensor:
        kernel[(ROWS,)](x, out, width, block, **options)
        return out

    return {"microseconds": round(clock(run), 3), "is_right": work.is_done_by(run)}


def time_matmul_tuning(compiler: str) -> Cell:
    with torch.device(DEVICE):
        work = matrix_work.matmul(torch.bfloat16, 4096, 4096, 4096)
    assert (source := work.kernel)
    kernel = compilers.load(compiler, source.file, source.name)
    tuned = compilers.autotune(compiler, kernel, source.block, tiles=source.configs)
    run = partial(source.call, tuned[source.programs])
    return {"microseconds": round(wall_time(run), 3), "is_right": work.is_done_by(run)}


def measure(compiler: str) -> dict[str, Cell]:
    """A cell for each of `STEPS`. Triton tunes with its own clock here."""
    assert compiler not in sys.modules
    with tempfile.TemporaryDirectory() as cache:
        os.environ.update(CUDA_CACHE_DISABLE="1", NEREID_CACHE_DIR=cache, TRITON_CACHE_DIR=cache)
        load = partial(compilers.load, compiler, "kernels/softmax.py", "softmax")
        importing = {"microseconds": round(wall_time(load), 3), "is_right": True}
        plain, tuned = load(), compilers.autotune(compiler, load(), block_for(3072))
        first = time_softmax(wall_time, plain, 512, num_warps=4)
        shapes = [
            time_softmax(wall_time, plain, w, num_warps=8) for w in (768, 1000, 2048, 4096, 8192)
        ]
        new_shape = {
            "microseconds": statistics.median(cell["microseconds"] for cell in shapes),
            "is_right": all(cell["is_right"] for cell in shapes),
        }
        tuning = time_softmax(wall_time, tuned, 3072)
        launch = time_softmax(host_time, plain, 512, num_warps=4)
        tuned_launch = time_softmax(host_time, tuned, 3072)
        matmul_tuning = time_matmul_tuning(compiler)
    cells = importing, first, new_shape, tuning, launch, tuned_launch, matmul_tuning
    return dict(zip(STEPS, cells, strict=True))
