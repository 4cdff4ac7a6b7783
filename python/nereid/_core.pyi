from collections.abc import Callable, Sequence
from enum import Enum
from types import CellType
from typing import Any

version: str
obeyed_options: list[str]

class DeviceInfo:
    name: str
    target: str
    multiprocessors: int
    shared_bytes: int

class Architecture:
    capability: int | None
    registers: int

def architecture(device: str, /) -> Architecture: ...
def preferred_device() -> str: ...
def device_info(device: str, /) -> DeviceInfo: ...
def is_capturing(gpu: int, stream: int, /) -> bool: ...
def milliseconds(work: Callable[[], object], device: str, stream: int, /) -> float: ...

class Counters:
    memory_hits: int
    disk_hits: int
    analyses: int
    compiles: int
    tunings: int
    compile_seconds: float
    tuning_seconds: float

def counters() -> Counters: ...

class CacheOptions:
    directory: str
    max_bytes: int
    read_only: bool
    miss_is_error: bool

def cache_options() -> CacheOptions: ...
def configure_cache(options: CacheOptions, /) -> None: ...
def route_log(sink: Callable[[bool, bytes], object] | None, /) -> None: ...

class Constant:
    @staticmethod
    def scalar(value: bool | int | float | None, /) -> Constant: ...
    @staticmethod
    def string(text: str, /) -> Constant: ...
    @staticmethod
    def dtype(name: str, /) -> Constant: ...
    @staticmethod
    def sequence(items: list[Constant], /) -> Constant: ...
    @staticmethod
    def builtin(path: str, arguments: list[Constant], /) -> Constant: ...
    @staticmethod
    def opaque(description: str, /) -> Constant: ...
    @staticmethod
    def namespace(names: dict[str, Constant], /) -> Constant: ...
    @staticmethod
    def function(
        source: str, file: str, line: int, captures: dict[str, Constant], /
    ) -> Constant: ...

class Argument:
    def __init__(self, constant: Constant, /) -> None: ...
    @staticmethod
    def constexpr(constant: Constant, /) -> Argument: ...

class Reinterpreted:
    base: Any
    def __init__(self, base: object, dtype: str, /) -> None: ...

class Address:
    def __init__(
        self, address: int, dtype: str, extent: tuple[int, int] | None, neighbor: object
    ) -> None: ...

class Level(Enum):
    block = 0
    layout = 1
    thread = 2
    llvm = 3
    ptx = 4

class CompiledKernel:
    threads: int
    mapping: str
    _shared_bytes: int
    _registers: int
    _is_for_gpu: bool
    _identity: int
    _options: dict[str, Any]
    _spilled_bytes: int
    def _text(self, level: Level, /) -> str: ...
    def _binary(self) -> bytes: ...

class Trial:
    config: int
    threads: int
    mapping: str
    registers: int
    microseconds: float
    failure: str

class TuningResult:
    trials: list[Trial]
    best: int
    from_cache: bool
    why_untuned: str
    milliseconds: float

class Kernel:
    def __init__(self, function: Constant, values: list[str], alignments: list[str], /) -> None: ...
    def with_autotune(
        self,
        configs: list[tuple[dict[str, Constant], int, int]],
        key: list[str],
        reset: list[str],
        /,
    ) -> Kernel: ...
    def is_constexpr(self, index: int, /) -> bool: ...
    def last_tuning(self) -> TuningResult | None: ...

def written_addresses(
    kernel: Kernel, device: str, values: dict[str, Any], num_warps: int, threads: int, /
) -> list[int] | None: ...
def fingerprint(argument: Argument, /) -> str: ...

class Guards:
    def hold(self) -> bool: ...
    def item(self, holder: dict[Any, Any], key: object, missing: object, /) -> Any: ...
    def attribute(self, holder: object, name: str, missing: object, /) -> Any: ...
    def cell(self, cell: CellType, missing: object, /) -> Any: ...
    def elements(self, holder: list[Any], /) -> list[Any]: ...

class Launcher:
    kernel: Kernel
    guards: Guards
    launch_if_current: Callable[..., Any]
    launch: Callable[..., Any]
    relaunch: Callable[..., Any]
    warmup: Callable[..., Any]
    compile: Callable[..., Any]
    tune: Callable[..., TuningResult]
    fuses: bool
    def __init__(
        self,
        kernel: Kernel,
        guards: Guards,
        owner: object,
        hooks: object,
        defaults: dict[str, Any],
        configs: list[dict[str, Any]],
        ignored_options: list[str],
    ) -> None: ...

def report_all_launches(is_on: bool, /) -> None: ...

class Placement:
    is_shard: bool
    is_partial: bool
    dim: int
    @staticmethod
    def replicate() -> Placement: ...
    @staticmethod
    def shard(dim: int, /) -> Placement: ...
    @staticmethod
    def partial() -> Placement: ...

class TensorSpec:
    shape: list[int]
    placements: list[Placement]
    def __init__(
        self,
        shape: Sequence[int],
        mesh: Sequence[int] = ...,
        ranks: Sequence[int] = ...,
        placements: Sequence[Placement] = ...,
        /,
    ) -> None: ...
    def slice(self, rank: int, /) -> tuple[list[int], list[int]]: ...

def infer_embedding(
    table: TensorSpec, ids: TensorSpec, has_max_norm: bool, scale_grad_by_freq: bool, /
) -> tuple[TensorSpec, TensorSpec, TensorSpec]: ...
def synchronize(device: str, stream: int, /) -> None: ...

# Each operator takes its tensors, outputs last, and then its options: see bindings/Operators.cpp.
def softmax(input: object, output: object, dim: int, log: bool, /) -> None: ...
def softmax_backward(p: object, dp: object, result: object, dim: int, log: bool, /) -> None: ...
def embedding(table: object, ids: object, output: object, /, *options: Any) -> None: ...
def embedding_renorm(table: object, ids: object, /, *options: Any) -> None: ...
def embedding_backward(grad: object, ids: object, table_grad: object, /, *options: Any) -> None: ...
def embedding_backward_sparse(
    grad: object, ids: object, rows: object, values: object, /, *options: Any
) -> int: ...
def embedding_bag(table: object, output: object, batch: Any, options: Any, /) -> None: ...
def embedding_bag_backward(grad: object, result: object, batch: Any, options: Any, /) -> None: ...
def embedding_bag_backward_sparse(grad: object, height: int, /, *rest: Any) -> int: ...
def embedding_bag_weights_backward(table: object, grad: object, /, *rest: Any) -> None: ...
def embedding_bag_step(table: object, grad: object, lr: object, /, *rest: Any) -> None: ...
def cross_entropy(options: Any, /, *tensors: object) -> None: ...
def cross_entropy_partial(options: Any, /, *tensors: object) -> None: ...
def combine_cross_entropy(options: Any, /, *tensors: object) -> None: ...
def cross_entropy_backward(options: Any, /, *tensors: object) -> None: ...
def linear_cross_entropy(options: Any, /, *tensors: object) -> None: ...
def linear_cross_entropy_partial(options: Any, /, *tensors: object) -> None: ...
def linear_cross_entropy_backward(options: Any, /, *tensors: object) -> None: ...
def sample(logits: object, random: object, tokens: object, settings: Any, /) -> None: ...
