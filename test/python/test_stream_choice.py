"""Which stream a launch takes, and what it asks of the others. It needs no GPU.

The arrays only say that they are on one, and the grids are empty, so nothing reaches a driver.
"""

import ctypes
import sys
from contextlib import nullcontext
from types import SimpleNamespace

import nereid
import nereid.language as tl
import numpy as np
import pytest
from sample_kernels import add, copy_beside

CUDA, ROCM = 2, 10
OF_TORCH, OF_CUPY = 0x100, 0x200

open_capsule = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class Array:
    """Of a framework that Nereid doesn't know. It keeps the streams that it was exported for."""

    def __init__(self, size=4, kind=CUDA, index=0):
        self.values, self.place, self.consumers = np.zeros(size, np.float32), (kind, index), []

    def __dlpack_device__(self):
        return self.place

    def __dlpack__(self, stream=None):
        self.consumers.append(stream)
        capsule = self.values.__dlpack__()
        (ctypes.c_int32 * 2).from_address(open_capsule(capsule, b"dltensor") + 8)[:] = self.place
        return capsule


class CupyArray(Array):
    device = SimpleNamespace(id=0)


class TorchTensor(Array):
    dtype, is_meta = "torch.float32", False
    is_cuda = property(lambda self: self.place[0] == CUDA)

    def detach(self):
        return self

    def get_device(self):
        return self.place[1]


@pytest.fixture
def gpu_state(monkeypatch):
    """Stands in for PyTorch and CuPy. Each of `waits` is a stream, and one that it waited for."""
    state = SimpleNamespace(torch=OF_TORCH, cupy=OF_CUPY, captured=set(), waits=[])
    events = []

    def torch_stream(handle, index=0):
        def wait_stream(other):
            state.waits.append((handle, other.cuda_stream))

        return SimpleNamespace(cuda_stream=handle, wait_stream=wait_stream)

    torch = SimpleNamespace(
        Tensor=TorchTensor,
        utils=SimpleNamespace(dlpack=SimpleNamespace(to_dlpack=TorchTensor.__dlpack__)),
        cuda=SimpleNamespace(
            is_initialized=lambda: True,
            device=nullcontext,
            current_stream=lambda index: torch_stream(state.torch),
            default_stream=lambda index: torch_stream(0),
            ExternalStream=torch_stream,
        ),
    )
    cupy = SimpleNamespace(
        ndarray=CupyArray,
        cuda=SimpleNamespace(
            Device=nullcontext,
            Event=lambda disable_timing: SimpleNamespace(ptr=len(events)),
            get_current_stream=lambda index: SimpleNamespace(ptr=state.cupy),
            runtime=SimpleNamespace(
                eventRecord=lambda event, stream: events.append(stream),
                streamWaitEvent=lambda stream, event: state.waits.append((stream, events[event])),
            ),
        ),
    )
    monkeypatch.setitem(sys.modules, "torch", torch)
    monkeypatch.setitem(sys.modules, "cupy", cupy)
    monkeypatch.setattr(nereid._core, "is_capturing", lambda _, stream: stream in state.captured)
    return state


def launch(*arrays):
    add[(0,)](*arrays, 0)


@pytest.mark.parametrize(
    "first, second, chosen, other",
    [
        (TorchTensor, CupyArray, OF_TORCH, OF_CUPY),
        (CupyArray, TorchTensor, OF_CUPY, OF_TORCH),
        (Array, TorchTensor, 0, OF_TORCH),
        (Array, CupyArray, 0, OF_CUPY),
    ],
)
def test_a_second_framework_is_ordered_both_ways_and_once(gpu_state, first, second, chosen, other):
    launch(first(), second(), second())
    assert gpu_state.waits == [(chosen, other), (other, chosen)]


def test_an_unknown_framework_is_told_the_stream(gpu_state):
    first, second = Array(), Array()
    launch(first, first, first)
    launch(TorchTensor(), second, nereid.reinterpret(second, tl.float32))
    assert (first.consumers, second.consumers) == ([1] * 3, [OF_TORCH] * 2)


@pytest.mark.parametrize("stream", [0, OF_TORCH])
def test_one_stream_needs_no_order(gpu_state, stream):
    gpu_state.torch = gpu_state.cupy = stream
    launch(TorchTensor(), CupyArray(), TorchTensor())
    assert gpu_state.waits == []


def test_a_graph_waits_for_nothing_outside_it(gpu_state):
    gpu_state.captured, unknown = {OF_TORCH}, Array()
    launch(TorchTensor(), CupyArray(), unknown)
    assert (gpu_state.waits, unknown.consumers) == ([], [-1])
    with pytest.raises(nereid.InvalidValueError, match="captured from PyTorch's current stream"):
        launch(CupyArray(), TorchTensor(), TorchTensor())


def test_warming_up_orders_nothing(gpu_state):
    with pytest.raises(nereid.Error, match="grid"):
        add.warmup(TorchTensor(), CupyArray(), CupyArray(), 0, grid=(-1,))
    assert gpu_state.waits == []


def test_a_late_argument_is_ordered_too(gpu_state):
    late = nereid.heuristics({"y": lambda args: CupyArray()})(add)
    nereid.autotune([nereid.Config({})], key=[])(late)[(0,)](TorchTensor(), out=TorchTensor(), n=0)
    assert gpu_state.waits == [(OF_TORCH, OF_CUPY), (OF_CUPY, OF_TORCH)]


def test_an_empty_tensor_chooses_no_stream(gpu_state):
    for empty in CupyArray(0), Array(0, index=1), np.zeros(0, np.float32):
        unknown = Array()
        copy_beside[(0,)](empty, TorchTensor(), unknown, empty)
        assert (gpu_state.waits, unknown.consumers) == ([], [OF_TORCH])


@pytest.mark.parametrize("kind", [CUDA, ROCM])
def test_an_empty_tensor_chooses_no_device(kind):
    out, empty = np.zeros(4), Array(0, kind)
    copy_beside[(1,)](empty, np.ones(4), out, nereid.reinterpret(empty, tl.int8))
    assert out.tolist() == [1] * 4


@pytest.mark.parametrize("position, name", [(0, "x"), (2, "out")])
def test_pageable_memory_beside_a_gpu_s_is_named(position, name):
    arrays = [Array(), Array(), Array()]
    arrays[position] = np.zeros(4, np.float32)
    with pytest.raises(nereid.InvalidValueError, match=f"'{name}' is on cpu"):
        launch(*arrays)
