"""Orders, conversions and the mathematical library at their edges, on each device."""

import math

import nereid
import nereid.language as tl
import numpy as np
import pytest
from nereid.language.extra import libdevice

torch = pytest.importorskip("torch")

INF, NAN = math.inf, math.nan
FP8 = {torch.float8_e4m3fn: tl.float8e4nv, torch.float8_e5m2: tl.float8e5}


@nereid.jit
def _apply(x, out, N: tl.constexpr, F: tl.constexpr, ARGS: tl.constexpr):
    y = F(tl.load(x + tl.arange(0, N)), *ARGS)
    tl.store(out + tl.arange(0, y.numel), y)


def apply(device, function, x, *arguments, dtype=None, size=None):
    out = torch.empty(size or len(x), dtype=dtype or x.dtype, device=device)
    _apply[(1,)](x.to(device), out, len(x), function, arguments)
    return out.cpu()


def assert_same(actual, expected):
    np.testing.assert_array_equal(actual.double().numpy(), expected.double().numpy())


def every_value(dtype):
    bits = {1: torch.uint8, 2: torch.int16}[dtype.itemsize]
    return torch.arange(256**dtype.itemsize).to(bits).view(dtype)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float64], ids=str)
def test_sorting_floats(device, dtype):
    tiny = torch.finfo(dtype).tiny / 4
    values = [NAN, -NAN, INF, -INF, 0.0, -0.0, tiny, -tiny, 1, 1, -1, 2.5, -2.5, 6e4, -6e4, 3]
    x = torch.tensor(values, dtype=dtype)
    assert_same(apply(device, tl.sort, x), x.sort().values)
    assert_same(apply(device, tl.sort, x, 0, True), x.sort(descending=True).values)
    assert_same(apply(device, tl.topk, x, 4, size=4), x.topk(4).values)
    assert_same(apply(device, tl.flip, x), x.flip(0))


@pytest.mark.parametrize("dtype", [np.bool_, np.int8, np.uint8, np.uint32, np.int64, np.uint64])
def test_sorting_integers(device, dtype):
    x = np.random.default_rng(0).integers(0, 2**64, 64, np.uint64)
    x = x % 3 == 0 if dtype is np.bool_ else x.astype(dtype)
    block, ordered = torch.from_numpy(x), np.sort(x).tolist()
    assert apply(device, tl.sort, block).tolist() == ordered
    assert apply(device, tl.sort, block, 0, True).tolist() == ordered[::-1]
    assert apply(device, tl.topk, block, 32, size=32).tolist() == ordered[:31:-1]
    assert apply(device, tl.flip, block).tolist() == x[::-1].tolist()


@nereid.jit
def _top_squares(x, K: tl.constexpr):
    return tl.topk(x, K) * tl.topk(x, K)


@pytest.mark.parametrize("count, k", [(2, 1), (512, 1), (512, 2), (4096, 16), (65536, 64)])
def test_topk_of_many(device, count, k):
    x = torch.randn(count, generator=torch.Generator().manual_seed(0)).mul(100).round() + 0.0
    x[-1] = torch.nan
    assert_same(apply(device, tl.topk, x, k, size=k), x.topk(k).values)


def test_topk_widens_like_max(device):
    x = torch.tensor([100, 3, 20, -7], dtype=torch.int8)
    assert apply(device, _top_squares, x, 2, dtype=torch.int32, size=2).tolist() == [10000, 400]


@pytest.mark.parametrize("dtype", FP8, ids=str)
@pytest.mark.parametrize("wide", [torch.float16, torch.bfloat16, torch.float32], ids=str)
def test_fp8_widens_exactly(device, dtype, wide):
    x = every_value(dtype)
    assert_same(apply(device, tl.cast, x, FP8[dtype], dtype=wide), x)


@pytest.mark.parametrize("dtype", FP8, ids=str)
@pytest.mark.parametrize("wide", [torch.float16, torch.bfloat16, torch.float32], ids=str)
def test_fp8_rounds_to_even_and_saturates(device, dtype, wide):
    x = every_value(torch.float16)[::32].to(wide).contiguous()  # With ties, infinities and NaN.
    most = torch.finfo(dtype).max
    expected = x.float().clamp(-most, most).to(dtype)
    assert_same(apply(device, tl.cast, x, FP8[dtype], dtype=dtype), expected)


@pytest.mark.parametrize(
    "dtype, narrow",
    [(torch.float16, tl.float16), (torch.bfloat16, tl.bfloat16), *FP8.items()],
    ids=str,
)
def test_rounding_toward_zero(device, dtype, narrow):
    grid = every_value(dtype).double().numpy()
    grid = np.unique(np.abs(grid[np.isfinite(grid)]))
    random = np.random.default_rng(0)
    x = (random.normal(size=256) * 2.0 ** random.integers(-30, 20, 256)).astype(np.float32)
    expected = np.copysign(grid[np.searchsorted(grid, np.abs(x), "right") - 1], x)
    actual = apply(device, tl.cast, torch.from_numpy(x), narrow, "rtz", dtype=dtype)
    assert_same(actual, torch.from_numpy(expected))


