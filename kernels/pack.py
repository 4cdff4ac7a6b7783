"""Copies a tensor with any strides into a row-major one."""

import triton
import triton.language as tl


@triton.jit(do_not_specialize=["n0", "n1", "n2", "n3", "s0", "s1", "s2", "s3"])
def pack(
    source,
    target,
    n0: tl.int64,
    n1: tl.int64,
    n2: tl.int64,
    n3: tl.int64,
    s0: tl.int64,
    s1: tl.int64,
    s2: tl.int64,
    s3: tl.int64,
    ROWS: tl.constexpr,
    COLUMNS: tl.constexpr,
):
    """`source` has the shape n0 x n1 x n2 x n3 and the strides s0 to s3. A row is n3 elements."""
    pieces = tl.cdiv(n3, COLUMNS)
    program = tl.program_id(0)
    rows = (program // pieces * ROWS + tl.arange(0, ROWS))[:, None]
    columns = (program % pieces * COLUMNS + tl.arange(0, COLUMNS))[None, :]
    inside = (rows < n0 * n1 * n2) & (columns < n3)

    planes = rows // n2
    starts = planes // n1 * s0 + planes % n1 * s1 + rows % n2 * s2
    values = tl.load(source + starts + columns * s3, mask=inside)
    tl.store(target + rows * n3 + columns, values, mask=inside)
