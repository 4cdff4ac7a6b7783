"""Lambdas, and `**`, which they are a short way to try."""

import nereid
import nereid.language as tl
import numpy as np
import pytest


@nereid.jit
def apply(function: tl.constexpr, x, y, out):
    i = tl.arange(0, 8)
    result = function(tl.load(x + i), tl.load(y + i))
    tl.static_assert(result.dtype == out.dtype.element_ty)
    tl.store(out + i, result)


def check(launch, function, x, y, expected, rtol=0.0):
    out = np.zeros_like(expected)
    launch(apply, 1, function, x, y, out)
    if rtol:
        np.testing.assert_allclose(out, expected, rtol)
    else:
        np.testing.assert_array_equal(out, expected)


@pytest.mark.parametrize("dtype", [np.int8, np.uint8, np.int32, np.int64])
def test_powers_of_integers_wrap_around(launch, dtype):
    x = np.array([0, 1, -1, 2, 3, -3, 7, 100]).astype(dtype)
    y = np.array([0, 127, 101, 6, 41, 5, 1, 64], dtype)
    for function in lambda x, y: x**y, lambda x, y: x**5, lambda x, y: x**0, lambda x, y: 3**y:
        check(launch, function, x, y, function(x, y))
    check(launch, lambda x, y: 2**y, x, y, 2**y)


def test_a_negative_exponent_truncates_unless_it_is_a_constexpr(launch):
    x = np.array([1, -1, -1, 2, -5, 4, 1, 8], np.int32)
    y = np.array([-3, -3, -4, -1, -2, 2, -(2**31), -1], np.int32)
    check(launch, lambda x, y: x**y, x, y, np.array([1, -1, 1, 0, 0, 16, 1, 0], np.int32))
    check(launch, lambda x, y: x**-2, x, y, x.astype(np.float32) ** -2, rtol=1e-6)


@pytest.mark.parametrize(
    "dtype, rtol", [(np.float16, 1e-3), (np.float32, 1e-6), (np.float64, 1e-14)]
)
@pytest.mark.parametrize(
    "function",
    [
        lambda x, y: x**y,
        lambda x, y: x**2,
        lambda x, y: x**3.0,
        lambda x, y: x**-3,
        lambda x, y: x**11,
        lambda x, y: x**0.5,
        lambda x, y: x**1.3,
        lambda x, y: 10**y,
    ],
)
def test_powers_of_floats(launch, function, dtype, rtol):
    x = np.array([0, 0.3, -2, -2, 1.7, np.inf, np.nan, 2.5], dtype)
    y = np.array([0, 1.5, 3, 0.5, -2.25, -1, 0, 4], dtype)
    with np.errstate(all="ignore"):
        expected = function(x.astype(np.float64), y.astype(np.float64)).astype(dtype)
    check(launch, function, x, y, expected, rtol)


def test_a_float_takes_an_integer_exponent_in_place(launch):
    @nereid.jit
    def raised(x, y):
        x **= y
        return x

    x, y = np.full(8, -1, np.float16), np.arange(4097, 4105, dtype=np.int32)
    check(launch, raised, x, y, np.array([-1, 1] * 4, np.float16))


@pytest.mark.parametrize("threads", [1, 16, 128])
def test_a_lambda_combines_and_reads_the_variables_around_it(launch, threads):
    @nereid.jit
    def combine(x, out, limit):
        i = tl.arange(0, 256)
        values = tl.load(x + i)
        cap = tl.load(x) + limit
        tl.store(out + i, tl.associative_scan(values, 0, lambda a, b: min(a + b, cap)))
        best, place = tl.reduce((values, i), 0, lambda a, i, b, j: (a, i) if a > b else (b, j))
        tl.store(out + 256, best)
        tl.store(out + 257, place)
        tl.store(out + 258 + i, tl.map_elementwise(lambda v: cap if v % 2 == 0 else v, values))

    x, out = np.random.default_rng(0).permutation(256).astype(np.int32), np.zeros(514, np.int32)
    launch(combine, 1, x, out, 9000, threads=threads)
    cap = x[0] + 9000
    expected = [*np.minimum(x.cumsum(), cap), 255, x.argmax(), *np.where(x % 2 == 0, cap, x)]
    np.testing.assert_array_equal(out, expected)


def test_closures_are_pythons(launch):
    def body(x, y):
        scale = 2
        late = lambda v: v * scale  # noqa: E731
        early = lambda v, scale=scale: v * scale  # noqa: E731
        scale = 3
        adder = lambda a: lambda b: a + b + scale  # noqa: E731
        steps = [lambda v: v + k for k in (10, 20)]  # noqa: B023
        return late(x) + 5 * early(y) + adder(x)(y) + steps[0](x)

    x, y = np.arange(8, dtype=np.int32), np.arange(8, dtype=np.int32) ** 2
    check(launch, nereid.jit(body), x, y, body(x, y))


def test_a_helper_returns_a_lambda(launch):
    @nereid.jit
    def scaler(factor):
        return lambda v: v * factor

    @nereid.jit
    def twice(function, x):
        return function(function(x))

    x = np.arange(8, dtype=np.int32)
    check(launch, lambda x, y: twice(scaler(y + 1), x), x, x, x * (x + 1) ** 2)


def test_a_lambda_from_the_host_is_read_with_its_closure(launch):
    x = np.arange(8, dtype=np.int32)
    for k in 2, 3:
        check(launch, lambda x, y: tl.maximum(x, k) - y, x, x, np.maximum(x, k) - x)  # noqa: B023


def test_a_lambda_without_source_is_refused():
    x = np.arange(8)
    with pytest.raises(nereid.errors.Error, match="a lambda whose source can't be found"):
        apply[(1,)](eval("lambda x, y: x"), x, x, x)


def test_a_lambda_whose_file_has_changed_is_refused(tmp_path):
    path, names, x = tmp_path / "edited.py", {}, np.arange(8)
    exec(compile("function = lambda x, y: x + y", path, "exec"), names)
    path.write_text("function = lambda x, y: x * y")
    with pytest.raises(nereid.errors.Error, match="a lambda whose source can't be found"):
        apply[(1,)](names["function"], x, x, x)


BIAS = 0


def test_a_lambda_from_the_host_follows_its_globals(launch, monkeypatch):
    x = np.arange(8, dtype=np.int32)
    for bias in 2, 3:
        monkeypatch.setitem(globals(), "BIAS", bias)
        check(launch, lambda x, y: x + BIAS, x, x, x + bias)
