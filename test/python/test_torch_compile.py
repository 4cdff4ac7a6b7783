"""Launches inside `torch.compile`, and through `triton_op`."""

import enum
import random
import sys

import nereid
import nereid.language as tl
import numpy as np
import pytest
from nereid.tools.tensor_descriptor import TensorDescriptor

torch = pytest.importorskip("torch", minversion="2.11")
from torch._dynamo.testing import CompileCounterWithBackend  # noqa: E402
from torch._inductor.utils import run_and_get_code  # noqa: E402
from torch.library import triton_op, wrap_triton  # noqa: E402

pytestmark = pytest.mark.usefixtures("fresh_compiler")


@pytest.fixture
def check(device, backend):
    """Compares results and inputs with eager ones, for each shape. Returns the count of graphs."""

    def run(function, *shapes, dynamic=None, backend=backend):
        counter = CompileCounterWithBackend(backend)
        compiled = torch.compile(function, fullgraph=True, backend=counter, dynamic=dynamic)
        counts = []
        for shape in shapes or [(100,)]:
            x = torch.randn(shape, device=device)
            ours, eager = x.clone(), x.clone()
            torch.testing.assert_close((compiled(ours), ours), (function(eager), eager))
            counts.append(counter.frame_count)
        return counts[-1] - counts[0] + 1  # Dynamo may start its first graph twice.

    return run


@nereid.jit
def scale(x, out, n, factor=2.0, bias=None, BLOCK: tl.constexpr = 64):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    value = factor * tl.load(x + i, i < n)
    if bias is not None:
        value += tl.load(bias + i, i < n)
    tl.store(out + i, value, i < n)


CONFIGS = [nereid.Config({"BLOCK": block}) for block in (16, 64)]
tuned = nereid.autotune(CONFIGS, key=[])(scale)
QUARTER = {"BLOCK": lambda a: nereid.next_power_of_2(nereid.cdiv(a["n"], 4))}


def grid_of(meta):
    return (nereid.cdiv(meta["n"], meta["BLOCK"]),)


def apply(kernel, x, **options):
    out, n = torch.empty_like(x), x.numel()
    kernel[lambda meta: (nereid.cdiv(n, meta["BLOCK"]),)](x, out, n, **options)
    return out


class OwnTuner(nereid.runtime.Autotuner):
    def run(self, *args, **kwargs):
        return self.fn.run(*args, **kwargs, **self.configs[-1].all_kwargs())


class OwnWrapper(nereid.KernelInterface):
    def run(self, *args, **kwargs):
        return self.fn.run(*args, factor=5.0, **kwargs)


def make_config(configs, named, **keywords):
    return [nereid.Config({"BLOCK": 8})]


KERNELS = {
    "plain": scale,
    "tuned": tuned,
    "heuristic": nereid.heuristics(QUARTER)(scale),
    "heuristic above": nereid.heuristics({"factor": lambda a: a["n"] + 0.5})(tuned),
    "heuristic below": nereid.autotune([nereid.Config({"factor": 3.0})], [])(
        nereid.heuristics(QUARTER)(scale)
    ),
    "pruned": nereid.autotune(CONFIGS, [], {"early_config_prune": make_config})(scale),
    "own tuner": OwnTuner(scale, scale.arg_names, CONFIGS, []),
    "own wrapper": OwnWrapper(scale),
}


@pytest.mark.parametrize("name", KERNELS)
def test_each_kind_of_kernel_takes_one_graph_for_many_sizes(check, name):
    kernel = KERNELS[name]
    assert check(lambda x: apply(kernel, x + 1) + 1, 100, 101, 128, dynamic=True) == 1


def test_a_kernel_is_guarded_and_may_be_imported_inside(device, backend):
    def function(kernel, x):
        from nereid import cdiv

        out = torch.empty_like(x)
        kernel[(cdiv(x.numel(), 64),)](x, out, x.numel())
        return out

    compiled = torch.compile(function, fullgraph=True, backend=backend)
    kernels = scale, KERNELS["own wrapper"], nereid.jit(scale.fn), scale
    x = torch.ones(100, device=device)
    assert [compiled(kernel, x).sum().item() for kernel in kernels] == [200, 500, 200, 200]


def test_grids_and_options(check):
    def function(x):
        a, b, c = (torch.zeros_like(x) for _ in range(3))
        scale[(2,)](x, a, 100, bias=None, num_warps=2)
        scale[grid_of](out=b, x=a, n=100, bias=x, BLOCK=32, threads=8)
        scale.run(b, c, 50, factor=x.shape[0], grid=[1, 1], warmup=False)
        scale[(0,)](x, c, 100)
        return c

    check(function)


