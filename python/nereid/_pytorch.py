"""Tells PyTorch about Nereid's kernels, if and when the program imports it.

Nothing here imports PyTorch. `nereid.torch` is loaded once a launch is traced.
"""

from __future__ import annotations

import sys
from collections.abc import Callable
from functools import cache
from importlib.machinery import ModuleSpec
from types import FunctionType, ModuleType
from typing import Any, TypeVar

_F = TypeVar("_F", bound=Callable[..., Any])


def traced_as(stand_in: Callable[..., Any]) -> Callable[[_F], _F]:
    """Dynamo traces `stand_in` in the place of the decorated function, which costs that nothing."""

    def decorate(function: _F) -> _F:
        vars(function)["_torchdynamo_inline"] = stand_in
        return function

    return decorate


def _teach_wrap_triton(module: ModuleType) -> None:
    """The function's code is replaced, since a program may have imported it by name already."""
    function = vars(module).get("wrap_triton")
    if function is None:
        return
    from .runtime import KernelInterface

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


class AutogradCache:
    """Keeps AOTAutograd's cache on disk right.

    Its key is Dynamo's graph, which doesn't show the launches inside a `triton_op`. So an entry
    that has such a launch isn't saved, and those that Triton's kernels may be in aren't found.
    """

    _latest_key = ""
    _unsaved: set[str] = set()

    @classmethod
    def note_hidden_launch(cls) -> None:
        cls._unsaved.add(cls._latest_key)

    @classmethod
    def guard(cls, module: ModuleType) -> None:
        make_key, save = module.autograd_cache_key, module.AOTAutogradCache.save

        def make_own_key(*args: Any, **kwargs: Any) -> tuple[str, Any]:
            key, details = make_key(*args, **kwargs)
            cls._latest_key = f"{key}nereid"
            return cls._latest_key, details

        def save_if_complete(key: str, *args: Any, **kwargs: Any) -> None:
            if key not in cls._unsaved:
                save(key, *args, **kwargs)

        vars(module)["autograd_cache_key"] = make_own_key
        module.AOTAutogradCache.save = staticmethod(save_if_complete)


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


@traced_as(lambda: None)
def attach() -> None:
    """Comes before there is a kernel."""
    _attach_once()


@cache
def _attach_once() -> None:
    callbacks: dict[str, Callable[[ModuleType], None]] = {
        "torch._library.triton": _teach_wrap_triton,
        "torch._functorch._aot_autograd.autograd_cache": _guard_cache,
    }
    for name in [name for name in callbacks if name in sys.modules]:
        callbacks.pop(name)(sys.modules[name])
    if callbacks:
        sys.meta_path.insert(0, _Watcher(callbacks))


def _guard_cache(module: ModuleType) -> None:
    if hasattr(vars(module).get("AOTAutogradCache"), "save"):
        AutogradCache.guard(module)
