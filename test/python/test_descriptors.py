"""Tensor descriptors in kernels, on each device. Slices of PyTorch's tensors are the reference."""

import itertools
import math
import mmap

import nereid
import nereid.language as tl
import pytest
from nereid.tools.tensor_descriptor import TensorDescriptor

torch = pytest.importorskip("torch")


def counting(*shape, dtype=torch.float32, device="cpu"):
    return (torch.arange(math.prod(shape)) % 120 + 1).reshape(shape).to(dtype).to(device)


def places(shape, offsets, block):
    """Each index in the block whose element is inside the array, with its index there."""
    for index in itertools.product(*map(range, block)):
        at = tuple(i + offset for i, offset in zip(index, offsets, strict=True))
        if all(0 <= i < size for i, size in zip(at, shape, strict=True)):
            yield index, at


def window(x, offsets, block, padding=0):
    x, result = x.cpu().double(), torch.full(block, padding, dtype=torch.float64)
    for index, at in places(x.shape, offsets, block):
        result[index] = x[at]
    return result


def assert_equal(actual, expected):
    torch.testing.assert_close(
        actual.cpu().double(), expected.cpu().double(), rtol=0, atol=0, equal_nan=True
    )


@nereid.jit
def move(source, target, from_offsets, to_offsets):
    target.store(to_offsets, source.load(from_offsets))


@nereid.jit
def describe_and_move(x, y, offsets, BLOCK: tl.constexpr, PADDING: tl.constexpr):
    source = tl.make_tensor_descriptor(x[0], x[1], x[2], BLOCK, PADDING)
    target = tl.make_tensor_descriptor(base=y[0], shape=y[1], strides=y[2], block_shape=BLOCK)
    tl.store_tensor_descriptor(target, offsets[1], tl.load_tensor_descriptor(source, offsets[0]))


@pytest.fixture(params=["kernel", "host"])
def move_block(request):
    """Copies a block from one tensor to another, through descriptors that either side makes."""

    def launch(x, from_offsets, y, to_offsets, block, padding="zero"):
        if request.param == "host":
            source = TensorDescriptor.from_tensor(x, block, padding)
            move[(1,)](source, TensorDescriptor.from_tensor(y, block), from_offsets, to_offsets)
        else:
            arrays = [(t, tuple(t.shape), t.stride()) for t in (x, y)]
            describe_and_move[(1,)](*arrays, (from_offsets, to_offsets), block, padding)

    return launch


@pytest.mark.parametrize("rank", [1, 2, 3, 4, 5])
@pytest.mark.parametrize("corner", [-1, 2])
def test_loads_pad_and_stores_clip_at_every_edge(device, move_block, rank, corner):
    shape, block = (3, 3, 3, 5, 7)[-rank:], (2, 2, 2, 4, 8)[-rank:]
    offsets, origin = (corner,) * rank, (0,) * rank
    # Neither the base nor a stride is aligned, and there are elements all round the view.
    whole = counting(*(size + 2 for size in shape), device=device)
    x, out = whole[(slice(1, -1),) * rank], torch.ones(block, device=device)
    move_block(x, offsets, out, origin, block)
    assert_equal(out, window(x, offsets, block))

    values, expected = -counting(*block), whole.cpu().clone()
    for index, at in places(shape, offsets, block):
        expected[tuple(i + 1 for i in at)] = values[index]
    move_block(values.to(device), origin, x, offsets, block)
    assert_equal(whole, expected)


@pytest.mark.parametrize(
    "name",
    "bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float8_e4m3fn float8_e5m2 float16 "
    "bfloat16 float32 float64".split(),
)
def test_every_dtype_with_its_paddings(device, move_block, name):
    if not hasattr(torch, name):
        pytest.skip(f"this PyTorch has no {name}")
    dtype = getattr(torch, name)
    # The rows are aligned, and end within a wide access.
    x = counting(5, 32, dtype=dtype, device=device)[:, :27]
    for padding, value in [("zero", 0), ("nan", math.nan)][: 1 + dtype.is_floating_point]:
        out = counting(8, 32, dtype=dtype, device=device)
        move_block(x, (-1, 0), out, (0, 0), (8, 32), padding)
        assert_equal(out, window(x, (-1, 0), (8, 32), value))


def test_a_store_converts_and_an_empty_array_is_all_padding(device, move_block):
    out = torch.ones(4, 4, dtype=torch.int8, device=device)
    move_block(counting(4, 4, device=device) + 0.5, (0, 0), out, (0, 0), (4, 4))
    assert_equal(out, counting(4, 4))
    move_block(torch.empty(0, 4, device=device), (0, 0), out, (0, 0), (4, 4))
    assert not out.any()


