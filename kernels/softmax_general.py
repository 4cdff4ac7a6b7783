"""Softmax and log-softmax, forward and backward, for any shape and strides.

Each kernel serves both directions. Without `grad`, `data` holds logits. With it, `data` is what the
forward pass wrote. REAL is the type of the arithmetic.

    softmax_rows                     a row fits in a block, and runs along memory
    softmax_tiles                    a row fits in a block, and neighbouring rows lie side by side
    summarize, then softmax_tiles    a row is too long, so it is cut into pieces that are streamed
"""

import triton
import triton.language as tl


@triton.jit
def normalize(shifted, total, LOG: tl.constexpr):
    """The result, from logits less their row's maximum and the row's sum of their exponentials."""
    if LOG:
        result = shifted - tl.log(total)
    else:
        result = tl.exp(shifted) * (1 / total)
    return result


@triton.jit
def forward(logits, LOG: tl.constexpr):
    """Over axis 0. A row of -inf, or one with +inf or NaN, has NaN in its sum and so everywhere."""
    shifted = logits - tl.max(logits, axis=0)
    return normalize(shifted, tl.sum(tl.exp(shifted), axis=0), LOG)


@triton.jit
def terms(results, slopes, LOG: tl.constexpr):
    """What the backward pass sums over a row."""
    if not LOG:
        slopes = results * slopes
    return slopes


@triton.jit
def gradient(results, slopes, total, LOG: tl.constexpr):
    if LOG:
        slopes = slopes - tl.exp(results) * total
    else:
        slopes = results * (slopes - total)
    return slopes


@triton.jit
def convert_again(values, total, REAL: tl.constexpr):
    """`values.to(REAL)`, in a form that compilers can't merge with an earlier conversion.

    So 16-bit values wait for their row's `total` packed, in half the registers. The factor is 1,
    unless the whole row is NaN anyway.
    """
    if values.dtype.primitive_bitwidth == 16:
        values *= tl.where(total == total, 1, total).to(values.dtype)
    return values.to(REAL)


@triton.jit
def backward(results, slopes, inside, LOG: tl.constexpr, REAL: tl.constexpr):
    total = tl.sum(tl.where(inside, terms(results.to(REAL), slopes.to(REAL), LOG), 0), axis=0)
    results, slopes = convert_again(results, total, REAL), convert_again(slopes, total, REAL)
    return gradient(results, slopes, total, LOG)


@triton.jit
def shift_of(row, width, ALIGN: tl.constexpr):
    return (row * width).to(tl.int32) & (ALIGN - 1)


@triton.jit
def window_of(tensor, row, stride, shift, ALIGN: tl.constexpr):
    return tensor + tl.multiple_of(row * stride - shift, ALIGN)


@triton.jit(do_not_specialize=["width", "data_stride", "grad_stride"])
def softmax_rows(
    data,
    grad,
    out,
    width,
    data_stride: tl.int64,
    data_step: tl.int64,
    grad_stride: tl.int64,
    grad_step: tl.int64,
    LOG: tl.constexpr,
    REAL: tl.constexpr,
    ALIGN: tl.constexpr,
    WINDOW: tl.constexpr,
    LEAST: tl.constexpr,
    MOST: tl.constexpr,
    BLOCK: tl.constexpr,
):
    """One program a row. A stride leads to the next row, and a step to the next element.

    Wide accesses need the block to start at a multiple of ALIGN elements. Either every row does, or
    with WINDOW the block starts just before its row, by the same shift in all tensors:

        memory     | a a a a | a b b b | b b c c | c c c      rows of 5, ALIGN = 4
        b's block            | . b b b | b b . . |            shift = 1, end = 6

    The row ends between LEAST and MOST. These coarse bounds let one kernel serve many widths, and
    still tell the compiler that most registers need no mask and that some need not exist.
    """
    row = tl.program_id(0).to(tl.int64)
    columns = tl.arange(0, BLOCK)
    shift = 0
    if WINDOW:
        shift = shift_of(row, width, ALIGN)
    end = width + shift
    # Loads take whole groups of ALIGN, so that none has to wait for another to patch its ends.
    fetched = columns < min(max((end + ALIGN - 1) & -ALIGN, LEAST), MOST)
    inside = fetched
    if WINDOW:
        inside = (columns >= shift) & (columns < min(max(end, LEAST), MOST))

    OUTSIDE: tl.constexpr = float("-inf") if grad is None else 0.0
    sources = window_of(data, row, data_stride, shift, ALIGN) + columns * data_step
    values = tl.load(sources, mask=fetched, other=OUTSIDE)
    if grad is None:
        logits = values.to(REAL)
        if WINDOW:
            logits = tl.where(inside, logits, OUTSIDE)
        result = forward(logits, LOG)
    else:
        sources = window_of(grad, row, grad_stride, shift, ALIGN) + columns * grad_step
        slopes = tl.load(sources, mask=fetched, other=OUTSIDE)
        result = backward(values, slopes, inside if WINDOW else True, LOG, REAL)
    tl.store(window_of(out, row, width, shift, ALIGN) + columns, result, mask=inside)


