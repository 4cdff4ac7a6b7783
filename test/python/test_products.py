"""`tl.dot` and `tl.dot_scaled`, against float64."""

import nereid
import nereid.language as tl
import pytest
from exact_products import check, small

torch = pytest.importorskip("torch")

E4M3, E5M2 = torch.float8_e4m3fn, torch.float8_e5m2


@pytest.fixture(params=["cpu", "emulated", "cuda"])
def device(request, monkeypatch):
    if request.param == "emulated":
        monkeypatch.setenv("NEREID_EMULATE", "sm_90")
    return request.getfixturevalue("gpu") if request.param == "cuda" else "cpu"


@nereid.jit
def _places(ROWS: tl.constexpr, COLUMNS: tl.constexpr):
    return tl.arange(0, ROWS)[:, None] * COLUMNS + tl.arange(0, COLUMNS)[None, :]


@nereid.jit
def _once(
    a, b, c, M: tl.constexpr, N: tl.constexpr, K: tl.constexpr, OPTIONS: tl.constexpr = (None,) * 2
):
    x, y = tl.load(a + _places(M, K)), tl.load(b + _places(K, N))
    total = tl.load(c + _places(M, N))
    total = tl.dot(x, y, total, OPTIONS[0], None, OPTIONS[1], out_dtype=c.dtype.element_ty)
    tl.store(c + _places(M, N), total)


@pytest.mark.parametrize(
    "left, right, result",
    [
        (torch.float16, torch.float16, torch.float32),
        (torch.float16, torch.float16, torch.float16),
        (torch.bfloat16, torch.bfloat16, torch.float32),
        (torch.float32, torch.float32, torch.float32),
        (torch.float64, torch.float64, torch.float64),
        (torch.int8, torch.int8, torch.int32),
        (E4M3, E5M2, torch.float32),
        (E5M2, E4M3, torch.float16),
    ],
    ids=str,
)
@pytest.mark.parametrize("m, n, k", [(32, 64, 64), (1, 1, 32), (4, 16, 2)])
def test_each_type(device, left, right, result, m, n, k):
    a, b, c = (
        small(device, m, k, dtype=left),
        small(device, k, n, dtype=right),
        small(device, m, n, dtype=result),
    )
    expected = a.double() @ b.double() + c.double()
    _once[1,](a, b, c, m, n, k, (None, 32 if left == E4M3 else None))
    check(c, expected)


