"""PyTorch, CuPy and Triton. Each test is skipped, visibly, without its framework or its GPU."""

import nereid
import nereid.language as tl
import numpy as np
import pytest
from sample_kernels import add, copy_beside, fill, softmax


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@pytest.mark.parametrize("dtype", ["float32", "float16", "bfloat16"])
def test_views_of_parameters_that_require_grad(torch, device, dtype):
    dtype = getattr(torch, dtype)
    x = torch.nn.Parameter(torch.randn(70, 40, device=device).to(dtype))[3:].t()
    out = x.new_empty(x.shape)
    softmax[(40,)](x, out, *x.stride(), 67, 128)
    torch.testing.assert_close(out, x.detach().double().softmax(1).to(dtype))


def test_parameters_empty_and_zero_dimensional_tensors(torch, device):
    scalar = torch.nn.Parameter(torch.zeros((), device=device))
    fill[(1,)](scalar, 3.0)
    assert scalar.item() == 3
    empty = torch.zeros(0, device=device)
    add[(1,)](empty, empty, empty, 0)


@pytest.mark.parametrize("dtype", ["float8_e4m3fn", "float8_e5m2"])
def test_fp8_tensors(torch, device, dtype):
    dtype = getattr(torch, dtype)
    x = torch.tensor([[0.5, 8], [-1.5, 8], [3, 8]], device=device).to(dtype)
    out = torch.zeros(2, device=device)
    add[(1,)](x[1], x[2], out, 2)
    assert out.tolist() == [1.5, 16]
    fill[(1,)](x.t()[1, 2], 0.25)
    fill[(1,)](nereid.reinterpret(x[:, 1], tl.uint8), 0)
    assert x.float().tolist() == [[0.5, 0], [-1.5, 8], [3, 0.25]]


def test_other_fp8_formats_are_refused(torch):
    if not hasattr(torch, "float8_e4m3fnuz"):
        pytest.skip("needs a PyTorch with more fp8 formats")
    with pytest.raises(nereid.ArgumentError, match="argument 'out'"):
        fill[(1,)](torch.empty(1, dtype=torch.float8_e4m3fnuz), 1.0)


def test_an_empty_tensor_is_a_placeholder(torch, device):
    x = torch.ones(4, device=device)
    places = ["cpu", "meta", "cuda"] if torch.cuda.is_available() else ["cpu", "meta"]
    for empty in np.zeros(0, np.float32), *(torch.zeros(3, 0, device=each) for each in places):
        out = torch.zeros(4, device=device)
        copy_beside[(1,)](empty, x, out, empty)
        assert out.tolist() == [1] * 4


def test_a_host_launch_leaves_cuda_alone(torch, device, run_python):
    source = """
        import os, sys
        import nereid, nereid.language as tl, numpy as np, torch

        @nereid.jit
        def put(x, y):
            tl.store(x, 1)

        put[(1,)](torch.zeros(1), np.zeros(1))
        if os.fork() == 0:
            x = torch.zeros(1, device=sys.argv[1])
            put[(1,)](x, x)
            os._exit(int(x.item()) + 6)
        print(os.waitstatus_to_exitcode(os.wait()[1]))
    """
    assert run_python(source, device) == "7"


def test_tensors_without_memory_are_refused(torch):
    for tensor in (torch.zeros(1, device="meta"), torch.zeros(1).to_sparse()):
        with pytest.raises(nereid.Error, match="argument 'out'"):
            fill[(1,)](tensor, 1.0)


def test_pytorch_works_with_triton_replaced(torch, run_python):
    # An optimizer's step imports the parts of PyTorch that look for Triton.
    source = """
        import torch
        weight = torch.nn.Parameter(torch.ones(1))
        weight.sum().backward()
        torch.optim.SGD([weight], lr=0.5).step()
        print(weight.item())
    """
    assert run_python(source, flags=("-m", "nereid")) == "0.5"


def test_mixed_devices_name_the_argument(torch, gpu):
    x = torch.zeros(4, device=gpu)
    with pytest.raises(ValueError, match="'y' is on cpu"):
        add[(1,)](x, x.cpu(), x, 4)


def test_pytorch_graphs_capture_a_first_tuned_launch(torch, gpu):
    # A launch on any stream but the current one would escape the capture, or break it.
    kernel = nereid.autotune([nereid.Config({"BLOCK": b}) for b in (32, 256)], key=["n"])(add)
    x, total = torch.ones(1000, device=gpu), torch.zeros(1000, device=gpu)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        kernel[lambda a: (nereid.cdiv(1000, a["BLOCK"]),)](x, total, total, 1000)
    assert total.max().item() == 0
    graph.replay()
    graph.replay()
    assert total.tolist() == [2] * 1000


def test_cupy_launches_go_to_the_current_stream(gpu):
    cupy = pytest.importorskip("cupy")
    x = cupy.arange(128, dtype=cupy.float32)
    out = cupy.zeros_like(x)
    cupy.cuda.Device().synchronize()
    with cupy.cuda.Stream(non_blocking=True) as stream:
        stream.begin_capture()
        add[(2,)](x[28:], x, out, 100)
        graph = stream.end_capture()
        assert not out.get().any()
        graph.launch(stream)
        np.testing.assert_array_equal(out.get()[:100], 2 * np.arange(100) + 28)


def test_a_gpu_kernel_has_ptx_and_registers(torch, gpu):
    compiled = fill[(1,)](torch.zeros(1, device=gpu), 1.0)
    assert ".entry fill" in compiled.asm["ptx"] and compiled.asm["cubin"].startswith(b"\x7fELF")
    assert compiled.n_regs > 0 and compiled.n_spills == 0
    assert fill.warmup(torch.float16, 1.0, grid=(1,)).n_regs > 0


def test_the_real_triton_lives_in_the_same_process(torch, gpu):
    triton = pytest.importorskip("triton")
    real = triton.language

    @triton.jit
    def theirs(out):
        real.store(out, 1)

    @nereid.jit
    def ours(out):
        tl.store(out, tl.load(out) + 2)

    out = torch.zeros(1, device=gpu)
    theirs[(1,)](out)
    ours[(1,)](out)
    assert triton is not nereid and out.item() == 3
