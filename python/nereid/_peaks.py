"""A GPU's peak rates, from which programs estimate a config's time. `testing` serves them."""

from __future__ import annotations

import subprocess
from collections.abc import Sequence
from typing import Any

from .errors import DeviceError, InvalidValueError
from .runtime.driver import driver


def nvsmi(attrs: Sequence[str]) -> list[int]:
    """What `nvidia-smi` says of the first GPU, for queries such as "clocks.max.sm"."""
    command = ["nvidia-smi", "--id=0", f"--query-gpu={','.join(attrs)}", "--format=csv,nounits"]
    try:
        table = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError) as error:
        raise DeviceError(f"nvidia-smi failed: {error}") from None
    return [int(cell) for cell in table.splitlines()[1].split(",")]


def _properties(device: int | None) -> dict[str, int]:
    active = driver.active
    return active.get_device_properties(active.get_current_device() if device is None else device)


def get_dram_gbps(device: int | None = None) -> float:
    properties = _properties(device)
    if "mem_clock_rate" not in properties:
        raise DeviceError("only a GPU knows its memory's bandwidth")
    # The clock is in kHz, the bus in bits, and both of a cycle's edges carry data.
    return properties["mem_clock_rate"] * properties["mem_bus_width"] / 4e6


def _tflops(per_cycle: dict[int, int], dtype: Any, clock_rate: float, device: int | None) -> float:
    """`per_cycle` has a multiprocessor's operations, by the size of an element."""
    if dtype.itemsize not in per_cycle:
        raise InvalidValueError(f"there is no peak rate for {dtype}")
    return (
        per_cycle[dtype.itemsize] * _properties(device)["multiprocessor_count"] * clock_rate / 1e9
    )


def get_max_tensorcore_tflops(dtype: Any, clock_rate: float, device: int | None = None) -> float:
    """With `clock_rate` in kHz. As in Triton, every GPU counts as an A100 for each cycle."""
    return _tflops({4: 1024, 2: 2048, 1: 4096}, dtype, clock_rate, device)


def get_max_simd_tflops(dtype: Any, clock_rate: float, device: int | None = None) -> float:
    """The same without the matrix units."""
    return _tflops({4: 128, 2: 256}, dtype, clock_rate, device)