@pytest.mark.parametrize("far", [2**31 - 2, -(2**31), 2**32, 2**63 - 2, -(2**63)])
def test_far_offsets_never_wrap_into_the_array(device, move_block, far):
    out = torch.ones(4, 4, device=device)
    move_block(counting(4, 4, device=device), (far, 0), out, (0, 0), (4, 4))
    assert not out.any()


@pytest.mark.parametrize("shape", [(2**32 + 64,), (2**16 + 1, 2**16)])
def test_elements_past_32_bits(device, move_block, shape):
    size = math.prod(shape)
    if device == "cpu":  # Only the pages that are touched take memory.
        flat = torch.frombuffer(mmap.mmap(-1, size, flags=mmap.MAP_PRIVATE), dtype=torch.uint8)
    else:
        flat = torch.empty(size, dtype=torch.uint8, device=device)
    x, block = flat.view(shape), (1, 32)[-len(shape) :]
    offsets, origin = (*(n - 1 for n in shape[:-1]), shape[-1] - 16), (0,) * len(shape)
    values = counting(*block, dtype=torch.uint8, device=device)
    move_block(values, origin, x, offsets, block)
    assert flat[-16:].tolist() == list(range(1, 17))
    flat[-16:] += 100
    move_block(x, offsets, values, origin, block)
    assert values.flatten().tolist() == list(range(101, 117)) + [0] * 16


def test_a_run_time_last_stride_counts_like_any_other(device):
    x, out = counting(8, 4, device=device).T, torch.zeros(4, 8, device=device)
    arrays = [(t, (4, 8), t.stride()) for t in (x, out)]
    describe_and_move[(1,)](*arrays, ((0, 0), (0, 0)), (4, 8), "zero")
    assert_equal(out, x)


@nereid.jit
def combine(total, parts, OPERATION: tl.constexpr):
    part = parts.load([tl.program_id(0), 0, 0]).reshape(total.block_shape)
    getattr(total, "atomic_" + OPERATION)([-1, 0], part)


@pytest.mark.parametrize(
    "operation, name",
    [
        *itertools.product(["add", "min", "max"], ["float16", "bfloat16", "float32", "int32"]),
        *itertools.product(["and", "or", "xor"], ["int32", "int64"]),
    ],
)
def test_atomics_from_many_programs(device, operation, name):
    dtype, random = getattr(torch, name), torch.Generator().manual_seed(0)
    parts = torch.randint(-9, 10, (12, 4, 16), generator=random).to(dtype)
    expected = torch.randint(-9, 10, (4, 16), generator=random).to(dtype)
    whole = expected.to(device, copy=True)
    total = TensorDescriptor.from_tensor(whole[:, :13], [4, 16])
    combine[(12,)](total, TensorDescriptor.from_tensor(parts.to(device), [1, 4, 16]), operation)

    functions = {"add": torch.add, "min": torch.minimum, "max": torch.maximum}
    function = functions.get(operation) or getattr(torch, f"bitwise_{operation}")
    for part in parts:
        expected[:3, :13] = function(expected[:3, :13], part[1:, :13])
    assert_equal(whole, expected)


def test_unsigned_extremes(device):
    total = torch.tensor([[1, -1]], dtype=torch.int32, device=device)
    parts = torch.tensor([[[0, 0], [-2, 2]]], dtype=torch.int32, device=device)
    views = [nereid.reinterpret(t, tl.uint32) for t in (total, parts)]
    blocks = [2, 2], [1, 2, 2]
    combine[(1,)](*map(TensorDescriptor.from_tensor, views, blocks), "max")
    assert total.tolist() == [[-2, -1]]


def test_gather_and_scatter(device):
    @nereid.jit
    def shuffle(source, target, from_rows, to_rows, column):
        i = tl.arange(0, 8)
        target.scatter(source.gather(tl.load(from_rows + i), column), tl.load(to_rows + i), -2)

    x, out = counting(6, 20, device=device), torch.full((8, 12), -1.0, device=device)
    from_rows, to_rows = [5, 0, -1, 6, 2, 2, 3, 1], [0, 6, 1, 2, 4, -1, 7, 3]
    shuffle[(1,)](
        TensorDescriptor.from_tensor(x, [1, 16], "nan"),
        TensorDescriptor.from_tensor(out[:7], [1, 16]),
        torch.tensor(from_rows, dtype=torch.int32, device=device),
        torch.tensor(to_rows, device=device),
        7,
    )
    expected = torch.full((8, 12), -1.0)
    for source, target in zip(from_rows, to_rows, strict=True):
        if 0 <= target < 7:
            expected[target] = window(x, (source, 9), (1, 12), math.nan)
    assert_equal(out, expected)


@nereid.jit
def row_of(x, n, PADDING: tl.constexpr = "zero"):
    return tl.make_tensor_descriptor(x, [n], [1], [8], PADDING)


