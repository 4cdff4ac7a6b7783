"""Layer normalization over the last axis of a matrix."""

import triton
import triton.language as tl


@triton.jit
def layer_norm(x, weight, bias, out, means, rstds, stride, width, eps, BLOCK: tl.constexpr):
    """One program a row. It keeps the row's statistics for a backward pass."""
    row = tl.program_id(0).to(tl.int64)
    columns = tl.arange(0, BLOCK)
    inside = columns < width

    values = tl.load(x + row * stride + columns, mask=inside, other=0.0).to(tl.float32)
    mean = tl.sum(values, axis=0) / width
    centered = tl.where(inside, values - mean, 0.0)
    rstd = tl.rsqrt(tl.sum(centered * centered, axis=0) / width + eps)
    tl.store(means + row, mean)
    tl.store(rstds + row, rstd)

    scale = tl.load(weight + columns, mask=inside).to(tl.float32)
    shift = tl.load(bias + columns, mask=inside).to(tl.float32)
    tl.store(out + row * stride + columns, centered * rstd * scale + shift, mask=inside)
