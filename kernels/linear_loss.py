"""The cross-entropy of `hidden @ weight.T`, whose logits exist only as tiles in registers.

Forward, each tile becomes a summary of cross_entropy.py. Backward, the classes come in chunks:

    differentiate_tiles    slopes = the gradient of the chunk's logits, which it computes again
    multiply               the chunk of weight's gradient = slopes.T @ hidden
    multiply               hidden's gradient += slopes @ the chunk of weight

A matrix is a tuple of a pointer, its two sizes and its two strides. If there is room, `hidden` is a
copy of the rows that count. `order` then has the place of each among all rows, and their number is
on the device: a size may be a pointer to it.
"""

import triton
import triton.language as tl
from common import finite_or_zero, number_or_load
from cross_entropy import (
    Incoming,
    Labels,
    column_of,
    load_incoming,
    load_summary,
    load_targets,
    store_summary,
)

LOG2_E = tl.constexpr(1.4426950408889634)


@triton.jit(do_not_specialize=["labels", "rows"])
def list_rows(order, count, labels, rows, BLOCK: tl.constexpr):
    """One program lists the rows that count, and then zeros."""
    listed = 0
    for first in range(0, rows, BLOCK):
        row = first + tl.arange(0, BLOCK)
        _, counts = load_targets(Labels(*labels), row, row < rows)
        tl.store(order + row, 0, mask=row < rows)
        tl.debug_barrier()
        tl.store(order + listed + tl.cumsum(counts.to(tl.int32), 0) - 1, row, mask=counts)
        listed += tl.sum(counts.to(tl.int32), 0)
    tl.store(count, listed)


@triton.jit
def open_matrix(fields):
    return fields[0], number_or_load(fields[1]), number_or_load(fields[2]), fields[3], fields[4]


@triton.jit
def places_of(order, top, rows, ROWS: tl.constexpr):
    """Where a tile's rows are among all, and which of them exist."""
    row = top + tl.arange(0, ROWS)
    on = row < rows
    if order is not None:
        row = tl.load(order + row, mask=on, other=0)
    return row.to(tl.int64), on


@triton.jit
def corner_of(m, n, ROWS: tl.constexpr, COLUMNS: tl.constexpr):
    """Programs that run at the same time work on 8 bands of rows, and share them in the L2.

    The grid is for all rows, so its last programs may get corners past `m`.
    """
    down, across, own = tl.cdiv(m, ROWS), tl.cdiv(n, COLUMNS), tl.program_id(0)
    band, part = tl.swizzle2d(
        own // across, own % across, tl.maximum(down, own // across + 1), across, 8
    )
    return tl.where(own < down * across, band, down) * ROWS, part * COLUMNS


@triton.jit
def tile_of(matrix, top, side, ROWS: tl.constexpr, COLUMNS: tl.constexpr):
    data, rows, columns, stride, step = matrix
    return tl.make_block_ptr(
        data, (rows, columns), (stride, step), (top, side), (ROWS, COLUMNS), order=(1, 0)
    )


@triton.jit
def product(
    a,
    b,
    top,
    side,
    PRECISION: tl.constexpr,
    ROWS: tl.constexpr,
    COLUMNS: tl.constexpr,
    STEP: tl.constexpr,
):
    left, right = tile_of(a, top, 0, ROWS, STEP), tile_of(b, 0, side, STEP, COLUMNS)
    total = tl.zeros(
        (ROWS, COLUMNS), tl.float64 if a[0].dtype.element_ty == tl.float64 else tl.float32
    )
    for _ in range(tl.where(top < a[1], tl.cdiv(b[1], STEP), 0)):
        x = tl.load(left, boundary_check=(0, 1), padding_option="zero")
        y = tl.load(right, boundary_check=(0, 1), padding_option="zero")
        total = tl.dot(x, y, total, input_precision=PRECISION, out_dtype=total.dtype)
        left, right = tl.advance(left, (0, STEP)), tl.advance(right, (STEP, 0))
    return total


@triton.jit
def exponential(x):
    """In one instruction less than `tl.exp`, which keeps results below 2^-126."""
    return tl.exp(x) if x.dtype == tl.float64 else tl.exp2(x * LOG2_E)