@nereid.jit
def longer_of(a, b):
    if a.shape[0] > b.shape[0]:
        return a
    return b


@pytest.mark.parametrize("n", [3, 7])
def test_branches_choose_among_descriptors(device, n):
    @nereid.jit
    def choose(given, x, n, out):
        # They differ in their bases, their paddings and the types of their sizes.
        made = row_of(x, n.to(tl.int64), "nan")
        chosen = given
        if n > 5:
            chosen = made
        choices = chosen, made if n > 5 else given, longer_of(given, made)
        for i in tl.static_range(3):
            row_of(out + 8 * i, 8).store([0], choices[i].load([0]))

    a, b = counting(5, device=device), -counting(n, device=device)
    out = torch.zeros(3, 8, device=device)
    choose[(1,)](TensorDescriptor.from_tensor(a, [8]), b, n, out)
    expected = window(b, [0], [8], math.nan) if n > 5 else window(a, [0], [8])
    assert_equal(out, expected.expand(3, 8))


@pytest.mark.parametrize("turns", [0, 1, 4])
def test_loops_carry_and_make_descriptors(device, turns):
    @nereid.jit
    def walk(x, y, out, turns):
        row = row_of(x, 8)
        for i in range(turns):
            row = row_of(x + 8 * (i + 1), row.shape[0].to(tl.int64) - 1)
        row_of(out, 8).store([0], row.load([0]))

        pair = row_of(y, 8), row_of(y + 8, 8)
        while turns > 0:
            pair[1].store([0], pair[0].load([-1]) + 1)
            pair = pair[1], pair[0]
            turns -= 1
        row_of(out + 8, 8).store([0], pair[0].load([0]))

    x, y = counting(5, 8, device=device), counting(2, 8, device=device)
    out = torch.zeros(2, 8, device=device)
    walk[(1,)](x, y, out, turns)
    shifted = counting(8)
    for _ in range(turns):
        shifted = window(shifted, [-1], [8]) + 1
    assert_equal(out, torch.stack([window(x[turns, : 8 - turns], [0], [8]), shifted.double()]))


def test_a_graph_captures_a_tuned_launch_with_descriptors(gpu):
    def set_block(arguments):
        arguments["x"].block_shape = [arguments["BLOCK"]]

    @nereid.autotune([nereid.Config({"BLOCK": b}, pre_hook=set_block) for b in (32, 256)], key=[])
    @nereid.jit
    def increment(x, BLOCK: tl.constexpr):
        at = [tl.program_id(0) * BLOCK]
        x.store(at, x.load(at) + 1)

    x, graph = torch.zeros(1000, device=gpu), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        increment[lambda a: (nereid.cdiv(1000, a["BLOCK"]),)](TensorDescriptor.from_tensor(x, [1]))
    assert not x.any()
    graph.replay()
    graph.replay()
    assert x.tolist() == [2] * 1000


def test_a_hook_sets_the_block_shapes_of_each_config(device):
    seen = []

    def set_blocks(arguments):
        seen.append(arguments["ROWS"])
        for tiles in arguments["source"], arguments["more"][1][0]:
            tiles.block_shape = [arguments["ROWS"], 16]

    @nereid.autotune([nereid.Config({"ROWS": r}, pre_hook=set_blocks) for r in (2, 8, 4)], key=[])
    @nereid.heuristics({"SEEN": lambda arguments: arguments["source"].block_shape[0]})
    @nereid.jit
    def accumulate(source, more, ROWS: tl.constexpr, SEEN: tl.constexpr):
        tl.static_assert(source.block_shape == (ROWS, 16) and SEEN == ROWS)
        scale, (target,) = more
        at = [tl.program_id(0) * ROWS, 0]
        target.store(at, target.load(at) + scale * source.load(at))

    x, total = counting(37, 12, device=device), torch.zeros(37, 12, device=device)

    def arguments():
        source, target = (TensorDescriptor.from_tensor(t, [1, 1]) for t in (x, total))
        return source, (2, (target,))

    def grid(values):
        return (nereid.cdiv(37, values["source"].block_shape[0]),)

    accumulate[grid](*arguments())
    assert_equal(total, 2 * x)  # No trial has added to it.
    trials = accumulate.tuning.trials
    assert {trial.config for trial in trials} == {0, 1, 2}
    assert all(trial.microseconds > 0 for trial in trials)

    seen.clear()
    compiles = nereid.counters().compiles
    accumulate[grid](*arguments())
    assert_equal(total, 4 * x)
    assert seen == [accumulate.best_config.kwargs["ROWS"]]
    assert nereid.counters().compiles == compiles
    assert len(accumulate.warmup(*arguments(), grid=grid)) == 3
