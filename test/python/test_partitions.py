"""Streams that have only a part of the GPU."""

import nereid
import nereid.language as tl
import pytest

torch = pytest.importorskip("torch")


@pytest.fixture(scope="module")
def contexts():
    return {}


@pytest.fixture
def part(gpu, contexts):
    """A stream on 16 multiprocessors, which hold no cluster of 16 thread blocks."""
    green = pytest.importorskip("torch.cuda.green_contexts")
    if not contexts:
        torch.zeros(1, device=gpu)
        contexts[16] = green.GreenContext.create(16, 0)
    return contexts[16].Stream()


@nereid.jit
def center(x, out, WIDTH: tl.constexpr):
    i = tl.program_id(0) * WIDTH + tl.arange(0, WIDTH)
    row = tl.load(x + i)
    tl.store(out + i, row - tl.max(row))


@pytest.mark.parametrize("first", ["whole", "part"])
@pytest.mark.parametrize("how", ["untuned", "tuned", "threads"])
def test_a_cluster_that_does_not_fit_gives_way(part, how, first):
    # A kernel of its own, so that nothing is remembered from another case.
    kernel, options = nereid.jit(center.fn), {"threads": 2048} if how == "threads" else {}
    if how == "tuned":
        kernel = nereid.autotune([nereid.Config({}, num_warps=len(first))], [])(kernel)
    x = torch.randn(4, 1 << 17, device="cuda")
    streams, mappings = {"whole": torch.cuda.current_stream(), "part": part}, {}
    for name in (first, *streams):
        out = torch.zeros_like(x)
        torch.cuda.synchronize()
        with torch.cuda.stream(streams[name]):
            mappings[name] = kernel[(4,)](x, out, 1 << 17, **options).mapping
        streams[name].synchronize()
        assert torch.equal(out, x - x.amax(1, keepdim=True))
    assert "cluster of 16" not in mappings["part"]
    assert how == "tuned" or "cluster of 16" in mappings["whole"]


def test_a_first_launch_on_a_part_can_be_captured(part):
    x = torch.randn(4, 1 << 17, device="cuda")
    out, graph = torch.zeros_like(x), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=part):
        nereid.jit(center.fn)[(4,)](x, out, 1 << 17)
    graph.replay()
    torch.cuda.synchronize()
    assert torch.equal(out, x - x.amax(1, keepdim=True))


@nereid.jit
def meet(x, gate, WIDTH: tl.constexpr):
    row = x + tl.program_id(0) * WIDTH + tl.arange(0, WIDTH)
    values = tl.load(row)
    tl.atomic_add(gate, 1)
    while tl.atomic_add(gate, 0) < tl.num_programs(0):
        pass
    tl.store(row, values + 1)


def test_a_grid_barrier_fits_the_part_that_it_is_sized_for(part):
    x = torch.zeros(16 * 16, 4096, device="cuda")
    for stream in torch.cuda.current_stream(), part:
        gate = torch.zeros(1, dtype=torch.int32, device="cuda")
        torch.cuda.synchronize()
        with torch.cuda.stream(stream):
            meet[(len(x),)](x, gate, 4096)
        stream.synchronize()
    assert (x == 2).all()
