"""Pinned memory, and launches between two frameworks' streams. Each test needs a GPU.

A stream is kept busy before it gets the work that another must wait for. Each test runs once
beforehand without that, since compiling, loading a kernel and allocating may all wait for the GPU.
"""

import threading

import nereid
import nereid.language as tl
import numpy as np
import pytest
from sample_kernels import add, copy_beside

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.usefixtures("gpu")

DELAYS = 0, 200_000_000  # In the GPU's cycles.


@pytest.fixture
def cupy():
    return pytest.importorskip("cupy")


def pinned(value=0.0):
    return torch.full((4,), value).pin_memory()


def on_gpu(value=0.0):
    return torch.full((4,), value, device="cuda")


class Address:
    def __init__(self, tensor, has_device=True):
        self.data_ptr, self.dtype = tensor.data_ptr, tensor.dtype
        if has_device:
            self.device = tensor.device


class Foreign:
    """A tensor of a framework that Nereid doesn't know."""

    def __init__(self, tensor):
        self.tensor = tensor

    def __dlpack_device__(self):
        return self.tensor.__dlpack_device__()

    def __dlpack__(self, stream=None):
        return self.tensor.__dlpack__(stream=stream)


FORMS = {
    "tensor": lambda tensor: tensor,
    "numpy": lambda tensor: tensor.numpy(),
    "reinterpreted": lambda tensor: nereid.reinterpret(tensor.view(torch.int32), tl.float32),
    "address": Address,
    "bare address": lambda tensor: Address(tensor, has_device=False),
}
in_each_form = pytest.mark.parametrize("form", FORMS.values(), ids=list(FORMS))


def fill_late(host, source, value, delay):
    torch.cuda._sleep(delay)
    host.copy_(source.fill_(value), non_blocking=True)


@in_each_form
def test_pinned_tensors_work_beside_a_gpu_s(form):
    x, y, out, source = pinned(), on_gpu(10.0), pinned(), on_gpu()
    torch.cuda.synchronize()
    with torch.cuda.stream(stream := torch.cuda.Stream()):
        for value, delay in enumerate(DELAYS, 1):
            fill_late(x, source, value, delay)
            compiled = add[(1,)](form(x), y, form(out), 4)
            stream.synchronize()
            assert out.tolist() == [10 + value] * 4 and "ptx" in compiled.asm


def test_pinned_tensors_work_in_tuples():
    @nereid.jit
    def kernel(tensors):
        tl.store(tensors[0], tl.load(tensors[1][0]) + tl.load(tensors[1][1]))

    out, x, y = pinned(), pinned(1.0), on_gpu(2.0)
    kernel[(1,)]((out, (x, y)))
    torch.cuda.synchronize()
    assert out[0] == 3


def test_tuning_restores_a_pinned_tensor():
    kernel = nereid.autotune([nereid.Config({"BLOCK": b}) for b in (32, 256)], key=[])(add)
    total = pinned(1.0)
    kernel[(1,)](total, on_gpu(2.0), total, 4)
    torch.cuda.synchronize()
    assert total.tolist() == [3] * 4


@pytest.mark.parametrize("form", ["tensor", "numpy", "reinterpreted", "address"])
def test_pageable_tensors_beside_a_gpu_s_are_refused(form):
    host, x = FORMS[form](tensor := torch.zeros(4)), on_gpu()
    for name, arguments in ("x", (host, x, x)), ("out", (x, x, host)):
        with pytest.raises(nereid.InvalidValueError, match=f"'{name}' is on cpu"):
            add[(1,)](*arguments, 4)
    assert not tensor.any()


@in_each_form
@pytest.mark.parametrize("is_mixed", [False, True])
def test_a_host_launch_follows_the_stream_and_finishes(form, is_mixed):
    x, source = pinned(), on_gpu()
    y, out = (torch.ones(4), np.zeros(4, np.float32)) if is_mixed else (pinned(1.0), pinned())
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        for value, delay in enumerate(DELAYS, 1):
            fill_late(x, source, value, delay)
            add[(1,)](y, form(x), out, 4)
            assert out.tolist() == [1 + value] * 4


def test_a_host_launch_follows_the_stream_for_a_late_argument():
    x, source, out = pinned(), on_gpu(), torch.zeros(4)
    late = nereid.heuristics({"y": lambda args: x})(add)
    kernel = nereid.autotune([nereid.Config({})], key=[])(late)
    for value, delay in enumerate(DELAYS, 1):
        fill_late(x, source, value, delay)
        kernel[(1,)](torch.ones(4), out=out, n=4)
        assert out.tolist() == [1 + value] * 4


def test_an_operator_on_pinned_tensors_follows_the_stream():
    ops = pytest.importorskip("nereid.torch")
    x, source = pinned(), on_gpu()
    for value, delay in enumerate(DELAYS, 1):
        fill_late(x, source, value, delay)
        assert ops.embedding(torch.tensor([1]), x.view(2, 2)).tolist() == [[value] * 2]