@pytest.mark.parametrize("threads", [1, 8, 32, 64, 256, 1024])
def test_threads_are_obeyed(device, threads):
    a, b, c = (
        small(device, *shape, dtype=torch.float32) for shape in ((32, 16), (16, 32), (32, 32))
    )
    expected = a.double() @ b.double() + c
    assert _once[1,](a, b, c, 32, 32, 16, threads=threads).metadata.num_warps == -(-threads // 32)
    check(c, expected)


def test_a_cluster_is_refused(device):
    a = small(device, 16, 16, dtype=torch.float32)
    with pytest.raises(Exception, match="product are in one thread block"):
        _once[1,](a, a, a.clone(), 16, 16, 16, threads=2048)


@pytest.mark.parametrize(
    "precision, bits", [("tf32", 9), ("TF32x3", 20), ("bf16x3", 15), ("bf16x6", 21), ("IEEE", 21)]
)
def test_each_precision(device, precision, bits):
    a, b = torch.randn(32, 64, device=device), torch.randn(64, 32, device=device)
    c = torch.zeros(32, 32, device=device)
    _once[1,](a, b, c, 32, 32, 64, (precision, None))
    error = (c - a.double() @ b.double()).abs() / (a.abs().double() @ b.abs().double())
    assert error.max() < 2.0**-bits


@pytest.mark.parametrize("precision", ["tf32", "tf32x3", "bf16x3", "bf16x6", "ieee"])
def test_infinities_and_the_largest_floats(device, precision):
    a, b = torch.ones(16, 16, device=device), torch.eye(16, device=device) / 4 + 0.25
    a[0, 0], a[1, 1], a[2, 2], a[3, 3] = torch.inf, -torch.inf, torch.nan, 3.4028234e38
    c = torch.zeros_like(a)
    _once[1,](a, b, c, 16, 16, 16, (precision, None))
    check(c, a.double() @ b.double(), 1e-3, equal_nan=True)


def test_the_default_precision(run_python):
    source = """
        import nereid, nereid.language as tl, numpy as np

        @nereid.jit
        def square(a, ALLOW: tl.constexpr):
            i = tl.arange(0, 16)[:, None] * 16 + tl.arange(0, 16)[None, :]
            tl.store(a + i, tl.dot(tl.load(a + i), tl.load(a + i), allow_tf32=ALLOW))

        for allow in (None, True, False):
            a = np.eye(16, dtype=np.float32) * np.float32(1 + 2**-20)
            square[1,](a, allow)
            print(a[0, 0] > 1)
    """
    assert run_python(source, NEREID_EMULATE="sm_80").split() == ["False", "False", "True"]
    exact = run_python(source, NEREID_EMULATE="sm_80", TRITON_F32_DEFAULT="ieee")
    assert exact.split() == ["True"] * 3


@nereid.jit
def _batched(a, b, c, BATCH: tl.constexpr, COUNT: tl.constexpr):
    x = tl.load(a + tl.arange(0, COUNT * 512)).reshape(*BATCH, 16, 32)
    y = tl.load(b + tl.arange(0, COUNT * 256)).reshape(*BATCH, 32, 8)
    tl.store(c + tl.arange(0, COUNT * 128), tl.dot(x, y).ravel())


@pytest.mark.parametrize("batch", [(2,), (8,), (2, 1, 4)])
def test_batch_axes(device, batch):
    a, b = small(device, *batch, 16, 32), small(device, *batch, 32, 8)
    c = torch.empty(*batch, 16, 8, device=device)
    _batched[1,](a, b, c, batch, c.numel() // 128)
    check(c, a.double() @ b.double())


@nereid.jit
def _gemm(a, b, c, M, N, K, a_m, a_k, b_k, b_n, shift, STYLE: tl.constexpr, OTHER: tl.constexpr):
    rows, cols = tl.program_id(0) * 32 + tl.arange(0, 32), tl.program_id(1) * 64 + tl.arange(0, 64)
    inner = tl.arange(0, 32)
    left = a + rows[:, None] * a_m + inner[None, :] * a_k
    right = b + inner[:, None] * b_k + cols[None, :] * b_n
    seen = cols[None, :] < N
    if STYLE == "wrapped":
        wrapped = (tl.program_id(1) * 64 + shift + tl.arange(0, 64)) % N
        right, seen = b + inner[:, None] * b_k + wrapped[None, :] * b_n, True
    total = tl.zeros((32, 64), tl.float32)
    for k in range(0, K, 32):
        x = tl.load(left, (rows[:, None] < M) & (inner[None, :] < K - k), OTHER)
        total += tl.dot(x, tl.load(right, (inner[:, None] < K - k) & seen, 0.0))
        left += 32 * a_k
        right += 32 * b_k
    inside = (rows[:, None] < M) & (cols[None, :] < N)
    tl.store(c + rows[:, None] * N + cols[None, :], total.to(c.dtype.element_ty), inside)


def gemm(a, b, shift=0, style="masked", other=0.0, **options):
    (m, k), n = a.shape, b.shape[1]
    c = torch.empty(m, n, device=a.device, dtype=torch.float16)
    grid = nereid.cdiv(m, 32), nereid.cdiv(n, 64)
    _gemm[grid](a, b, c, m, n, k, *a.stride(), *b.stride(), shift, style, other, **options)
    return c


def among_nans(device, dtype, rows, columns, stride, transposed=False, offset=0):
    """A matrix of which a mask must hide everything around it."""
    if transposed:
        return among_nans(device, dtype, columns, rows, stride, offset=offset).T
    matrix = torch.full((rows + 64, stride), torch.nan, device=device).to(dtype)
    matrix[:rows, offset : offset + columns] = small(device, rows, columns, dtype=dtype)
    return matrix[:rows, offset : offset + columns]


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float32, E4M3], ids=str)
@pytest.mark.parametrize("order", ["nn", "nt", "tn", "tt"])
def test_major_orders_with_ragged_edges(device, dtype, order):
    a = among_nans(device, dtype, 45, 139, 160, order[0] == "t")
    b = among_nans(device, dtype, 139, 70, 160, order[1] == "t")
    check(gemm(a, b), a.double() @ b.double())


@pytest.mark.parametrize("stages", [1, 2, 5])
def test_loops_of_any_length(device, stages):
    for k in (0, 16, 32, 64, 160, 224):
        a, b = (among_nans(device, torch.float16, *shape, 256) for shape in ((32, k), (k, 64)))
        check(gemm(a, b, num_stages=stages), a.double() @ b.double())


