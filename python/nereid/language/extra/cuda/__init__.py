"""What Triton has for NVIDIA's GPUs alone."""

# `./dev generate` writes this file from lib/Frontend/Builtins.

from typing import Any

from ..._declare import builtin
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
def gdc_launch_dependents() -> Any:
    """Does nothing: the next launch starts when this one's programs have ended."""


@builtin
def gdc_wait() -> Any:
    """Lets the kernel be launched early. It waits for the launch ahead of it at its start."""


@builtin
def globaltimer() -> Any:
    """The time in nanoseconds, by a clock that all programs share."""


@builtin
def num_threads() -> Any:
    """The size of the team, a constexpr. The kernel then gets the team that its launch names."""


@builtin
def num_warps() -> Any:
    """Like `num_threads`, in warps."""


@builtin
def smid() -> Any:
    """The multiprocessor that runs the first thread of this program."""