@triton.jit(do_not_specialize=["labels", "all_rows"])
def summarize_tiles(
    summaries,
    all_rows,
    hidden,
    order,
    weight,
    labels,
    for_target: tl.float64,
    for_each: tl.float64,
    SMOOTH: tl.constexpr,
    PRECISION: tl.constexpr,
    ROWS: tl.constexpr,
    COLUMNS: tl.constexpr,
    STEP: tl.constexpr,
):
    """`weight` comes transposed. Writes a summary for each tile of classes and each row."""
    given, left, classes = Labels(*labels), open_matrix(hidden), weight[2]
    top, side = corner_of(left[1], classes, ROWS, COLUMNS)
    row, on = places_of(order, top, left[1], ROWS)
    columns = tl.arange(0, COLUMNS)[None, :]
    targets, _ = load_targets(given, row, on)
    logits = product(left, weight, top, side, PRECISION, ROWS, COLUMNS, STEP)
    REAL: tl.constexpr = logits.dtype
    if top >= left[1]:
        return

    width = tl.minimum(classes - side, COLUMNS)
    if width < COLUMNS:
        logits = tl.where(columns < width, logits, float("-inf"))
    peak = tl.max(logits, 1)
    base = finite_or_zero(peak)
    total = tl.sum(exponential(logits - base[:, None]), 1)
    column = column_of(targets, given.first_class + side, COLUMNS)
    picked = tl.sum(tl.where(columns == column[:, None], logits, 0), 1)
    of_target, of_each = for_target.to(REAL), for_each.to(REAL)
    mass = tl.where(column < width, of_target, 0)
    excess = tl.where(column < width, of_target * (base - picked), 0)
    if SMOOTH:
        excess += of_each * tl.sum(tl.where(columns < width, base[:, None] - logits, 0), 1)
        mass += of_each * width
    at = (side // COLUMNS).to(tl.int64) * all_rows + row
    store_summary(summaries, at, (peak, total, excess, mass), on)


@triton.jit(do_not_specialize=["labels", "incoming"])
def differentiate_tiles(
    slopes,
    hidden,
    order,
    weight,
    labels,
    for_target: tl.float64,
    for_each: tl.float64,
    summaries,
    incoming,
    scale,
    PRECISION: tl.constexpr,
    ROWS: tl.constexpr,
    COLUMNS: tl.constexpr,
    STEP: tl.constexpr,
):
    """Writes the gradient of the logits, times `scale`, and zeros in further columns.

    `incoming` is None if it is one number, which `multiply` then applies.
    """
    given, left, classes = Labels(*labels), open_matrix(hidden), weight[2]
    top, side = corner_of(left[1], classes, ROWS, COLUMNS)
    row, on = places_of(order, top, left[1], ROWS)
    columns = tl.arange(0, COLUMNS)[None, :]
    targets, counts = load_targets(given, row, on)
    peak, total, _, _ = load_summary(summaries, row, counts)
    REAL: tl.constexpr = peak.dtype
    factor = tl.where(counts, scale, 0).to(REAL)
    if incoming is not None:
        factor *= load_incoming(Incoming(*incoming), row, counts, REAL)
    logits = product(left, weight, top, side, PRECISION, ROWS, COLUMNS, STEP)
    if top >= left[1]:
        return

    # Without class weights a row's mass is 1. An infinite base leaves nothing of an ignored row.
    base = tl.where(counts, peak, float("inf"))[:, None]
    of_target, of_each = for_target.to(REAL), for_each.to(REAL)
    is_target = columns == column_of(targets, given.first_class + side, COLUMNS)[:, None]
    wanted = tl.where(
        is_target, ((of_target + of_each) * factor)[:, None], (of_each * factor)[:, None]
    )
    weights = exponential(tl.minimum(logits - base, 0))
    result = weights * tl.where(counts, factor / total, 0)[:, None] - wanted
    result = result.to(slopes[0].dtype.element_ty)
    if classes - side < COLUMNS:
        result = tl.where(columns < classes - side, result, 0)
    target = tile_of(slopes, top, side, ROWS, COLUMNS)
    tl.store(target, result, boundary_check=(0, 1))


@triton.jit(do_not_specialize=["incoming"])
def multiply(
    out,
    before,
    order,
    a,
    b,
    incoming,
    scale,
    PRECISION: tl.constexpr,
    ROWS: tl.constexpr,
    COLUMNS: tl.constexpr,
    STEP: tl.constexpr,
):
    """`out = before + a @ b * incoming / scale`. `before` and `incoming` may be None.

    `before` is a pointer, and is laid out like `out`. With `order`, that lists the rows of both.
    """
    data, rows, width, _, _ = open_matrix(out)
    top, side = corner_of(rows, width, ROWS, COLUMNS)
    row, on = places_of(order, top, rows, ROWS)
    total = product(open_matrix(a), open_matrix(b), top, side, PRECISION, ROWS, COLUMNS, STEP)
    factor = (1 / scale).to(total.dtype)
    if incoming is not None:
        slope = load_incoming(Incoming(*incoming), 0, top >= 0, total.dtype)
        if incoming[2] is not None:
            # The mean of no rows has a gradient of zeros.
            slope = tl.where(tl.load(incoming[2]) == 0, 0, slope)
        factor *= slope
    total *= factor
    columns = side + tl.arange(0, COLUMNS)[None, :]
    at, inside = row[:, None] * width + columns, on[:, None] & (columns < width)
    if before is not None:
        total += tl.load(before + at, mask=inside)
    tl.store(data + at, total, mask=inside)
