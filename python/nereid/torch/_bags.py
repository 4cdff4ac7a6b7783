"""The public functions and modules of bags, which check their operands."""

import itertools
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from ..errors import OperandTypeError, OperandValueError
from ._bag_operators import MODES, Options, pool, pool_and_learn, step
from ._checks import (
    INTEGERS,
    choose,
    has_layout,
    require_local,
    require_number,
    require_tensor,
    require_tensors,
)
from ._dispatch import overridable
from ._lookup import renormalize

# A compiled graph can't hold a sparse gradient, so such bags stay outside, as PyTorch's do.
_pool_outside_graph = torch._disable_dynamo(pool)


def _checked_batch(
    name: str, input: Tensor, offsets: Tensor | None, weights: Tensor | None, last: bool
) -> tuple[tuple[Any, ...], bool]:
    """Returns the batch, and whether it includes its last offset."""
    require_tensor(name, "input", input)
    require_tensors(name, offsets=offsets, per_sample_weights=weights)
    if not input.is_nested:
        return (input, offsets, weights), last
    if input.layout != torch.jagged or offsets is not None:
        raise OperandValueError(f"{name}: a nested input must be jagged, and has its own offsets")
    if weights is not None and weights.is_nested:
        weights = weights.values()
    return (input.values(), input.offsets(), weights), True


def _checked_rates(name: str, lr: float | Tensor, eps: float) -> tuple[Tensor | None, Any, float]:
    require_number(name, lr=lr, eps=eps)
    if not isinstance(lr, Tensor):
        return None, lr, eps
    require_local(name, "lr", lr)
    return lr.detach(), 0.0, eps


def _require_whole(name: str, weight: Tensor, mode: str, total_rows: int | None) -> None:
    if mode == "max" and total_rows is not None and (total_rows,) != weight.shape[:1]:
        raise OperandValueError(
            f"{name}: row shards must agree on a maximum, so they need a DTensor and no total_rows"
        )


@overridable
def embedding_bag(
    input: Tensor,
    weight: Tensor,
    offsets: Tensor | None = None,
    max_norm: float | None = None,
    norm_type: float = 2,
    scale_grad_by_freq: bool = False,
    mode: str = "mean",
    sparse: bool = False,
    per_sample_weights: Tensor | None = None,
    include_last_offset: bool = False,
    padding_idx: int | None = None,
    *,
    bits: int = 0,
    dtype: torch.dtype | None = None,
    first_row: int = 0,
    total_rows: int | None = None,
) -> Tensor:
    """Like `torch.nn.functional.embedding_bag`. The last four options are those of `embedding`."""
    name = "embedding_bag"
    require_tensor(name, "weight", weight)
    batch, last = _checked_batch(name, input, offsets, per_sample_weights, include_last_offset)
    pooling = choose(name, "mode", mode, MODES)
    _require_whole(name, weight, mode, total_rows)
    if mode == "max" and (sparse or scale_grad_by_freq):
        option = "sparse" if sparse else "scale_grad_by_freq"
        raise OperandValueError(f"{name}: {option} isn't supported with the mode max")
    options = Options(
        pooling, last, padding_idx, scale_grad_by_freq, first_row, total_rows, bits, ()
    )
    if has_layout(weight, *batch):
        from ._sharded_bags import sharded_bags

        return sharded_bags(weight, batch, max_norm, norm_type, sparse, dtype, options)
    renormalize(weight, batch[0], max_norm, norm_type, padding_idx, first_row, total_rows)
    function = _pool_outside_graph if sparse and torch.compiler.is_compiling() else pool
    pooled: Tensor = function(weight, *batch, sparse, dtype, *options)[0]
    return pooled


