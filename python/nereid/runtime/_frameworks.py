"""What DLPack's Python protocol leaves out: each framework's current stream.

PyTorch 2.11 and later never come here with a tensor: the extension uses their C exchange table.
No framework is imported unless the program has done so.
"""

import sys
from contextlib import nullcontext
from typing import Any

from .. import _core

_CUDA_DEVICE_TYPES = (2, 13)
_LEGACY_DEFAULT_STREAM = 1


def _is_from(package: str, class_name: str, tensor: object) -> bool:
    return package in sys.modules and isinstance(tensor, getattr(sys.modules[package], class_name))


def _current_stream(tensor: object, index: int) -> int:
    if _is_from("torch", "Tensor", tensor):
        return int(sys.modules["torch"].cuda.current_stream(index).cuda_stream)
    if _is_from("cupy", "ndarray", tensor):
        return int(sys.modules["cupy"].cuda.get_current_stream(index).ptr)
    return 0


def _on_its_device(tensor: object, index: int) -> Any:
    """An export concerns the current device: PyTorch refuses a tensor that is on another."""
    if _is_from("torch", "Tensor", tensor):
        return sys.modules["torch"].cuda.device(index)
    if _is_from("cupy", "ndarray", tensor):
        return sys.modules["cupy"].cuda.Device(index)
    return nullcontext()


def export(tensor: Any) -> tuple[object, int]:
    """A DLPack capsule that views the tensor, and the stream on which to use it."""
    device_type, index = tensor.__dlpack_device__()
    options, stream = {}, 0
    if device_type in _CUDA_DEVICE_TYPES:
        stream = _current_stream(tensor, index)
        # A framework orders its pending work before this stream, unless it is its own.
        options["stream"] = stream or _LEGACY_DEFAULT_STREAM
    if _is_from("torch", "Tensor", tensor):
        tensor = tensor.detach()
    with _on_its_device(tensor, index) if options else nullcontext():
        try:
            return tensor.__dlpack__(max_version=(1, 0), copy=False, **options), stream
        except TypeError:  # The protocol before DLPack 1.0.
            return tensor.__dlpack__(**options), stream


def default_stream() -> tuple[str, int]:
    """The device and the stream for work that has no tensor to tell them."""
    if _core.preferred_device() == "cpu":
        return "cpu", 0
    if (torch := sys.modules.get("torch")) and torch.cuda.is_available():
        return f"cuda:{torch.cuda.current_device()}", torch.cuda.current_stream().cuda_stream
    if cupy := sys.modules.get("cupy"):
        return f"cuda:{cupy.cuda.Device().id}", cupy.cuda.get_current_stream().ptr
    return _core.preferred_device(), 0


def synchronize() -> None:
    """Waits for PyTorch's or CuPy's current stream, and raises what its kernels have reported."""
    _core.synchronize(*default_stream())