class Sign(enum.Enum):
    PLUS, MINUS = 1, -1


@nereid.jit
def halve(x):
    return x / 2


@nereid.jit
def assorted(pair, bits, VIA: tl.constexpr, F: tl.constexpr, MODE: tl.constexpr, S: tl.constexpr):
    x, out, n = pair[0], pair[1][0], pair[1][1]
    i = tl.arange(0, pair[1][2])
    value = F(tl.load(x + i, i < n).to(VIA).to(tl.float32)) * S.value
    if MODE == "odd":
        value += tl.load(bits + i, i < n) & 1
    tl.store(out + i, value, i < n)


def test_each_kind_of_argument(check):
    def function(x):
        out = torch.empty_like(x)
        pair = x, (out, x.numel(), tl.constexpr(128))
        assorted[(1,)](pair, nereid.reinterpret(x, tl.int32), tl.float16, halve, "odd", Sign.MINUS)
        return out

    assert check(function, 100, 90, dynamic=True) == 1


def test_numbers_that_change(device, backend):
    x = torch.ones(10, device=device)
    compiled = torch.compile(lambda f: apply(scale, x, factor=f), fullgraph=True, backend=backend)
    for factor in (2, 3, 4, 0.5, 0.25, True):
        assert compiled(factor).tolist() == [factor] * 10
    compiled = torch.compile(
        lambda: apply(scale, x, factor=random.randint(2, 1 << 20)), fullgraph=True, backend=backend
    )
    assert len({compiled()[0].item() for _ in range(3)}) > 1


def test_numbers_that_follow_from_sizes_and_data(check):
    three = np.float32(3)

    def function(x):
        kept = x[x > 0]
        factors = x.numel() > 5, x.numel() ** -0.5, x.sum().item(), three
        return [apply(tuned, kept), *(apply(scale, x, factor=factor) for factor in factors)]

    assert check(function, 100, 110, dynamic=True) == 1


def test_a_launch_in_a_branch(check):
    check(lambda x: torch.cond(x.sum() != 0, lambda x: apply(scale, x), lambda x: x * 3, (x,)))


def set_rows(values):
    values["x"].block_shape = values["out"].block_shape = [values["ROWS"], 8]


@nereid.autotune([nereid.Config({"ROWS": rows}, pre_hook=set_rows) for rows in (2, 4)], key=[])
@nereid.jit
def negate(x, out, ROWS: tl.constexpr):
    at = [tl.program_id(0) * ROWS, 0]
    out.store(at, -x.load(at))


def test_descriptors_and_their_hooks(check):
    def function(x):
        out = torch.empty_like(x)
        a, b = TensorDescriptor.from_tensor(x, [1, 1]), TensorDescriptor.from_tensor(out, [1, 1])
        negate[lambda meta: (nereid.cdiv(x.shape[0], meta["x"].block_shape[0]),)](a, b)
        return out

    assert check(function, (10, 8), (21, 8), dynamic=True) == 1


def test_what_a_hook_writes_counts(check):
    clear = nereid.Config({"BLOCK": 128}, pre_hook=lambda values: values["bias"].fill_(7))
    kernel = nereid.autotune([clear], key=[])(scale)

    def function(x):
        bias = x + 1
        return bias + 0, apply(kernel, x, bias=bias), bias + 0

    check(function)


@nereid.jit
def store_then_load(a, b, out):
    i = tl.arange(0, 8)
    tl.store(a + i, tl.load(a + i) + 1)
    tl.store(out + i, tl.load(b + i) * 2)


ALIASES = {
    "the same": lambda x: (x, x, x[50:]),
    "overlapping": lambda x: (x[4:], x[6:20], x[50:]),
    "rows": lambda x: (x.view(10, 10)[1], x.view(5, 20)[0, 12:], x.view(10, 10)[3]),
    "detached": lambda x: (x[:10], x.detach()[2:], x.detach()[20:]),
    "bits": lambda x: (x[3:], x.view(torch.int16)[6:], x[40:]),
}


@pytest.mark.parametrize("name", ALIASES)
def test_aliases_see_each_others_writes(check, name):
    def function(x):
        y = x * 2
        before = y + 0
        store_then_load[(1,)](*ALIASES[name](x))
        store_then_load[(1,)](*ALIASES[name](y))
        return before, y

    check(function)
    check(lambda x: function(x[7:107]), 120)


