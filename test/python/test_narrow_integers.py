"""Integers of 8 and 16 bits wrap between any two operations, though registers are wider."""

import nereid
import nereid.language as tl
import numpy as np
import pytest

# `x` has every value, and `y` the same in another order.
OPERATIONS = {
    "negate": lambda x, y: -x,
    "abs": lambda x, y: abs(x),
    "invert": lambda x, y: ~x,
    "subtract": lambda x, y: y - x,
    "subtract_all": lambda x, y: -x - y,
    "add": lambda x, y: x + y,
    "multiply": lambda x, y: x * y,
    "shift_left": lambda x, y: x << 3,
    "shift_right": lambda x, y: x >> 3,
    "clamp": lambda x, y: np.maximum(np.minimum(x, y), -y),
}


@nereid.jit
def _apply(x, y, NAME: tl.constexpr):
    if NAME == "negate":
        return -x
    elif NAME == "abs":
        return tl.abs(x)
    elif NAME == "invert":
        return ~x
    elif NAME == "subtract":
        return y - x
    elif NAME == "subtract_all":
        total = tl.zeros_like(x)
        for turn in range(2):
            total -= tl.where(turn == 0, x, y)
        return total
    elif NAME == "add":
        return x + y
    elif NAME == "multiply":
        return x * y
    elif NAME == "shift_left":
        return x << 3
    elif NAME == "shift_right":
        return x >> 3
    else:
        return tl.maximum(tl.minimum(x, y), -y)


@nereid.jit
def _chains(xs, ys, out, size, FIRST: tl.constexpr, SECONDS: tl.constexpr):
    at = tl.program_id(0) * 256 + tl.arange(0, 256)
    for row in tl.static_range(3 * len(SECONDS)):
        # Each chain has its own loads, so that no value has a second use.
        x, y = tl.load(xs + row * size + at), tl.load(ys + row * size + at)
        z = _apply(_apply(x, y, FIRST), y, SECONDS[row // 3])
        uses = z.to(tl.int32), (z < y).to(tl.int32), z.to(tl.float32).to(tl.int32)
        tl.store(out + row * size + at, uses[row % 3])


@pytest.mark.parametrize("first", OPERATIONS)
@pytest.mark.parametrize("dtype", [np.int8, np.int16, np.uint8, np.uint16])
def test_every_value_through_two_operations(launch, dtype, first):
    x = np.arange(np.iinfo(dtype).min, np.iinfo(dtype).max + 1).astype(dtype)
    y, seconds = np.random.default_rng(0).permutation(x), tuple(OPERATIONS)
    out = np.zeros((len(seconds), 3, len(x)), np.int32)
    xs, ys = (np.tile(values, 3 * len(seconds)) for values in (x, y))
    launch(_chains, len(x) // 256, xs, ys, out, len(x), first, seconds, threads=128)
    for second, uses in zip(seconds, out, strict=True):
        z = OPERATIONS[second](OPERATIONS[first](x, y), y)
        np.testing.assert_array_equal(uses, [z, z < y, z], err_msg=second)
