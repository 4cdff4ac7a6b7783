"""What a launch and `warmup` return."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from types import SimpleNamespace
from typing import Any

from .. import _core

Grid = Sequence[int] | Callable[[dict[str, Any]], Sequence[int]]

# Triton's names for the nearest levels work too.
_LEVELS = {level.name: level for level in _core.Level}
_TRITON_NAMES = {"ttir": "block", "ttgir": "layout", "llir": "llvm"}


class _Listings(Mapping[str, Any]):
    """A kernel at each level. A listing is made when it is asked for."""

    def __init__(self, compiled: CompiledKernel) -> None:
        self._compiled = compiled
        is_host_code = compiled.n_regs == 0
        self._names = [*_LEVELS, *_TRITON_NAMES, "cubin"]
        if is_host_code:
            self._names = [name for name in self._names if name not in ("ptx", "cubin")]

    def __getitem__(self, name: str) -> Any:
        if name not in self._names:
            raise KeyError(f"this kernel has no {name!r}, only {', '.join(self._names)}")
        if name == "cubin":
            return self._compiled._binary()
        return self._compiled._text(_LEVELS[_TRITON_NAMES.get(name, name)])

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)


class CompiledKernel(_core.CompiledKernel):
    """A kernel, compiled for one specialization and mapping.

    `threads` is the size of a program's team, and `mapping` says how teams are placed.
    """

    __slots__ = ("_kernel",)
    _kernel: Any  # What was launched: a `KernelInterface`, which the extension puts here.

    @property
    def name(self) -> str:
        return str(self._kernel.__name__)

    @property
    def asm(self) -> Mapping[str, Any]:
        """The texts "block", "layout", "thread" and "llvm"; for a GPU also "ptx" and "cubin"."""
        return _Listings(self)

    @property
    def n_spills(self) -> int:
        """Each thread's local memory, in registers."""
        return self._spilled_bytes // 4

    @property
    def metadata(self) -> SimpleNamespace:
        warps = max(self.threads // 32, 1)
        return SimpleNamespace(name=self.name, shared=self._shared_bytes, num_warps=warps)

    def __getitem__(self, grid: Grid) -> Callable[..., CompiledKernel]:
        """Launches the kernel that this was compiled from, with a team of the same size."""
        launch = self._kernel._jit[grid]
        team = {} if "threads" in self._kernel.arg_names else {"threads": self.threads}
        return lambda *args, **kwargs: launch(*args, **team, **kwargs)

    def _init_handles(self) -> None:
        """Triton loads a kernel here. Nereid's is loaded already."""