# AOTAutograd's cache would give overlapping inputs the graph of separate ones, for any operator.
@torch._functorch.config.patch(enable_autograd_cache=False)
@pytest.mark.parametrize("dynamic", [False, True])
def test_inputs_that_are_views(device, backend, dynamic):
    def function(a, b, out):
        before = a.clone()
        store_then_load[(1,)](a[1:], b, out[2:])
        return before

    compiled = torch.compile(
        function, fullgraph=True, backend=backend if dynamic else "inductor", dynamic=dynamic
    )
    for starts in [(4, 20, 40), (8, 30, 60), (4, 6, 40)]:
        if starts[1] == 6:  # PyTorch doesn't always notice that inputs have come to overlap.
            torch.compiler.reset()
        x = torch.randn(100, device=device)
        eager = x.clone()
        result = compiled(*(x[start : start + 12] for start in starts))
        expected = function(*(eager[start : start + 12] for start in starts))
        torch.testing.assert_close((result, x), (expected, eager))


@nereid.jit
def copy_rows(x, out, x_strides, out_strides):
    row, column = tl.program_id(0), tl.arange(0, 8)
    value = tl.load(x + row * x_strides[0] + column * x_strides[1])
    tl.store(out + row * out_strides[0] + column * out_strides[1], value)


def test_inductor_keeps_the_traced_strides(check):
    def function(x):
        results = []
        for y in ((x + 1).T, (x[0] * 2).expand(8, 8), x.T.contiguous().T, x.repeat(1, 2)[:, ::2]):
            out = torch.empty_like(x).T
            copy_rows[(8,)](y, out, y.stride(), out.stride())
            results.append(out)
        return results

    check(function, (8, 8), backend="inductor")


def test_inductor_copies_nothing(device):
    def function(x, total):
        scale[(2,)](apply(tuned, x), total, 100, bias=total)

    x, total = torch.ones(100, device=device), torch.ones(100, device=device)
    _, (code,) = run_and_get_code(torch.compile(function, fullgraph=True), x, total)
    assert total.tolist() == [5] * 100 and x._version == 0
    call = code[code.index("def call") : code.index("def benchmark")]
    assert call.count("torch.ops.nereid.launch.writing1(") == 2 and call.count("empty_strided") == 1
    assert "_fused" not in code


class Triple(torch.autograd.Function):
    """Like many libraries' functions, it makes its gradient in the place of the one it gets."""

    @staticmethod
    def forward(ctx, x):
        ctx.n = x.numel()
        return apply(tuned, x, factor=3.0)

    @staticmethod
    def backward(ctx, grad):
        grad = grad.contiguous()
        scale[grid_of](grad, grad, ctx.n, 3.0)
        return grad


