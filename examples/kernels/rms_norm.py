"""Root-mean-square normalization over the last axis of a matrix."""

import triton
import triton.language as tl


@triton.jit
def rms_norm(x, weight, out, rstds, stride, width, eps, BLOCK: tl.constexpr):
    """One program a row. It keeps the row's factor for a backward pass."""
    row = tl.program_id(0).to(tl.int64)
    columns = tl.arange(0, BLOCK)
    inside = columns < width

    values = tl.load(x + row * stride + columns, mask=inside, other=0.0).to(tl.float32)
    rstd = tl.rsqrt(tl.sum(values * values, axis=0) / width + eps)
    tl.store(rstds + row, rstd)

    scale = tl.load(weight + columns, mask=inside).to(tl.float32)
    tl.store(out + row * stride + columns, values * rstd * scale, mask=inside)
