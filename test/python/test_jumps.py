"""`break`, `continue`, a loop's `else`, and `return` from a loop, against what Python does."""

import itertools
from types import FunctionType, SimpleNamespace

import nereid
import nereid.language as tl
import numpy as np
import pytest

_ON_HOST = SimpleNamespace(range=range, static_range=range)


def in_python(function, *arguments):
    return FunctionType(function.fn.__code__, {"tl": _ON_HOST})(*arguments)


@nereid.jit
def apply(function: tl.constexpr, out):
    program = tl.program_id(0)
    tl.store(out + program, function(program // 8, program % 8))


@nereid.jit
def break_and_continue(a, b):
    total = 0
    for i in tl.range(a + 3):
        if i == b:
            break
        if i % 3 == 1:
            total += 100
            continue
        total += i
    return total


@nereid.jit
def under_nested_branches(a, b):
    total, other = 0, 1
    for i in range(9, -1, -2):
        if i > a:
            if i == b + 2:
                total += 7
                break
            if i == b:
                other *= 2
                continue
            step = i
        else:
            step = -1
        total += step * other
    return total + 1000 * other


@nereid.jit
def index_after_break(a, b):
    i = -5
    for i in range(a):
        if i * i > b:
            break
    return i


@nereid.jit
def with_else(a, b):
    for i in range(a):
        if i == b:
            found = 10 * i
            break
    else:
        found = -1
    return found


@nereid.jit
def else_leaves_outer_loop(a, b):
    total = 0
    for i in range(6):
        j = 0
        while j < a:
            j += 1
            if i + j == b:
                break
            if j == 2:
                continue
            total += j
        else:
            if i == 4:
                break
            continue
        total += 100
    return total


@nereid.jit
def endless(a, b):
    while True:
        a += 3
        rest = a % 5
        if rest == b % 5:
            break
    return 10 * a + rest


@nereid.jit
def unrolled(a, b):
    total = 0
    for i in tl.static_range(7):
        if i == 1:
            continue
        if i == 5:
            break
        if i == a:
            continue
        if i == b:
            break
        total += i + 1
    return 10 * total + i


@nereid.jit
def over_a_tuple(a, b):
    total = 0
    for x in (3, a, 5, b):
        if x == 6:
            break
        total += x
    else:
        total = -total
    return total


@nereid.jit
def many_unrolled_turns(a, b):
    total = 0
    for i in tl.static_range(300):
        if i == 40 * a + b:
            break
        total += i
    return total


@nereid.jit
def returns_from_loops(a, b):
    for i in range(a):
        for j in range(b):
            if i * j == 6:
                return 10 * i + j
            if j > i:
                break
    return -1


@nereid.jit
def returns_from_endless_loop(a, b):
    while True:
        if a >= 2 * b:
            return a
        a += 3


@nereid.jit
def every_arm_leaves(a, b):
    total = 0
    for i in range(a):
        total += 1
        if i == b:
            return -total
        elif i == 4:
            break
        else:
            continue
    return total


@nereid.jit
def would_never_end(a, b):
    total = 0
    for i in range(2**62):
        if i == a + b:
            break
        total += 2
    return total


@nereid.jit
def ends_near_overflow(a, b):
    total = 0
    for i in range(2**31 - 20, 2**31 - 1, 7):
        if i == a:
            break
        total += 1 + b
    return total


@pytest.mark.parametrize("threads", [1, 64])
@pytest.mark.parametrize(
    "function",
    [
        break_and_continue,
        under_nested_branches,
        index_after_break,
        with_else,
        else_leaves_outer_loop,
        endless,
        unrolled,
        over_a_tuple,
        many_unrolled_turns,
        returns_from_loops,
        returns_from_endless_loop,
        every_arm_leaves,
        would_never_end,
        ends_near_overflow,
    ],
    ids=lambda function: function.__name__,
)
def test_a_loop_does_what_python_does(launch, function, threads):
    out = np.zeros(64, np.int64)
    launch(apply, 64, function, out, threads=threads)
    pairs = itertools.product(range(8), repeat=2)
    assert out.tolist() == [in_python(function, a, b) for a, b in pairs]


def test_a_break_ends_a_range_that_crosses_zero_with_an_unsigned_bound(launch):
    @nereid.jit
    def count(out, stop: tl.uint32):
        turns = 0
        for _ in range(-3, stop):
            if turns == tl.program_id(0):
                break
            turns += 1
        else:
            turns += 100
        tl.store(out + tl.program_id(0), turns)

    out = np.zeros(8, np.int32)
    launch(count, 8, out, 3)
    assert out.tolist() == [0, 1, 2, 3, 4, 5, 106, 106]


def test_a_loop_returns_blocks_and_pointers(launch):
    @nereid.jit
    def first_positive_row(x, rows):
        for row in range(rows):
            places = x + row * 256 + tl.arange(0, 256)
            values = tl.load(places)
            if tl.min(values) > 0:
                return values, places
        return tl.zeros([256], tl.float32), x + tl.arange(0, 256)

    @nereid.jit
    def negate_it(x, rows):
        values, places = first_positive_row(x, rows)
        tl.store(places, -values)

    x = np.arange(-600, 680, dtype=np.float32).reshape(5, 256)
    expected = x.copy()
    expected[3] *= -1
    launch(negate_it, 1, x, 5)
    np.testing.assert_array_equal(x, expected)


@pytest.mark.parametrize("skipped, last", [(1, 3), (9, 0), (0, 9)])
def test_a_loop_of_products_skips_and_ends(launch, skipped, last):
    @nereid.jit
    def product(a, b, out, turns, skipped, last):
        i, k = tl.arange(0, 64), tl.arange(0, 32)
        total = tl.zeros((64, 64), tl.float32)
        for turn in range(turns):
            if turn == skipped:
                continue
            left = tl.load(a + i[:, None] * 192 + turn * 32 + k)
            total += tl.dot(left, tl.load(b + (turn * 32 + k)[:, None] * 64 + i))
            if turn == last:
                break
        tl.store(out + i[:, None] * 64 + i, total)

    random = np.random.default_rng(0)
    a, b = (random.integers(-3, 4, shape).astype(np.float16) for shape in ((64, 192), (192, 64)))
    out = np.zeros((64, 64), np.float32)
    launch(product, 1, a, b, out, 6, skipped, last)
    turn = np.arange(192) // 32
    counts = (turn != skipped) & (turn <= last)
    np.testing.assert_array_equal(out, (a * counts).astype(np.float32) @ b.astype(np.float32))


def test_a_lock_is_taken_by_a_loop_that_breaks(launch):
    @nereid.jit
    def add_under_lock(lock, totals):
        while True:
            if tl.atomic_cas(lock, 0, 1) == 0:
                break
        places = totals + tl.arange(0, 128)
        tl.store(places, tl.load(places) + tl.program_id(0))
        tl.debug_barrier()
        tl.atomic_xchg(lock, 0)

    totals = np.zeros(128, np.int32)
    launch(add_under_lock, 16, np.zeros(1, np.int32), totals)
    assert totals.tolist() == [sum(range(16))] * 128
