"""Rotary position embedding, which turns each head's first half against its second."""

import triton
import triton.language as tl


@triton.jit
def rotary(x, cos, sin, out, length, heads, half, HEADS: tl.constexpr, HALF: tl.constexpr):
    """One program a token. x is [batch, length, heads, 2 * half]; the tables are [length, half]."""
    token = tl.program_id(0).to(tl.int64)
    head = tl.arange(0, HEADS)[:, None]
    pair = tl.arange(0, HALF)[None, :]

    angles = (token % length) * half + pair
    c = tl.load(cos + angles, mask=pair < half).to(tl.float32)
    s = tl.load(sin + angles, mask=pair < half).to(tl.float32)

    offsets = (token * heads + head) * 2 * half + pair
    inside = (head < heads) & (pair < half)
    first = tl.load(x + offsets, mask=inside).to(tl.float32)
    second = tl.load(x + offsets + half, mask=inside).to(tl.float32)
    tl.store(out + offsets, first * c - second * s, mask=inside)
    tl.store(out + offsets + half, second * c + first * s, mask=inside)
