"""Softmax and log-softmax, forward and backward, for any shape and strides.

Each kernel serves both directions. Without `grad`, `data` holds logits. With it, `data` is what the
forward pass wrote. REAL is the type of the arithmetic. `scale` is None, or multiplies the logits.

    softmax_rows                     a row fits in a block, and runs along memory
    softmax_tiles                    a row fits in a block, and neighbouring rows lie side by side
    summarize, then softmax_tiles    a row is too long, so it is cut into pieces that are streamed
"""

import triton
import triton.language as tl
from common import finite_or_zero, shift_of, window_of


@triton.jit
def load_logits(sources, inside, scale, REAL: tl.constexpr):
    logits = tl.load(sources, mask=inside, other=float("-inf")).to(REAL)
    if scale is not None:
        logits = tl.where(inside, logits * scale.to(REAL), float("-inf"))
    return logits


@triton.jit
def normalize(shifted, total, LOG: tl.constexpr):
    """The result, from logits less their row's maximum and the row's sum of their exponentials."""
    if LOG:
        result = shifted - tl.log(total)
    else:
        result = tl.exp(shifted) * (1 / total)
    return result


@triton.jit
def reduce_parts(parts, MAX: tl.constexpr):
    """Over axis 0 of all blocks. They have one shape, except that the last may have another."""
    whole = parts[0]
    for k in tl.static_range(1, len(parts)):
        if parts[k].shape[0] == whole.shape[0]:
            whole = tl.maximum(whole, parts[k]) if MAX else whole + parts[k]
    result = tl.max(whole, 0) if MAX else tl.sum(whole, 0)
    last = parts[len(parts) - 1]
    if last.shape[0] != whole.shape[0]:
        result = tl.maximum(result, tl.max(last, 0)) if MAX else result + tl.sum(last, 0)
    return result


@triton.jit
def forward(parts, LOG: tl.constexpr):
    """A row of -inf, or one with +inf or NaN, has NaN in its sum and so everywhere."""
    peak = reduce_parts(parts, True)
    total = reduce_parts([tl.exp(logits - peak) for logits in parts], False)
    return [normalize(logits - peak, total, LOG) for logits in parts]


@triton.jit
def terms(results, slopes, LOG: tl.constexpr):
    """What the backward pass sums over a row."""
    if not LOG:
        slopes = results * slopes
    return slopes


@triton.jit
def gradient(results, slopes, total, scale, LOG: tl.constexpr):
    if LOG:
        slopes = slopes - tl.exp(results) * total
    else:
        slopes = results * (slopes - total)
    return slopes if scale is None else slopes * scale.to(slopes.dtype)


@triton.jit
def convert_again(values, total, REAL: tl.constexpr):
    """`values.to(REAL)`, in a form that compilers can't merge with an earlier conversion.

    So 16-bit values wait for their row's `total` packed, in half of a GPU's registers. The factor
    is 1, unless the whole row is NaN anyway.
    """
    if values.dtype.primitive_bitwidth == 16 and tl.target_info.is_cuda():
        values *= tl.where(total == total, 1, total).to(values.dtype)
    return values.to(REAL)


@triton.jit
def backward(results, slopes, scale, LOG: tl.constexpr, REAL: tl.constexpr):
    """Both are tuples of parts."""
    summands, gradients = (), ()
    for k in tl.static_range(len(results)):
        summands += (terms(results[k].to(REAL), slopes[k].to(REAL), LOG),)
    total = reduce_parts(summands, False)
    for k in tl.static_range(len(results)):
        result, slope = (
            convert_again(results[k], total, REAL),
            convert_again(slopes[k], total, REAL),
        )
        gradients += (gradient(result, slope, total, scale, LOG),)
    return gradients


@triton.jit
def forward_packed(parts, LOG: tl.constexpr, REAL: tl.constexpr):
    """`forward` for 16-bit parts, which stay in half the registers and take `exp` twice."""
    peak = reduce_parts([part.to(REAL) for part in parts], True)
    total = reduce_parts([tl.exp(convert_again(part, peak, REAL) - peak) for part in parts], False)
    return [normalize(convert_again(part, total, REAL) - peak, total, LOG) for part in parts]


@triton.jit
def pointers_of(start, step, part):
    """The constant comes last, so that it needs no instruction of its own."""
    return start + part[0] * step + part[2] * step


@triton.jit
def load_parts(start, step, parts, OTHER: tl.constexpr):
    return [tl.load(pointers_of(start, step, part), part[1], OTHER) for part in parts]


