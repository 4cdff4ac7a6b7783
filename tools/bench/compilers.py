"""Runs one source under Triton or Nereid. A compiler is imported only when it is first used."""

import importlib
import importlib.util
import sys
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any
from unittest import mock

from timing import Run

ROOT = Path(__file__).resolve().parents[2]
WARPS = (1, 2, 4, 8, 16, 32)
# Past this many elements a thread, Triton spills and takes seconds to compile.
MOST_ELEMENTS = 128


@cache
def load(compiler: str, file: str, name: str) -> Any:
    """The `@jit` function, from a copy of its module in which `triton` is the compiler."""
    aliases = {f"triton{s}": importlib.import_module(compiler + s) for s in ("", ".language")}
    spec = importlib.util.spec_from_file_location(name, ROOT / file)
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    with mock.patch.dict(sys.modules, aliases):
        spec.loader.exec_module(module)
    kernel = getattr(module, name)
    return kernel.fn if hasattr(kernel, "configs") else kernel


def autotune(
    compiler: str,
    kernel: Any,
    block: int,
    clock: Callable[[Run], float] | None = None,
    tiles: Sequence[tuple[dict[str, int], int, int]] = (),
    key: Sequence[str] = (),
) -> Any:
    """Tunes over `tiles`, each with its warps and stages, or else over `num_warps`.

    `clock` replaces Triton's, which takes 0.1 s for each config.
    """
    module, warps, options = importlib.import_module(compiler), WARPS, {}
    if compiler == "triton":
        warps = tuple(w for w in WARPS if block <= 32 * w * MOST_ELEMENTS) or WARPS[-1:]
        if clock:
            options["do_bench"] = lambda run, quantiles: [clock(run)] * len(quantiles)
    configs = [module.Config(sizes, num_warps=w, num_stages=s) for sizes, w, s in tiles]
    configs = configs or [module.Config({}, num_warps=w) for w in warps]
    return module.autotune(configs, key=list(key), **options)(kernel)
