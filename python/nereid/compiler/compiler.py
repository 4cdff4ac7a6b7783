"""What a launch and `warmup` return."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from types import SimpleNamespace
from typing import Any

from .. import _core
from .._absent import lacks, other_names
from .._grid import Grid

# Triton's names for the nearest levels work too.
_LEVELS = {level.name: level for level in _core.Level}
_TRITON_NAMES = {"ttir": "block", "ttgir": "layout", "llir": "llvm"}
# The registers of a thread block, divided by the threads of a warp.
_REGISTERS_FOR_WARPS = 2048


class _Listings(Mapping[str, Any]):
    """A kernel at each level. A listing is made when it is asked for."""

    def __init__(self, compiled: CompiledKernel) -> None:
        self._compiled = compiled
        self._names = [*_LEVELS, *_TRITON_NAMES]
        if not compiled._is_for_gpu:
            self._names.remove("ptx")
        elif compiled._registers:  # Only a GPU's driver assembles.
            self._names.append("cubin")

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


class _Metadata(SimpleNamespace):
    def _asdict(self) -> dict[str, Any]:
        return dict(vars(self))

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"Nereid doesn't have Triton's metadata.{name}")


@lacks("extras")
class LazyDict:
    """What a launch hook gets. Only `get()` runs the functions that give further facts."""

    def __init__(self, data: dict[str, Any]) -> None:
        self.data = data
        self._pending: list[Callable[[], dict[str, Any]]] = []

    def add(self, func: Callable[..., dict[str, Any]], args: Sequence[Any]) -> None:
        self._pending.append(partial(func, *args))

    def get(self) -> dict[str, Any]:
        while self._pending:
            self.data |= self._pending.pop(0)()
        return self.data


@lacks("metadata_group module n_max_threads")
class CompiledKernel(_core.CompiledKernel):
    """A kernel, compiled for one specialization and mapping.

    `threads` is the size of a program's team, and `mapping` says how teams are placed.
    """

    __slots__ = ("_kernel", "__dict__")
    _kernel: Any  # What was launched: a `KernelInterface`, which the extension puts here.

    #: Programs only hand these back to `run`, which needs neither.
    function = packed_metadata = None

    @property
    def src(self) -> Any:
        """An `ASTSource`: the function, with the types and constexprs that it was compiled for."""
        return self._kernel._jit._sources[self._identity]

    @property
    def name(self) -> str:
        """The function's, or what the `repr` of its `@jit` makes of `src`."""
        jit = self._kernel._jit
        return str(jit.repr(self.src._by_name()) if jit._repr else jit.__name__)

    @property
    def hash(self) -> str:
        import hashlib  # Not at the top, since it loads OpenSSL.

        code = self.asm["ptx"].encode() if self._is_for_gpu else self._binary()
        return hashlib.sha256(code).hexdigest()

    @property
    def kernel(self) -> bytes:
        """The cubin, or the host's object file."""
        return self._binary()

    @property
    def asm(self) -> Mapping[str, Any]:
        """The texts "block", "layout", "thread" and "llvm"; for a GPU also "ptx" and "cubin"."""
        return _Listings(self)

    @property
    def n_regs(self) -> int:
        """Each thread's registers, in the range in which occupancy comes out as at least 1."""
        most = _REGISTERS_FOR_WARPS // int(self._options["num_warps"])
        return max(min(self._registers, most), 1)

    @property
    def n_spills(self) -> int:
        """Each thread's local memory, in registers."""
        return self._spilled_bytes // 4

    @property
    def metadata(self) -> SimpleNamespace:
        """`num_warps` and `shared` are those of a thread block. Programs divide by both."""
        cluster = int(self.mapping.partition("cluster of ")[2].partition(",")[0] or 1)
        return _Metadata(
            **self._options | {"num_warps": max(self.threads // cluster // 32, 1)},
            name=self.name,
            shared=max(self._shared_bytes, 1),
            num_ctas=cluster,
            warp_size=32,
        )

    def launch_metadata(self, grid: Sequence[int], stream: int | None, *args: Any) -> LazyDict:
        jit = self._kernel._jit
        facts = LazyDict({"name": self.name, "function": self.function, "stream": stream})
        if jit.launch_metadata:
            named = dict(zip(jit.arg_names, args, strict=False))
            facts.add(jit.launch_metadata, (grid, self.metadata, named))
        return facts

    @cached_property
    def _launch(self) -> Callable[..., CompiledKernel]:
        launch: Callable[..., CompiledKernel] = self._kernel._relauncher(self)
        return launch

    def __getitem__(self, grid: Grid) -> Callable[..., CompiledKernel]:
        """Launches the function again with the same options. It takes `stream=HANDLE` too."""
        return partial(self._launch, grid)

    def run(self, x: int, y: int, z: int, stream: int | None, *rest: Any) -> None:
        """Triton's lowest way to launch. Five values for its own launcher precede the arguments."""
        self._launch((x, y, z), *rest[5:], stream=stream)

    def _init_handles(self) -> None:
        """Triton loads a kernel here. Nereid's is loaded already."""


_AHEAD = {name: f"._ahead:{name}" for name in ("ASTSource", "compile", "make_backend")}
__getattr__ = other_names(__name__, _AHEAD)
