"""Tells PyTorch about Nereid's kernels, if and when the program imports it.

Nothing here imports PyTorch. `nereid.torch` is loaded once a launch is traced.
"""

from __future__ import annotations

import sys
from collections.abc import Callable
from functools import partial
from importlib.machinery import ModuleSpec
from types import FunctionType, ModuleType
from typing import Any

from ._grid import Grid
from .language._host import _by_doubling, next_power_of_2
from .runtime import Autotuner, KernelInterface, reinterpret


def trace_as(function: Callable[..., Any], stand_in: Callable[..., Any]) -> None:
    """Dynamo traces `stand_in` in the place of `function`, which costs an eager call nothing."""
    vars(function)["_torchdynamo_inline"] = stand_in


def _bind(kernel: KernelInterface, grid: Grid) -> Callable[..., Any]:
    from .torch._traced import launch

    return partial(launch, kernel, grid)


def _bind_run(kernel: KernelInterface, grid: Grid) -> Callable[..., Any]:
    """A wrapper's `run` is traced. A tuner's times its kernel, so it waits for the real tensors."""
    if isinstance(kernel, Autotuner):
        return _bind(kernel, grid)
    return partial(kernel.run, grid=grid, warmup=False)


def _run(
    kernel: KernelInterface, /, *args: Any, grid: Grid, warmup: bool = False, **kwargs: Any
) -> Any:
    if warmup:
        return kernel.warmup(*args, grid=grid, **kwargs)
    return _bind(kernel, grid)(*args, **kwargs)


def _reinterpret(tensor: object, dtype: object) -> object:
    from .torch._values import Reinterpreted

    return Reinterpreted(tensor, dtype)


def _teach_wrap_triton(module: ModuleType) -> None:
    """The function's code is replaced, since a program may have imported it by name already."""
    function = vars(module).get("wrap_triton")
    if function is None:
        return
    original = FunctionType(function.__code__, function.__globals__)

    def wrap(kernel: object) -> object:
        if not isinstance(kernel, KernelInterface):
            return original(kernel)
        if not module.is_wrap_triton_enabled():
            return kernel
        from .torch._traced import Wrapped

        return Wrapped(kernel)

    def wrap_triton(triton_kernel: object, /, *, _wrap: Any) -> Any:
        return _wrap(triton_kernel)

    function.__kwdefaults__, function.__code__ = {"_wrap": wrap}, wrap_triton.__code__


def _guard_cache(module: ModuleType) -> None:
    from . import _autograd_cache

    _autograd_cache.guard(module)


class _Watcher:
    """A finder that calls a function once a module has been imported."""

    def __init__(self, callbacks: dict[str, Callable[[ModuleType], None]]) -> None:
        self._callbacks = callbacks

    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        if name not in self._callbacks:
            return None
        later = sys.meta_path[sys.meta_path.index(self) + 1 :]
        others = (finder for finder in later if hasattr(finder, "find_spec"))
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in others)), None)
        if spec and spec.loader:
            execute = spec.loader.exec_module

            def execute_and_call(module: ModuleType) -> None:
                execute(module)
                if callback := self._callbacks.pop(module.__name__, None):
                    callback(module)

            vars(spec.loader)["exec_module"] = execute_and_call
        return spec


def attach() -> None:
    trace_as(KernelInterface.__getitem__, _bind)
    trace_as(KernelInterface._bind_run, _bind_run)
    trace_as(KernelInterface.run, _run)
    trace_as(reinterpret, _reinterpret)
    trace_as(next_power_of_2, _by_doubling)
    callbacks: dict[str, Callable[[ModuleType], None]] = {
        "torch._library.triton": _teach_wrap_triton,
        "torch._functorch._aot_autograd.autograd_cache": _guard_cache,
    }
    for name in [name for name in callbacks if name in sys.modules]:
        callbacks.pop(name)(sys.modules[name])
    if callbacks:
        sys.meta_path.insert(0, _Watcher(callbacks))
