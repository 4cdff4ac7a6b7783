"""`tl.inline_asm_elementwise`, against NumPy. All but its refusals need a GPU."""

import nereid
import nereid.language as tl
import numpy as np
import pytest

RANDOM = np.random.default_rng(0)
TEAMS = [1, 4, 32, 128, 512]


@pytest.fixture
def on_gpu(gpu):
    torch = pytest.importorskip("torch")
    return lambda array: torch.from_numpy(np.array(array)).to(gpu)


def fetched(tensor):
    return tensor.cpu().numpy()


@nereid.jit
def _unary(
    x, out, N: tl.constexpr, TEXT: tl.constexpr, CONSTRAINTS: tl.constexpr, PACK: tl.constexpr
):
    i = tl.program_id(0) * N + tl.arange(0, N)
    dtype: tl.constexpr = out.dtype.element_ty
    y = tl.inline_asm_elementwise(TEXT, CONSTRAINTS, [tl.load(x + i)], dtype, True, PACK)
    tl.store(out + i, y)


def test_the_cpu_refuses_it_by_name():
    x = np.zeros(4, np.int32)
    with pytest.raises(nereid.CompilationError, match="inline_asm_elementwise needs a GPU") as info:
        _unary[(1,)](x, x, 4, "mov.b32 $0, $1;", "=r,r", 1)
    assert "y = tl.inline_asm_elementwise(TEXT" in str(info.value)


def _reversed_in(pack):
    return lambda x: x.reshape(-1, pack)[:, ::-1].ravel()


# Those that reverse a pack show which elements are in it, and where.
PACKINGS = {
    "i32": (np.int32, np.int32, "not.b32 $0, $1;", "=r,r", 1, np.invert),
    "i64": (np.int64, np.int64, "shl.b64 $0, $1, 33;", "=l,l", 1, lambda x: x << 33),
    "f32": (np.float32, np.float32, "neg.f32 $0, $1;", "=f,f", 1, np.negative),
    "f64": (np.float64, np.float64, "neg.f64 $0, $1;", "=d,d", 1, np.negative),
    "f16": (np.float16, np.float32, "cvt.f32.f16 $0, $1;", "=f,h", 1, lambda x: x),
    "zeros above": (np.int8, np.int32, "mov.b32 $0, $1;", "=r,r", 1, lambda x: x.view(np.uint8)),
    "4 bytes": (np.int8, np.int8, "prmt.b32 $0, $1, 0, 0x0123;", "=r,r", 4, _reversed_in(4)),
    "2 halves": (np.float16, np.float16, "prmt.b32 $0, $1, 0, 0x1032;", "=r,r", 2, _reversed_in(2)),
    "2 words": (
        np.int32,
        np.int32,
        "mov.b32 $0, $3; mov.b32 $1, $2;",
        "=r,=r,r,r",
        2,
        _reversed_in(2),
    ),
    "bytes to halves": (
        np.int8,
        np.int16,
        "prmt.b32 $0, $2, 0, 0x4140; prmt.b32 $1, $2, 0, 0x4342;",
        "=r,=r,r",
        4,
        lambda x: x.view(np.uint8),
    ),
    "tied": (np.int32, np.int32, "add.s32 $0, $0, 7;", "=r,0", 1, lambda x: x + 7),
    "labels": (
        np.int32,
        np.int32,
        ".reg .pred p; mov.b32 $0, $1; setp.gt.s32 p, $1, 0; @p bra done; mov.b32 $0, 0; done:",
        "=r,r",
        1,
        lambda x: np.maximum(x, 0),
    ),
}


@pytest.mark.parametrize("threads", TEAMS)
@pytest.mark.parametrize("case", PACKINGS)
def test_packs_are_neighbours_on_any_team(on_gpu, case, threads):
    source, result, text, constraints, pack, reference = PACKINGS[case]
    x = RANDOM.integers(-100, 100, 5 * 128).astype(source)
    out = on_gpu(np.zeros(x.size, result))
    _unary[(5,)](on_gpu(x), out, 128, text, constraints, pack, threads=threads)
    np.testing.assert_array_equal(fetched(out), reference(x).astype(result))