@overridable
def embedding_bag_step(
    weight: Tensor,
    grad: Tensor,
    input: Tensor,
    offsets: Tensor | None = None,
    *,
    lr: float | Tensor,
    state: Tensor | None = None,
    eps: float = 1e-10,
    mode: str = "mean",
    per_sample_weights: Tensor | None = None,
    include_last_offset: bool = False,
    padding_idx: int | None = None,
    scale_grad_by_freq: bool = False,
    seed: int | Tensor | None = None,
    first_row: int = 0,
    total_rows: int | None = None,
) -> None:
    """Updates `weight` in place from `grad`, the gradient of `embedding_bag`'s result.

    It is SGD, or row-wise Adagrad if `state` has an f32 for each row. With a `seed`, which should
    be new at each step, a 16-bit table rounds stochastically.
    """
    name = "embedding_bag_step"
    require_tensor(name, "weight", weight)
    require_tensor(name, "grad", grad)
    require_tensors(name, state=state)
    _require_whole(name, weight, mode, total_rows)
    rates = _checked_rates(name, lr, eps)
    batch, last = _checked_batch(name, input, offsets, per_sample_weights, include_last_offset)
    pooling = choose(name, "mode", mode, MODES)
    options = Options(pooling, last, padding_idx, scale_grad_by_freq, first_row, total_rows, 0, ())
    if seed is not None and not isinstance(seed, Tensor):
        if not isinstance(seed, INTEGERS):
            raise OperandTypeError(f"{name}: seed must be an integer or a tensor, not {seed!r}")
        seed = torch.full((), seed % 2**63, dtype=torch.int64, device=grad.device)
    with torch.no_grad():
        if has_layout(weight, grad, state, *batch):
            from ._sharded_bags import sharded_step

            sharded_step(weight, state, seed, grad, batch, rates, options)
            return
        choices = pool(weight, *batch, False, None, *options)[1] if mode == "max" else None
        step(weight, state, seed, grad, *batch, choices, *rates, *options)


class EmbeddingBag(torch.nn.EmbeddingBag):
    """`torch.nn.EmbeddingBag` on Nereid's kernels. Its parameters and state dict are the same."""

    def forward(
        self, input: Tensor, offsets: Tensor | None = None, per_sample_weights: Tensor | None = None
    ) -> Tensor:
        return embedding_bag(
            input,
            self.weight,
            offsets,
            self.max_norm,
            self.norm_type,
            self.scale_grad_by_freq,
            self.mode,
            self.sparse,
            per_sample_weights,
            self.include_last_offset,
            self.padding_idx,
        )


@overridable
def pool_tables(
    weight: Tensor,
    shapes: Sequence[tuple[int, int]],
    input: Tensor,
    offsets: Tensor | None,
    per_sample_weights: Tensor | None,
    mode: str,
    include_last_offset: bool,
    padding_idx: int | None,
    learning: tuple[Any, ...] | None,
) -> Tensor:
    """The forward pass of `EmbeddingBags`, as one call for `torch.fx`."""
    name = "EmbeddingBags"
    batch, last = _checked_batch(name, input, offsets, per_sample_weights, include_last_offset)
    if has_layout(weight, *batch):
        raise OperandValueError(f"{name}: it takes no DTensors; give each rank whole tables")
    if batch[0].ndim == 3 and len(batch[0]) == len(shapes):
        batch = tuple(t.flatten(0, 1) if t is not None and t.ndim == 3 else t for t in batch)
    sizes = list(itertools.chain.from_iterable(shapes))
    options = Options(MODES.index(mode), last, padding_idx, False, 0, None, 0, sizes)
    if learning is None:
        return pool(weight, *batch, False, None, *options)[0]
    anchor, state, rounds_at_random, lr, eps = learning
    seed = None
    if rounds_at_random and torch.is_grad_enabled():
        seed = torch.randint(2**62, (), device=input.device)
    rates = _checked_rates(name, lr, eps)
    return pool_and_learn(anchor, state, seed, weight, *batch, *rates, None, *options)[0]


