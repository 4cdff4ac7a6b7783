"""Embedding lookup: out[i] = table[ids[i]], for contiguous tensors."""

import triton
import triton.language as tl


@triton.jit
def lookup(out, ids, table, WIDTH: tl.constexpr, BLOCK: tl.constexpr):
    """One program an id, which must name a row. BLOCK is a power of two, at least WIDTH."""
    tl.static_assert(BLOCK >= WIDTH, "a row must fit in one block")
    position = tl.program_id(0).to(tl.int64)
    row = tl.load(ids + position).to(tl.int64)
    columns = tl.arange(0, BLOCK)
    inside = columns < WIDTH

    values = tl.load(table + row * WIDTH + columns, mask=inside)
    tl.store(out + position * WIDTH + columns, values, mask=inside)