@nereid.jit
def _divide(x, y, quotients, remainders):
    rows, columns = tl.arange(0, 8)[:, None], tl.arange(0, 32)
    q, r = tl.inline_asm_elementwise(
        "div.s32 $0, $2, $3; rem.s32 $1, $2, $3; mad.lo.s32 $1, $1, $4, $5;",
        "=r,=r,r,r,n,r",
        (tl.load(x + rows), tl.load(y + columns), 3, tl.num_programs(0)),
        (tl.int32, tl.int32),
        is_pure=True,
        pack=1,
    )
    tl.store(quotients + rows * 32 + columns, q)
    tl.store(remainders + rows + columns * 8, r)


@pytest.mark.parametrize("threads", TEAMS)
def test_operands_broadcast_and_results_are_a_tuple(on_gpu, threads):
    x, y = RANDOM.integers(0, 999, (8, 1), np.int32), RANDOM.integers(1, 99, 32, np.int32)
    q, r = on_gpu(np.zeros((8, 32), np.int32)), on_gpu(np.zeros((32, 8), np.int32))
    _divide[(1,)](on_gpu(x), on_gpu(y), q, r, threads=threads)
    np.testing.assert_array_equal(fetched(q), x // y)
    np.testing.assert_array_equal(fetched(r).T, x % y * 3 + 1)


@nereid.jit
def _larger_in_magnitude(a, b):
    text: tl.constexpr = "abs.f32 $0, $1; max.f32 $0, $0, $2;"
    return tl.inline_asm_elementwise(text, "=f,f,f", [a, tl.abs(b)], tl.float32, True, 1)


@nereid.jit
def _greatest(x, out):
    tl.store(out, tl.reduce(tl.load(x + tl.arange(0, 256)), 0, _larger_in_magnitude))


@pytest.mark.parametrize("threads", TEAMS)
def test_a_combiner_may_have_a_pure_one(on_gpu, threads):
    x, out = RANDOM.standard_normal(256, np.float32), on_gpu(np.zeros(1, np.float32))
    _greatest[(1,)](on_gpu(x), out, threads=threads)
    assert fetched(out) == np.abs(x).max()


@nereid.jit
def _increment(pointers):
    text: tl.constexpr = "atom.global.add.u32 $0, [$1], 1;"
    return tl.inline_asm_elementwise(text, "=r,l", [pointers], tl.int32, False, 1)


@nereid.jit
def _count(counts, total, olds, news):
    i = tl.program_id(0) * 8 + tl.arange(0, 8)
    tl.store(counts + i, i)
    _increment(counts + (i ^ 7))
    ticket = _increment(total)
    old = _increment(counts + i)
    # Each row is stored by other threads, which hold copies of the results.
    wide = i[None, :] * 64 + tl.arange(0, 64)[:, None]
    tl.store(olds + wide, old[None, :] + 1000 * ticket)
    tl.store(news + i, tl.load(counts + (i ^ 3)))


@pytest.mark.parametrize("threads", TEAMS)
def test_an_impure_one_runs_once_for_each_element_in_program_order(on_gpu, threads):
    counts, total, olds, news = (on_gpu(np.zeros(n, np.int32)) for n in (40, 1, 40 * 64, 40))
    _count[(5,)](counts, total, olds, news, threads=threads)
    i = np.arange(40)
    assert fetched(total) == 5
    np.testing.assert_array_equal(fetched(counts), i + 2)
    np.testing.assert_array_equal(fetched(news), (i ^ 3) + 2)
    tickets, before = np.divmod(fetched(olds).reshape(5, 8, 64), 1000)
    assert (before == (i + 1).reshape(5, 8, 1)).all()
    assert (tickets == tickets[:, :1, :1]).all() and sorted(tickets[:, 0, 0]) == list(range(5))


def test_one_that_accesses_memory_runs_in_no_trial(on_gpu):
    @nereid.autotune([nereid.Config({"N": n}) for n in (32, 64)], key=[])
    @nereid.jit
    def count(counts, N: tl.constexpr):
        _increment((counts + tl.program_id(0) * N + tl.arange(0, N)).to(tl.int64))

    counts = on_gpu(np.zeros(256, np.int32))
    count[lambda arguments: (256 // arguments["N"],)](counts)
    assert (fetched(counts) == 1).all()
    assert "inline assembly" in count.tuning.why_untuned


@nereid.jit
def _by_thread(out, sums, THREADS: tl.constexpr):
    tid, size = tl.inline_asm_elementwise(
        "mov.u32 $0, %tid.x; mov.u32 $1, %ntid.x;", "=r,=r", [], (tl.int32, tl.int32), True, 1
    )
    row = out + tl.program_id(0) * THREADS
    tl.inline_asm_elementwise("st.b32 [$1], $2;", "=r,l,r", [row + tid, size], tl.int32, False, 1)
    tl.inline_asm_elementwise("membar.gl;", "=r", [], tl.int32, False, 1)
    tl.inline_asm_elementwise("bar.sync 0;", "=r", [], tl.int32, False, 1)
    if tid < 4:
        _increment(row + tl.arange(0, 4))
    if tid == 9:
        _increment(row + _increment(row + 5) - THREADS + 6)
    tl.store(sums + tl.program_id(0), tl.sum(tl.load(row + tl.arange(0, THREADS))))


@pytest.mark.parametrize("warps", [1, 4, 8])
def test_one_that_knows_of_threads_runs_in_each_of_tritons(on_gpu, warps):
    threads = 32 * warps
    out, sums = on_gpu(np.zeros((1000, threads), np.int32)), on_gpu(np.zeros(1000, np.int32))
    assert _by_thread[(1000,)](out, sums, threads, num_warps=warps).threads == threads
    row = threads + (np.arange(threads) < 7) - (np.arange(threads) == 4)
    assert (fetched(out) == row).all() and (fetched(sums) == row.sum()).all()


@nereid.jit
def _in_turn(turn, order):
    me = tl.program_id(0)
    text: tl.constexpr = "ld.acquire.gpu.b32 $0, [$1];"
    while tl.inline_asm_elementwise(text, "=r,l", [turn], tl.int32, False, 1) != me:
        pass
    i = tl.arange(0, 256)
    tl.store(order + i, tl.load(order + i) * 3 + me)
    tl.inline_asm_elementwise("fence.acq_rel.gpu;", "=r", [], tl.int32, False, 1)
    _increment(turn)


def test_programs_meet_through_it(on_gpu):
    turn, order = on_gpu(np.zeros(1, np.int32)), on_gpu(np.zeros(256, np.int32))
    _in_turn[(8,)](turn, order)
    assert (fetched(order) == sum(me * 3 ** (7 - me) for me in range(8))).all()


def test_bad_ptx_is_the_users_error_with_its_line(on_gpu):
    x = on_gpu(np.zeros(4, np.int32))
    with pytest.raises(nereid.CompilationError, match="the assembler rejects") as info:
        _unary[(1,)](x, x, 4, "frobnicate.b32 $0, $1;", "=r,r", 1)
    assert "y = tl.inline_asm_elementwise(TEXT" in str(info.value)
    assert "frobnicate" in str(info.value)


def test_it_may_use_what_only_this_gpu_has(on_gpu):
    if tl.target_info.current_target().arch != 90:
        pytest.skip("needs an sm_90 GPU")
    x, out = on_gpu(np.arange(128, dtype=np.int32)), on_gpu(np.zeros(128, np.int32))
    _unary[(1,)](x, out, 128, "wgmma.fence.sync.aligned; mov.b32 $0, $1;", "=r,r", 1)
    np.testing.assert_array_equal(fetched(out), np.arange(128))
