"""Products in warpgroups, under each mechanism that a mapping may have, against float64."""

import nereid
import nereid.language as tl
import pytest
from exact_products import check, small

torch = pytest.importorskip("torch")

ALL = ["none", "maps", "maps,persistent,staggered", "maps,paired", "persistent"]
ALL += ["maps,cluster=4", "cluster=2"]


@pytest.fixture(params=["emulated", "cuda"])
def device(request, monkeypatch):
    if request.param == "emulated":
        monkeypatch.setenv("NEREID_EMULATE", "sm_90")
        return "cpu"
    request.getfixturevalue("gpu")
    if torch.cuda.get_device_capability() != (9, 0):
        pytest.skip("needs an H100 or an H200")
    return "cuda"


@pytest.fixture
def under(monkeypatch):
    """A kernel as it is made while `NEREID_MECHANISMS` has these words."""

    def make(words, kernel):
        monkeypatch.setenv("NEREID_MECHANISMS", words)
        return nereid.jit(kernel.fn)

    return make


def framed(matrix, margin=8):
    """The same elements, with NaN on all sides of them."""
    whole = torch.nn.functional.pad(matrix.float(), (margin,) * 4, value=torch.nan)
    return whole.to(matrix.dtype)[margin:-margin, margin:-margin]


@nereid.jit
def _gemm(a, b, c, M, N, K, a_strides, b_strides, WRAP: tl.constexpr, LIMIT: tl.constexpr):
    rows = tl.program_id(0) * 128 + tl.arange(0, 128)[:, None]
    columns, inner = tl.program_id(1) * 64 + tl.arange(0, 64)[None, :], tl.arange(0, 32)
    left = a + (rows % M if WRAP else rows) * a_strides[0] + inner[None, :] * a_strides[1]
    right = b + inner[:, None] * b_strides[0] + (columns % N if WRAP else columns) * b_strides[1]
    total = tl.zeros((128, 64), tl.float32)
    for done in range(0, K, 32):
        x = tl.load(left, (inner[None, :] < K - done) & (True if WRAP else rows < M), 0.0)
        y = tl.load(right, (inner[:, None] < K - done) & (True if WRAP else columns < N), 0.0)
        total = tl.dot(x, y, total, max_num_imprecise_acc=LIMIT)
        left, right = left + 32 * a_strides[1], right + 32 * b_strides[0]
    tl.store(c + rows * N + columns, total, (rows < M) & (columns < N))


def gemm(kernel, a, b, a_strides=None, wrap=False, limit=None, **options):
    m, (k, n) = a.shape[0], b.shape
    c = torch.full((m, n), torch.nan, device=a.device)
    grid = nereid.cdiv(m, 128), nereid.cdiv(n, 64)
    strides = a_strides or a.stride(), b.stride()
    return c, kernel[grid](a, b, c, m, n, k, *strides, wrap, limit, **options)


@pytest.mark.parametrize("words", ALL)
@pytest.mark.parametrize("order", ["nn", "nt", "tn"])
def test_rows_of_16_bytes_with_ragged_edges(device, under, words, order):
    # A GPU needs more programs than it has room for, so that a persistent team runs several.
    m, n, k = (264, 136, 520) if device == "cpu" else (4168, 3000, 520)
    a = framed(small(device, m, k)) if order[0] == "n" else framed(small(device, k, m)).T
    b = framed(small(device, k, n)) if order[1] == "n" else framed(small(device, n, k)).T
    c, compiled = gemm(under(words, _gemm), a, b)
    check(c, a.double() @ b.double())
    layout = compiled.asm["layout"]
    assert "in_warpgroups" in layout
    assert ("copy_box" in layout) == ("maps" in words) != ("bytes 16" in layout)
    assert ("persistent" in compiled.mapping) == ("persistent" in words or "paired" in words)
    assert ("cluster_wait" in layout) == ("paired" in words)
    assert ("nereid.merge" in layout) == ("cluster" in words)


@pytest.mark.parametrize("words", ["maps,persistent", "maps,paired", "maps,cluster=4"])
@pytest.mark.parametrize("stages", [2, 3, 5])
def test_loops_of_any_length(device, under, words, stages):
    kernel, a, b = under(words, _gemm), small(device, 256, 640), small(device, 128, 640).T
    for k in (0, 16, 32, 64, 96, 256, 288, 640):
        c, _ = gemm(kernel, a[:, :k], b[:k], num_stages=stages)
        check(c, a[:, :k].double() @ b[:k].double())


