"""`compile`, which takes the types of a kernel's arguments in place of a launch."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import Any

from .. import _core
from .._grid import Grid
from .._types import SHORT_NAMES, dtype
from ..backends.compiler import BaseBackend
from ..errors import ArgumentError, InvalidValueError
from ..runtime._arguments import reinterpret, short_dtype_name
from ..runtime._interface import IGNORED_OPTIONS
from ..runtime._signatures import ASTSource as ASTSource
from ..runtime._signatures import Path, dtype_named
from ..runtime._stand_ins import pointer_at, stand_in
from ..runtime.driver import GPUTarget, driver
from ..runtime.jit import JITFunction
from ..tools.tensor_descriptor import TensorDescriptor
from .compiler import CompiledKernel

# A launch chooses its own mapping. This one is for a grid that fills a GPU.
_GRID = (1024,)
# A scalar in a tuple has no annotation, so it gets the type of its Python value.
_TYPES_IN_TUPLES = "int1", "int32", "fp32"


class _Typed(JITFunction):
    """The function of an `ASTSource`, annotated with its signature and specialized as that says."""

    def __init__(self, source: ASTSource) -> None:
        self._given, original = source, source.fn._jit
        if unknown := source.signature.keys() - set(original.arg_names):
            raise ArgumentError(f"{source.name}() has no parameter '{min(unknown)}'")
        self._types = [source.signature.get(name, "constexpr") for name in original.arg_names]
        parameters = [
            parameter.replace(annotation=self._annotation(i, parameter.annotation))
            for i, parameter in enumerate(original.signature.parameters.values())
        ]

        def typed() -> None: ...

        vars(typed)["__wrapped__"] = original._source.fn
        vars(typed)["__signature__"] = original.signature.replace(parameters=parameters)
        general = [i for i in range(len(parameters)) if not self._is_aligned((i,))]
        super().__init__(
            typed, general, general, repr=original._repr, launch_metadata=original.launch_metadata
        )

    def _annotation(self, index: int, written: object) -> object:
        kind = self._types[index]
        if kind == "constexpr" or (index,) in self._given.constants:
            return "constexpr"
        is_scalar = isinstance(kind, str) and not kind.startswith(("*", "tensordesc"))
        return dtype_named(kind) if is_scalar else written

    def _is_aligned(self, path: Path) -> bool:
        return ("tt.divisibility", 16) in map(tuple, self._given.attrs.get(path, ()))

    def _stand_in(self, path: Path, kind: Any) -> Any:
        """A value of the type `kind`, for compiling."""
        name = self.arg_names[path[0]]
        if path in self._given.constants or kind == "constexpr":
            return self._argument_at(path, kind, None)
        if not isinstance(kind, str):
            return tuple(self._stand_in((*path, i), inner) for i, inner in enumerate(kind))
        if kind.startswith("*"):
            return stand_in(dtype_named(kind))
        if match := re.fullmatch(r"tensordesc<(\w+)\[([\d, ]+)\]>", kind):
            block = [int(size) for size in match[2].split(",")]
            strides = [16] * (len(block) - 1) + [1]
            return TensorDescriptor(self._stand_in(path, f"*{match[1]}"), block, strides, block)
        scalar = dtype_named(kind)
        if len(path) > 1 and scalar.name not in _TYPES_IN_TUPLES:
            raise InvalidValueError(f"in the tuple '{name}', a scalar must be u1, i32 or fp32")
        return 3.0 if scalar.is_floating() else True if scalar.is_bool() else 16

    def _argument_at(self, path: Path, kind: Any, value: Any) -> Any:
        """What the kernel gets for `value`, which only has to have the right bits."""
        from ..language import constexpr

        name = self.arg_names[path[0]]
        if path in self._given.constants:
            constant = self._given.constants[path]
            return constexpr(constant) if len(path) > 1 else constant
        if kind == "constexpr" and name in self._defaults:
            return self._defaults[name]
        if kind == "constexpr":
            raise ArgumentError(f"{self.__name__}(): '{name}' has neither a type nor a value")
        if not isinstance(kind, str):
            pairs = enumerate(zip(kind, value, strict=True))
            return tuple(self._argument_at((*path, i), *pair) for i, pair in pairs)
        if not kind.startswith("*"):
            return float(value) if kind == "fp32" and isinstance(value, int) else value
        element: dtype = dtype_named(kind)
        if value is None or isinstance(value, int):
            return pointer_at(value or 0, element)
        is_other = short_dtype_name(getattr(value, "dtype", element)) != SHORT_NAMES[element.name]
        return reinterpret(value, element) if is_other else value

    def _relauncher(self, compiled: CompiledKernel) -> Callable[..., Any]:
        def launch(grid: Grid, /, *args: Any, stream: int | None = None) -> Any:
            return self._current_launcher().relaunch(compiled, stream, grid, *self._completed(args))

        return launch

    def _completed(self, args: Sequence[Any]) -> Sequence[Any]:
        names = list(self._given.signature)
        if len(args) != len(names):
            raise ArgumentError(
                f"{self.__name__}() takes one argument for each of {names}, and got {len(args)}"
            )
        given = dict(zip(names, args, strict=True))
        return [
            self._argument_at((i,), self._types[i], given.get(name))
            for i, name in enumerate(self.arg_names)
        ]

    def _compile(self, target: GPUTarget | None, options: dict[str, Any]) -> Any:
        known = {*_core.obeyed_options, *IGNORED_OPTIONS, "threads"} - set(self.arg_names)
        if options.get("default_dot_input_precision", "tf32") != "tf32":
            raise InvalidValueError(
                "Nereid doesn't have default_dot_input_precision: set knobs.language.fp32_default"
            )
        options = {name: value for name, value in options.items() if name in known}
        args = [self._stand_in((i,), kind) for i, kind in enumerate(self._types)]
        launcher = self._current_launcher()
        is_for_this_gpu = _core.preferred_device() != "cpu"
        if target is None or (is_for_this_gpu and target == driver.active.get_current_target()):
            compiled = launcher.warmup(_GRID, *args, **options)
        else:
            name = "host" if make_backend(target).target.backend == "cpu" else f"sm_{target.arch}"
            compiled = launcher.compile(name, _GRID, *args, **options)
        self._sources[compiled._identity] = self._given
        return compiled


def make_backend(target: GPUTarget) -> BaseBackend:
    if not BaseBackend.supports_target(target):
        raise InvalidValueError(f"Nereid doesn't have a compiler for {target.backend!r}")
    return BaseBackend(target)


def compile(
    src: ASTSource, target: GPUTarget | None = None, options: dict[str, Any] | None = None
) -> CompiledKernel:
    """Compiles for the default device, or for `target`, which needs no GPU."""
    if not isinstance(src, ASTSource):
        raise ArgumentError("Nereid doesn't have Triton's IR: compile takes only an ASTSource")
    compiled: CompiledKernel = _Typed(src)._compile(target, options or {})
    return compiled
