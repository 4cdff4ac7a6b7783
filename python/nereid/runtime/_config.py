"""One choice that the autotuner may make."""

from __future__ import annotations

from collections.abc import Callable
from enum import Enum
from typing import Any


class Config:
    """Values for some of a kernel's parameters, and the `num_warps` and `num_stages` to try.

    `pre_hook` gets the arguments, by name, before each run. `kwargs` may hold launch options too.
    """

    __module__ = "nereid"  # Pickles name it.

    #: Set on the copies that stand for further trials in `configs_timings`.
    mapping: str | None = None

    def __init__(
        self,
        kwargs: dict[str, Any],
        num_warps: int = 4,
        num_stages: int = 3,
        num_ctas: int = 1,
        maxnreg: int | None = None,
        pre_hook: Callable[[dict[str, Any]], object] | None = None,
        ir_override: str | None = None,
    ) -> None:
        self.kwargs, self.num_warps, self.pre_hook = kwargs, num_warps, pre_hook
        self.num_stages, self.num_ctas = num_stages, num_ctas
        self.maxnreg, self.ir_override = maxnreg, ir_override

    def all_kwargs(self) -> dict[str, Any]:
        """The keywords of a launch with this config."""
        options = ("num_warps", "num_ctas", "num_stages", "maxnreg", "ir_override")
        return self.kwargs | {o: getattr(self, o) for o in options if getattr(self, o) is not None}

    def __copy__(self) -> Config:
        copy = object.__new__(type(self))
        vars(copy).update(vars(self), kwargs=dict(self.kwargs))
        return copy

    def __str__(self) -> str:
        text = ", ".join(f"{name}: {value}" for name, value in self.all_kwargs().items())
        return f"{text}, mapping: {self.mapping}" if self.mapping else text

    def __repr__(self) -> str:
        return f"Config({self})"

    def _identity(self) -> tuple[object, ...]:
        # Members of two IntEnums may be equal, and a kernel can still tell them apart.
        enums = {name: type(v) for name, v in self.kwargs.items() if isinstance(v, Enum)}
        return self.all_kwargs(), enums, self.pre_hook, self.mapping

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Config) and self._identity() == other._identity()

    def __hash__(self) -> int:
        # The values may be lists, which have no hash.
        return hash((frozenset(self.kwargs), self.num_warps, self.mapping))