def test_conversions_to_unsigned_have_tritons_signed_type(device):
    x = torch.tensor([-2.0, 3e9])
    assert apply(device, libdevice.float2uint_rn, x, dtype=torch.int64).tolist() == [0, 3e9 - 2**32]
    assert apply(device, libdevice.float_as_uint, x, dtype=torch.int64)[0] == -(2**30)


_NAMESAKES = """acos asin asinh atan atanh ceil cos cosh erf erfc erfinv exp exp2 expm1 floor lgamma
log log10 log1p log2 rsqrt sin sinh sqrt tan tanh trunc""".split()  # noqa: SIM905
# Each function of libdevice, and the same in f64.
UNARY = {name: getattr(torch, name) for name in _NAMESAKES} | {
    "cbrt": lambda x: x.sign() * x.abs() ** (1 / 3),
    "cospi": lambda x: (math.pi * x).cos(),
    "cyl_bessel_i1": torch.special.i1,
    "erfcinv": lambda x: (1 - x).erfinv(),
    "erfcx": torch.special.erfcx,
    "exp10": lambda x: 10**x,
    "logb": lambda x: x.abs().log2().floor(),
    "nearbyint": torch.round,
    "rcbrt": lambda x: x.sign() / x.abs() ** (1 / 3),
    "rint": torch.round,
    "round": lambda x: x.sign() * (x.abs() + 0.5).floor(),
    "tgamma": lambda x: x.clone().apply_(math.gamma),
}


@nereid.jit
def _apply_each(x, out, N: tl.constexpr, FUNCTIONS: tl.constexpr):
    i = tl.arange(0, N)
    for row, function in enumerate(FUNCTIONS):
        tl.store(out + row * N + i, function(tl.load(x + i)))


@pytest.mark.parametrize("dtype, rtol", [(torch.float32, 1e-5), (torch.float64, 1e-12)], ids=str)
def test_libdevice(device, dtype, rtol):
    x = torch.tensor([-7.3, -0.9, -0.01, 0.003, 0.4, 0.97, 1.7, 11.2], dtype=dtype)
    out = torch.empty(len(UNARY), len(x), dtype=dtype, device=device)
    _apply_each[(1,)](x.to(device), out, len(x), tuple(getattr(libdevice, n) for n in UNARY))
    for (name, reference), actual in zip(UNARY.items(), out.cpu(), strict=True):
        expected = reference(x.double()).to(dtype)
        np.testing.assert_allclose(actual, expected, rtol, 1e-30, err_msg=name)


@nereid.jit
def _unpack(packed, out, DTYPE: tl.constexpr):
    i = tl.arange(0, 256)
    x = tl.load(packed + i)
    tl.store(out + i, x.to(DTYPE))
    tl.store(out + 256 + tl.arange(0, 512), tl.interleave(x & 15, x >> 4).to(DTYPE))
    tl.store(out + 768 + i, tl.flip((x >> 1 & 85).reshape(64, 4), 1).ravel().to(DTYPE))


@pytest.mark.parametrize("source", [np.int8, np.uint8])
@pytest.mark.parametrize("dtype", [tl.float16, tl.bfloat16], ids=str)
def test_every_byte_becomes_its_16_bit_float(launch, source, dtype):
    x, out = np.arange(256).astype(source), np.zeros(1024, np.float32)
    launch(_unpack, 1, x, out, dtype, threads=16)
    nibbles = np.stack([x & 15, x >> 4], 1).ravel()
    some = (x >> 1 & 85).reshape(64, 4)[:, ::-1].ravel()
    assert (out == np.concatenate([x, nibbles, some])).all()


@nereid.jit
def _exp_by_exp2(x):
    return tl.exp2(x * 1.4426950408889634)


@pytest.mark.parametrize(
    "function, reference", [(tl.sigmoid, torch.sigmoid), (_exp_by_exp2, torch.exp)]
)
def test_exponentials_reach_subnormal_results(device, function, reference):
    x = torch.linspace(-88.5, 88.5, 1024)
    x[500:505] = torch.tensor([0, INF, -INF, NAN, -200])
    np.testing.assert_allclose(apply(device, function, x), reference(x.double()).float(), 1e-5)


@nereid.jit(do_not_specialize=["start", "label"])
def _find_label(out, start, label: tl.int64):
    i = tl.arange(0, 256)
    tl.store(out + i, start + 3 * i == label)
    tl.store(out + 256 + i, label != start - i)


@pytest.mark.parametrize("start", [0, -300, 2**31 - 100])
def test_indices_equal_a_wide_label(device, start):
    i = torch.arange(256, dtype=torch.int32)
    for label in start, start + 30, start - 1, start + 30 + 2**32, start + 300 - 2**32, -(2**63):
        out = torch.empty(2, 256, dtype=torch.bool, device=device)
        _find_label[(1,)](out, start, label, threads=32)
        expected = [(start + 3 * i).long() == label, (start - i).long() != label]
        assert torch.equal(out.cpu(), torch.stack(expected))