@triton.jit
def cut_row(
    width, head, EDGES: tl.constexpr, ALIGN: tl.constexpr, PARTS: tl.constexpr, BLOCK: tl.constexpr
):
    """For each part: its columns, which are in the row, and a constant to add to them.

    They count from the first whole group.
    """
    # In groups of 2, an odd row has one element to spare, wherever it starts.
    VARIES: tl.constexpr = EDGES and ALIGN > 2
    body = (width - (head if VARIES else 0)) & -ALIGN
    parts = ()
    for k in tl.static_range(PARTS):
        at = tl.arange(0, BLOCK)
        inside = (k * BLOCK + at < body) | (k < PARTS - (2 if VARIES else 1))
        parts += ((at, inside, k * BLOCK),)
    if VARIES:
        # Backward, so that the compiler tries no wide accesses, which the mask would always cut.
        near = ALIGN - 1 - tl.arange(0, 2 * ALIGN)
        edges = tl.where(near < 0, near, near + body)
        parts += ((edges, (edges >= -head) & (edges < width - head), 0),)
    elif EDGES:
        parts += ((tl.where(head > 0, -1, body) + tl.arange(0, 1), tl.full((1,), 1, tl.int1), 0),)
    return parts


@triton.jit(do_not_specialize=["width", "data_stride", "grad_stride"])
def softmax_rows(
    data,
    grad,
    out,
    out_edges,
    width,
    data_stride: tl.int64,
    data_step: tl.int64,
    grad_stride: tl.int64,
    grad_step: tl.int64,
    scale: tl.float64,
    LOG: tl.constexpr,
    REAL: tl.constexpr,
    PACKED: tl.constexpr,
    SHORT: tl.constexpr,
    ALIGN: tl.constexpr,
    PARTS: tl.constexpr,
    BLOCK: tl.constexpr,
):
    """One program a row, in PARTS blocks. A stride leads to the next row, and a step along it.

    Wide accesses need whole groups of ALIGN elements. Either all rows consist of those, or one more
    small block takes the edges. `out_edges` is then `out` again, so no barrier parts their stores.

        memory     | a a a a | a b b b | b b b b | b b c c |      rows of 9, ALIGN = 4
        b's blocks               e e e   0 0 0 0   e e            head = 3, body = 4

    SHORT is None, or the width of contiguous rows, which saves instructions where those count.
    """
    EDGES: tl.constexpr = 0 if out_edges is None else 1
    if SHORT is not None:
        width, data_stride = SHORT, SHORT
    row = tl.program_id(0).to(tl.int64)
    head = shift_of(row, -width, ALIGN) if EDGES else 0
    parts = cut_row(width, head, EDGES, ALIGN, PARTS, BLOCK)
    start = window_of(data, row, data_stride, -head, ALIGN)
    if PACKED:
        results = forward_packed(load_parts(start, data_step, parts, float("-inf")), LOG, REAL)
    elif grad is None:
        logits = [load_logits(pointers_of(start, data_step, p), p[1], scale, REAL) for p in parts]
        results = forward(logits, LOG)
    else:
        slopes = load_parts(window_of(grad, row, grad_stride, -head, ALIGN), grad_step, parts, 0.0)
        results = backward(load_parts(start, data_step, parts, 0.0), slopes, scale, LOG, REAL)
    for k in tl.static_range(len(parts)):
        target = window_of(out if k < PARTS else out_edges, row, width, -head, ALIGN)
        tl.store(pointers_of(target, 1, parts[k]), results[k], mask=parts[k][1])


@triton.jit
def locate(lane_count, pieces, LANES: tl.constexpr):
    """The tensors are planes x width x lanes. Returns this program's plane, piece and lanes."""
    program = tl.program_id(0)
    groups = tl.cdiv(lane_count, LANES).to(tl.int32)
    lanes = (program % groups).to(tl.int64) * LANES + tl.arange(0, LANES)
    return (program // groups // pieces).to(tl.int64), program // groups % pieces, lanes[None, :]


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
    scale: tl.float64,
    LOG: tl.constexpr,
    REAL: tl.constexpr,
    ALIGN: tl.constexpr,
    BLOCK: tl.constexpr,
    LANES: tl.constexpr,
):
    """Writes the sum, and forward the maximum, of each piece: planes x pieces x lanes of them.

    A piece is `span` elements of a row, a multiple of BLOCK. With one lane, ALIGN may ask for a
    window that starts just before the row, at a multiple of ALIGN.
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
            logits = load_logits(sources, inside, scale, REAL)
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
    scale: tl.float64,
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
            logits = load_logits(sources, inside, scale, REAL)
            if totals is None:
                result = forward((logits,), LOG)[0]
            else:
                result = normalize(logits - peak, total, LOG)
        else:
            results = tl.load(sources, mask=inside, other=0.0)
            places = columns * grad_step + lanes * grad_lane
            slopes = tl.load(grad + places, mask=inside, other=0.0)
            if totals is None:
                result = backward((results,), (slopes,), scale, LOG, REAL)[0]
            else:
                result = gradient(results.to(REAL), slopes.to(REAL), total, scale, LOG)
        tl.store(out + columns * out_step + lanes * out_lane, result, mask=inside)