def test_unaligned_and_zero_strides_and_any_other(device):
    a, b = (among_nans(device, torch.float16, *s, 131, offset=1) for s in ((32, 70), (70, 64)))
    check(gemm(a, b, other=7.0), a.double() @ b.double())
    a, b = small(device, 1, 96).expand(32, 96), small(device, 96, 1)
    check(gemm(a, b.expand(96, 64)), a.double() @ b.double().expand(96, 64))


@pytest.mark.parametrize("shift", [0, 32, -96])
def test_wrapped_columns_of_either_sign(device, shift):
    a, both = small(device, 32, 96), small(device, 96, 160)
    columns = (torch.arange(80, device=device) + shift).fmod(80) + 80
    check(gemm(a, both[:, 80:], shift, "wrapped"), a.double() @ both[:, columns].double())


@nereid.jit
def _gathered(x, rows, pages, w, lengths, out):
    length = tl.load(lengths + tl.program_id(0))
    if length < 0:
        return
    left = x + tl.load(rows + tl.arange(0, 16))[:, None] * 32 + tl.arange(0, 32)[None, :]
    total = tl.zeros((16, 32), tl.float32)
    for step in range(length):
        right = tl.load(w + tl.load(pages + step) * 1024 + _places(32, 32))
        if step % 3 != 1:
            total = tl.dot(tl.load(left), right.T, total)
    tl.store(out + tl.program_id(0) * 512 + _places(16, 32), total)


def test_gathers_in_programs_of_different_lengths(device):
    x, w = (
        small(device, 50, 32, dtype=torch.bfloat16),
        small(device, 9, 32, 32, dtype=torch.bfloat16),
    )
    rows, pages = torch.randint(50, (16,), device=device), torch.randint(9, (7,), device=device)
    lengths = [7, 0, -1, 1, 3]
    out = torch.zeros(5, 16, 32, device=device)
    _gathered[5,](x, rows, pages, w, torch.tensor(lengths, device=device), out)
    steps = x[rows].double() @ w[pages].double().mT
    steps[1::3] = 0
    check(out, torch.stack([steps[: max(length, 0)].sum(0) for length in lengths]))


@nereid.jit
def _some_rows(x, rows, out, steps):
    total = tl.zeros((16, 16), tl.float32)
    for step in range(steps):
        row = tl.load(rows + step * 16 + tl.arange(0, 16))[:, None]
        part = tl.load(x + row * 32 + tl.arange(0, 32)[None, :], row < 50)
        total = tl.dot(part, part.T, total)
    tl.store(out + _places(16, 16), total)


def test_a_mask_may_hide_unmapped_pages(device):
    x, rows = small(device, 50, 32), torch.randint(50, (4, 16), device=device)
    parts = x[rows].double()
    rows[:, ::3], parts[:, ::3] = 1 << 50, 0
    out = torch.empty(16, 16, device=device)
    _some_rows[1,](x, rows, out, 4)
    check(out, (parts @ parts.mT).sum(0))


@nereid.jit
def _powers(a, out, count, AT_ONCE: tl.constexpr):
    i = _places(32, 32)
    for step in range(count):
        last = out + step * 1024 * (1 - AT_ONCE)
        product = tl.dot(tl.load(a + i), tl.load(last + i).T)
        tl.store(last + 1024 * (1 - AT_ONCE) + i, product)


@pytest.mark.parametrize("in_place", [0, 1])
def test_a_step_reads_what_the_last_stored(device, in_place):
    a = torch.eye(32, device=device)[torch.randperm(32)].half()
    out = small(device, 6, 32, 32)
    expected = out[0].double()
    for _ in range(5):
        expected = a.double() @ expected.T
    _powers[1,](a, out, 5, in_place)
    check(out[0 if in_place else 5], expected)


@nereid.jit
def _chains(a, b, out, sums):
    i = _places(32, 32)
    x, y = tl.load(a + i), tl.load(b + i)
    first = tl.dot(x, y)
    narrow = (first % 4).to(x.dtype)
    below = (tl.arange(0, 32)[:, None] >= tl.arange(0, 32)[None, :]).to(x.dtype)
    tl.store(out + i, tl.dot(narrow, y) + x)
    tl.store(out + 1024 + i, tl.dot(x - y, narrow).T)
    tl.store(out + 2048 + i, tl.dot(narrow.T, narrow, tl.dot(below, tl.full((32, 32), 2, x.dtype))))
    tl.store(out + 3072 + i, tl.cumsum(first, 0) + tl.cumsum(first, 1) + tl.max(first, 0)[None, :])
    tl.atomic_add(sums + i, first + tl.sum(first, 1)[:, None])


