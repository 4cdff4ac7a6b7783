"""Softmax over the last axis of a contiguous matrix."""

import triton
import triton.language as tl


@triton.autotune(configs=[triton.Config({}, num_warps=w) for w in (1, 4, 16)], key=["WIDTH"])
@triton.jit
def softmax(x, out, WIDTH: tl.constexpr, BLOCK: tl.constexpr):
    """One program a row. BLOCK is a power of two, at least WIDTH."""
    tl.static_assert(BLOCK >= WIDTH, "a row must fit in one block")
    start = tl.program_id(0).to(tl.int64) * WIDTH
    columns = tl.arange(0, BLOCK)
    inside = columns < WIDTH

    # The padding is -inf, which changes neither the maximum nor, after exp, the sum.
    logits = tl.load(x + start + columns, mask=inside, other=float("-inf"))
    if logits.dtype != tl.float64:
        logits = logits.to(tl.float32)
    weights = tl.exp(logits - tl.max(logits, axis=0))
    tl.store(out + start + columns, weights / tl.sum(weights, axis=0), mask=inside)
