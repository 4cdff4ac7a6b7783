"""Asks the compiler which tensors a traced launch may write to."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import torch
from torch import Tensor

from .. import _core
from ..errors import Error
from ..runtime import JITFunction
from ..runtime._arguments import short_dtype_name
from ..runtime._hooks import Values
from ..tools.tensor_descriptor import TensorDescriptor
from ._values import SYMBOLS, Item, Reinterpreted, map_leaves, rebuilder, specialize

_SPACING = 1 << 40


class Question:
    """One launch under each of its configs, with stand-ins that say no more than the graph knows.

    A tensor is an address without alignment, and a symbolic integer is neither 1 nor even. So what
    holds for them holds for each run of the graph.
    """

    def __init__(self, function: JITFunction, tensors: Sequence[Tensor]) -> None:
        self._function, self._count = function, len(tensors)
        self._device = next((str(t.device) for t in tensors if t.is_cuda), "cpu")
        self._launches: list[Values] = []

    def add(self, values: Values, tensors: Sequence[Tensor]) -> None:
        places = {id(tensor): place for place, tensor in enumerate(tensors)}

        def stand_in(leaf: Any, dtype: object = None) -> Any:
            if isinstance(leaf, Tensor) and (name := short_dtype_name(dtype or leaf.dtype)):
                return _core.Address((places[id(leaf)] + 1) * _SPACING + 8, name, None, None)
            if isinstance(leaf, Item):
                return 0.5 if leaf.tensor.is_floating_point() else 3
            if isinstance(leaf, SYMBOLS):
                return 3 if isinstance(leaf, torch.SymInt) else 0.5
            return None if isinstance(leaf, Tensor) else leaf

        def convert(value: Any) -> Any:
            if isinstance(value, Reinterpreted):
                return stand_in(value.base, value.dtype)
            if isinstance(value, TensorDescriptor):
                strides = [*map(stand_in, value.strides[:-1]), *specialize(value.strides[-1:])]
                shape, block = map_leaves(stand_in, value.shape), specialize(value.block_shape)
                return TensorDescriptor(convert(value.base), shape, strides, block, value.padding)
            if isinstance(value, tuple):
                return rebuilder(type(value))(map(convert, value))
            return stand_in(value)

        self._launches.append({name: convert(value) for name, value in values.items()})

    def answer(self) -> set[int]:
        """The places, among the tensors, of those that some config may write to.

        The tuner passes over a config that doesn't compile. If none does, the graph's launch is
        left to say why.
        """
        answers = []
        for values in self._launches:
            team = [values.get(option) or 0 for option in ("num_warps", "threads")]
            with suppress(Error):
                kernel = self._function._current_launcher().kernel
                sizes = [size if type(size) is int and size > 0 else 0 for size in team]
                answers.append(_core.written_addresses(kernel, self._device, values, *sizes))
        if not answers or None in answers:
            return set(range(self._count))
        return {address // _SPACING - 1 for answer in answers for address in answer or ()}