@pytest.mark.parametrize("dtype", [torch.float16, torch.float32, torch.float64], ids=str)
@pytest.mark.parametrize("warps", [1, 4])
def test_results_feed_anything(device, dtype, warps):
    x, y = small(device, 32, 32, dtype=dtype), small(device, 32, 32, dtype=dtype)
    out, sums = torch.zeros(4, 32, 32, device=device), torch.zeros(32, 32, device=device)
    _chains[2,](x, y, out, sums, num_warps=warps)
    x, y = x.double(), y.double()
    first = x @ y
    narrow = first.fmod(4)
    check(out[0], narrow @ y + x)
    check(out[1], ((x - y) @ narrow).T)
    check(out[2], narrow.T @ narrow + torch.ones_like(x).tril() @ torch.full_like(x, 2))
    check(out[3], first.cumsum(0) + first.cumsum(1) + first.amax(0))
    check(sums, 2 * (first + first.sum(1, keepdim=True)))


@nereid.jit
def _deep(a, c, steps, K: tl.constexpr):
    total = tl.zeros((64, 64), tl.float32)
    for step in range(steps):
        x = tl.load(a + step * 64 * K + _places(64, K))
        total = tl.dot(x + x, x.T, total)
    tl.store(c + _places(64, 64), total)


def test_stages_that_do_not_fit_are_dropped(device):
    a, c = small(device, 3, 64, 256), torch.empty(64, 64, device=device)
    compiled = _deep[1,](a, c, 3, 256, num_stages=50)
    check(c, 2 * (a.double() @ a.double().mT).sum(0))
    assert compiled.metadata.shared <= 227 << 10


@nereid.jit
def _many_operands(a, c, steps):
    i = _places(64, 128)
    blocks = [tl.load(a + n * 8192 + i) for n in (0, 1, 2, 3)]
    total = tl.zeros((64, 64), tl.float32)
    for step in range(steps):
        x = tl.load(a + step * 8192 + i)
        total = tl.dot(x, x.T, total)
        for block in blocks:
            total = tl.dot(block, x.T, total)
    tl.store(c + _places(64, 64), total)


def test_operands_that_do_not_fit_together_take_turns(monkeypatch):
    monkeypatch.setenv("NEREID_EMULATE", "sm_86")
    a, c = small("cpu", 4, 64, 128, dtype=torch.float32), torch.empty(64, 64)
    compiled = _many_operands[1,](a, c, 3)
    check(c, ((a[:3] + a.sum(0)) @ a[:3].mT).sum(0))
    # Each of the five blocks has 32 KB, and the GPU 99.
    assert (compiled.mapping, compiled.metadata.shared) == ("128 threads, 0 stages", 64 << 10)


def test_programs_that_must_all_run_give_up_stages(gpu):
    a, c = small(gpu, 8, 64, 128), torch.empty(64, 64, device=gpu)
    programs = 2 * torch.cuda.get_device_properties(0).multi_processor_count
    _deep[programs,](a, c, 8, 128, num_stages=8, launch_cooperative_grid=True)
    check(c, 2 * (a.double() @ a.double().mT).sum(0))


def test_configs_that_differ_in_stages_stay_apart(monkeypatch):
    monkeypatch.setenv("NEREID_EMULATE", "sm_86")
    configs = [nereid.Config({"K": 128}, num_stages=stages) for stages in (2, 3, 8)]
    tuned = nereid.autotune(configs, key=[])(_deep)
    a, c = small("cpu", 2, 64, 128), torch.empty(64, 64)
    tuned[1,](a, c, 2)
    check(c, 2 * (a.double() @ a.double().mT).sum(0))
    tried = {trial.config: trial for trial in tuned.tuning.trials if trial.threads == 128}
    # Of 99 KB, the computed operand takes 16, and each stage as much.
    assert [tried[i].mapping for i in range(3)] == [f"128 threads, {n} stages" for n in (2, 3, 5)]


def test_bounds_checks_cover_operands(run_python):
    source = """
        import nereid, nereid.language as tl, numpy as np

        @nereid.jit
        def sum_of_squares(a, c, steps):
            i = tl.arange(0, 32)[:, None] * 32 + tl.arange(0, 32)[None, :]
            total = tl.zeros((32, 32), tl.float32)
            for step in range(steps):
                x = tl.load(a + step * 1024 + i)
                total = tl.dot(x, x, total)
            tl.store(c + i, total)

        a, c = np.ones((4, 32, 32), np.float16), np.zeros((32, 32), np.float32)
        sum_of_squares[1,](a, c, 4)
        print(c.min(), c.max())
        for short in (a[:3], a.ravel()[:-1]):
            try:
                sum_of_squares[1,](short, c, 4)
            except IndexError as error:
                print(error)
    """
    printed = run_python(source, NEREID_EMULATE="sm_90", NEREID_CHECK="1")
    assert printed.startswith("128.0 128.0") and printed.count("load out of the bounds of 'a'") == 2


