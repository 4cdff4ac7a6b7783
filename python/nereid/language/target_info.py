"""Questions about the target. In a kernel the answers are constexprs, for what it is compiled for.
On the host they are about the default device, or the GPU that it emulates."""

from .. import _core
from .._frameworks import default_stream
from ..runtime.driver import GPUTarget

__all__ = [
    "cuda_capability_geq",
    "current_target",
    "is_cuda",
    "is_hip",
    "is_hip_cdna3",
    "is_hip_cdna4",
]


def current_target() -> GPUTarget:
    """Its `backend` is "cuda" or "cpu", and its `arch` a compute capability such as 90, or 0."""
    capability = _core.architecture(default_stream()[0]).capability
    return GPUTarget("cpu", 0) if capability is None else GPUTarget("cuda", capability)


def is_cuda() -> bool:
    """Whether the target is an NVIDIA GPU."""
    return current_target().backend == "cuda"


def cuda_capability_geq(major: int, minor: int = 0) -> bool:
    """Whether it is an NVIDIA GPU of at least this compute capability."""
    target = current_target()
    return target.backend == "cuda" and target.arch >= 10 * major + minor


def is_hip() -> bool:
    """False: Nereid has no AMD target."""
    return False


def is_hip_cdna3() -> bool:
    """False, like `is_hip`."""
    return False


def is_hip_cdna4() -> bool:
    """False, like `is_hip`."""
    return False
