"""Programs that run as loops on the plain CPU, at each level of x86-64."""

import ctypes
import mmap
import os
import threading
import time

import nereid as triton
import nereid.language as tl
import numpy as np
import pytest


@pytest.fixture(params=["x86-64", "x86-64-v3", "x86-64-v4"])
def level(request, monkeypatch):
    monkeypatch.setenv("NEREID_EMULATE", request.param)
    try:
        apply[(1,)](x := np.zeros(1024, np.float32), x, tl.abs)
    except ValueError as error:
        pytest.skip(str(error))


def random(*shape, dtype=np.float32):
    return np.random.default_rng(0).standard_normal(shape).astype(dtype)


@triton.jit
def apply(x, out, F: tl.constexpr):
    at = tl.program_id(0) * 1024 + tl.arange(0, 1024)
    tl.store(out + at, F(tl.load(x + at)))


@triton.jit
def each_kind(x, out, N: tl.constexpr):
    at = tl.arange(0, N)[:, None] * 32 + tl.arange(0, 32)[None, :]
    values = tl.load(x + at, at < N * 31, 0)
    mixed = tl.cumsum(values, 0) * tl.exp(values - tl.max(values, 1)[:, None])
    tl.store(out + at, tl.dot(mixed, tl.dot(tl.trans(values), values)) + tl.sum(values))


@pytest.mark.parametrize("options", [{}, {"threads": 4}])
def test_code_does_not_grow_with_the_block(options):
    x = np.zeros(32 << 15, np.float32)
    small, large = (each_kind[(1,)](x, x.copy(), n, **options) for n in (1 << 9, 1 << 15))
    assert large.threads == options.get("threads", 1)
    assert len(large.kernel) < 1.5 * len(small.kernel)


def test_a_block_may_be_larger_than_a_stack():
    x = random(1 << 15, 32) / 64
    each_kind[(1,)](x, out := np.empty_like(x), len(x))
    x = np.where(np.arange(x.size).reshape(x.shape) < len(x) * 31, x, 0).astype(np.float64)
    expected = (x.cumsum(0) * np.exp(x - x.max(1, keepdims=True))) @ (x.T @ x) + x.sum()
    np.testing.assert_allclose(out, expected, atol=1e-3)


