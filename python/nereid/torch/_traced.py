"""A launch while PyTorch traces it.

Dynamo traces this code, and under `wrap_triton` it runs on fake tensors. Either way it works out
the grid under each config, from sizes that may be symbolic, and leaves one `nereid::launch` in the
graph. That makes an ordinary launch, so the tuning and the hooks wait until the graph runs.
"""

from functools import partial
from typing import Any

from torch.compiler import is_dynamo_compiling

from .._grid import Grid
from ..runtime import Autotuner, Heuristics, JITFunction, KernelInterface
from ..runtime._hooks import apply_rules
from ..runtime._interface import LaunchedInterface
from . import _tracing_version  # noqa: F401  # First, since it says why the others would fail.
from ._dynamo import keep_out_of_graphs
from ._launch import bind_untraced
from ._recording import candidates, is_tracing, record


def launch(kernel: Any, grid: Grid, /, *args: Any, **kwargs: Any) -> Any:
    if isinstance(kernel, Heuristics):
        return launch(kernel.fn, grid, *args, **kernel._with_derived(args, kwargs))
    if not isinstance(kernel, (JITFunction, Autotuner)):
        return kernel[grid](*args, **kwargs)  # A program's own wrapper.
    if not is_dynamo_compiling() and not is_tracing(args, kwargs):
        return bind_untraced(kernel, grid)(*args, **kwargs)

    given = dict(zip(kernel.arg_names, args, strict=False)) | kwargs
    rules = kernel._rules() if isinstance(kernel, Autotuner) else {}
    choices, grids = [], []
    defaults, configs = candidates(kernel, args, kwargs)
    for config, block_shapes in configs:
        for name, block_shape in block_shapes.items():
            given[name].block_shape = block_shape
        choice = config
        if rules or callable(grid):
            values = defaults | config | given
            choice = config | apply_rules(rules, values)
        choices.append(choice)
        grids.append(grid(values) if callable(grid) else grid)
    return record(kernel, args, kwargs, choices, grids)


keep_out_of_graphs(launch)
keep_out_of_graphs(LaunchedInterface._relaunch)
keep_out_of_graphs(Autotuner._relaunch)


class Wrapped:
    """What `torch.library.wrap_triton` makes of a kernel."""

    def __init__(self, kernel: KernelInterface) -> None:
        self.kernel = kernel

    def __getitem__(self, grid: Grid) -> Any:
        return partial(launch, self.kernel, grid)

    def run(self, *args: Any, grid: Grid, warmup: bool = False, **kwargs: Any) -> Any:
        if warmup:
            return self.kernel.warmup(*args, grid=grid, **kwargs)
        return launch(self.kernel, grid, *args, **kwargs)
