"""The questions that Triton programs commonly ask of `triton.runtime.driver.active`."""

from __future__ import annotations

from importlib import import_module
from typing import Any, NamedTuple

from .. import _core
from .._frameworks import default_stream

_WARP_SIZE = 32


class Target(NamedTuple):
    backend: str
    arch: int
    warp_size: int = _WARP_SIZE


def _target_of(device: str) -> Target:
    capability = None if device == "cpu" else _core.architecture(device).capability
    # Triton's name for a CPU has a number too.
    return Target("cpu", 0) if capability is None else Target("cuda", capability)


class _Driver:
    @property
    def utils(self) -> _Driver:
        return self

    def get_current_target(self) -> Target:
        return _target_of(default_stream()[0])

    def get_current_device(self) -> int:
        return int(default_stream()[0].partition(":")[2] or 0)

    def get_active_torch_device(self) -> Any:
        return import_module("torch").device(default_stream()[0])

    def get_device_properties(self, index: int | None) -> dict[str, int]:
        device = "cpu" if _core.preferred_device() == "cpu" else f"cuda:{index or 0}"
        info = _core.device_info(device)
        return {
            "multiprocessor_count": info.multiprocessors,
            "max_num_regs": _core.architecture(device).registers,
            "max_shared_mem": info.shared_bytes,
            "warpSize": _WARP_SIZE,
        }


class _Drivers:
    active = _Driver()


driver = _Drivers()
