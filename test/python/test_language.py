"""The language's statements and its prelude, against NumPy."""

import itertools
import math

import nereid
import nereid.language as tl
import numpy as np
import pytest
from nereid.language.extra import libdevice
from nereid.language.extra.cuda import gdc_wait

RANDOM = np.random.default_rng(0)


@nereid.jit
def _indices(shape):
    return tl.arange(0, tl.zeros(shape, tl.int1).numel).reshape(shape)


@nereid.jit
def _apply(x, out, SHAPE: tl.constexpr, F: tl.constexpr, ARGS: tl.constexpr):
    y = tl.ravel(F(tl.load(x + _indices(SHAPE)), *ARGS))
    tl.store(out + tl.arange(0, y.numel), y)


def check(function, x, arguments, expected, rtol=0.0):
    """Compares `function(x, *arguments)` in a kernel with `expected`."""
    out = np.zeros(np.shape(expected))
    _apply[(1,)](x, out, x.shape, function, arguments)
    np.testing.assert_allclose(out, expected, rtol=rtol)


@pytest.mark.parametrize("axis", [0, 1, -1])
def test_along_an_axis(axis):
    x = RANDOM.integers(-9, 9, (4, 8, 2)).astype(np.float32)
    check(tl.sum, x, (axis,), x.sum(axis))
    check(tl.min, x, (axis,), x.min(axis))
    check(tl.argmax, x, (axis,), x.argmax(axis))
    check(tl.argmin, x, (axis,), x.argmin(axis))
    check(tl.cumsum, x, (axis,), x.cumsum(axis))
    check(tl.cumsum, x, (axis, True), np.flip(np.flip(x, axis).cumsum(axis), axis))
    check(tl.cumprod, x, (axis,), x.astype(float).cumprod(axis), 1e-6)
    check(tl.flip, x, (axis,), np.flip(x, axis))
    check(tl.sort, x, (axis,), np.sort(x, axis))
    check(tl.sort, x, (axis, True), -np.sort(-x, axis))
    check(tl.topk, x, (2, axis), -np.sort(-x, axis).take([0, 1], axis))
    powers = np.exp(x.astype(float))
    check(tl.softmax, x, (axis,), powers / powers.sum(axis, keepdims=True), 1e-5)


def test_nan_is_ignored_or_sorted_last():
    x = np.array([np.nan, 1, 7, np.nan, 7, -np.inf, 0, np.nan], np.float32)
    check(tl.max, x, (), 7)
    check(tl.argmax, x, (0,), 2)
    check(tl.argmin, x, (0,), 5)
    check(tl.sort, x, (), np.sort(x))
    check(tl.clamp, x, (0, 2, tl.PropagateNan.ALL), np.clip(x, 0, 2))


def test_narrow_types_accumulate_widely():
    check(tl.sum, np.full(256, 200, np.uint8), (), 51200)
    check(tl.sum, np.ones(8, bool), (), 8)
    ones = np.ones(4096, np.float16)
    check(tl.cumsum, ones, (), np.arange(1, 4097).astype(np.float16))


