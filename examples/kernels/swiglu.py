"""The gated activation of a transformer's feed-forward layer: silu(gate) * up."""

import triton
import triton.language as tl


@triton.jit
def swiglu(gate, up, out, stride, width, BLOCK: tl.constexpr):
    """One program a row."""
    columns = tl.arange(0, BLOCK)
    offsets = tl.program_id(0).to(tl.int64) * stride + columns
    inside = columns < width

    g = tl.load(gate + offsets, mask=inside).to(tl.float32)
    u = tl.load(up + offsets, mask=inside).to(tl.float32)
    tl.store(out + offsets, g * tl.sigmoid(g) * u, mask=inside)
