"""What DLPack's Python protocol leaves out: each framework's current stream.

PyTorch 2.11 and later come here only beside another framework: the extension uses their C exchange
table. No framework is imported unless the program has done so.

A stream is a `CUstream`, and `index` is the number of its GPU.
"""

import sys
from collections.abc import Callable
from functools import partial
from typing import Any

from . import _core
from .errors import InvalidValueError

_CUDA_DEVICE_TYPES = (2, 13)
# DLPack's values for `stream`. CUDA takes the second one too, as another name for 0.
_NO_ORDER, _LEGACY_DEFAULT_STREAM = -1, 1
# DLPack's codes for the dtypes that PyTorch exports only from 2.9 on.
_FP8_CODES = {"torch.float8_e4m3fn": 10, "torch.float8_e5m2": 12}


def _capsule(tensor: Any, **options: int) -> object:
    try:
        return tensor.__dlpack__(max_version=(1, 0), copy=False, **options)
    except TypeError:  # The protocol before DLPack 1.0.
        return tensor.__dlpack__(**options)


class _PyTorch:
    name = "PyTorch"

    def is_on_gpu(self) -> bool:
        torch = sys.modules.get("torch")
        return torch is not None and bool(torch.cuda.is_initialized())

    def current_device(self) -> int:
        return int(sys.modules["torch"].cuda.current_device())

    def current_stream(self, index: int) -> int:
        return int(sys.modules["torch"].cuda.current_stream(index).cuda_stream)

    def order(self, index: int, earlier: int, later: int) -> None:
        cuda = sys.modules["torch"].cuda

        def wrap(stream: int) -> Any:
            if stream <= _LEGACY_DEFAULT_STREAM:
                return cuda.default_stream(index)
            return cuda.ExternalStream(stream, index)

        with cuda.device(index):
            wrap(later).wait_stream(wrap(earlier))

    def export(self, tensor: Any) -> tuple[object, int, int | None]:
        torch = sys.modules["torch"]
        tensor = tensor.detach()
        if tensor.is_meta and tensor.numel() == 0:
            tensor = torch.empty(0, dtype=tensor.dtype, device="cpu")
        if code := _FP8_CODES.get(str(tensor.dtype)):
            tensor = tensor.view(torch.uint8)
        stream = self.current_stream(tensor.get_device()) if tensor.is_cuda else 0
        # `__dlpack_device__` asks whether the memory is pinned, which may initialize CUDA.
        return torch.utils.dlpack.to_dlpack(tensor), stream, code


class _CuPy:
    name = "CuPy"

    def is_on_gpu(self) -> bool:
        return sys.modules.get("cupy") is not None

    def current_device(self) -> int:
        return int(sys.modules["cupy"].cuda.Device().id)

    def current_stream(self, index: int) -> int:
        return int(sys.modules["cupy"].cuda.get_current_stream(index).ptr)

    def order(self, index: int, earlier: int, later: int) -> None:
        cuda = sys.modules["cupy"].cuda
        with cuda.Device(index):
            event = cuda.Event(disable_timing=True)
            cuda.runtime.eventRecord(event.ptr, earlier)
            cuda.runtime.streamWaitEvent(later, event.ptr)

    def export(self, tensor: Any) -> tuple[object, int, int | None]:
        index = tensor.device.id
        stream = self.current_stream(index)
        # An export concerns the current device. For its own stream it orders nothing.
        with sys.modules["cupy"].cuda.Device(index):
            return _capsule(tensor, stream=stream or _LEGACY_DEFAULT_STREAM), stream, None


_PYTORCH, _CUPY = _PyTorch(), _CuPy()


def _framework_of(tensor: object) -> _PyTorch | _CuPy | None:
    if (torch := sys.modules.get("torch")) and isinstance(tensor, torch.Tensor):
        return _PYTORCH
    if (cupy := sys.modules.get("cupy")) and isinstance(tensor, cupy.ndarray):
        return _CUPY
    return None


def _is_captured(index: int, stream: int) -> bool:
    return stream > _LEGACY_DEFAULT_STREAM and _core.is_capturing(index, stream)


def export(tensor: Any, launch: tuple[int, int] | None) -> tuple[object, object, int, int | None]:
    """A DLPack capsule, its framework, that one's stream, and the real dtype's code for fp8 bytes.

    `launch` is the GPU and the stream that will use the tensor, if an earlier one has chosen them.
    A framework that we don't know orders its pending work before that stream, or else before the
    default one. PyTorch and CuPy order nothing here: `follow` does that for them.
    """
    if framework := _framework_of(tensor):
        capsule, stream, code = framework.export(tensor)
        return capsule, framework, stream, code
    device_type, index = tensor.__dlpack_device__()
    if device_type not in _CUDA_DEVICE_TYPES:
        return _capsule(tensor), None, 0, None
    stream = launch[1] if launch and launch[0] == index else 0
    consumer = _NO_ORDER if _is_captured(index, stream) else stream or _LEGACY_DEFAULT_STREAM
    return _capsule(tensor, stream=consumer), None, 0, None


def follow(tensor: Any, index: int, stream: int) -> Callable[[], None] | None:
    """Makes `stream` wait for the tensor's framework. Returns what makes that wait for `stream`."""
    framework = _framework_of(tensor)
    if framework is None:
        if hasattr(tensor, "__dlpack__"):
            export(tensor, (index, stream))
        return None
    if not framework.is_on_gpu():
        return None
    own = framework.current_stream(index)
    if (own or _LEGACY_DEFAULT_STREAM) == (stream or _LEGACY_DEFAULT_STREAM):
        return None
    is_own_captured, is_captured = _is_captured(index, own), _is_captured(index, stream)
    if is_own_captured and not is_captured:
        raise InvalidValueError(
            f"a graph is being captured from {framework.name}'s current stream, but the launch "
            "goes to the stream of its first GPU tensor's framework: make them the same stream"
        )
    if is_captured and not is_own_captured:
        return None  # A graph can't wait for work outside it, and nothing runs until its replay.
    framework.order(index, own, stream)
    return partial(framework.order, index, stream, own)


def current_streams() -> list[tuple[str, int]]:
    """The device and the stream of each framework, for a process that has initialized CUDA."""
    streams = []
    for framework in _PYTORCH, _CUPY:
        if framework.is_on_gpu():
            index = framework.current_device()
            streams.append((f"cuda:{index}", framework.current_stream(index)))
    return streams or [(_core.preferred_device(), 0)]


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