def test_other_threads_run_while_a_host_launch_waits():
    @nereid.jit
    def wait_for(flag, done):
        tries = 0
        while (tl.load(flag, volatile=True) == 0) & (tries < 1 << 23):
            tries += 1
        tl.store(done, tl.load(flag, volatile=True))

    flag, done, x = pinned(), on_gpu(), pinned()
    add[(1,)](x, x, x, 4)
    torch.cuda.synchronize()
    wait_for[(1,)](flag, done)
    threading.Timer(0.01, flag.numpy().fill, [1]).start()
    add[(1,)](x, x, x, 4)
    assert done[0] == 1


def test_a_graph_takes_pinned_tensors_only_beside_a_gpu_s():
    x, y, out, empty, pageable = pinned(1.0), on_gpu(2.0), pinned(), torch.zeros(0), np.ones(4)
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        add[(1,)](x, y, out, 4)
        copy_beside[(1,)](empty, y, y, empty)
        with pytest.raises(nereid.InvalidValueError, match="graph can't capture work on pinned"):
            add[(1,)](x, x, out, 4)
        add[(1,)](pageable, pageable, pageable, 4)
    assert not out.any() and pageable[0] == 2
    graph.replay()
    torch.cuda.synchronize()
    assert out.tolist() == [3] * 4


def in_torch(stream):
    return torch.cuda.stream(torch.cuda.ExternalStream(stream.ptr))


@pytest.mark.parametrize("is_default", [False, True])
@pytest.mark.parametrize("form", [lambda array: array, Foreign], ids=["known", "unknown"])
def test_pytorch_s_stream_waits_for_cupy_s(cupy, form, is_default):
    x, zeros, out = cupy.zeros(4, "float32"), on_gpu(), on_gpu()
    torch.cuda.synchronize()
    ours = torch.cuda.default_stream() if is_default else torch.cuda.Stream()
    with cupy.cuda.Stream(non_blocking=True) as theirs, torch.cuda.stream(ours):
        for value, delay in enumerate(DELAYS, 1):
            with in_torch(theirs):
                torch.cuda._sleep(delay)
            x += 1
            add[(1,)](zeros, form(x), out, 4)
            assert out.tolist() == [value] * 4


@pytest.mark.parametrize("is_default", [False, True])
@pytest.mark.parametrize("make", [on_gpu, pinned])
def test_cupy_s_stream_waits_for_pytorch_s(cupy, make, is_default):
    x, source, zeros, out = make(), on_gpu(), cupy.zeros(4, "float32"), cupy.zeros(4, "float32")
    torch.cuda.synchronize()
    ours = cupy.cuda.Stream.null if is_default else cupy.cuda.Stream(non_blocking=True)
    with ours, torch.cuda.stream(torch.cuda.Stream()):
        for value, delay in enumerate(DELAYS, 1):
            fill_late(x, source, value, delay)
            add[(1,)](zeros, x, out, 4)
            assert out.get().tolist() == [value] * 4


def test_the_second_framework_sees_the_kernel_s_writes(cupy):
    of_torch, of_cupy, ones = on_gpu(), cupy.zeros(4, "float32"), on_gpu(1.0)
    torch.cuda.synchronize()
    with cupy.cuda.Stream(non_blocking=True) as stream, torch.cuda.stream(torch.cuda.Stream()):
        for value, delay in enumerate(DELAYS, 1):
            torch.cuda._sleep(delay)
            add[(1,)](ones, of_cupy, of_cupy, 4)
            assert of_cupy.get().tolist() == [value] * 4
            with in_torch(stream):
                torch.cuda._sleep(delay)
            add[(1,)](of_cupy, ones, of_torch, 4)
            assert of_torch.tolist() == [value + 1] * 4


def test_a_hook_may_work_on_the_second_framework_s_stream(cupy):
    def reset(args):
        with in_torch(stream):
            torch.cuda._sleep(delay)
        args["y"].fill(value)

    kernel = nereid.autotune([nereid.Config({}, pre_hook=reset)], key=[])(add)
    y, zeros, out = cupy.zeros(4, "float32"), on_gpu(), on_gpu()
    torch.cuda.synchronize()
    with cupy.cuda.Stream(non_blocking=True) as stream:
        for value, delay in enumerate(DELAYS, 1):  # noqa: B007
            kernel[(1,)](zeros, y, out, 4)
            assert out.tolist() == [value] * 4


@pytest.mark.parametrize("is_shared", [False, True])
def test_a_graph_takes_two_frameworks(cupy, is_shared):
    x, total = cupy.ones(4, "float32"), on_gpu()
    stream = cupy.cuda.Stream(non_blocking=True)
    torch.cuda.synchronize()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=torch.cuda.ExternalStream(stream.ptr)):
        with stream if is_shared else cupy.cuda.Stream.null:
            add[(1,)](total, x, total, 4)
            add[(1,)](total, Foreign(x), total, 4)
    assert not total.any()
    graph.replay()
    assert total.tolist() == [2] * 4
