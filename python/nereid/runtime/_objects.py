"""The constants that stand for classes, for the members of enums, and for PyTorch's dtypes.

The names in angle brackets are those of include/nereid/Support/Constants.h.
"""

from __future__ import annotations

import sys
from contextlib import suppress
from enum import Enum
from functools import cache
from typing import Any

from .._core import Constant
from ._classes import identity_of

BINDINGS = "<plain>", "<methods>", "<class methods>", "<properties>"


def strings(*texts: str) -> list[Constant]:
    return [Constant.string(text) for text in texts]


def member_constant(member: Enum, value: Constant) -> Constant:
    """The front end knows a member by these names, and takes it for `value` in all but `==`."""
    kind = type(member)
    enumeration, name = strings(identity_of(kind), str(member.name))
    is_value = Constant.scalar(kind.__eq__ is not object.__eq__)
    return Constant.namespace(
        {"value": value, "<enum>": enumeration, "<is value>": is_value, "<name>": name}
    )


def class_constant(
    lineage: list[str],
    family: str,
    fields: list[list[Constant]],
    attributes: dict[str, dict[str, Constant]],
) -> Constant:
    return Constant.namespace(
        {
            "<class>": Constant.sequence(strings(*lineage)),
            "<kind>": Constant.string(family),
            "<fields>": Constant.sequence([Constant.sequence(field) for field in fields]),
            **{binding: Constant.namespace(attributes.get(binding, {})) for binding in BINDINGS},
        }
    )


def is_dtype_of_torch(value: object) -> bool:
    return isinstance(value, getattr(sys.modules.get("torch"), "dtype", ()))


def _numbers_of(holder: object, *names: str) -> dict[str, Constant]:
    found = {}
    for name in names:
        with suppress(AttributeError, RuntimeError):  # Some of PyTorch's types have no answer.
            found[name] = Constant.scalar(getattr(holder, name))
    return found


@cache
def torch_dtype_constant(value: Any) -> Constant:
    """A kernel can compare one, and ask it what PyTorch's answers."""
    names = _numbers_of(value, "is_complex", "is_floating_point", "is_signed", "itemsize")
    for function in "finfo", "iinfo":
        with suppress(TypeError, RuntimeError):
            limits = getattr(sys.modules["torch"], function)(value)
            asked = "bits", "eps", "max", "min", "resolution", "smallest_normal", "tiny"
            names[function] = Constant.namespace(_numbers_of(limits, *asked))
    fields = [strings("<name>", "")]
    names["<instance of>"] = class_constant(["torch.dtype"], "dataclass", fields, {})
    names["<values>"] = Constant.sequence(strings(str(value)))
    return Constant.namespace(names | {"<str>": Constant.string(str(value))})


def torch_function_constant(value: object) -> Constant | None:
    """For `torch.finfo` and `torch.iinfo`, whose answers each dtype has with it."""
    for name in "finfo", "iinfo":
        if value is getattr(sys.modules.get("torch"), name, None):
            source = f"@constexpr_function\ndef {name}(type): return type.{name}\n"
            return Constant.function(source, "torch", 1, {})
    return None
