"""What plain, tuned and heuristic kernels have in common."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property, lru_cache, partial
from threading import RLock
from types import MethodType
from typing import Any, Protocol

from .. import _core
from .._grid import Grid
from ..compiler import CompiledKernel
from ..errors import ArgumentError
from ._source import Source

# Triton's launch options that can't change what a correct kernel computes.
IGNORED_OPTIONS = [
    "allowed_dot_input_precisions",
    "arch",
    "backend_name",
    "debug",
    "deprecated_fp8_dot_operand_dtypes",
    "enable_reflect_ftz",
    "extern_libs",
    "instrumentation_mode",
    "launch_pdl",
    "max_num_imprecise_acc_default",
    "num_ctas",
    "ptx_version",
    "sanitize_overflow",
    "supported_fp8_dtypes",
    "warp_size",
]


class Jitted(Protocol):
    """What the decorators above a `@jit` function, and those who pass it, need of it."""

    __name__: str
    __qualname__: str
    arg_names: list[str]
    pre_run_hooks: list[Callable[..., object]]
    _defaults: dict[str, Any]
    _source: Source

    def _as_argument(self) -> _core.Argument: ...

    def __getitem__(self, grid: Grid) -> Callable[..., CompiledKernel]: ...


@lru_cache(maxsize=1024)
def _fingerprint_of(function: _core.Argument) -> str:
    return _core.fingerprint(function)


class KernelInterface:
    """Something to launch with `kernel[grid](...)`. `fn` is what it decorates.

    As in Triton, a program may derive a wrapper of its own, whose `run` then gets every launch.
    """

    fn: Any
    arg_names: list[str]
    _launch: Callable[..., CompiledKernel]

    def __init__(self, fn: Any) -> None:
        self.fn = fn
        named = fn._jit if isinstance(fn, KernelInterface) else fn
        self.__name__: str = named.__name__
        self.__qualname__: str = named.__qualname__
        self.__module__, self.__doc__ = named.__module__, named.__doc__

    def __init_subclass__(cls) -> None:
        # Only such classes pay for the detour.
        if "run" in vars(cls) and "__getitem__" not in vars(cls):
            cls.__getitem__ = cls._bind_run  # type: ignore[method-assign]

    def _bind_run(self, grid: Grid) -> Callable[..., CompiledKernel]:
        return partial(self.run, grid=grid, warmup=False)

    @cached_property
    def _jit(self) -> Jitted:
        """The `@jit` function under all decorators."""
        inner: Jitted = self.fn._jit
        return inner

    @property
    def _fingerprint(self) -> str:
        """Names the function's text and all that it captures, in any process."""
        return _fingerprint_of(self._jit._as_argument())

    @property
    def _revision(self) -> int:
        """Changes with what a graph that launches this kernel depends on."""
        parts = *getattr(self, "configs", ()), *self._jit.pre_run_hooks
        return hash((self._fingerprint, *map(id, parts)))

    def __getitem__(self, grid: Grid) -> Callable[..., CompiledKernel]:
        """Binds a grid: up to three sizes, or a function from the arguments, by name, to them."""
        try:
            return MethodType(self._launch, grid)
        except TypeError:
            raise ArgumentError(f"{self.__name__}(): the grid can't be None") from None

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        name = self._jit.__name__
        raise ArgumentError(f"only a kernel can call {name}(); to launch it: {name}[grid](...)")

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._jit.__module__}:{self._jit.__qualname__})"

    def __deepcopy__(self, memo: object) -> KernelInterface:
        return self

    def __reduce__(self) -> str:
        """Like a function, a kernel is pickled by its name."""
        return self._jit.__qualname__

    def warmup(self, *args: Any, grid: Grid, **kwargs: Any) -> Any:
        """Compiles what this launch would run, and runs nothing. A dtype may stand for a tensor."""
        if type(self).run is KernelInterface.run:
            raise NotImplementedError
        return self.run(*args, grid=grid, warmup=True, **kwargs)

    def _for_empty_grid(self, grid: Grid, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        """Wrappers keep what `run` returns, so it is a `CompiledKernel` even if nothing ran."""
        return None

    def run(self, *args: Any, grid: Grid, warmup: bool = False, **kwargs: Any) -> Any:
        if warmup:
            return self.warmup(*args, grid=grid, **kwargs)
        return self._launch(grid, *args, **kwargs) or self._for_empty_grid(grid, args, kwargs)


class LaunchedInterface(KernelInterface):
    """A kernel that has a C++ launcher. It is made at first use, and again if a capture changes."""

    def __init__(self, fn: Any) -> None:
        super().__init__(fn)
        self._lock = RLock()
        self._launcher: _core.Launcher | None = None
        self._launch = self._relaunch

    def _make_launcher(self) -> _core.Launcher:
        raise NotImplementedError

    def _can_launch_directly(self) -> bool:
        return not self._jit.pre_run_hooks

    def _current_launcher(self) -> _core.Launcher:
        with self._lock:
            if self._launcher is None or not self._launcher.guards.hold():
                self._launcher = self._make_launcher()
                is_direct = self._can_launch_directly()
                self._launch = self._launcher.launch_if_current if is_direct else self._relaunch
            return self._launcher

    def _relaunch(self, grid: Grid, /, *args: Any, **kwargs: Any) -> Any:
        """The slow way: for the first launch, after a guard has failed, and with hooks to call."""
        for hook in self._jit.pre_run_hooks:
            hook(*args, **kwargs)
        return self._run(grid, args, kwargs)

    def _run(self, grid: Grid, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        return self._current_launcher().launch(grid, *args, **kwargs)
