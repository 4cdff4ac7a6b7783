"""Kernels for several test files, and a module for kernels to capture things from."""

import nereid
import nereid.language as tl
import numpy as np

SCALE = 2


@nereid.jit
def scaled(x):
    return x * SCALE


@nereid.jit
def add(x, y, out, n, BLOCK: tl.constexpr = 64):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out + i, tl.load(x + i, i < n) + tl.load(y + i, i < n), i < n)


@nereid.jit
def fill(out, value, N: tl.constexpr = 1):
    tl.store(out + tl.arange(0, N), value)


@nereid.jit
def copy_beside(before, x, out, after, N: tl.constexpr = 4):
    tl.store(out + tl.arange(0, N), tl.load(x + tl.arange(0, N)))


@nereid.jit
def softmax(x, out, row_stride, column_stride, width, BLOCK: tl.constexpr):
    row, columns = tl.program_id(0), tl.arange(0, BLOCK)
    inside = columns < width
    logits = tl.load(x + row * row_stride + columns * column_stride, inside, float("-inf"))
    weights = tl.exp(logits.to(tl.float32) - tl.max(logits, 0))
    tl.store(out + row * width + columns, weights / tl.sum(weights, 0), inside)


def result_of(kernel, *args, dtype=np.float64, **kwargs):
    """What one program stores in its first argument."""
    out = np.zeros(1, dtype)
    kernel[(1,)](out, *args, **kwargs)
    return out[0]
