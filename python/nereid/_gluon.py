"""Lets Gluon's kernels, which the installed Triton compiles, use names that are Nereid's.

A module with such a kernel also has `import triton`. So its `tl.float32`, `triton.cdiv` or `@jit`
helper is translated to the installed Triton's where the kernel meets it.
"""

from __future__ import annotations

import sys
from contextlib import suppress
from functools import cache, update_wrapper
from types import CellType, FunctionType, ModuleType
from typing import Any
from weakref import WeakKeyDictionary

from . import _installed
from ._constexpr import Constexpr
from ._types import dtype
from .runtime import Autotuner, Heuristics, JITFunction, KernelInterface, TensorWrapper
from .runtime._paths import path_of

_helpers: WeakKeyDictionary[JITFunction, Any] = WeakKeyDictionary()


@cache
def _at(path: str) -> Any:
    """What the installed Triton has at a dotted path."""
    holder, _, name = path.rpartition(".")
    if not holder:
        return _installed.load(name)
    return getattr(_at(holder), name) if hasattr(_at(holder), name) else _installed.load(path)


def _translate(value: Any) -> Any:
    if type(value) in (tuple, list):
        items = [_translate(item) for item in value]
        return value if all(map(lambda a, b: a is b, items, value)) else type(value)(items)
    if isinstance(value, Constexpr):
        return _at("triton.language.constexpr")(_translate(value.value))
    if isinstance(value, TensorWrapper):
        return _at("triton.reinterpret")(value.base, _translate(value.dtype))
    if isinstance(value, JITFunction):
        if value not in _helpers:
            name = "constexpr_function" if value._runs_at_compile_time else "jit"
            _helpers[value] = _at(f"triton.{name}")(_in_translation(value.fn))
        return _helpers[value]
    if isinstance(value, dtype) and (value.is_ptr() or value.is_block()):
        maker = _at(f"triton.language.{type(value).__name__}")
        return maker(*_translate(value._arguments()))
    home = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", "")
    if _installed.is_within(str(home), "nereid") and (path := path_of(value)):
        with suppress(ModuleNotFoundError):
            return _at(path)
    return value


class _Globals(dict[str, Any]):
    """A module's globals, translated at each look-up. It has what Python and Triton call."""

    def __init__(self, names: dict[str, Any]) -> None:
        super().__init__({n: names[n] for n in ("__name__", "__builtins__") if n in names})
        self._names = names

    def __missing__(self, name: str) -> Any:
        return _translate(self._names[name])

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def get(self, name: str, default: Any = None) -> Any:
        return self[name] if name in self._names else default

    def __or__(self, others: Any) -> Any:
        return {name: self[name] for name in list(self._names)} | others


def _translate_cell(cell: CellType) -> CellType:
    with suppress(ValueError):  # It is still empty.
        if (translated := _translate(cell.cell_contents)) is not cell.cell_contents:
            return CellType(translated)
    return cell


def _in_translation(fn: Any) -> Any:
    if not isinstance(fn, FunctionType) or _installed.is_within(fn.__module__ or "", "triton"):
        return fn
    cells = tuple(map(_translate_cell, fn.__closure__ or ()))
    copy = FunctionType(fn.__code__, _Globals(fn.__globals__), None, fn.__defaults__, cells)
    update_wrapper(copy, fn)
    if not hasattr(fn, "__wrapped__"):
        del vars(copy)["__wrapped__"]
    copy.__defaults__, copy.__kwdefaults__ = _translate(fn.__defaults__), fn.__kwdefaults__
    copy.__annotations__ = {name: _translate(value) for name, value in fn.__annotations__.items()}
    return copy


def _adapt_kernels(gluon: Any) -> None:
    kernel = gluon._runtime.GluonJITFunction
    initialize, run, constexpr_function = kernel.__init__, kernel.run, gluon.constexpr_function

    def initialize_translated(self: Any, fn: Any, *args: Any, **kwargs: Any) -> None:
        initialize(self, _in_translation(fn), *args, **kwargs)

    def run_translated(self: Any, *args: Any, **kwargs: Any) -> Any:
        return run(self, *_translate(args), **{n: _translate(v) for n, v in kwargs.items()})

    kernel.__init__, kernel.run = initialize_translated, run_translated
    gluon.constexpr_function = lambda fn: constexpr_function(_in_translation(fn))


def _is_gluon(fn: object) -> bool:
    while isinstance(fn, _at("triton.KernelInterface")):
        if hasattr(fn, "is_gluon"):
            return bool(fn.is_gluon())
        fn = getattr(fn, "fn", None)
    return False


@cache
def _around_gluon(decorator: type) -> type:
    """A class like `decorator`, in which the installed Triton's methods come before Nereid's.

    Those that a user's subclass defines still come first.
    """
    ours = next((kind for kind in (Autotuner, Heuristics) if issubclass(decorator, kind)), None)
    if ours is None:
        return decorator
    if decorator is not ours:
        return type(decorator.__name__, (decorator, _around_gluon(ours)), {})
    theirs = _at(f"triton.runtime.{ours.__name__}")

    def initialize(self: Any, fn: Any, arg_names: object, *args: Any, **kwargs: Any) -> None:
        theirs.__init__(self, fn, fn.arg_names, *args, **kwargs)

    names = {"__init__": initialize, "__repr__": object.__repr__, "cache": None}
    return type(ours.__name__, (theirs, ours), names)


def _new(cls: type, fn: object = None, *args: object, **kwargs: object) -> object:
    return object.__new__(_around_gluon(cls) if _is_gluon(fn) else cls)


@cache
def connect() -> None:
    """Comes before a user's code gets anything of `triton.experimental`."""
    try:
        gluon = _installed.load("triton.experimental.gluon")
    except ModuleNotFoundError:  # An older Triton.
        return
    _adapt_kernels(gluon)
    if _installed.allocator is not None:
        _at("triton.set_allocator")(_installed.allocator)
    KernelInterface.__new__ = staticmethod(_new)  # type: ignore[assignment,method-assign]
    # `import triton.experimental.gluon` binds Nereid, and goes on by attributes.
    vars(sys.modules["nereid"])["experimental"] = _installed.load("triton.experimental")