@pytest.mark.parametrize("name, ulps", [("exp", 1.25), ("exp2", 1.25), ("log", 1), ("log2", 2)])
def test_functions_are_right_for_floats_of_every_size(level, name, ulps):
    x = (np.arange(1 << 20, dtype=np.uint32) * 4097).view(np.float32)
    x[:8] = -0.0, 0, 1, 2, np.inf, -np.inf, 88.72283, -103.5
    apply[(len(x) // 1024,)](x, out := np.empty_like(x), getattr(tl, name))
    with np.errstate(all="ignore"):
        exact = getattr(np, name)(x.astype(np.float64))
        nearest = exact.astype(np.float32)
    finite = np.isfinite(nearest)
    assert (abs(out[finite] - exact[finite]) <= ulps * np.spacing(abs(nearest[finite]))).all()
    np.testing.assert_array_equal(out[~finite], nearest[~finite])
    np.testing.assert_array_equal(out[:2], nearest[:2])


@triton.jit
def convert(x, out):
    at = tl.program_id(0) * 1024 + tl.arange(0, 1024)
    tl.store(out + at, tl.load(x + at))


def test_halves_convert_as_in_numpy(level):
    halves = np.arange(1 << 16, dtype=np.uint16).view(np.float16)
    convert[(64,)](halves, wide := np.empty(1 << 16, np.float32))
    np.testing.assert_array_equal(wide, halves.astype(np.float32))
    ties = (wide.view(np.uint32)[:, None] + np.uint32([0, 0xFFF, 0x1000, 0x1001])).view(np.float32)
    convert[(256,)](ties, back := np.empty(ties.shape, np.float16))
    with np.errstate(all="ignore"):
        np.testing.assert_array_equal(back, ties.astype(np.float16))


@triton.jit
def extremes(x, out):
    values = tl.load(x + tl.program_id(0) * 256 + tl.arange(0, 256))
    tl.store(out + 2 * tl.program_id(0) + tl.arange(0, 2), tl.join(tl.min(values), tl.max(values)))


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_extremes_skip_nans_and_order_zeros(level, dtype):
    x = np.full((4, 256), np.nan, dtype)
    x[:, ::3] *= -1
    x[0, 5], x[0, 200], x[1, 7], x[1, 100], x[2, 255] = -3, -2, 0.0, -0.0, -np.inf
    extremes[(4,)](x, out := np.ones((4, 2), dtype))
    np.testing.assert_array_equal(out, [[-3, -2], [0, 0], [-np.inf, -np.inf], [np.nan, np.nan]])
    assert np.signbit(out[1]).tolist() == [True, False]


@triton.jit
def store_first(x, out, COUNT: tl.constexpr, BLOCK: tl.constexpr):
    at = tl.arange(0, BLOCK)
    tl.store(out + at, tl.load(x + at), at < COUNT)


@pytest.mark.parametrize("dtype", [np.int8, np.int16, np.int32])
@pytest.mark.parametrize("count, block", [(1, 2), (1, 8), (9, 32), (17, 32), (33, 64)])
def test_a_narrowed_store_with_one_lane_on_writes_one_element(level, dtype, count, block):
    x, out = np.arange(64, dtype=np.int64), np.full(64, -1, dtype)
    store_first[(1,)](x, out, count, block)
    assert out.tolist() == [*range(count)] + [-1] * (64 - count)


@pytest.fixture
def at_page_end():
    """Copies an array to the end of the memory that may be touched."""

    def copy(array):
        size = -(-array.nbytes // mmap.PAGESIZE) * mmap.PAGESIZE
        memory = np.frombuffer(mmap.mmap(-1, size + mmap.PAGESIZE), np.uint8)
        fence = ctypes.c_void_p(memory.ctypes.data + size)
        assert ctypes.CDLL(None).mprotect(fence, ctypes.c_size_t(mmap.PAGESIZE), 0) == 0
        placed = memory[size - array.nbytes : size].view(array.dtype).reshape(array.shape)
        placed[...] = array
        return placed

    return copy


@triton.jit
def look_up(out, ids, table, width):
    at = tl.arange(0, 64)
    row = tl.load(table + tl.load(ids + tl.program_id(0)) * width + at, at < width)
    tl.store(out + tl.program_id(0) * width + at, row, at < width)


@pytest.mark.parametrize("dtype", [np.int8, np.float16, np.float32, np.float64])
def test_neither_masks_nor_prefetches_touch_the_next_page(level, at_page_end, dtype):
    table, ids = at_page_end(10 * random(9, 37).astype(dtype)), at_page_end(np.arange(702) % 9)
    look_up[(len(ids),)](out := at_page_end(np.zeros((702, 37), dtype)), ids, table, 37)
    np.testing.assert_array_equal(out, table[ids])


@triton.jit
def carry(x, out, turns):
    at = tl.arange(0, 64)[:, None] * 64 + tl.arange(0, 64)[None, :]
    a, b, c = tl.load(x + at), tl.load(x + at) + 1, tl.zeros((64, 64), tl.float32)
    for turn in range(turns):
        before = c % 3
        c = tl.dot(a % 2, b % 2, c % 5)
        if turn % 2 == 0:
            c = tl.trans(c) + before
        a, b = b, (tl.trans(b) + a + before) % 7
    while tl.max(a) > 0:
        a, c = tl.trans(a) - 1, c + a
    tl.store(out + at, a + 10 * b + 100 * c)


def test_carried_blocks_are_all_read_before_any_is_written(level):
    x = np.random.default_rng(0).integers(0, 7, (64, 64)).astype(np.float32)
    carry[(1,)](x, out := np.empty_like(x), 5)
    a, b, c = x, x + 1, 0 * x
    for turn in range(5):
        before, c = c % 3, (a % 2) @ (b % 2) + c % 5
        c = c.T + before if turn % 2 == 0 else c
        a, b = b, (b.T + a + before) % 7
    while a.max() > 0:
        a, c = a.T - 1, c + a
    np.testing.assert_array_equal(out, a + 10 * b + 100 * c)


@triton.jit
def sums(x, scans, totals, AXIS: tl.constexpr, REVERSE: tl.constexpr):
    at = tl.arange(0, 256)[:, None] * 128 + tl.arange(0, 128)[None, :]
    values = tl.load(x + at)
    tl.store(scans + at, tl.cumsum(values, AXIS, REVERSE))
    tl.store(totals + tl.arange(0, 128 << AXIS), tl.sum(values, AXIS))


@pytest.mark.parametrize("axis, reverse", [(0, False), (1, False), (1, True)])
def test_reproducible_sums_and_scans_have_a_gpus_bits(level, monkeypatch, axis, reverse):
    def run():
        outputs = np.zeros((256, 128), np.float32), np.zeros(256, np.float32)
        sums[(1,)](random(256, 128), *outputs, axis, reverse)
        return [output.tobytes() for output in outputs]

    triton.set_reproducible(True)
    try:
        looped = run()
        monkeypatch.setenv("NEREID_EMULATE", "sm_80")
        assert looped == run()
    finally:
        triton.set_reproducible(False)


@triton.jit
def chain(totals, flags):
    own = tl.program_id(0)
    while tl.atomic_add(flags + own, 0) == 0:
        pass
    at = own * 64 + tl.arange(0, 64)
    tl.store(totals + 64 + at, tl.load(totals + at) + 1)
    tl.atomic_xchg(flags + own + 1, 1)


def test_each_program_may_wait_for_the_one_before_it():
    totals, flags = np.zeros((5001, 64), np.int32), np.zeros(5001, np.int32)
    flags[0] = 1
    chain[(5000,)](totals, flags)
    assert (totals == np.arange(5001)[:, None]).all()


@triton.jit
def add_levels(levels, out, turns, BLOCK: tl.constexpr):
    total = tl.zeros((1,), tl.float64)
    for _ in range(turns):
        total += tl.load(levels + tl.arange(0, 1) if BLOCK else levels, cache_modifier=".cv")
    tl.store(out, tl.sum(total))


@pytest.mark.parametrize("is_block", [False, True])
def test_a_load_that_skips_the_cache_is_made_in_each_turn(is_block):
    levels, out, turns = np.zeros(1), np.zeros(1), 1 << 26
    add_levels[(1,)](levels, out, 16, is_block)
    # Only a change that comes while the loop runs gives a sum between the extremes.
    for _ in range(20):
        levels[0] = 0
        (change := threading.Timer(0.02, levels.fill, [1])).start()
        add_levels[(1,)](levels, out, turns, is_block)
        change.join()
        if 0 < out[0] < turns:
            break
    assert 0 < out[0] < turns


@triton.jit
def chains(x, out, STEPS: tl.constexpr):
    at = tl.arange(0, 256)
    joined = mixed = at
    for k in tl.static_range(STEPS):
        joined = tl.load(x + at + k, at % STEPS == k, other=joined)
        turned = mixed.reshape(64, 2, 2).permute(0, 2, 1).reshape(256)
        mixed = mixed.reshape(2, 128).trans().reshape(256) + turned
    tl.store(out + at, joined + mixed)


def test_code_grows_no_faster_than_chains_of_loads_and_transposes():
    x, out = np.arange(300, dtype=np.int32), np.zeros(256, np.int32)
    short, long = (len(chains[(1,)](x, out, steps).kernel) for steps in (6, 12))
    assert long < 4 * short
    at = mixed = np.arange(256)
    for _ in range(12):
        mixed = mixed.reshape(2, 128).T.ravel() + mixed.reshape(64, 2, 2).swapaxes(1, 2).ravel()
    np.testing.assert_array_equal(out, at + at % 12 + mixed)


@triton.jit
def halve(x):
    return x * 0.5


def test_helper_threads_round_as_their_caller_does():
    torch = pytest.importorskip("torch")
    x = np.full(1 << 22, 1e-39, np.float32)
    try:
        for flushes in (True, False, True, False):
            torch.set_flush_denormal(flushes)
            apply[(len(x) // 1024,)](x, out := np.empty_like(x), halve)
            assert np.count_nonzero(out.view(np.int32)) == (0 if flushes else len(x))
    finally:
        torch.set_flush_denormal(False)


@triton.jit
def transpose(x, out, rows, columns, STORES: tl.constexpr):
    i, j = tl.arange(0, 64)[:, None], tl.arange(0, 32)[None, :]
    inside, along, down = (i < rows) & (j < columns), i * columns + j, j * rows + i
    values = tl.load(x + (along if STORES else down), inside)
    tl.store(out + (down if STORES else along), values, inside)


@pytest.mark.parametrize("dtype", [np.int8, np.float16, np.float64])
@pytest.mark.parametrize("stores", [False, True])
def test_a_block_is_transposed_on_its_way_in_or_out(level, at_page_end, dtype, stores):
    x = at_page_end((30 * random(*((53, 27) if stores else (27, 53)))).astype(dtype))
    transpose[(1,)](x, out := at_page_end(np.zeros_like(x).T.copy()), 53, 27, stores)
    np.testing.assert_array_equal(out, x.T)


def test_helper_threads_end_when_there_is_no_work():
    def settle():
        counts = [None, len(os.listdir("/proc/self/task"))]
        while counts[-1] != counts[-2]:
            time.sleep(0.5)
            counts.append(len(os.listdir("/proc/self/task")))
        return counts[-1]

    x = random(1 << 22)
    apply[(1,)](x, x, tl.abs)
    before = settle()
    for _ in range(3):
        apply[(len(x) // 1024,)](x, x, tl.abs)
    assert settle() <= before
    assert (x >= 0).all()
