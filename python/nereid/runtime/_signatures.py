"""Triton's words for the types of arguments, such as "*fp16", which programs write and read."""

from __future__ import annotations

import inspect
from types import SimpleNamespace
from typing import Any, NamedTuple

from .._absent import lacks
from .._types import SHORT_NAMES, dtype, pointer_type
from ..errors import ArgumentError, InvalidValueError
from ._arguments import holds_descriptor, short_dtype_name
from ._captures import plain_number
from ._interface import KernelInterface

#: A parameter's position, followed by positions within tuples.
Path = tuple[int, ...]

_DTYPES = {short: dtype(name) for name, short in SHORT_NAMES.items()}
_BY_WORD = {t.mangle(): t for t in _DTYPES.values()} | {"i1": _DTYPES["bool"]}


def dtype_named(word: str) -> dtype:
    """The type of "fp16", and the elements' type of "*fp16" or of its read-only form "*kfp16"."""
    if found := _BY_WORD.get(word.removeprefix("*k").removeprefix("*")):
        return found
    raise InvalidValueError(f"there is no type {word!r}: use one of {', '.join(_BY_WORD)}")


def mangle_type(arg: Any, specialize: bool = False) -> Any:
    """The word for an argument's type, or a tuple of words."""
    if holds_descriptor(arg) and not isinstance(arg, tuple):
        return f"tensordesc<{mangle_type(arg.base)[1:]}{list(arg.block_shape)}>"
    if isinstance(arg, tuple):
        return tuple(mangle_type(element, specialize) for element in arg)
    number = plain_number(arg)
    if isinstance(number, bool | float):
        return "u1" if isinstance(number, bool) else "fp32"
    if number is not None:
        if specialize and number == 1:
            return "constexpr"
        return "i32" if -(2**31) <= number < 2**31 else "i64" if number < 2**63 else "u64"
    name = short_dtype_name(getattr(arg, "dtype", None))
    return f"*{_DTYPES[name].mangle()}" if name else "constexpr"


class KernelParam(NamedTuple):
    num: int
    name: str
    default: Any
    is_constexpr: bool
    do_not_specialize: bool
    do_not_specialize_on_alignment: bool = False
    annotation: str = ""

    @property
    def has_default(self) -> bool:
        return self.default is not inspect.Parameter.empty

    @property
    def is_const(self) -> bool:
        return not self.is_constexpr and ("const" in self.annotation or "*k" in self.annotation)

    @property
    def annotation_type(self) -> str:
        is_type = self.annotation.removeprefix("*k").removeprefix("*") in _BY_WORD
        return self.annotation if is_type else ""


def word_for(annotation: object) -> str:
    """What `KernelParam.annotation` is for this one."""
    if isinstance(annotation, pointer_type):
        return f"*{'k' * annotation.const}{annotation.element_ty.mangle()}"
    if isinstance(annotation, dtype):
        return annotation.mangle()
    if annotation is inspect.Parameter.empty:
        return ""
    text = str(getattr(annotation, "__name__", annotation)).removeprefix("tl.")
    return next((t.mangle() for t in _DTYPES.values() if t.codegen_name() == text), text)


def specialization_of(parameter: KernelParam, value: Any) -> tuple[Any, Any]:
    """An argument's type, with its value if that is compiled in, or "D" if it divides by 16."""
    kind = mangle_type(value, specialize=not parameter.do_not_specialize)
    if parameter.is_constexpr or kind == "constexpr":
        return "constexpr", value
    if isinstance(value, tuple):
        return kind, tuple(specialization_of(parameter, element)[1] for element in value)
    number = value.data_ptr() if hasattr(value, "data_ptr") else value
    is_general = parameter.do_not_specialize or parameter.do_not_specialize_on_alignment
    is_aligned = type(number) is int and number % 16 == 0 and not is_general
    return parameter.annotation_type or kind, "D" * is_aligned


@lacks("ext language make_ir parse_options")
class ASTSource:
    """A `@jit` function, the types of its arguments by name, and the values of its constexprs.

    `attrs` such as `{(0,): [["tt.divisibility", 16]]}` ask for code that is specialized for that.
    """

    def __init__(
        self,
        fn: Any,
        signature: dict[str, Any],
        constexprs: dict[Any, Any] | None = None,
        attrs: dict[Path, Any] | None = None,
    ) -> None:
        if not isinstance(fn, KernelInterface):
            raise ArgumentError(f"an ASTSource needs a @jit function, not {fn!r}")
        self.fn: Any = fn
        self.name, self.signature, self.attrs = fn._jit.__name__, signature, attrs or {}
        if not all(isinstance(name, str) for name in signature):
            raise ArgumentError(f"the signature of {self.name}() must have names as its keys")
        paths = {name: (i,) for i, name in enumerate(fn._jit.arg_names)}
        self.constants: dict[Path, Any] = {}
        for key, value in (constexprs or {}).items():
            if not isinstance(key, tuple) and key not in paths:
                raise ArgumentError(f"{self.name}() has no parameter {key!r}")
            self.constants[paths.get(key, key)] = value

    def hash(self) -> str:
        import hashlib  # Not at the top, since it loads OpenSSL.

        values = [(p, getattr(v, "cache_key", v)) for p, v in sorted(self.constants.items())]
        text = repr((self.fn._jit.cache_key, self.signature, values, self.attrs))
        return hashlib.sha256(text.encode()).hexdigest()

    @property
    def _pointers(self) -> dict[int, dtype]:
        kinds = enumerate(self.signature.values())
        return {index: dtype_named(kind) for index, kind in kinds if kind[:1] == "*"}

    def _by_name(self) -> SimpleNamespace:
        """What the `repr` of a `@jit` gets."""
        names = self.fn._jit.arg_names
        constants = {names[path[0]]: v for path, v in self.constants.items() if len(path) == 1}
        return SimpleNamespace(signature=self.signature, constants=constants)


def source_of(kernel: Any, values: dict[str, Any]) -> ASTSource:
    """Describes a launch of a `JITFunction` that has these arguments."""
    signature, constants = {}, {}
    for parameter in kernel.params:
        value = values.get(parameter.name)
        kind = "constexpr" if parameter.is_constexpr else mangle_type(value)
        signature[parameter.name] = parameter.annotation_type or kind
        if kind == "constexpr" and not hasattr(value, "__dlpack__"):  # It would be kept alive.
            constants[parameter.name] = value
    return ASTSource(kernel, signature, constants)
