"""Sampling of tokens."""

from typing import Any

import torch
from torch import Tensor

from .. import _core
from ._checks import require_local, require_number
from ._dispatch import differentiable_once, overridable


def _empty_tokens(logits: Tensor, *rest: Any) -> Tensor:
    return logits.new_empty(logits.shape[:-1], dtype=torch.int64)


def _run_sample(logits: Tensor, random: Tensor, *settings: Any) -> Tensor:
    tokens = _empty_tokens(logits)
    _core.sample(logits, random, tokens, settings)
    return tokens


# A setting's tensor counts in place of its number.
_sample = differentiable_once(
    "sample(Tensor logits, Tensor random, Tensor? temperatures, Tensor? top_ks, Tensor? top_ps, "
    "Tensor? min_ps, float temperature, SymInt top_k, float top_p, float min_p) -> Tensor",
    _run_sample,
    _empty_tokens,
)


@overridable
def sample(
    logits: Tensor,
    temperature: float | Tensor = 1.0,
    top_k: int | Tensor = 0,
    top_p: float | Tensor = 1.0,
    min_p: float | Tensor = 0.0,
    generator: torch.Generator | None = None,
) -> Tensor:
    """Draws an i64 from each row of `logits`. A setting is a number, or has one for each row.

    In order: it divides by the temperature, of which 0 takes the first greatest; keeps the `top_k`
    greatest; keeps the fewest of those that reach `top_p`; and drops what is less likely than
    `min_p` times the greatest.
    """
    require_local("sample", "logits", logits)
    tensors: list[Tensor | None] = []
    numbers: list[Any] = []
    settings = {"temperature": temperature, "top_k": top_k, "top_p": top_p, "min_p": min_p}
    for name, setting in settings.items():
        if isinstance(setting, Tensor):
            require_local("sample", name, setting)
            keeps_dtype = name == "top_k" or setting.is_floating_point()
            tensors.append(setting.detach() if keeps_dtype else setting.float())
            numbers.append(0)
        else:
            require_number("sample", **{name: setting})
            tensors.append(None)
            numbers.append(setting)
    # Only PyTorch can advance its generator in a CUDA graph, so it draws the seed and the offset.
    random = torch.randint(2**62, (2,), generator=generator, device=logits.device)
    tokens: Tensor = _sample(logits.detach(), random, *tensors, *numbers)
    return tokens
