"""What a language model does with its logits: a loss, or a token."""

from collections.abc import Callable
from typing import Any

import torch
from operator_work import draw_ids
from torch import Tensor
from torch.nn import functional
from work import Outputs, Work, randn

TEMPERATURE = 0.8
# `top_k` and `top_p`.
SETTINGS = {"plain": (0, 1.0), "top_p": (0, 0.9), "top_k and top_p": (50, 0.9)}


def loss(dtype: torch.dtype, rows: int, classes: int, width: int = 0) -> Work:
    """With a `width`, the logits are a product. One row in 16 is ignored."""
    if width:
        inputs = [1.5 * width**-0.25 * randn(dtype, count, width) for count in (rows, classes)]
    else:
        inputs = [3 * randn(dtype, rows, classes)]
    targets = draw_ids("zipf", classes, rows)
    targets[::16] = -100

    def formula(*inputs: Tensor) -> Tensor:
        logits = inputs[0] @ inputs[1].T if width else inputs[0]
        return functional.cross_entropy(
            logits.to(torch.promote_types(logits.dtype, torch.float32)), targets
        )

    def operator(ops: Any, *inputs: Tensor) -> Tensor:
        return (ops.linear_cross_entropy if width else ops.cross_entropy)(*inputs, targets)

    def check(run: Callable[[], Outputs]) -> bool:
        """Row by row, since a gradient's small elements have the errors of its large terms."""
        exact = [tensor.detach().double().requires_grad_() for tensor in inputs]
        value = formula(*exact)
        for found, wanted in zip(run(), (value, *torch.autograd.grad(value, exact)), strict=True):
            sizes, errors = (
                torch.atleast_2d(each).norm(dim=1) for each in (wanted, wanted - found)
            )
            if not (errors <= 0.05 * (sizes + 0.1 * sizes.mean())).all():
                return False
        return True

    leaves = tuple(tensor.requires_grad_() for tensor in inputs)
    least_bytes = 2 * sum(tensor.nbytes for tensor in inputs)
    return Work(leaves, least_bytes, formula, operator, check=check, has_gradients=True)


def sample(dtype: torch.dtype, rows: int, classes: int, settings: str) -> Work:
    logits, (top_k, top_p) = 3 * randn(dtype, rows, classes), SETTINGS[settings]

    def chances(logits: Tensor, top_p: float) -> tuple[Tensor, Tensor]:
        values, tokens = logits.topk(top_k) if top_k else logits.sort(descending=True)
        shares = (values / TEMPERATURE).softmax(-1)
        return shares.masked_fill(shares.cumsum(-1) - shares >= top_p, 0), tokens

    def race(shares: Tensor) -> Tensor:
        return (shares / torch.empty_like(shares).exponential_()).argmax(-1, keepdim=True)

    def formula(logits: Tensor) -> Tensor:
        if settings == "plain":
            return race((logits / TEMPERATURE).softmax(-1))[:, 0]
        shares, tokens = chances(logits, top_p)
        return tokens.gather(1, race(shares))[:, 0]

    def check(run: Callable[[], Outputs]) -> bool:
        """Draws must be allowed, and must vary. The tests check their distribution."""
        shares, tokens = chances(logits.double(), top_p + 1e-4)
        is_allowed = torch.zeros_like(logits, dtype=torch.bool).scatter_(1, tokens, shares > 0)
        draws = torch.stack([run() for _ in range(50)], 1)
        return bool(is_allowed.gather(1, draws).all() and (draws != draws[:, :1]).any())

    return Work(
        (logits,),
        logits.nbytes,
        formula,
        lambda ops, logits: ops.sample(logits, TEMPERATURE, top_k, top_p),
        check=check,
    )