class InPlace(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        scale[grid_of](x, x, x.numel(), 3.0)
        return x.view_as(x)

    @staticmethod
    def backward(ctx, grad):
        return apply(scale, grad.contiguous(), factor=3.0)


@triton_op("nereid_tests::triple", mutates_args={})
def triple(x: torch.Tensor) -> torch.Tensor:
    return apply(wrap_triton(tuned), x.contiguous(), factor=3.0)


triple.register_autograd(lambda ctx, grad: triple(grad))


@pytest.mark.parametrize("function", [Triple.apply, InPlace.apply, triple])
def test_gradients(device, backend, function):
    def loss(x):
        return function(x * 2).square().sum()

    for run in (loss, torch.compile(loss, fullgraph=True, backend=backend, dynamic=True)):
        for size in (100, 150):
            x = torch.randn(size, device=device, requires_grad=True)
            run(x).backward()
            torch.testing.assert_close(x.grad, 72 * x.detach())


@triton_op("nereid_tests::double_", mutates_args={"x"})
def double_(x: torch.Tensor) -> None:
    wrap_triton(KERNELS["heuristic"])[grid_of](x, x, x.numel())


def test_an_operator_that_mutates(check, device):
    assert check(lambda x: (double_(x), x + 1)[1], 100, 110, dynamic=True) == 1
    torch.library.opcheck(triple, (torch.randn(10, device=device, requires_grad=True),))
    assert triple(torch.empty(5, device="meta")).is_meta


def test_wrap_triton_alone(check, device):
    def function(x):
        return apply(wrap_triton(scale), x)

    check(function)
    x = torch.ones(10, device=device)
    assert torch.fx.experimental.proxy_tensor.make_fx(function)(x)(x + 1).tolist() == [4] * 10


def test_inference_mode(check):
    def function(x):
        y = triple(x)
        store_then_load[(1,)](y[4:], y[6:20], y[50:])
        return y

    with torch.inference_mode():
        check(function)


@pytest.mark.parametrize("strict", [False, True])
def test_export_takes_an_operator_and_refuses_a_launch(tmp_path, strict):
    def export(function):
        module = type("Module", (torch.nn.Module,), {"forward": lambda self, x: function(x)})
        return torch.export.export(module(), (torch.ones(10),), strict=strict)

    torch.export.save(export(triple), tmp_path / "program.pt2")
    program = torch.export.load(tmp_path / "program.pt2").run_decompositions()
    assert program.module()(torch.ones(10)).tolist() == [3] * 10
    for launch in (lambda x: apply(scale, x), lambda x: apply(wrap_triton(scale), x)):
        with pytest.raises(Exception, match=r"triton_op|custom op"):
            export(launch)


TARGET = 0


@nereid.jit
def mark(a, b):
    if TARGET == 0:
        tl.store(a, 1)
    else:
        tl.store(b, 1)


def test_a_changed_capture_is_traced_again(check, monkeypatch, device, backend):
    def function(x):
        a, b = x + 1, x + 2
        mark[(1,)](a, b)
        return a, b

    compiled = torch.compile(function, fullgraph=True, backend=backend)
    x = torch.full([1], 5.0, device=device)
    assert torch.cat(compiled(x)).tolist() == [1, 7]
    monkeypatch.setattr(sys.modules[__name__], "TARGET", 1)
    assert torch.cat(compiled(x)).tolist() == [6, 1]


def test_a_graph_without_guards_refuses_new_writes(monkeypatch):
    def function(a, b):
        wrap_triton(mark)[(1,)](a, b)

    graph = torch.fx.experimental.proxy_tensor.make_fx(function)(torch.ones(1), torch.ones(1))
    monkeypatch.setattr(sys.modules[__name__], "TARGET", 1)
    with pytest.raises(nereid.InvalidValueError, match="now writes to another argument"):
        graph(torch.ones(1), torch.ones(1))


def test_a_mistake_is_reported_as_it_is_eagerly():
    def compiled(**options):
        function = torch.compile(apply, fullgraph=True, backend="aot_eager")
        return function(scale, torch.ones(4), **options)

    with pytest.raises(nereid.CompilationError, match="tl.arange"):
        compiled(BLOCK=3)
    with pytest.raises(nereid.ArgumentError, match="unexpected keyword argument 'absent'"):
        compiled(absent=1)


def test_what_cannot_be_traced_breaks_the_graph():
    class Raw:
        dtype = torch.float32

        def data_ptr(self):
            return out.data_ptr()

    def function(x, raw):
        scale[(1,)](x + 1, raw, 4)
        return x + 2

    out = torch.zeros(4)
    assert torch.compile(function, backend="aot_eager")(torch.ones(4), Raw()).tolist() == [3] * 4
    assert out.tolist() == [4] * 4


def test_cuda_graphs_replay_launches(gpu):
    def loss(x):
        return triple(Triple.apply(apply(KERNELS["heuristic"], x.detach()) * x)).sum()

    compiled = torch.compile(loss, fullgraph=True, mode="reduce-overhead")
    launches = []
    for _ in range(4):
        x = torch.randn(1000, device=gpu, requires_grad=True)
        with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CPU]) as profile:
            compiled(x).backward()
        torch.testing.assert_close(x.grad, 18 * x.detach())
        launches.append(sum(event.name == "nereid::launch" for event in profile.events()))
    assert launches[0] > 0 and launches[-1] == 0


PROGRAM = """
    import sys
    import triton, triton.language as tl

    FORWARD, BACKWARD = (tl.constexpr(int(word)) for word in sys.argv[2:])

    @triton.jit
    def forward(x, out):
        tl.store(out, FORWARD * tl.load(x))

    @triton.jit
    def backward(x, out):
        tl.store(out, BACKWARD * tl.load(x))

    import torch

    def apply(kernel, x):
        out = torch.empty_like(x)
        kernel[(1,)](x, out)
        return out

    @torch.library.triton_op("program::op", mutates_args={})
    def op(x: torch.Tensor) -> torch.Tensor:
        return apply(torch.library.wrap_triton(forward), x)

    op.register_autograd(lambda ctx, grad: apply(torch.library.wrap_triton(backward), grad))
    x = torch.ones(1, device=sys.argv[1], requires_grad=True)
    y = torch.compile(op, fullgraph=True)(x)
    y.backward()
    z = torch.compile(lambda x: apply(forward, x), fullgraph=True)(x.detach())
    hits = torch._dynamo.utils.counters["inductor"]["fxgraph_cache_hit"]
    print(int(y), int(x.grad), int(z), hits)
"""


def test_caches_on_disk_follow_the_kernels(run_python, tmp_path, device):
    options = {"flags": ("-m", "nereid"), "TORCHINDUCTOR_CACHE_DIR": str(tmp_path / "cache")}
    assert run_python(PROGRAM, device, "2", "3", **options) == "2 3 2 0"
    assert run_python(PROGRAM, device, "2", "5", **options) == "2 5 2 2"
