"""The questions that Triton programs ask of `triton.runtime.driver.active`."""

from __future__ import annotations

import sys
from collections.abc import Callable
from functools import lru_cache
from importlib import import_module
from typing import Any, NamedTuple

from .. import _core, testing
from .._absent import lacks, other_names
from .._frameworks import default_stream
from ..errors import InvalidValueError

_WARP_SIZE = 32
# The CUDA driver's numbers for what only programs ask about.
_RATES = {"sm_clock_rate": 13, "mem_clock_rate": 36, "mem_bus_width": 37}


class GPUTarget(NamedTuple):
    backend: str
    arch: int
    warp_size: int = _WARP_SIZE


Target = GPUTarget  # Pickles of release 0.1 name it.


def _target_of(device: str) -> GPUTarget:
    capability = None if device == "cpu" else _core.architecture(device).capability
    # Triton's name for a CPU has a number too.
    return GPUTarget("cpu", 0) if capability is None else GPUTarget("cuda", capability)


def _has_gpu() -> bool:
    """Servers ask before they fork, and have told PyTorch to answer without starting CUDA."""
    torch = sys.modules.get("torch")
    return bool(torch.cuda.is_available()) if torch else _core.preferred_device() != "cpu"


def _rates_of(index: int) -> dict[str, int]:
    import ctypes

    ask, value = ctypes.CDLL("libcuda.so.1").cuDeviceGetAttribute, ctypes.c_int()
    return {
        n: value.value for n, code in _RATES.items() if not ask(ctypes.byref(value), code, index)
    }


@lru_cache
def _properties_of(index: int) -> dict[str, int]:
    device = "cpu" if _core.preferred_device() == "cpu" else f"cuda:{index}"
    info = _core.device_info(device)
    return {
        "multiprocessor_count": info.multiprocessors,
        "max_num_regs": _core.architecture(device).registers,
        "max_shared_mem": info.shared_bytes,
        "warpSize": _WARP_SIZE,
        **({} if device == "cpu" else _rates_of(index)),
    }


@lacks(
    "assemble_tensormap_to_arg cuOccupancyMaxActiveClusters fill_tma_descriptor launcher_cls "
    "load_binary map_python_to_cpp_type set_printf_fifo_size"
)
class DriverBase:
    """Answers for the default device, whichever kind that is."""

    @classmethod
    def is_active(cls) -> bool:
        return True

    @property
    def utils(self) -> DriverBase:
        return self

    def get_current_target(self) -> GPUTarget:
        return _target_of(default_stream()[0])

    def get_current_device(self) -> int:
        return int(default_stream()[0].partition(":")[2] or 0)

    def set_current_device(self, index: int) -> None:
        self.get_device_interface().set_device(index)

    def get_current_stream(self, index: int | None = None) -> int:
        device, stream = default_stream()
        if index is None or device in ("cpu", f"cuda:{index}"):
            return stream
        return int(self.get_device_interface().current_stream(index).cuda_stream)

    def get_active_torch_device(self) -> Any:
        return import_module("torch").device(default_stream()[0])

    def get_device_interface(self) -> Any:
        """`torch.cuda`, or `torch.cpu`."""
        return getattr(import_module("torch"), self.get_active_torch_device().type)

    def get_device_capability(self, index: int | None = None) -> tuple[int, int]:
        device = default_stream()[0]
        is_default = index is None or device == "cpu"
        return divmod(_target_of(device if is_default else f"cuda:{index}").arch, 10)

    def get_device_properties(self, index: int | None) -> dict[str, int]:
        return dict(_properties_of(index or 0))

    def get_benchmarker(self) -> Callable[..., Any]:
        return testing.do_bench

    def get_empty_cache_for_benchmark(self) -> Any:
        """A tensor several times the size of any L2, which `clear_cache` writes to evict that."""
        torch = import_module("torch")
        return torch.empty(1 << 26, dtype=torch.int32, device=self.get_active_torch_device())

    def clear_cache(self, cache: Any) -> None:
        cache.zero_()


class GPUDriver(DriverBase):
    @classmethod
    def is_active(cls) -> bool:
        return _has_gpu()


class _CPUDriver(DriverBase):
    @classmethod
    def is_active(cls) -> bool:
        return not _has_gpu()


class DriverConfig:
    default = active = DriverBase()

    def set_active(self, driver: object) -> None:
        if type(driver) not in (DriverBase, GPUDriver, _CPUDriver):
            raise InvalidValueError(
                "Nereid doesn't have other drivers: a launch goes to the device of its tensors"
            )

    def reset_active(self) -> None:
        """There is only one driver, so it is active already."""


driver = DriverConfig()

__getattr__ = other_names(__name__)