@triton.jit
def locate(lane_count, pieces, LANES: tl.constexpr):
    """The tensors are planes x width x lanes. Returns this program's plane, piece and lanes."""
    program = tl.program_id(0)
    groups = tl.cdiv(lane_count, LANES).to(tl.int32)
    lanes = (program % groups).to(tl.int64) * LANES + tl.arange(0, LANES)
    return (program // groups // pieces).to(tl.int64), program // groups % pieces, lanes[None, :]


@triton.jit
def finite_or_zero(peak):
    """What to subtract before `exp`. A piece of all -inf must sum to 0, and not to NaN."""
    return tl.where(peak == float("-inf"), 0, peak)


@triton.jit(do_not_specialize=["pieces"])
def summarize(
    data,
    grad,
    peaks,
    totals,
    width: tl.int64,
    lane_count: tl.int64,
    pieces,
    span: tl.int64,
    data_plane: tl.int64,
    data_step: tl.int64,
    data_lane: tl.int64,
    grad_plane: tl.int64,
    grad_step: tl.int64,
    grad_lane: tl.int64,
    LOG: tl.constexpr,
    REAL: tl.constexpr,
    ALIGN: tl.constexpr,
    BLOCK: tl.constexpr,
    LANES: tl.constexpr,
):
    """Writes the sum, and forward the maximum, of each piece: planes x pieces x lanes of them.

    A piece is `span` elements of a row, a multiple of BLOCK. With one lane, ALIGN may ask for a
    window as in `softmax_rows`.
    """
    plane, piece, lanes = locate(lane_count, pieces, LANES)
    shift = shift_of(plane, width, ALIGN)
    data = window_of(data, plane, data_plane, shift, ALIGN)
    if grad is not None:
        grad = window_of(grad, plane, grad_plane, shift, ALIGN)
    peak = tl.full([1, LANES], float("-inf"), REAL)
    sums = tl.zeros([BLOCK, LANES], REAL)
    for start in range(piece * span, tl.minimum(piece * span + span, width + shift), BLOCK):
        columns = (tl.multiple_of(start, BLOCK) + tl.arange(0, BLOCK))[:, None]
        inside = (columns >= shift) & (columns < width + shift) & (lanes < lane_count)
        sources = data + columns * data_step + lanes * data_lane
        if grad is None:
            logits = tl.load(sources, mask=inside, other=float("-inf")).to(REAL)
            higher = tl.maximum(peak, tl.max(logits, axis=0, keep_dims=True))
            base = finite_or_zero(higher)
            sums = sums * tl.exp(peak - base) + tl.exp(logits - base)
            peak = higher
        else:
            results = tl.load(sources, mask=inside, other=0.0).to(REAL)
            places = columns * grad_step + lanes * grad_lane
            sums += terms(results, tl.load(grad + places, mask=inside, other=0.0).to(REAL), LOG)

    slots = (plane * pieces + piece) * lane_count + lanes
    tl.store(totals + slots, tl.sum(sums, axis=0, keep_dims=True), mask=lanes < lane_count)
    if grad is None:
        tl.store(peaks + slots, peak, mask=lanes < lane_count)


@triton.jit(do_not_specialize=["pieces"])
def softmax_tiles(
    data,
    grad,
    peaks,
    totals,
    width: tl.int64,
    lane_count: tl.int64,
    pieces,
    span: tl.int64,
    data_plane: tl.int64,
    data_step: tl.int64,
    data_lane: tl.int64,
    grad_plane: tl.int64,
    grad_step: tl.int64,
    grad_lane: tl.int64,
    LOG: tl.constexpr,
    REAL: tl.constexpr,
    ALIGN: tl.constexpr,
    BLOCK: tl.constexpr,
    LANES: tl.constexpr,
    out,
    out_step: tl.int64,
    out_lane: tl.int64,
    PIECES: tl.constexpr,
):
    """Writes one piece of LANES rows. Without `totals`, one block holds all of those rows."""
    plane, piece, lanes = locate(lane_count, pieces, LANES)
    shift = shift_of(plane, width, ALIGN)
    data = window_of(data, plane, data_plane, shift, ALIGN)
    if grad is not None:
        grad = window_of(grad, plane, grad_plane, shift, ALIGN)
    out = window_of(out, plane, width * lane_count, shift, ALIGN)
    first = 0
    end = BLOCK
    if totals is not None:
        first = piece * span
        end = tl.minimum(first + span, width + shift)
        others = tl.arange(0, PIECES)[:, None]
        slots = (plane * pieces + others) * lane_count + lanes
        exists = (others < pieces) & (lanes < lane_count)
        sums = tl.load(totals + slots, mask=exists, other=0.0)
        if grad is None:
            highs = tl.load(peaks + slots, mask=exists, other=float("-inf"))
            peak = tl.max(highs, axis=0)
            sums *= tl.exp(highs - peak)
        total = tl.sum(sums, axis=0)

    for start in range(first, end, BLOCK):
        columns = (tl.multiple_of(start, BLOCK) + tl.arange(0, BLOCK))[:, None]
        inside = (columns >= shift) & (columns < width + shift) & (lanes < lane_count)
        sources = data + columns * data_step + lanes * data_lane
        if grad is None:
            logits = tl.load(sources, mask=inside, other=float("-inf")).to(REAL)
            if totals is None:
                result = forward(logits, LOG)
            else:
                result = normalize(logits - peak, total, LOG)
        else:
            results = tl.load(sources, mask=inside, other=0.0)
            places = columns * grad_step + lanes * grad_lane
            slopes = tl.load(grad + places, mask=inside, other=0.0)
            if totals is None:
                result = backward(results, slopes, True, LOG, REAL)
            else:
                result = gradient(results.to(REAL), slopes.to(REAL), total, LOG)
        tl.store(out + columns * out_step + lanes * out_lane, result, mask=inside)