@nereid.jit
def _scaled(a, a_scale, b, b_scale, c, A: tl.constexpr, B: tl.constexpr, SHAPES: tl.constexpr):
    x, y = tl.load(a + _places(*SHAPES[0])), tl.load(b + _places(*SHAPES[1]))
    s = None if a_scale is None else tl.load(a_scale + _places(16, 2))
    t = None if b_scale is None else tl.load(b_scale + _places(32, 2))
    packs: tl.constexpr = SHAPES[0][0] == 16, SHAPES[1][1] == 32
    total = tl.dot_scaled(x, s, A, y, t, B, tl.load(c + _places(16, 32)), False, *packs)
    tl.store(c + _places(16, 32), total)


def in_format(device, name, rows, axis):
    """A matrix of 64 columns, as it is stored and as it is meant."""
    if name != "e2m1":
        dtype = {"e4m3": E4M3, "e5m2": E5M2, "bf16": torch.bfloat16, "fp16": torch.float16}[name]
        stored = torch.randn(rows, 64, device=device).to(dtype)
        return stored.view(torch.uint8) if name == "e4m3" else stored, stored.double()
    codes = torch.randint(16, (rows, 64), device=device)
    sizes = torch.tensor([0, 0.5, 1, 1.5, 2, 3, 4, 6], device=device, dtype=torch.float64)
    low, high = codes.unflatten(axis, (-1, 2)).unbind(axis + 1)
    return (low | high << 4).byte(), torch.cat([sizes, -sizes])[codes]


@pytest.mark.parametrize(
    "left, right, axis, scales",
    [
        ("e2m1", "e2m1", 1, "ab"),
        ("e2m1", "e2m1", 0, "ab"),
        ("e4m3", "e5m2", 1, "ab"),
        ("bf16", "e2m1", 1, "b"),
        ("e4m3", "fp16", 1, "a"),
        ("fp16", "e5m2", 1, ""),
    ],
)
def test_scaled_products(device, left, right, axis, scales):
    (a, x), (b, y) = in_format(device, left, 16, axis), in_format(device, right, 32, axis)
    b, a_scale, b_scale = b.T.contiguous(), None, None
    if "a" in scales:
        a_scale = torch.randint(100, 150, (16, 2), device=device, dtype=torch.uint8)
        a_scale[3, 1] = 255
        x = x * (2.0 ** (a_scale.double() - 127)).repeat_interleave(32, 1)
        x[3] = torch.nan
    if "b" in scales:
        b_scale = torch.randint(100, 150, (32, 2), device=device, dtype=torch.uint8)
        y = y * (2.0 ** (b_scale.double() - 127)).repeat_interleave(32, 1)
    c = torch.randn(16, 32, device=device)
    expected, size = c + x @ y.T, (c.abs() + x.abs() @ y.T.abs()).nan_to_num(1)
    _scaled[1,](a, a_scale, b, b_scale, c, left, right, (tuple(a.shape), tuple(b.shape)))
    check(c / size, expected / size, 1e-5, equal_nan=True)


@nereid.jit
def _scaled_by(K: tl.constexpr, LEFT: tl.constexpr, RIGHT: tl.constexpr, DTYPE: tl.constexpr):
    a, b = tl.zeros((16, K), tl.float8e5), tl.zeros((K, 32), tl.float8e5)
    tl.dot_scaled(a, tl.zeros(LEFT, tl.uint8), "e5m2", b, tl.zeros(RIGHT, DTYPE), "e5m2")


@pytest.mark.parametrize(
    "arguments, cause",
    [
        ((64, (16, 1), (32, 2), tl.uint8), "'lhs_scale' must have the shape (16, 2)"),
        ((64, (16, 2), (2, 32), tl.uint8), "(32, 2), one for 32 of K, not (2, 32)"),
        ((64, (16, 2), (32, 2), tl.float32), "'rhs_scale' comes in uint8 or fp8e4nv, not in fp32"),
        ((16, (16, 1), (32, 1), tl.uint8), "with 'lhs_scale', K must be at least 32, not 16"),
    ],
)
def test_a_wrong_scale_is_named(arguments, cause):
    with pytest.raises(nereid.CompilationError) as error:
        _scaled_by[1,](*arguments)
    assert cause in str(error.value)
