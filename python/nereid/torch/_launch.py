"""The operator `nereid::launch`, which stands for a launch in PyTorch's graphs.

A graph holds the tensors, the symbolic numbers, and a name for all the rest, which is a `Plan`.
What Inductor makes of the graph depends on nothing more, so its cache can't hold a stale kernel.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from hashlib import sha256
from operator import itemgetter
from typing import Any

import torch
from torch import Tensor
from torch._subclasses.functional_tensor import FunctionalTensorMode

from .._constexpr import unwrap
from .._types import dtype
from ..errors import InvalidValueError
from ..runtime import Autotuner, KernelInterface, reinterpret
from ..runtime._captures import ArgumentCaptures
from ..runtime._classes import family_of
from ..runtime._hooks import Values
from ..runtime._lambdas import is_lambda
from ..tools.tensor_descriptor import TensorDescriptor
from ._aliases import functionalize, make_views
from ._values import Reinterpreted, leaves, named_tuples, rebuilder
from ._writes import Question

_Maker = Callable[[list[Any]], Any]
_TOLD_BY_REPR = type(None), bool, int, float, str, dtype

_plans: dict[str, Plan] = {}
_namesakes: defaultdict[str, list[list[int]]] = defaultdict(list)


@dataclass(frozen=True)
class Slot:
    """A place among the operator's written tensors, read tensors and numbers, in that order."""

    index: int
    is_item: bool = False


def _maker(template: Any) -> _Maker:
    """A function from the operator's values to what `template` stands for."""
    if isinstance(template, Slot):
        index = template.index
        return (lambda values: values[index].item()) if template.is_item else itemgetter(index)
    if isinstance(template, Reinterpreted):
        base = _maker(template.base)
        return lambda values: reinterpret(base(values), template.dtype)
    if isinstance(template, TensorDescriptor):
        fields = _maker(list(vars(template).values()))
        return lambda values: TensorDescriptor(*fields(values))
    if not isinstance(template, tuple | list):
        return lambda values: template
    rebuild, plain = rebuilder(type(template)), (Slot, Reinterpreted, TensorDescriptor, tuple, list)
    makers = [(i, _maker(item)) for i, item in enumerate(template) if isinstance(item, plain)]

    def make(values: list[Any]) -> Any:
        items = list(template)
        for i, make_item in makers:
            items[i] = make_item(values)
        return rebuild(items)

    return make


def _guards_of(objects: list[Any]) -> list[Any]:
    """They hold until something changes that these classes, instances and lambdas lead to."""
    code = [o for o in objects if is_lambda(o) or family_of(o if isinstance(o, type) else type(o))]
    if not code:
        return []
    captures = ArgumentCaptures()
    captures.constant(code)
    return captures.all_guards


def bind_untraced(kernel: KernelInterface, grid: Any) -> Callable[..., Any]:
    """A program's own `run` has been traced already, unless it is a tuner's."""
    return kernel[grid] if isinstance(kernel, Autotuner) else partial(kernel._launch, grid)


class Plan:
    """A traced launch. `grids` has one for each config's values in `keys`, or else just one.

    `allowed` is the answer to `question` that the graph is prepared for.
    """

    def __init__(
        self,
        kernel: KernelInterface,
        args: tuple[Any, ...],
        kwargs: Values,
        grids: list[Any],
        keys: list[Values],
        question: Question,
        allowed: set[int],
    ) -> None:
        self._kernel, self._question, self._allowed = kernel, question, allowed
        self._text = repr((args, kwargs, grids, keys, sorted(allowed)))
        named = named_tuples((args, kwargs, keys))
        self._text += repr([tuple(value) for value in named])  # Their `__repr__` may say less.
        constants = [kernel, *map(unwrap, leaves((args, kwargs, keys)))]
        self._objects = [c for c in constants if not isinstance(c, (Slot, *_TOLD_BY_REPR))]
        self._objects += map(type, named)
        self._functions = [c for c in self._objects if isinstance(c, KernelInterface)]
        self._revisions = [function._revision for function in self._functions]
        self._guards = _guards_of(self._objects)
        self._args, self._names = _maker(args), list(kwargs)
        self._keywords = _maker(list(kwargs.values()))
        self._grids, self._keys = [_maker(grid) for grid in grids], keys

    def register(self) -> str:
        """Returns a name that another process gives to the same launch, and to no other."""
        text = self._text + "".join(function._fingerprint for function in self._functions)
        name = f"{self._kernel._jit.__name__}:{sha256(text.encode()).hexdigest()[:24]}"
        identities = list(map(id, self._objects))
        if identities not in _namesakes[name]:
            _namesakes[name].append(identities)
        name += f":{_namesakes[name].index(identities)}"
        _plans[name] = self
        return name

    def _refuse(self, cause: str) -> InvalidValueError:
        return InvalidValueError(f"{self._kernel._jit.__name__}(): {cause}")

    def _grid(self, values: list[Any], meta: Values) -> Any:
        # A program's own tuner passes on only the parameters.
        for key, grid in zip(self._keys, self._grids, strict=True):
            if all(meta.get(name, value) == value for name, value in key.items()):
                return grid(values)
        raise self._refuse("the tuner chose a config that it didn't have when it was traced")

    def run(self, values: list[Any]) -> None:
        revisions = [function._revision for function in self._functions]
        if revisions != self._revisions or not all(guards.hold() for guards in self._guards):
            if not self._question.answer() <= self._allowed:
                raise self._refuse(
                    "it has changed since it was traced, and now writes to another argument: "
                    "call torch.compiler.reset(), or trace it again"
                )
            self._revisions, self._guards = revisions, _guards_of(self._objects)
        grid = self._grids[0](values) if not self._keys else partial(self._grid, values)
        kwargs = dict(zip(self._names, self._keywords(values), strict=True))
        bind_untraced(self._kernel, grid)(*self._args(values), **kwargs)


def _run(
    name: str, read: list[Tensor], numbers: list[Any], views: list[int], *written: Any
) -> None:
    if name not in _plans:
        raise InvalidValueError(
            f"{name.partition(':')[0]}(): this launch was traced in another process. A graph that "
            "launches a kernel can't be saved and loaded: compile the function again"
        )
    tensors = [*written, *read]
    _plans[name].run((make_views(tensors, views) if views else tensors) + numbers)


_library = torch.library.Library("nereid", "FRAGMENT")


@cache
def operator(count: int) -> Any:
    """The overload that writes to so many tensors. `torch.cond` couldn't take a list of them."""
    written = "".join(f", Tensor(w{place}!) written{place}" for place in range(count))
    overload = f"launch.writing{count}"
    _library.define(
        f"{overload}(str name, Tensor[] read, Scalar[] numbers, SymInt[] views{written}) -> ()",
        # The kernel has been told the strides.
        tags=(torch.Tag.pt2_compliant_tag, torch.Tag.needs_exact_strides),
    )
    _library.impl(overload, _run, "CompositeExplicitAutograd")
    _library.impl(overload, torch.library.fallthrough_kernel, "Autograd")
    torch.library.register_fake(f"nereid::{overload}", lambda *inputs: None, lib=_library)
    if count > 0:
        rule = partial(functionalize, operator)
        torch.library.register_torch_dispatch(
            f"nereid::{overload}", FunctionalTensorMode, rule, lib=_library
        )
    return getattr(torch.ops.nereid.launch, f"writing{count}")
