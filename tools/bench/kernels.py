"""The gradients of a softmax and a lookup, and a matrix-vector product, plainly written."""

import triton
import triton.language as tl


@triton.jit
def softmax_backward(p, dp, out, WIDTH: tl.constexpr, BLOCK: tl.constexpr):
    """One program a row."""
    columns = tl.arange(0, BLOCK)
    offsets = tl.program_id(0).to(tl.int64) * WIDTH + columns
    inside = columns < WIDTH

    weights = tl.load(p + offsets, mask=inside, other=0.0).to(tl.float32)
    grads = tl.load(dp + offsets, mask=inside, other=0.0).to(tl.float32)
    tl.store(out + offsets, weights * (grads - tl.sum(weights * grads, axis=0)), mask=inside)


@triton.jit
def add_rows(sums, ids, grad, WIDTH: tl.constexpr, BLOCK: tl.constexpr):
    """One program an id. `sums` is f32, and starts as zeros."""
    position = tl.program_id(0).to(tl.int64)
    row = tl.load(ids + position)
    columns = tl.arange(0, BLOCK)
    inside = columns < WIDTH

    values = tl.load(grad + position * WIDTH + columns, mask=inside).to(tl.float32)
    tl.atomic_add(sums + row * WIDTH + columns, values, mask=inside, sem="relaxed")


@triton.jit
def matvec(matrix, vector, out, width, BLOCK: tl.constexpr):
    row = tl.program_id(0).to(tl.int64)
    sums = tl.zeros((BLOCK,), tl.float32)
    for first in range(0, width, BLOCK):
        columns = first + tl.arange(0, BLOCK)
        weights = tl.load(matrix + row * width + columns, mask=columns < width, other=0)
        sums += weights.to(tl.float32) * tl.load(vector + columns, mask=columns < width, other=0)
    tl.store(out + row, tl.sum(sums))
