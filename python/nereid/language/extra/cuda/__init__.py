"""What Triton has for NVIDIA's GPUs alone."""

from typing import Any

from ..._types import builtin
from . import libdevice

__all__ = [
    "gdc_launch_dependents",
    "gdc_wait",
    "globaltimer",
    "libdevice",
    "num_threads",
    "num_warps",
    "smid",
]


@builtin
def gdc_wait() -> None:
    """Lets the kernel be launched early. It waits for the launch ahead of it at its start."""


@builtin
def gdc_launch_dependents() -> None:
    """Does nothing: the next launch starts when this one's programs have ended."""


@builtin
def globaltimer() -> Any:
    """Not supported: the GPU's clock."""


@builtin
def smid() -> Any:
    """Not supported: the multiprocessor's number."""


@builtin
def num_threads() -> Any:
    """Not supported: a kernel doesn't know its team."""


@builtin
def num_warps() -> Any:
    """Not supported: a kernel doesn't know its team."""
