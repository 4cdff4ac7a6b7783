"""A linear layer with its bias and its activation in one kernel: `silu(x @ weight.T + bias)`."""

import triton
import triton.language as tl


@triton.jit
def linear_silu(
    x,
    weight,
    bias,
    out,
    rows,
    outputs,
    inputs,
    ROWS: tl.constexpr,
    COLUMNS: tl.constexpr,
    STEP: tl.constexpr,
):
    """One program for each ROWS x COLUMNS of `out`, on one axis. All matrices are contiguous."""
    # Programs that run at the same time work on 8 bands of rows, and so share what the L2 holds.
    down, across = tl.cdiv(rows, ROWS), tl.cdiv(outputs, COLUMNS)
    program = tl.program_id(0)
    band, part = tl.swizzle2d(program // across, program % across, down, across, 8)
    row = band * ROWS + tl.arange(0, ROWS)[:, None]
    column = part * COLUMNS + tl.arange(0, COLUMNS)[None, :]

    inner = tl.arange(0, STEP)
    left = x + row.to(tl.int64) * inputs + inner[None, :]
    right = weight + column.to(tl.int64) * inputs + inner[:, None]
    total = tl.zeros((ROWS, COLUMNS), tl.float32)
    for done in range(0, inputs, STEP):
        more = inner < inputs - done
        a = tl.load(left + done, mask=(row < rows) & more[None, :], other=0.0)
        b = tl.load(right + done, mask=(column < outputs) & more[:, None], other=0.0)
        total = tl.dot(a, b, total)

    total += tl.load(bias + column, mask=column < outputs)
    inside = (row < rows) & (column < outputs)
    tl.store(out + row.to(tl.int64) * outputs + column, total * tl.sigmoid(total), mask=inside)
