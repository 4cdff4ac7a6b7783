"""The `@jit` decorator."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable
from functools import cached_property
from types import FunctionType, MethodType
from typing import Any, NamedTuple, overload

from .. import _core
from ..compiler import Grid
from ..errors import ArgumentError
from ._arguments import short_dtype_name
from ._captures import Captures
from ._interface import IGNORED_OPTIONS, KernelInterface, LaunchedInterface
from ._source import Source

__all__ = ["JITFunction", "KernelInterface", "constexpr_function", "jit"]

_Parameters = Iterable[int | str] | None


def _is_constexpr(parameter: inspect.Parameter) -> bool:
    """Libraries ask while they are imported, before the front end can read the kernel's helpers."""
    return "constexpr" in str(parameter.annotation)


class KernelParam(NamedTuple):
    num: int
    name: str
    default: Any
    is_constexpr: bool
    do_not_specialize: bool


class JITFunction(LaunchedInterface):
    """A kernel, or a helper that kernels call. `fn` is the Python function."""

    _runs_at_compile_time = False

    def __init__(
        self,
        fn: Callable[..., Any],
        do_not_specialize: _Parameters = None,
        do_not_specialize_on_alignment: _Parameters = None,
    ) -> None:
        if not isinstance(fn, FunctionType):
            raise ArgumentError(f"@jit must be the first decorator on a function, not on {fn!r}")
        self._source = Source(fn, self._runs_at_compile_time)
        super().__init__(self._source.fn)
        self._jit, self.signature = self, self._source.signature
        self._argument: tuple[_core.Guards, _core.Argument] | None = None
        self.pre_run_hooks: list[Callable[..., object]] = []
        parameters = self.signature.parameters
        self.arg_names = list(parameters)
        self._defaults = {n: p.default for n, p in parameters.items() if p.default is not p.empty}
        self.do_not_specialize = self._names(do_not_specialize)
        self.do_not_specialize_on_alignment = self._names(do_not_specialize_on_alignment)

    @property
    def src(self) -> str:
        return self._source.text

    @property
    def __globals__(self) -> dict[str, Any]:
        names: dict[str, Any] = self.fn.__globals__
        return names

    @property
    def cache_key(self) -> str:
        """Names the function's text, for a program's own caches. Nereid doesn't use it."""
        import hashlib  # It loads OpenSSL.

        return hashlib.sha256(f"{self.__module__}:{self.src}".encode()).hexdigest()

    @cached_property
    def params(self) -> list[KernelParam]:
        return [
            KernelParam(i, name, p.default, _is_constexpr(p), name in self.do_not_specialize)
            for i, (name, p) in enumerate(self.signature.parameters.items())
        ]

    def add_pre_run_hook(self, hook: Callable[..., object]) -> None:
        """Calls `hook` with the arguments of each launch, before it."""
        self.pre_run_hooks.append(hook)

    def _names(self, parameters: _Parameters) -> list[str]:
        """The parameters that a list gives by name or position. Triton ignores other entries."""
        listed = set(parameters or ())
        return [name for i, name in enumerate(self.arg_names) if {i, name} & listed]

    def _read(self, captures: Captures) -> _core.Kernel:
        captures.guards.elements(self.pre_run_hooks)
        function = captures.function(self._source)
        return _core.Kernel(function, self.do_not_specialize, self.do_not_specialize_on_alignment)

    def _make_launcher(self) -> _core.Launcher:
        captures = Captures()
        kernel = self._read(captures)
        return _core.Launcher(
            kernel, captures.guards, self, None, self._defaults, [], IGNORED_OPTIONS
        )

    def _as_argument(self) -> _core.Argument:
        """This function as the value of another kernel's constexpr."""
        if self._argument is None or not self._argument[0].hold():
            captures = Captures()
            self._argument = captures.guards, _core.Argument(captures.function(self._source))
        return self._argument[1]

    def warmup(self, *args: Any, grid: Grid, **kwargs: Any) -> Any:
        launcher = self._current_launcher()

        def stand_in(index: int, value: Any) -> Any:
            name = None if launcher.kernel.is_constexpr(index) else short_dtype_name(value)
            return _core.Argument.any_pointer(name) if name else value

        for index, name in enumerate(self.arg_names):
            if name in kwargs:
                kwargs[name] = stand_in(index, kwargs[name])
        return launcher.warmup(grid, *(stand_in(*pair) for pair in enumerate(args)), **kwargs)


@overload
def jit(fn: Callable[..., Any]) -> JITFunction: ...


@overload
def jit(
    *,
    do_not_specialize: _Parameters = None,
    do_not_specialize_on_alignment: _Parameters = None,
    version: object = None,
    repr: object = None,
    launch_metadata: object = None,
    debug: bool | None = None,
    noinline: bool | None = None,
) -> Callable[[Callable[..., Any]], JITFunction]: ...


def jit(
    fn: Callable[..., Any] | None = None,
    *,
    do_not_specialize: _Parameters = None,
    do_not_specialize_on_alignment: _Parameters = None,
    version: object = None,
    repr: object = None,
    launch_metadata: object = None,
    debug: bool | None = None,
    noinline: bool | None = None,
) -> JITFunction | Callable[[Callable[..., Any]], JITFunction]:
    """Makes a function a kernel, which is compiled at its first launch with each kind of arguments.

    The two lists name parameters, or give their positions, whose values or alignment shouldn't
    cause a new compilation. The other options are Triton's, and are ignored.
    """

    def decorate(fn: Callable[..., Any]) -> JITFunction:
        return JITFunction(fn, do_not_specialize, do_not_specialize_on_alignment)

    return decorate if fn is None else decorate(fn)


class _ConstexprFunction(JITFunction):
    _runs_at_compile_time = True

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.fn(*args, **kwargs)

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self if instance is None else MethodType(self, instance)


def constexpr_function(fn: Callable[..., Any]) -> JITFunction:
    """A helper on constexprs, which the host may call too. In kernels the front end runs it."""
    return _ConstexprFunction(fn)
