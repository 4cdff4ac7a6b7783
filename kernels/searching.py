"""Searches among ascending keys, which `KEY(data, at, mask)` loads.

Each gives the first index from `low` on whose key exceeds a bound, or else `high`. It stays between
the two, and ends, even if the keys don't ascend.
"""

import triton
import triton.language as tl


@triton.jit
def search(KEY: tl.constexpr, data, bound, low, high, PROBES: tl.constexpr):
    """For one bound. The team tries PROBES keys at once, since each turn waits for memory."""
    low, high = tl.cast(low, tl.int32), tl.cast(high, tl.int32)
    while low < high:
        step = tl.cdiv(high - low, PROBES)
        at = low + tl.arange(1, PROBES + 1) * step - 1
        passed = tl.sum(((at < high) & (KEY(data, at, at < high) <= bound)).to(tl.int32), 0)
        high = tl.minimum(high, low + passed * step + step - 1)
        low = tl.minimum(low + passed * step, high)
    return low


@triton.jit
def search_each(KEY: tl.constexpr, data, bounds, low, high):
    """For a block of bounds."""
    found = low + tl.zeros(bounds.shape, tl.int32)
    size = high - low
    while size > 0:
        half = size - (size >> 1)
        found += tl.where(KEY(data, found + half - 1, None) <= bounds, half, 0)
        size >>= 1
    return found
