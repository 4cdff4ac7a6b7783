"""`tl.map_elementwise`, against plain Python and NumPy."""

import nereid
import nereid.language as tl
import numpy as np
import pytest

RANDOM = np.random.default_rng(0)
teams = pytest.mark.parametrize("threads", [1, 4, 32, 128, 512])


@nereid.jit
def _collatz(n, limit):
    if n <= 0:
        return -1, 0.5
    steps = 0
    while n != 1 and steps < limit:
        n = n // 2 if n % 2 == 0 else 3 * n + 1
        steps += 1
    return steps, n.to(tl.float32)


def collatz(n, limit):
    steps = 0
    while n > 1 and steps < limit:
        n, steps = (3 * n + 1 if n % 2 else n // 2), steps + 1
    return (steps, n) if n > 0 else (-1, 0.5)


@nereid.jit
def _branching(x, limits, steps, ends, sums):
    rows, columns = tl.program_id(0) * 4 + tl.arange(0, 4)[:, None], tl.arange(0, 32)
    count, end = tl.map_elementwise(_collatz, tl.load(x + columns), tl.load(limits + rows))
    tl.store(steps + rows * 32 + columns, count)
    tl.store(ends + rows * 32 + columns, end)
    tl.store(sums + tl.program_id(0), tl.sum(count))


@teams
def test_each_element_takes_its_own_way(launch, threads):
    x, limits = RANDOM.integers(-9, 99, 32, np.int32), RANDOM.integers(0, 40, (12, 1), np.int32)
    steps, ends, sums = np.zeros((12, 32), np.int32), np.zeros((12, 32)), np.zeros(3, np.int32)
    launch(_branching, 3, x, limits, steps, ends, sums, threads=threads)
    expected = np.vectorize(collatz, otypes=[int, float])(x, limits)
    np.testing.assert_array_equal((steps, ends), expected)
    np.testing.assert_array_equal(sums, expected[0].reshape(3, -1).sum(1))


@nereid.jit
def _rotate(a0, a1, a2, a3, b0, b1, b2, b3):
    return a1, a2, a3, a0, b0, b0 + b1, b2, b3 - a0


@nereid.jit
def _rotate_if(a0, a1, a2, a3, b0, b1, b2, b3):
    if a0 < 1000:
        return _rotate(a0, a1, a2, a3, b0, b1, b2, b3)
    return a0, a0, a0, a0, b0, b0, b0, b0


@nereid.jit
def _packed(x, first, second, F: tl.constexpr, ROW: tl.constexpr, COLUMN: tl.constexpr):
    i = tl.program_id(0) * 512 + tl.arange(0, 64)[:, None] * ROW + tl.arange(0, 8) * COLUMN
    a, b = tl.map_elementwise(F, tl.load(x + i), 2.5, pack=4)
    tl.store(first + i, a)
    tl.store(second + i, b)


@teams
@pytest.mark.parametrize("function", [_rotate, _rotate_if], ids=["plain", "branching"])
@pytest.mark.parametrize("strides", [(8, 1), (1, 64)], ids=["by rows", "by columns"])
def test_a_pack_is_neighbours_on_the_last_axis(launch, function, strides, threads):
    x = RANDOM.integers(-99, 99, 3 * 512, np.int16)
    first, second = np.zeros_like(x), np.zeros(x.size, np.float32)
    launch(_packed, 3, x, first, second, function, *strides, threads=threads)
    program, row, column = np.indices((3, 64, 8))
    packs = (program * 512 + row * strides[0] + column * strides[1]).reshape(-1, 4)
    np.testing.assert_array_equal(first[packs], np.roll(x[packs], -1, 1))
    np.testing.assert_array_equal(
        second[packs], [2.5, 5, 2.5, 2.5] - x[packs[:, :1]] * [0, 0, 0, 1]
    )


@nereid.jit
def _bisect(key, table, size):
    tl.device_assert(key >= 0, "keys are positive")
    low, high = 0, size
    while low < high:
        middle = (low + high) // 2
        if tl.load(table + middle) < key:
            low = middle + 1
        else:
            high = middle
    return low


@nereid.jit
def _search(keys, table, out):
    i, j = tl.arange(0, 64), tl.arange(0, 256)
    tl.store(table + j, j * j)
    tl.store(out + i, tl.map_elementwise(_bisect, tl.load(keys + i), table, 256))
    tl.store(table + j, 0)
    tl.store(out + 64, tl.map_elementwise(_bisect, tl.load(keys), table, 256))


@teams
def test_the_function_loads_in_program_order(launch, threads):
    keys, out = RANDOM.integers(1, 70000, 64, np.int32), np.zeros(65, np.int32)
    launch(_search, 1, keys, np.zeros(256, np.int32), out, threads=threads)
    np.testing.assert_array_equal(out, [*np.searchsorted(np.arange(256) ** 2, keys), 256])


@teams
def test_the_function_may_assert(launch, threads):
    keys, table = np.where(np.arange(64) == 37, -1, 1).astype(np.int32), np.zeros(256, np.int32)
    with pytest.raises(nereid.DeviceAssertionError, match="keys are positive"):
        launch(_search, 1, keys, table, np.zeros(65, np.int32), threads=threads)


def test_its_loads_are_checked_against_their_arguments(run_python):
    script = """
        import nereid, nereid.language as tl, numpy as np
        @nereid.jit
        def read(p):
            return tl.load(p)
        @nereid.jit
        def kernel(x, out):
            tl.store(out + tl.arange(0, 8), tl.map_elementwise(read, x + tl.arange(0, 8)))
        try:
            kernel[(1,)](np.zeros(7), np.zeros(8))
        except nereid.OutOfRangeError as error:
            print(error)
    """
    assert "load out of the bounds of 'x'" in run_python(script, NEREID_CHECK="1")
