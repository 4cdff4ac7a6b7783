"""A matrix product of any shape. Each operand may be row-major or transposed."""

import triton
import triton.language as tl


@triton.jit
def _operand(matrix, shape, strides, corner, TILE: tl.constexpr):
    return tl.make_block_ptr(matrix, shape, strides, corner, TILE, order=(1, 0))


@triton.jit
def matmul(
    a,
    b,
    out,
    m,
    n,
    k,
    a_rows,
    a_inner,
    b_inner,
    b_columns,
    ROWS: tl.constexpr,
    COLUMNS: tl.constexpr,
    STEP: tl.constexpr,
):
    """`out = a @ b`, with a program for each ROWS x COLUMNS. Only `a` and `b` have strides."""
    down, across, own = tl.cdiv(m, ROWS), tl.cdiv(n, COLUMNS), tl.program_id(0)
    band, part = tl.swizzle2d(own // across, own % across, down, across, 8)
    top, side = band * ROWS, part * COLUMNS

    left = _operand(a, (m, k), (a_rows, a_inner), (top, 0), (ROWS, STEP))
    right = _operand(b, (k, n), (b_inner, b_columns), (0, side), (STEP, COLUMNS))
    total = tl.zeros((ROWS, COLUMNS), tl.float32)
    for _ in range(tl.cdiv(k, STEP)):
        x = tl.load(left, boundary_check=(0, 1), padding_option="zero")
        y = tl.load(right, boundary_check=(0, 1), padding_option="zero")
        total = tl.dot(x, y, total)
        left, right = left.advance((0, STEP)), right.advance((STEP, 0))

    target = _operand(out, (m, n), (n, 1), (top, side), (ROWS, COLUMNS))
    tl.store(target, total.to(out.dtype.element_ty), boundary_check=(0, 1))
