"""Writes the inputs that the fuzzers start from: `seeds.py FOLDER`, with the package importable."""

import itertools
import shutil
import subprocess
import sys
from pathlib import Path

import nereid
import nereid.language as tl
import numpy as np

ROOT = Path(__file__).parents[2]


def write_sources(folder: Path) -> None:
    for pattern in ("kernels/*.py", "examples/kernels/*.py", "test/Frontend/*.py"):
        for path in ROOT.glob(pattern):
            shutil.copy(path, folder)


def write_arrays(folder: Path) -> None:
    forms = itertools.product(["?", "<i2", ">f4", "<f2"], [(), (0, 3), (2, 3, 2)], "CF", [1, 2, 3])
    for number, (dtype, shape, order, version) in enumerate(forms):
        with (folder / f"{number}.npy").open("wb") as file:
            np.lib.format.write_array(file, np.ones(shape, dtype, order), (version, 0))


@nereid.autotune([nereid.Config({"N": n}) for n in (1, 2, 4)], key=[])
@nereid.jit
def fill(x, N: tl.constexpr):
    tl.static_assert(N > 1)
    tl.device_assert(tl.load(x) >= 0)
    tl.store(x + tl.arange(0, N), 1)


def write_cache(folder: Path) -> None:
    nereid.configure_cache(folder)
    fill[(1,)](np.zeros(4))


TUNED = """
import triton
import triton.language as tl

@triton.autotune([triton.Config({"N": 16})], key=["n"])
@triton.heuristics({"EVEN": lambda a: a["n"] % 16 == 0 and max(a["n"], 2) in (16, 32)})
@triton.jit
def square(x, n, EVEN: tl.constexpr, N: tl.constexpr):
    tl.device_assert(n > 0)
    at = x + tl.arange(0, N)[:, None] * n + tl.arange(0, N)[None, :]
    total = tl.zeros((N, N), tl.float32)
    for step in range(0, n, N):
        total += tl.dot(tl.load(at + step), tl.load(at + step * n))
    tl.store(at, tl.exp(total) if EVEN else total)
"""


def write_packs(folder: Path) -> None:
    source = folder / "tuned.py"
    source.write_text(TUNED)
    for target in ("sm_90", "x86-64"):
        words = [source, "square", "x=*f16", "n=32", "--grid", "1", "--target", target]
        subprocess.run(
            [ROOT / "build/bin/nereid", "pack", "-o", folder / target, *words], check=True
        )
    source.unlink()
    compiled = fill.fn.warmup(np.zeros(4), N=4, grid=(1,))
    (folder / "object").write_bytes(compiled.kernel)


WRITERS = {"source": write_sources, "npy": write_arrays, "cache": write_cache, "pack": write_packs}
for reader, write in WRITERS.items():
    seeds = Path(sys.argv[1], f"fuzz-{reader}")
    shutil.rmtree(seeds, ignore_errors=True)
    seeds.mkdir(0o755, parents=True)
    write(seeds)