@nereid.jit
def _rearrange(x):
    even, odd = x.T.reshape(16, 2).split()
    return tl.cat(tl.interleave(odd, even), tl.gather(even, 15 - tl.arange(0, 32) // 2, 0))


def test_rearranging():
    x = np.arange(32, dtype=np.int16).reshape(4, 8)
    pairs = x.T.reshape(16, 2)
    check(_rearrange, x, (), np.concatenate([pairs[:, ::-1].ravel(), pairs[::-1, 0].repeat(2)]))


def test_histogram_skips_values_out_of_range():
    check(tl.histogram, np.array([0, 3, 3, -1, 4, 2**32 + 1, 1, 3]), (4,), [1, 1, 0, 3])


@nereid.jit
def _affine(a1, b1, a2, b2):
    return a1 * a2, b1 * a2 + b2


@nereid.jit
def _recurrence(x):
    return tl.associative_scan((tl.full(x.shape, 2, x.dtype), x), 0, _affine)[1]


def test_scan_over_tuples():
    x = np.arange(16)
    check(_recurrence, x, (), [sum(x[j] << (i - j) for j in range(i + 1)) for i in range(16)])


@nereid.jit
def _visit(out, start, stop, step, TYPE: tl.constexpr, STEP: tl.constexpr):
    visits = 0
    for i in range(tl.cast(start, TYPE), tl.cast(stop, TYPE), step if STEP is None else STEP):
        tl.store(out + visits % 8, i)
        visits += 1


@pytest.mark.parametrize("dtype", ["int8", "int32", "uint32", "int64", "uint64"])
@pytest.mark.parametrize("is_constexpr", [False, True])
def test_ranges_visit_what_pythons_do(dtype, is_constexpr):
    low, high = int(np.iinfo(dtype).min), int(np.iinfo(dtype).max)
    ends = [low, low + 5, 9, 20, high // 2 + 3, high - 5, high]
    for step in [3, -4, high // 2, -(high // 2)]:
        for start, stop in itertools.product(ends, ends):
            expected, out = list(range(start, stop, step)[:8]), np.full(8, 99, dtype)
            if len(expected) < 8:
                constant = step if is_constexpr else None
                _visit[(1,)](out, start, stop, step, getattr(tl, dtype), constant)
                assert out.tolist() == expected + [99] * (8 - len(expected)), (start, stop, step)


@pytest.mark.parametrize("bounds", [(0, 9, 0), (9, 0, 0), (2, -1, -1), (-2, 1, 1), (2, -1, 1)])
def test_a_range_may_mix_signedness_or_have_no_step(bounds):
    @nereid.jit
    def count(out, start, stop, step, DOWNWARD: tl.constexpr):
        first = start.to(tl.uint64) if DOWNWARD else start
        for _ in range(first, stop if DOWNWARD else stop.to(tl.uint64), step):
            tl.store(out, tl.load(out) + 1)

    out = np.zeros(1, np.int32)
    count[(1,)](out, *bounds, bounds[0] > bounds[1])
    assert out[0] == (len(range(*bounds)) if bounds[2] else 0)


@pytest.mark.parametrize("bits", [32, 64])
def test_a_constant_range_may_span_its_whole_type(bits):
    bounds = (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1, 2 ** (bits - 2))

    @nereid.jit
    def visit(out):
        for i in range(bounds[0], bounds[1], bounds[2]):
            tl.store(out, i)
            out += 1

    out = np.zeros(4, np.int64)
    visit[(1,)](out)
    assert out.tolist() == list(range(*bounds))


def test_a_constant_step_of_64_bits_is_refused():
    with pytest.raises(nereid.CompilationError, match="step must be below 2"):
        _visit[(1,)](np.zeros(8), 5, 0, 0, tl.int64, -(2**63))


def _classify(n):
    if n % 2 == 0:
        if n % 3 == 0:
            return 6, n
        n += 100
    elif n % 5 == 0:
        return 5, -n
    else:
        n = n * 2
    steps = 0
    while n != 1 and steps < 20:
        n = n // 2 if n % 2 == 0 else 3 * n + 1
        steps += 1
    return steps, n


_classify_jit = nereid.jit(_classify)


@nereid.jit
def _search(out):
    n = tl.program_id(0)
    out += n
    if n > 3:
        if n == 7:
            return
        n += 1
    steps, rest = _classify_jit(n)
    for divisor in range(2, 6):
        if steps % divisor == 0:
            tl.store(out, 1000 * divisor + rest)
            return
    tl.store(out, steps)


def test_returns_under_branches_and_loops():
    def expected(n):
        steps, rest = _classify(n + (n > 3))
        return next((1000 * d + rest for d in range(2, 6) if steps % d == 0), steps)

    out = np.full(40, -1, np.int32)
    _search[(40,)](out)
    assert list(out) == [-1 if n == 7 else expected(n) for n in range(40)]


@nereid.jit
def _sum_tiles(x, out, rows, columns):
    tile = tl.make_block_ptr(x, (rows, columns), (columns, 1), (-1, 0), (8, 4), (1, 0))
    total = tl.zeros((8, 4), tl.float32)
    for _ in range(tl.cdiv(columns, 4)):
        total += tl.load(tile, boundary_check=(0, 1), padding_option="zero")
        tile = tile.advance((0, 4))
    column = tl.make_block_ptr(out, (rows,), (1,), (-1,), (8,), (0,))
    tl.store(column, total.sum(1).to(column.dtype.element_ty), boundary_check=(0,))


def test_block_pointers():
    x, out = np.arange(50, dtype=np.float32).reshape(5, 10), np.zeros(7)
    _sum_tiles[(1,)](x, out[1:], 5, 10)
    assert list(out) == [0, *x.sum(1), 0]


@nereid.jit
def _draw(out, seed, base):
    i = tl.arange(0, 2)
    words = tl.randint4x(seed, base + i)
    tl.store(out + i, words[0])
    tl.store(out + 2 + i, words[3])
    tl.store(out + 4 + i, tl.rand(seed, base + i))
    tl.store(out + 6 + i, tl.randn(seed, base + i))
    tl.store(out + 8 + i, tl.randn4x(seed, base + i)[3])


# From Triton 3.6's interpreter.
@pytest.mark.parametrize(
    "seed, base, words, reals",
    [
        (
            0,
            0,
            [0x6627E8D5, 0xF8E4CCA4, 0x9B00DBD8, 0x097EFF67],
            [0.7980929, 0.05551759, 0.04655153, -0.38836142, -1.0954266, 0.44528437],
        ),
        (
            2**40 + 7,
            2**35,
            [0xA3698D7B, 0x0382EC3D, 0xD6AF20CE, 0x0A64679D],
            [0.7233412, 0.02743294, 0.80470484, -0.5340542, 1.1139232, 0.57488734],
        ),
    ],
)
def test_philox(seed, base, words, reals):
    out = np.zeros(10)
    _draw[(1,)](out, seed, base)
    assert list(out[:4]) == words
    np.testing.assert_allclose(out[4:], reals, atol=1e-6)


@pytest.mark.parametrize("dtype, rtol", [(np.float32, 1e-5), (np.float64, 1e-12)])
def test_math(dtype, rtol):
    x = np.array([0.001, 0.1, 0.25, 0.4, 0.6, 0.75, 0.9, 0.999], dtype)
    wide = x.astype(float)
    erf, erfc = np.vectorize(math.erf), np.vectorize(math.erfc)
    check(tl.sigmoid, x, (), 1 / (1 + np.exp(-wide)), rtol)
    check(tl.erf, x, (), erf(wide), rtol)
    check(libdevice.pow, x, (3,), wide**3, rtol)
    check(libdevice.pow, x, (0.1,), wide**0.1, rtol)
    check(libdevice.sinpi, x, (), np.sin(np.pi * wide), rtol)
    check(libdevice.cyl_bessel_i0, x, (), np.i0(wide), rtol)
    check(libdevice.erfcx, x, (), np.exp(wide**2) * erfc(wide), rtol)
    check(libdevice.erfinv, erf(wide).astype(dtype), (), wide, rtol)
    check(libdevice.erfcinv, erfc(9 * wide[1:5]).astype(dtype), (), 9 * wide[1:5], rtol)
    check(libdevice.isnan, np.array([np.nan, np.inf], dtype), (), [1, 0])


def test_directed_rounding():
    one = np.ones(1, np.float32)
    check(libdevice.add_ru, one, (1e-10,), [1 + 2.0**-23])
    check(libdevice.sub_rz, one, (1e-10,), [1 - 2.0**-24])
    check(libdevice.float2int_rd, np.array([-1.5, 3e10], np.float32), (), [-2, 2**31 - 1])


def test_a_kernel_for_dependent_launches_runs_in_stream_order():
    @nereid.jit
    def increment(x):
        gdc_wait()
        tl.store(x, tl.load(x) + 1)
        tl.extra.cuda.gdc_launch_dependents()

    x = np.zeros(1, np.int32)
    for _ in range(3):
        increment[(1,)](x, launch_pdl=True)
    assert x == 3
