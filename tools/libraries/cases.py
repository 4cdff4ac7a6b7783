"""What the suites build their cases from.

A suite has `load(scratch_folder)`, which imports its library and returns the cases by name, and
`ELSEWHERE`, which matches the files for other devices. A case returns its results, and PyTorch's if
it has them. One whose name ends in "tuned" goes through the tuner.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from importlib import import_module
from typing import Any
from unittest import mock

import torch

Tensors = list[torch.Tensor]
Case = Callable[[], tuple[Tensors, Tensors | None]]
DEVICE = "cuda"

# Inputs come from the host's generator, so that they are the same under both compilers.


def f32(*shape: int) -> torch.Tensor:
    return torch.randn(shape).to(DEVICE)


def bf16(*shape: int) -> torch.Tensor:
    return torch.randn(shape).bfloat16().to(DEVICE)


def unit(*shape: int) -> torch.Tensor:
    """f32 between 0.1 and 0.9."""
    return (0.1 + 0.8 * torch.rand(shape)).to(DEVICE)


def ids(bound: int, *shape: int) -> torch.Tensor:
    return torch.randint(bound, shape).to(DEVICE)


def i32(*values: Any) -> torch.Tensor:
    return torch.tensor(values, dtype=torch.int32).to(DEVICE)


def zeros(*shape: int, dtype: torch.dtype = torch.float32) -> torch.Tensor:
    return torch.zeros(shape, dtype=dtype).to(DEVICE)


def grad(tensor: torch.Tensor) -> torch.Tensor:
    """Makes the case run backward too, and compare this tensor's gradient."""
    return tensor.detach().requires_grad_()


def tensors_in(value: Any) -> Tensors:
    if isinstance(value, torch.Tensor):
        return [value]
    if isinstance(value, dict):
        value = list(value.values())
    return (
        [t for item in value for t in tensors_in(item)] if isinstance(value, list | tuple) else []
    )


def on_host(value: Any) -> Tensors:
    copies = [t.detach().to("cpu", copy=True) for t in tensors_in(value)]
    return [torch.view_as_real(t.resolve_conj()) if t.is_complex() else t for t in copies]


@contextmanager
def _blank_memory() -> Iterator[None]:
    """Operators leave parts of their results unwritten, and those are compared too."""

    def blanking(make: Callable[..., torch.Tensor]) -> Callable[..., torch.Tensor]:
        def blank(*args: Any, **kwargs: Any) -> torch.Tensor:
            made = make(*args, **kwargs)
            made.untyped_storage().fill_(0)
            return made

        return blank

    with ExitStack() as stack:
        for holder, name in (torch, "empty"), (torch, "empty_like"), (torch.Tensor, "new_empty"):
            stack.enter_context(mock.patch.object(holder, name, blanking(getattr(holder, name))))
        yield


def observe(function: Any, *args: Any, **kwargs: Any) -> Tensors:
    """A call's results, the gradients of what asks for them, and the tensors that it may change."""
    given = tensors_in([args, kwargs])
    leaves = [t for t in given if t.requires_grad]
    if isinstance(function, torch.nn.Module) and leaves:
        leaves += [p for p in function.parameters() if p.requires_grad]
    with _blank_memory(), torch.set_grad_enabled(bool(leaves)):
        outputs = tensors_in(function(*args, **kwargs))
        seen = on_host(outputs)
        if roots := [t for t in outputs if t.requires_grad]:
            upstream = [torch.randn(t.shape).to(t) for t in roots]
            seen += on_host(torch.autograd.grad(roots, leaves, upstream, allow_unused=True))
    return seen + ([] if leaves else on_host(given))


def find(path: str) -> Any:
    """What "package.module:name.attribute" names."""
    module, _, names = path.partition(":")
    found = import_module(module)
    for name in names.split("."):
        found = getattr(found, name)
    return found


def calls(package: str, table: dict[str, Callable[[], tuple[Any, ...]]]) -> dict[str, Case]:
    """Each key is a function's path within `package`, maybe with more words after a space. Its
    value makes the arguments, of which the last may be a dict of keywords."""

    def case(path: str, make: Callable[[], tuple[Any, ...]]) -> Case:
        def run() -> tuple[Tensors, None]:
            function = find(package + path)
            torch.manual_seed(0)  # An import may have drawn numbers.
            args = list(make())
            keywords = args.pop() if isinstance(args[-1], dict) else {}
            return observe(function, *args, **keywords), None

        return run

    return {name.lstrip(".:"): case(name.split()[0], make) for name, make in table.items()}


def layer(path: str, inputs: Callable[[], tuple[Any, ...]], *args: Any, **kwargs: Any) -> Case:
    """A module in bf16, made from the further arguments. It trains if an input wants a gradient."""

    def run() -> tuple[Tensors, None]:
        kind = find(path)
        torch.manual_seed(0)
        with _blank_memory():
            module = kind(*args, **kwargs)
        with torch.no_grad():  # Weights that start at zero would hide all that precedes them.
            for parameter in module.parameters():
                parameter += 0.02 * torch.randn(parameter.shape).to(parameter)
        given = inputs()
        is_training = any(t.requires_grad for t in tensors_in(given))
        return observe(module.to(DEVICE, torch.bfloat16).train(is_training), *given), None

    return run
