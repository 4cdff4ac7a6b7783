"""One computation on given inputs: the ways to do it, and the check of a result."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import torch
from torch import Tensor

Outputs = Tensor | Sequence[Tensor]
# So many on one axis, or the grid for a config.
Programs = int | Callable[[dict[str, int]], tuple[int, ...]]
# An element may be off by its tolerance times its size, plus the floor times the mean size.
TOLERANCES = {torch.float32: 1e-4, torch.float16: 2e-3, torch.bfloat16: 1e-2}
FLOOR = 1e-5
KERNELS = "tools/bench/kernels.py"


class Config(NamedTuple):
    constants: dict[str, int]
    warps: int
    stages: int


@dataclass
class Kernel:
    """A block program. `call` makes the outputs and passes all arguments to the launcher given."""

    file: str
    name: str
    programs: Programs
    block: int
    call: Callable[[Callable[..., object]], Outputs]
    # Without any, it is tuned over the numbers of warps that suit `block`.
    configs: Sequence[Config] = ()
    # The sizes for which it chooses among those. Nereid keeps a key's choice for the whole process.
    key: Sequence[str] = ()


@dataclass
class Work:
    """Each function here takes `inputs`, and `operator` takes `nereid.torch` before them.

    The functions that make one put the inputs on PyTorch's default device.
    """

    inputs: tuple[Tensor, ...]
    # Each distinct input read once, and each output written once.
    least_bytes: int
    # The computation in PyTorch. It may leave out a kernel's later outputs.
    formula: Callable[..., Outputs]
    operator: Callable[..., Outputs] | None = None
    kernel: Kernel | None = None
    # All outputs from float64 inputs, if `formula` doesn't give them.
    exact: Callable[..., Outputs] | None = None
    # Where the first output's terms may cancel, their size, from float64 inputs.
    terms: Callable[..., Tensor] | None = None
    is_copy: bool = False
    flops: int = 0
    # It is a loss, and a contender also takes its gradients.
    has_gradients: bool = False
    # Whether a contender does the work, where that isn't a matter of equal elements.
    check: Callable[[Callable[[], Outputs]], bool] | None = None

    @cached_property
    def _expected(self) -> list[tuple[Tensor, Tensor, float]]:
        """Each output's values, the sizes against which its errors are held, and their floor."""
        inputs = [x.detach().double() if x.is_floating_point() else x for x in self.inputs]
        outputs = _as_sequence((self.exact or self.formula)(*inputs))
        sizes = [values.abs() for values in outputs]
        floors = [FLOOR * float(size.mean()) for size in sizes]
        if self.terms:
            sizes[0] += self.terms(*inputs)
        return list(zip(outputs, sizes, floors, strict=True))

    def bind(self, function: Callable[..., Outputs]) -> Callable[[], Outputs]:
        """A run of `formula`, or of what stands for it."""
        if not self.has_gradients:
            return partial(function, *self.inputs)
        return lambda: (loss := function(*self.inputs), *torch.autograd.grad(loss, self.inputs))

    def is_done_by(self, run: Callable[[], Outputs]) -> bool:
        """Compares every element with float64."""
        if self.check:
            return self.check(run)
        # The allocator hands this memory out again, so an element that isn't written shows.
        for output in _as_sequence(run()):
            output.detach().fill_(torch.nan)
        del output
        outputs = _as_sequence(run())
        if outputs[0].dtype != next(x.dtype for x in self.inputs if x.is_floating_point()):
            return False
        for output, (values, size, floor) in zip(outputs, self._expected, strict=False):
            if output.shape != values.shape:
                return False
            tolerance = 0 if self.is_copy else TOLERANCES[output.dtype]
            excess = (values - output.detach()).abs_().sub_(size, alpha=tolerance)
            if not excess.max() <= (0 if self.is_copy else floor):  # A NaN fails too.
                return False
        return True


def _as_sequence(outputs: Outputs) -> Sequence[Tensor]:
    return [outputs] if isinstance(outputs, Tensor) else outputs


def randn(dtype: torch.dtype, *shape: int) -> Tensor:
    return torch.randn(shape, dtype=dtype)


def block_for(width: int) -> int:
    return 1 << (width - 1).bit_length()
