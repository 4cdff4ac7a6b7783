"""The `@jit` decorator."""

from __future__ import annotations

import inspect
import linecache
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property
from types import FunctionType, MethodType
from typing import TYPE_CHECKING, Any, overload

from .. import _core
from .._absent import lacks, other_names
from .._grid import Grid
from ..compiler import CompiledKernel
from ..errors import ArgumentError, CompilationError, InvalidValueError
from ._arguments import TensorWrapper as TensorWrapper
from ._arguments import reinterpret as reinterpret
from ._captures import Captures
from ._compiling import Compiling
from ._interface import KernelInterface
from ._patches import forget_launchers, launched
from ._source import Source

if TYPE_CHECKING:
    from ._signatures import ASTSource, KernelParam

__all__ = ["JITFunction", "KernelInterface", "constexpr_function", "jit"]

_Parameters = Iterable[int | str] | None


def _is_constexpr(parameter: inspect.Parameter) -> bool:
    """Libraries ask while they are imported, before the front end can read the kernel's helpers."""
    return "constexpr" in str(parameter.annotation)


@lacks("ASTSource CompiledKernel compile kernel preload type used_global_vals")
class JITFunction(Compiling):
    """A kernel, or a helper that kernels call. `fn` is the Python function."""

    _runs_at_compile_time = False
    _tunes_mappings = False
    hash = None  #: Programs reset this after they have changed a helper. Nereid notices by itself.

    def __init__(
        self,
        fn: Callable[..., Any],
        do_not_specialize: _Parameters = None,
        do_not_specialize_on_alignment: _Parameters = None,
        version: object = None,
        debug: bool | None = None,
        noinline: bool | None = None,
        repr: Callable[[Any], str] | None = None,
        launch_metadata: Callable[..., dict[str, Any]] | None = None,
    ) -> None:
        if not isinstance(fn, FunctionType):
            raise ArgumentError(f"@jit must be the first decorator on a function, not on {fn!r}")
        self._listed = set(do_not_specialize or ()), set(do_not_specialize_on_alignment or ())
        self._adopt(Source(fn, self._runs_at_compile_time))
        super().__init__(self._text.fn)
        self._jit, self.module = self, self.__module__
        self._fn_name = f"{self.module}.{self.__qualname__}"
        self._argument: tuple[_core.Guards, _core.Argument] | None = None
        self._sources: dict[int, ASTSource] = {}  # For each `CompiledKernel`, by its identity.
        self.pre_run_hooks: list[Callable[..., object]] = []
        self.version, self.debug, self.noinline = version, debug, noinline
        self._repr, self.launch_metadata = repr, launch_metadata

    def _adopt(self, source: Source) -> None:
        self._text, self.signature = source, source.signature
        parameters = self.signature.parameters
        self.arg_names = list(parameters)
        self._defaults = {n: p.default for n, p in parameters.items() if p.default is not p.empty}
        # The lists have names and positions. Triton ignores other entries.
        self.do_not_specialize, self.do_not_specialize_on_alignment = (
            [name for i, name in enumerate(parameters) if {i, name} & listed]
            for listed in self._listed
        )

    @cached_property
    def _source(self) -> Source:
        """`_text`, for compiling. Until this is read, no launcher depends on the text."""
        return self._text

    @property
    def src(self) -> str:
        import textwrap

        return textwrap.dedent(self._text.text)

    @property
    def raw_src(self) -> list[str]:
        return self._text.text.splitlines(keepends=True)

    @property
    def starting_line_number(self) -> int:
        return self._text.line

    def parse(self) -> Any:
        import ast

        return ast.parse(self.src)

    def _unsafe_update_src(self, text: str) -> None:
        """Gives the kernel another `def`. Kernels that call it follow."""
        import hashlib  # Not at the top, since it loads OpenSSL.

        file = f"<{self._fn_name} {hashlib.sha256(text.encode()).hexdigest()[:16]}>"
        linecache.cache[file] = len(text), None, text.splitlines(keepends=True), file
        scope = self.get_capture_scope() if self.fn.__closure__ else self.__globals__
        names = dict(self._text.pinned)
        exec(compile(text, file, "exec", dont_inherit=True), scope, names)
        made = [value for name, value in names.items() if name not in self._text.pinned]
        if len(made) != 1 or not isinstance(made[0], FunctionType):
            raise InvalidValueError(f"the new source of {self.__name__} must be one plain `def`")
        self._adopt(Source(made[0], self._runs_at_compile_time))
        vars(self).pop("params", None)
        if vars(self).pop("_source", None):
            forget_launchers(only_above_others=False)

    @property
    def __globals__(self) -> dict[str, Any]:
        names: dict[str, Any] = self.fn.__globals__
        return names

    def get_capture_scope(self) -> dict[str, Any]:
        return {**self.__globals__, **inspect.getclosurevars(self.fn).nonlocals}

    @property
    def cache_key(self) -> str:
        """Names the function's text, for a program's own caches. Nereid doesn't use it."""
        import hashlib  # Not at the top, since it loads OpenSSL.

        return hashlib.sha256(f"{self.__module__}:{self._text.text}".encode()).hexdigest()

    @cached_property
    def params(self) -> list[KernelParam]:
        from ._signatures import KernelParam, word_for

        return [
            KernelParam(
                i,
                name,
                p.default,
                _is_constexpr(p),
                name in self.do_not_specialize,
                name in self.do_not_specialize_on_alignment,
                word_for(p.annotation),
            )
            for i, (name, p) in enumerate(self.signature.parameters.items())
        ]

    @property
    def constexprs(self) -> list[int]:
        return [p.num for p in self.params if p.is_constexpr]

    def is_gluon(self) -> bool:
        return False

    def repr(self, specialization: Any) -> str:
        return self._repr(specialization) if self._repr else self._fn_name

    def add_pre_run_hook(self, hook: Callable[..., object]) -> None:
        """Calls `hook` with the arguments of each launch, before it."""
        self.pre_run_hooks.append(hook)

    def _bind(self, *args: Any, **kwargs: Any) -> tuple[dict[str, Any], list[Any], dict[str, Any]]:
        """A launch's arguments by name, what each is specialized for, and its options."""
        from ._signatures import specialization_of

        options = {name: kwargs.pop(name) for name in list(kwargs) if name not in self.arg_names}
        bound = self.signature.bind(*args, **kwargs)
        bound.apply_defaults()
        values = dict(bound.arguments)
        return values, [specialization_of(p, values[p.name]) for p in self.params], options

    def create_binder(self) -> tuple[Any, ...]:
        """Programs take the last part, to tell which of their warm-ups are alike. The two tables
        are for their use: Nereid keeps its kernels elsewhere."""
        from ._backend import BaseBackend
        from .driver import driver

        target = driver.active.get_current_target()
        return {}, {}, target, BaseBackend(target), self._bind

    @cached_property
    def device_caches(self) -> dict[int, tuple[Any, ...]]:
        return defaultdict(self.create_binder)

    def _read(self, captures: Captures) -> _core.Kernel:
        captures.guards.elements(self.pre_run_hooks)
        function = captures.function(self._source)
        return _core.Kernel(function, self.do_not_specialize, self.do_not_specialize_on_alignment)

    def _tune_mappings(self) -> None:
        """For a kernel whose config is chosen above it, but which gets the launch itself."""
        if not self._tunes_mappings:
            self._tunes_mappings = True
            self._forget_launcher()

    def _make_launcher(self) -> _core.Launcher:
        captures = Captures()
        kernel = self._read(captures)
        if self._tunes_mappings:
            return self._launcher_for(kernel.with_autotune([], [], []), captures, None, [{}])
        return self._launcher_for(kernel, captures, None, [])

    def _forget_launcher(self) -> None:
        super()._forget_launcher()
        self._argument = None

    def _as_argument(self) -> _core.Argument:
        """This function as the value of another kernel's constexpr."""
        if self._argument is None or not self._argument[0].hold():
            captures = Captures()
            self._argument = captures.guards, _core.Argument(captures.function(self._source))
            launched.add(self)
        return self._argument[1]

    def _relauncher(self, compiled: CompiledKernel) -> Callable[..., Any]:
        """The function behind `compiled[grid]`. It knows the types, so it takes addresses too."""
        from ._stand_ins import pointer_at

        launcher, source = self._current_launcher(), self._sources.get(compiled._identity)
        relaunch, is_current = launcher.relaunch, launcher.guards.hold
        pointers = source._pointers if source else {}
        count, has_stream = max(pointers, default=-1) + 1, "stream" in self.arg_names

        def launch(grid: Grid, /, *args: Any, **kwargs: Any) -> Any:
            for index in pointers if len(args) >= count else ():
                if type(args[index]) is int:
                    pointer = pointer_at(args[index], pointers[index])
                    args = (*args[:index], pointer, *args[index + 1 :])
            current = relaunch if is_current() else self._current_launcher().relaunch
            if not kwargs:
                return current(compiled, None, grid, *args)
            is_parameter = has_stream and self.arg_names.index("stream") >= len(args)
            stream = None if is_parameter else kwargs.pop("stream", None)
            return current(compiled, stream, grid, *args, **kwargs)

        return launch

    def warmup(self, *args: Any, grid: Grid, **kwargs: Any) -> Any:
        from ._stand_ins import stand_in

        launcher = self._current_launcher()

        def replaced(index: int, value: Any) -> Any:
            return value if launcher.kernel.is_constexpr(index) else stand_in(value)

        for index, name in enumerate(self.arg_names):
            if name in kwargs:
                kwargs[name] = replaced(index, kwargs[name])
        return launcher.warmup(grid, *(replaced(*pair) for pair in enumerate(args)), **kwargs)

    def _for_empty_grid(self, grid: Grid, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        try:
            return self.warmup(*args, grid=grid, **kwargs)
        except CompilationError:  # Sizes of 0 often make blocks of that size.
            return None


@overload
def jit(fn: Callable[..., Any]) -> JITFunction: ...


@overload
def jit(
    *,
    do_not_specialize: _Parameters = None,
    do_not_specialize_on_alignment: _Parameters = None,
    version: object = None,
    repr: Callable[[Any], str] | None = None,
    launch_metadata: Callable[..., dict[str, Any]] | None = None,
    debug: bool | None = None,
    noinline: bool | None = None,
) -> Callable[[Callable[..., Any]], JITFunction]: ...


def jit(
    fn: Callable[..., Any] | None = None,
    *,
    do_not_specialize: _Parameters = None,
    do_not_specialize_on_alignment: _Parameters = None,
    version: object = None,
    repr: Callable[[Any], str] | None = None,
    launch_metadata: Callable[..., dict[str, Any]] | None = None,
    debug: bool | None = None,
    noinline: bool | None = None,
) -> JITFunction | Callable[[Callable[..., Any]], JITFunction]:
    """Makes a function a kernel, which is compiled at its first launch with each kind of arguments.

    The two lists name parameters, or give their positions, whose values or alignment shouldn't
    cause a new compilation. `repr` names the `CompiledKernel`, and `launch_metadata` adds to what
    launch hooks get. The other options are Triton's, and are ignored.
    """

    def decorate(fn: Callable[..., Any]) -> JITFunction:
        lists = do_not_specialize, do_not_specialize_on_alignment
        return JITFunction(fn, *lists, version, debug, noinline, repr, launch_metadata)

    return decorate if fn is None else decorate(fn)


class ConstexprFunction(JITFunction):
    """A function under `constexpr_function`."""

    _runs_at_compile_time = True

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.fn(*args, **kwargs)

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self if instance is None else MethodType(self, instance)


def constexpr_function(fn: Callable[..., Any]) -> JITFunction:
    """A helper on constexprs, which the host may call too. In kernels the front end runs it."""
    return ConstexprFunction(fn)


JITCallable = JITFunction


def compute_cache_key(kernel_key_cache: object, specialization: list[Any], options: object) -> str:
    """Equal for launches that `create_binder`'s function finds alike."""
    return repr(([(kind, getattr(v, "cache_key", v)) for kind, v in specialization], options))


_DEFERRED = {n: f"._reports:{n}" for n in ("JitFunctionInfo", "serialize_specialization_data")}
_DEFERRED |= {n: f"._signatures:{n}" for n in ("KernelParam", "mangle_type")}
_DEFERRED |= {"MockTensor": "._stand_ins:MockTensor"}
__getattr__ = other_names(__name__, _DEFERRED)