@pytest.mark.parametrize("words", ["maps", "maps,persistent"])
@pytest.mark.parametrize("order", ["nn", "nt"])
@pytest.mark.parametrize("m, n", [(256, 128), (200, 80), (16, 16)])
def test_rows_that_wrap_round(device, under, words, order, m, n):
    a = framed(small(device, m, 176), 16)
    b = framed(small(device, 176, n), 16) if order == "nn" else framed(small(device, n, 176), 16).T
    check(gemm(under(words, _gemm), a, b, wrap=True)[0], a.double() @ b.double())


@pytest.mark.parametrize("order", ["nt", "tn"])
def test_boxes_far_outside_touch_nothing(gpu, under, order):
    # Each matrix starts an allocation of its own, and its rows are further apart than any page.
    torch.cuda.empty_cache()
    a, b = (small(gpu, 40, 1 << 21)[:, :24] for _ in range(2))
    a, b = (a, b.T) if order == "nt" else (a.T, b)
    check(gemm(under("maps", _gemm), a, b)[0], a.double() @ b.double())


def test_a_stride_that_no_map_holds_goes_without(device, under):
    kernel, a, b = under("maps", _gemm), small(device, 255, 64), small(device, 64, 64)
    for stride in (64, -64, 0, 64):
        c, compiled = gemm(kernel, a[127:], b, (stride, 1))
        check(c, a[127 + torch.arange(128) * (stride // 64)].double() @ b.double())
        assert ("no tensor maps" in compiled.mapping) == (stride < 0)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float8_e4m3fn, torch.float8_e5m2], ids=str)
@pytest.mark.parametrize("order", ["nt", "nn"])
def test_only_16_bits_can_be_transposed(device, dtype, order):
    a, b = small(device, 128, 96, dtype=dtype), small(device, 96, 64, dtype=dtype)
    c, compiled = gemm(_gemm, a, b.T.contiguous().T if order == "nt" else b)
    check(c, a.double() @ b.double())
    assert ("in_warpgroups" in compiled.asm["layout"]) == (order == "nt")


@pytest.mark.parametrize("limit", [0, 32])
def test_a_limit_on_imprecise_sums_is_kept(device, limit):
    a = torch.full((128, 4096), 2.0**-4, device=device)
    a[:, :32] = 64
    a = a.to(torch.float8_e4m3fn)
    check(gemm(_gemm, a, a[:64].T, limit=limit)[0], a.double() @ a[:64].double().T, 1e-6)


@nereid.jit
def _window(a, c, rows, columns, stride, top, left, steps):
    view = tl.make_tensor_descriptor(a, [rows, columns], [stride, 1], [64, 32])
    total = tl.zeros((64, 64), tl.float32)
    for step in range(steps):
        x = view.load([top, (left + step * 2) * 16])
        total = tl.dot(x, x.T, total)
    tl.store(c + tl.arange(0, 64)[:, None] * 64 + tl.arange(0, 64)[None, :], total)


@pytest.mark.parametrize("rows, columns", [(100, 80), (10, 16), (0, 32)])
def test_a_box_may_overhang_any_side(device, under, rows, columns):
    kernel, a = under("maps", _window), framed(small(device, 100, 80), 16)
    padded = torch.nn.functional.pad(a[:rows, :columns].double(), (256,) * 4)
    c = torch.empty(64, 64, device=device)
    for top, left in ((0, 0), (-5, -1), (-64, 0), (-200, -9), (7, -3), (90, 3), (100, 0)):
        compiled = kernel[1,](a, c, rows, columns, a.stride(0), top, left, 4)
        x = padded[256 + top :, 256 + 16 * left :][:64, :128]
        check(c, x @ x.T)
    assert "copy_box" in compiled.asm["layout"]


@nereid.jit
def _attend(state, query, k, v, rows, start, end, length, MASKED: tl.constexpr):
    total, top, mass = state
    for first in range(start, end, 64):
        keys = first + tl.arange(0, 64)
        places, exists = keys[:, None] * 64 + tl.arange(0, 64)[None, :], keys[:, None] < length
        scores = tl.dot(query, tl.load(k + places, exists, 0.0).T) * 0.125
        if MASKED:
            scores = tl.where(keys[None, :] <= rows[:, None], scores, -float("inf"))
        higher = tl.maximum(top, tl.max(scores, 1))
        weights, fade = tl.exp(scores - higher[:, None]), tl.exp(top - higher)
        top, mass = higher, mass * fade + tl.sum(weights, 1)
        value = tl.load(v + places, exists, 0.0)
        total = tl.dot(weights.to(tl.float16), value, total * fade[:, None])
    return total, top, mass


@nereid.jit
def _attention(q, k, v, out, length, SPLIT: tl.constexpr):
    head, first = tl.program_id(1) * length * 64, tl.program_id(0) * 128
    rows, k, v = first + tl.arange(0, 128), k + head, v + head
    places, exists = head + rows[:, None] * 64 + tl.arange(0, 64)[None, :], rows[:, None] < length
    query, zeros = tl.load(q + places, exists, 0.0), tl.zeros((128,), tl.float32)
    state = tl.zeros((128, 64), tl.float32), zeros - float("inf"), zeros
    edge, end = first if SPLIT else 0, tl.minimum(first + 128, length)
    if SPLIT:
        state = _attend(state, query, k, v, rows, 0, edge, length, False)
    total, _, mass = _attend(state, query, k, v, rows, edge, end, length, True)
    tl.store(out + places, total / mass[:, None], exists)


@pytest.mark.parametrize("words", [*ALL, "maps,staggered"])
@pytest.mark.parametrize("split", [False, True])
def test_causal_attention(device, under, words, split):
    heads, length = (1, 550) if device == "cpu" else (70, 1100)
    q, k, v, out = (torch.randn(heads, length, 64, device=device).half() for _ in range(4))
    grid = nereid.cdiv(length, 128), heads
    compiled = under(words, _attention)[grid](q, k, v, out, length, split, num_warps=8)
    attend = torch.nn.functional.scaled_dot_product_attention
    check(out, attend(q.double(), k.double(), v.double(), is_causal=True), 2e-3)
    layout = compiled.asm["layout"]
    assert layout.count("tile.dot") == 2
    assert ("thread.meet" in layout) == ("staggered" in words)
    assert ("nereid.merge" in layout) == ("cluster" in words)


@nereid.jit
def _ragged(q, k, lengths, out, count):
    rows, keys = tl.arange(0, 128)[:, None] * 64, tl.arange(0, 32)[:, None] * 64
    dims, total = tl.arange(0, 64)[None, :], tl.zeros((128, 64), tl.float32)
    for part in range(count):
        query = tl.load(q + part * 8192 + rows + dims)
        for step in range(tl.load(lengths + part)):
            key = tl.load(k + step * 2048 + keys + dims)
            total = tl.dot((tl.dot(query, key.T) % 4).to(tl.float16), key, total)
    tl.store(out + rows + dims, total)


@pytest.mark.parametrize("lengths", [[2, 2], [0, 3, 0, 1], [0]], ids=str)
def test_staggered_loops_of_loaded_lengths(device, under, lengths):
    q, k, out = (
        small(device, 4, 128, 64),
        small(device, 96, 64),
        torch.empty(128, 64, device=device),
    )
    given = torch.tensor(lengths, device=device, dtype=torch.int32)
    compiled = under("maps,staggered", _ragged)[1,](q, k, given, out, len(lengths), num_warps=8)
    parts = [(q[i].double(), k[: 32 * n].double()) for i, n in enumerate(lengths)]
    check(out, sum((query @ key.T).fmod(4) @ key for query, key in parts))
    assert "thread.meet" in compiled.asm["layout"]


@nereid.jit
def _steered(a, b, out, steps):
    square = tl.arange(0, 64)[:, None] * 64 + tl.arange(0, 64)[None, :]
    total = tl.zeros((64, 64), tl.float32)
    for step in range(steps):
        x = tl.load(a + step * 4096 + square)
        total = tl.dot(x, tl.load(b + step * 4096 + square, tl.max(x) > 0, 0.0), total)
    tl.store(out + square, total)


@pytest.mark.parametrize("words", ["none", "maps", "maps,paired"])
def test_one_operand_may_steer_the_load_of_the_other(device, under, words):
    a, b, out = (
        small(device, 5, 64, 64),
        small(device, 5, 64, 64),
        torch.empty(64, 64, device=device),
    )
    a[1::2] = -a[1::2].abs()
    under(words, _steered)[1,](a, b, out, 5)
    check(out, (a[::2].double() @ b[::2].double()).sum(0))


@nereid.jit
def _visit(a, seen, EARLY: tl.constexpr):
    x, y, z = tl.program_id(0), tl.program_id(1), tl.program_id(2)
    square = tl.arange(0, 16)[:, None] * 16 + tl.arange(0, 16)[None, :]
    total = tl.zeros((16, 16), tl.float32)
    for step in range(x if EARLY else 0, tl.num_programs(0) if EARLY else x + 1):
        part = tl.load(a + step % 2 * 256 + square)
        total = tl.dot(part, part, total)
    place = (z * tl.num_programs(1) + y) * tl.num_programs(0) + x
    tl.atomic_add(seen + place, tl.max(total) / 16 + 1000 * tl.num_programs(2))


@pytest.mark.parametrize("words", ["none", "maps,persistent", "maps,paired", "cluster=2"])
@pytest.mark.parametrize("early", [False, True])
def test_programs_of_uneven_lengths_each_run_once(device, under, words, early):
    kernel, a = under(words, _visit), torch.ones(2, 16, 16, device=device).half()
    for x, y, z in ((1, 1, 1), (3, 5, 2), (9, 37, 1), (2, 130, 1)):
        seen, turns = torch.zeros(z, y, x, device=device), torch.arange(x, device=device) + 1
        kernel[x, y, z](a, seen, early, num_warps=1)
        check(seen, (turns.flip(0) if early else turns).expand(z, y, x) + 1000 * z)


@nereid.jit
def _scaled_rows(a, b, ids, scales, c, count, steps, ROWS: tl.constexpr):
    rows = tl.load(ids + tl.program_id(0) * ROWS + tl.arange(0, ROWS))
    inner, columns, exists = tl.arange(0, 64), tl.arange(0, 128), rows < count
    total = tl.zeros((ROWS, 128), tl.float32)
    for step in range(steps):
        x = tl.load(a + (rows[:, None] * steps + step) * 64 + inner[None, :], exists[:, None], 0.0)
        y = tl.load(b + (step * 128 + columns[None, :]) * 64 + inner[:, None])
        total += tl.dot(x, y) * tl.load(scales + rows * steps + step, exists, 0.0)[:, None]
    tl.store(c + rows[:, None] * 128 + columns[None, :], total, exists[:, None])


@pytest.mark.parametrize("words", ["none", "maps", "maps,persistent"])
@pytest.mark.parametrize("rows, stages", [(16, 4), (64, 3), (64, 1)])
def test_gathered_rows_with_their_scales(device, under, words, rows, stages):
    count, steps = 100, 5
    a, b = small(device, count, steps, 64), small(device, steps, 128, 64)
    scales = small(device, count, steps, dtype=torch.float32)
    ids = torch.randperm(128, device=device, dtype=torch.int32)
    ids[ids >= count] = 1 << 22
    c = torch.full((count, 128), torch.nan, device=device)
    kernel = under(words, _scaled_rows)
    kernel[128 // rows,](a, b, ids, scales, c, count, steps, rows, num_stages=stages)
    check(c, torch.einsum("msk,snk,ms->mn", a.double(), b.double(), scales.double()))


def test_a_graph_keeps_its_tensor_maps(gpu, under):
    kernel, a, b = under("maps,persistent", _gemm), small(gpu, 256, 96), small(gpu, 96, 128)
    gemm(kernel, a, b)
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        c, _ = gemm(kernel, a, b)
    gemm(kernel, framed(a, 16), b)
    a.copy_(small(gpu, 256, 96))
    graph.replay()
    check(c, a.double() @ b.double())


def test_an_unknown_mechanism_is_named(under):
    a = small("cpu", 128, 64)
    with pytest.raises(ValueError, match="NEREID_MECHANISMS has 'cluster=3', and its words are"):
        gemm(under("maps, cluster=3", _gemm), a, a.T)


def test_one_kernel_pairs_only_the_launches_whose_rows_straddle_lines(device):
    kernel = nereid.jit(_gemm.fn)
    for k, is_paired in ((128, False), (80, True), (192, False), (72, True), (96, True)):
        a, b = small(device, 256, k), small(device, 4480, k).T
        c, compiled = gemm(kernel, a, b)
        check(c, a.double() @ b.double())
        assert compiled.mapping.endswith("persistent, paired") == is_paired, k


def test_a_named_team_keeps_its_stages(device):
    a = small(device, 128, 64)
    assert gemm(_gemm, a, a.T, threads=128, num_stages=2)[1].mapping == "128 threads, 2 stages"


@pytest.mark.parametrize("checks", ["0", "1"])
def test_the_tuner_weighs_the_mechanisms(device, monkeypatch, checks):
    monkeypatch.setenv("NEREID_CHECK", checks)
    tuned = nereid.autotune([nereid.Config({}, num_stages=3)], key=["M"])(nereid.jit(_gemm.fn))
    a, b, tried = small(device, 2048, 64), small(device, 64, 1088), set()
    for m, n in ((2048, 1088), (128, 64)):
        m -= 16 * int(checks)  # A key of its own, since checks share a key's tuning.
        check(gemm(tuned, a[:m], b[:, :n])[0], a[:m].double() @ b[:, :n].double())
        tried |= {trial.mapping for trial in tuned.tuning.trials if not trial.failure}
    assert {"128 threads, 5 stages", "512 threads, 8 stages, cluster of 4"} <= tried
    persistent = {mapping for mapping in tried if mapping.endswith("persistent")}
    assert persistent == ({"128 threads, 8 stages, persistent"} if checks == "0" else set())