class EmbeddingBags(torch.nn.Module):
    """Tables of the given `(height, width)`, which are pooled in one launch.

    They lie back to back in the vector `weight`. Each gets an equal share of a batch's bags, in
    order, and the result is `[bags / tables, sum of the widths]`.

    With an `optimizer`, which is "sgd" or "adagrad", the backward pass updates the tables as
    `embedding_bag_step` does. `weight` is then a buffer, as is Adagrad's `state`, and the only
    parameter is `anchor`, which stays 0. `lr` may be changed between steps.
    """

    weight: Tensor
    state: Tensor | None

    def __init__(
        self,
        shapes: Sequence[tuple[int, int]],
        mode: str = "mean",
        *,
        include_last_offset: bool = False,
        padding_idx: int | None = None,
        optimizer: str | None = None,
        lr: float | Tensor = 0.01,
        eps: float = 1e-10,
        stochastic_rounding: bool = False,
        device: Any = None,
        dtype: torch.dtype | None = None,
    ) -> None:
        super().__init__()
        self.shapes = _checked_shapes(shapes)
        choose("EmbeddingBags", "mode", mode, MODES)
        choose("EmbeddingBags", "optimizer", optimizer, (None, "sgd", "adagrad"))
        require_number("EmbeddingBags", lr=lr, eps=eps)
        self.mode, self.padding_idx = mode, padding_idx
        self.include_last_offset = include_last_offset
        self.optimizer, self.lr, self.eps = optimizer, lr, eps
        self.stochastic_rounding = stochastic_rounding

        weight = torch.empty(sum(h * w for h, w in self.shapes), device=device, dtype=dtype)
        if optimizer is None:
            self.weight = torch.nn.Parameter(weight)
        else:
            self.register_buffer("weight", weight)
            self.anchor = torch.nn.Parameter(weight.new_empty(()))
        rows = sum(height for height, _ in self.shapes)
        state = weight.new_empty(rows, dtype=torch.float32) if optimizer == "adagrad" else None
        self.register_buffer("state", state)
        self.reset_parameters()

    def reset_parameters(self) -> None:
        torch.nn.init.normal_(self.weight)
        if self.optimizer is not None:
            torch.nn.init.zeros_(self.anchor)
        if self.state is not None:
            self.state.zero_()

    def tables(self) -> list[Tensor]:
        """Each table, as a view of `weight`."""
        parts = self.weight.split([height * width for height, width in self.shapes])
        return [part.view(shape) for part, shape in zip(parts, self.shapes, strict=True)]

    def forward(
        self, input: Tensor, offsets: Tensor | None = None, per_sample_weights: Tensor | None = None
    ) -> Tensor:
        """Takes bags as `embedding_bag` does, or of one length as `[tables, samples, length]`."""
        learning = None
        if self.optimizer is not None:
            learning = self.anchor, self.state, self.stochastic_rounding, self.lr, self.eps
        batch = input, offsets, per_sample_weights
        options = self.mode, self.include_last_offset, self.padding_idx
        return pool_tables(self.weight, self.shapes, *batch, *options, learning)

    def extra_repr(self) -> str:
        return f"{list(self.shapes)}, mode={self.mode!r}, optimizer={self.optimizer!r}"

    def _apply(self, fn: Callable[[Tensor], Tensor], recurse: bool = True) -> "EmbeddingBags":
        """A change of dtype leaves `state` as it is."""
        state = self.state
        super()._apply(fn, recurse)
        if state is not None and self.state is not None and self.state.dtype != state.dtype:
            self.state = state.to(self.state.device)
        return self


def _checked_shapes(shapes: Any) -> tuple[tuple[int, int], ...]:
    try:
        checked = tuple((height.__index__(), width.__index__()) for height, width in shapes)
    except (TypeError, ValueError, AttributeError):
        message = f"EmbeddingBags: shapes must be pairs of integers, not {shapes!r}"
        raise OperandTypeError(message) from None
    if not checked or any(height < 0 or width < 1 for height, width in checked):
        raise OperandValueError(f"EmbeddingBags: the tables can't have the shapes {list(checked)}")
    return checked
