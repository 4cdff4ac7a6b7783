"""Where Triton programs look for the CUDA driver."""

import ctypes
from pathlib import Path

from ..._absent import other_names
from ...errors import DeviceError
from ...runtime.driver import GPUDriver

CudaDriver = CudaUtils = GPUDriver


def libcuda_dirs() -> list[str]:
    """The folder of the driver's library, wherever the loader finds that."""
    try:
        ctypes.CDLL("libcuda.so.1")
    except OSError as error:
        raise DeviceError(f"there is no CUDA driver: {error}") from None
    mapped = {
        line.split(maxsplit=5)[-1] for line in Path("/proc/self/maps").read_text().splitlines()
    }
    return sorted({str(Path(file).parent) for file in mapped if "/libcuda.so" in file})


__getattr__ = other_names(__name__)
