"""Slices of blocks, and the elements of lists."""

import nereid
import nereid.language as tl
import numpy as np
import pytest


@nereid.jit
def offsets(SHAPE: tl.constexpr):
    count: tl.constexpr = tl.zeros(SHAPE, tl.int1).numel
    return tl.reshape(tl.arange(0, count), SHAPE)


@nereid.jit
def store_all(out, block):
    tl.store(out + offsets(block.shape) if block.shape else out, block)


@nereid.jit
def cut_values(x, out, SHAPE: tl.constexpr, cut: tl.constexpr):
    store_all(out, cut(tl.load(x + offsets(SHAPE))))


CUTS = [
    ((256,), lambda x: x[3]),
    ((256,), lambda x: x[-1]),
    ((256,), lambda x: x[:64]),
    ((256,), lambda x: x[-128:]),
    ((256,), lambda x: x[5:37]),
    ((256,), lambda x: x[1::2]),
    ((256,), lambda x: x[::-1]),
    ((256,), lambda x: x[250:58:-3]),
    ((16, 32), lambda x: x[5]),
    ((16, 32), lambda x: x[:, -3]),
    ((16, 32), lambda x: x[2, 7]),
    ((16, 32), lambda x: x[4:12, None, 1:17]),
    ((4, 8, 16), lambda x: x[..., 3]),
    ((4, 8, 16), lambda x: x[None, 1, ..., ::4]),
]


@pytest.mark.parametrize("threads", [1, 8, 128])
@pytest.mark.parametrize("shape, cut", CUTS)
def test_a_slice_has_the_bits_of_numpys(launch, shape, cut, threads):
    bits = np.random.default_rng(0).integers(0, 2**32, shape, np.uint32)
    bits.flat[3::5], bits.flat[2::7] = 0x80000000, 0x7FA00001  # -0.0, and a NaN that signals.
    out = np.zeros(np.shape(cut(bits)), np.uint32).reshape(-1)
    launch(cut_values, 1, bits.view(np.float32), out.view(np.float32), shape, cut, threads=threads)
    np.testing.assert_array_equal(out, np.ravel(cut(bits)))


@pytest.mark.parametrize("dtype", [np.bool_, np.int8, np.float16, np.int64])
def test_a_slice_takes_any_type(launch, dtype):
    x = (np.arange(128) ** 2 % 7 * (2**33 + 1 if dtype is np.int64 else 1)).astype(dtype)
    out = np.zeros(32, dtype)
    launch(cut_values, 1, x, out, (128,), lambda x: x[7:71:2], threads=32)
    np.testing.assert_array_equal(out, x[7:71:2])


@pytest.mark.parametrize("shape, cut", [case for case in CUTS if len(case[0]) == 2])
@pytest.mark.parametrize("is_formula", [True, False])
def test_a_slice_of_pointers_loads_those_elements(launch, shape, cut, is_formula):
    @nereid.jit
    def load_part(x, order, out, cut: tl.constexpr, IS_FORMULA: tl.constexpr):
        places = tl.arange(0, 16)[:, None] * 32 + tl.arange(0, 32)
        store_all(out, tl.load(cut(x + (places if IS_FORMULA else tl.load(order + places)))))

    x = np.arange(512, dtype=np.float32).reshape(shape) / 2
    out = np.zeros(np.size(cut(x)), np.float32)
    launch(load_part, 1, x, np.arange(512, dtype=np.int32), out, cut, is_formula)
    np.testing.assert_array_equal(out, np.ravel(cut(x)))


def test_a_slice_of_what_a_loop_gives(launch):
    @nereid.jit
    def kernel(out, n):
        count, values = 0, tl.arange(0, 8)
        for _ in range(n):
            count, values = count + 1, values * 2
        store_all(out, (values + count)[4:])

    out = np.zeros(4, np.int32)
    launch(kernel, 1, out, 2)
    assert out.tolist() == [18, 22, 26, 30]


def test_elements_of_a_list_are_assigned_in_loops_and_branches(launch):
    @nereid.jit
    def doubled(sums, k: tl.constexpr):
        sums[k] *= 2
        return sums

    @nereid.jit
    def moments(x, out, rows):
        i = tl.arange(0, 32)
        sums = [tl.zeros([32], tl.int32) for _ in range(3)]
        counts = [[0, 0], [0, 0]]
        for row in range(rows):
            values = tl.load(x + row * 32 + i)
            for k in tl.static_range(3):
                sums[k] += values ** (k + 1)
            if row % 2 == 0:
                sums[-1], counts[0][1] = -sums[-1], counts[0][1] + 1
            sums = doubled(sums, 0)
        sums.append(i * counts[0][1] + counts[1][1])
        for k in tl.static_range(4):
            tl.store(out + k * 32 + i, sums[k])

    x, out = np.arange(160, dtype=np.int32).reshape(5, 32) % 11, np.zeros((4, 32), np.int32)
    launch(moments, 1, x, out, 5)
    expected = np.zeros_like(out)
    for row, values in enumerate(x):
        expected[:3] += [values, values**2, values**3]
        expected[2] *= -1 if row % 2 == 0 else 1
        expected[0] *= 2
    expected[3] = 3 * np.arange(32)
    np.testing.assert_array_equal(out, expected)


@nereid.jit
def tally(keys, out, n):
    counts = [0, 0, 0]
    for i in range(n):
        counts[tl.load(keys + i)] += i
    for i in range(3):
        tl.store(out + i, counts[i])


def test_a_list_takes_a_run_time_index(launch):
    out = np.zeros(3, np.int32)
    launch(tally, 1, np.array([0, 2, -1, 1, -3, 2], np.int32), out, 6)
    assert out.tolist() == [0 + 4, 3, 1 + 2 + 5]


def test_a_run_time_index_is_checked():
    with pytest.raises(nereid.errors.Error, match="out of range for a list of length 3"):
        tally[(1,)](np.array([3], np.int32), np.zeros(3, np.int32), 1)


def test_a_list_of_constexprs_stays_one(launch):
    @nereid.jit
    def fill(out):
        shape: tl.constexpr = [2, 2]
        shape[1] *= 4
        store_all(out, tl.full(shape, 7, tl.int32))

    out = np.zeros(20, np.int32)
    launch(fill, 1, out)
    assert out.tolist() == [7] * 16 + [0] * 4


def test_a_product_takes_and_gives_slices(launch):
    @nereid.jit
    def kernel(a, b, out):
        left, right = tl.load(a + offsets((64, 64))), tl.load(b + offsets((64, 128)))
        total = tl.dot(left[:, 32:], right[:32])
        store_all(out, total[:, :64] - total[:, 64:] + total[3, ::2] + total[:, 5, None])

    random = np.random.default_rng(0)
    a, b = (random.integers(-3, 4, shape).astype(np.float16) for shape in ((64, 64), (64, 128)))
    out = np.zeros((64, 64), np.float32)
    launch(kernel, 1, a, b, out)
    total = a[:, 32:].astype(np.float32) @ b[:32].astype(np.float32)
    expected = total[:, :64] - total[:, 64:] + total[3, ::2] + total[:, 5, None]
    np.testing.assert_array_equal(out, expected)
