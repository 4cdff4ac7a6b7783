"""Makes up arguments for an ATen operator from its schema, trying shapes until PyTorch agrees."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator
from typing import Any

import torch

Call = tuple[list[Any], dict[str, Any]]
_SHAPES = (32, 32), (40,), (4, 16, 16), (2, 4, 8, 8), (1, 2, 4, 4, 4)
# PyTorch trusts their callers, and may crash on a guess.
_UNCHECKED = (
    r"_norm(?<!vector_norm)|conv|attention|nll_loss|grouped|(pool2d|_aa|embedding\w*)_backward"
)
_BY_NAME: dict[str, Any] = {
    "approximate": "none",
    "downscale_factor": 2,
    "end": 20,
    "eps": 1e-5,
    "input_dtype": torch.float32,
    "input_scale": 1,
    "k": 5,
    "lambd": 0.3,
    "max": 0.7,
    "min": 0.3,
    "reduce": "add",
    "reduction": 1,
    "rounding_mode": "floor",
    "start": 1,
    "steps": 20,
    "threshold": 0.5,
    "upscale_factor": 2,
    "upsampling_factor": 2,
}


def _tensor(name: str, shape: tuple[int, ...], dtype: torch.dtype, dim: int) -> torch.Tensor:
    if name in ("mask", "condition") or dtype == torch.bool:
        return torch.rand(shape) < 0.5
    if name in ("index", "indices"):  # No two alike, since their order would decide the result.
        return torch.rand(shape).argsort(dim)
    if not dtype.is_floating_point:
        return torch.randint(1, 9, shape)
    return 0.1 + 0.8 * torch.rand((5,) if name == "q" else shape)


def _value(argument: Any, shape: tuple[int, ...], dtype: torch.dtype, dim: int, axes: int) -> Any:
    name, kind = argument.name, str(argument.type)
    plain = kind.removeprefix("Optional[").removesuffix("]") if "Optional" in kind[:8] else kind
    if argument.is_out:
        return None
    if plain == "Tensor":
        return _tensor(name, shape, dtype, dim) if plain == kind or name in ("min", "max") else None
    if plain == "List[Tensor]":
        return [_tensor(name, shape, dtype, dim) for _ in range(2)]
    if name in ("dim", "dims"):
        return [dim] if "List" in plain else dim
    if name in _BY_NAME and (plain == kind or name in ("min", "max", "rounding_mode")):
        return _BY_NAME[name]
    if argument.has_default_value():
        return argument.default_value
    if plain == "List[int]":
        sizes = {"size": [20, 30], "output_size": [12] * axes, "padding": [1, 2] * axes}
        return sizes.get(name, [2] * axes)
    number = 0.6 if dtype.is_floating_point else 3
    return {"number": number, "float": 0.6, "int": 3, "bool": False}.get(kind)


def _guesses(operator: Any, dim: int) -> Iterator[Call]:
    schema = operator._schema.arguments
    dtypes = torch.float32, torch.int64, torch.bool
    shapes = _SHAPES[3:] if re.search("2d|pixel", operator.name()) else _SHAPES
    for dtype, shape, axes in itertools.product(dtypes, shapes, (2, 1, 3)):
        values = {a: _value(a, shape, dtype, dim % len(shape), axes) for a in schema}
        keywords = {a.name: v for a, v in values.items() if a.kwarg_only and v is not None}
        keywords |= {
            a.name: v for a, v in values.items() if a.kwarg_only and not a.has_default_value()
        }
        yield [value for a, value in values.items() if not a.kwarg_only], keywords


def copied(call: Any, device: str) -> Any:
    return torch.utils._pytree.tree_map_only(torch.Tensor, lambda t: t.to(device, copy=True), call)


def arguments_for(operator: Any, dim: int) -> Call | None:
    """On the host. An `out` gets the shape and the dtype of the result."""
    if re.search(_UNCHECKED, operator.name()):
        return None
    outs = [a.name for a in operator._schema.arguments if a.is_out]
    for args, keywords in _guesses(operator, dim):
        for dtype in (torch.float32, torch.bool) if outs else (None,):
            filled = keywords | {name: torch.empty(0, dtype=dtype) for name in outs}
            try:
                trial = copied((args, filled), "cpu")
                operator(*trial[0], **trial[1])
            except (RuntimeError, TypeError, ValueError, IndexError):
                continue
            return args, filled | {name: torch.zeros_like(trial[1][name]) for name in outs}
    return None
