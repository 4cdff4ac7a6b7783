"""The front end's names for the Python objects that stand for parts of the language."""

from enum import Enum
from types import BuiltinFunctionType, FunctionType, ModuleType

from .._types import dtype


def path_of(value: object) -> str | None:
    """That of a module, function, class, scalar type or member of an enum. None for the rest."""
    if isinstance(value, ModuleType):
        package, dot, rest = value.__name__.partition(".")
        # The front end has none of `tools`, whose functions are ordinary `@jit` helpers.
        is_known = package in ("nereid", "triton") and not rest.startswith("tools.")
        return f"triton{dot}{rest}" if is_known else None
    if isinstance(value, Enum):
        return (enumeration := path_of(type(value))) and f"{enumeration}.{value.name}"
    if isinstance(value, dtype):
        return None if value.is_ptr() or value.is_block() else repr(value)
    if value is slice or value is tuple:
        return f"triton.language.{value.__name__}"
    if isinstance(value, BuiltinFunctionType) and value.__module__ == "math":
        return f"math.{value.__name__}"
    if not isinstance(value, FunctionType | type):
        return None
    module = str(value.__module__)
    if module == "nereid" and value.__name__ in ("cdiv", "next_power_of_2"):
        return f"triton.{value.__name__}"
    if f"{module}.".startswith("nereid.language."):
        is_apart = ".extra." in module or module.endswith(".target_info")
        family = module.removeprefix("nereid.language.") + "." if is_apart else ""
        return f"triton.language.{family}{value.__qualname__}"
    return None
