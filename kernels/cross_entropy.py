"""Cross-entropy of logits and class indices.

Each class c of a row has a coefficient q: its share `for_each` of the label smoothing, plus
`for_target` if it is the target, times its weight. The row's loss is the sum of
`q * (log(sum(exp(x))) - x[c])`. Any part of a row, be it a piece, a tile of a product or a shard,
comes down to a summary of four numbers:

    peak      max(x)
    total     sum(exp(x - peak))
    excess    sum(q * (peak - x))
    mass      sum(q)

Summaries merge, and that of a whole row gives its loss and its gradient. A peak of -inf counts as 0
in the sums.
"""

from typing import Any, NamedTuple

import triton
import triton.language as tl
from common import BAD_TARGET, finite_or_zero, report_outside, shift_of, window_of
from triton.language.extra.cuda import gdc_wait


class Labels(NamedTuple):
    targets: Any
    weights: Any  # None, or one for each of all classes.
    ignored: Any
    first_class: Any  # That of the logits' first column.
    total_classes: Any


@triton.jit
def load_targets(labels, rows, on):
    """Returns the targets, and whether their rows count."""
    targets = tl.load(labels.targets + rows, mask=on, other=0).to(tl.int64)
    exists = targets.to(tl.uint64) < labels.total_classes.to(tl.uint64)
    return targets, on & exists & (targets != labels.ignored)


@triton.jit
def column_of(targets, first, COLUMNS: tl.constexpr):
    """Of a block whose first class is `first`, or COLUMNS for a target outside it."""
    return tl.minimum((targets - first).to(tl.uint64), COLUMNS).to(tl.int32)


@triton.jit
def weights_of(labels, classes, on, REAL: tl.constexpr):
    if labels.weights is None:
        return tl.where(on, 1, 0).to(REAL)
    else:
        return tl.load(labels.weights + classes, mask=on, other=0).to(REAL)


@triton.jit
def store_summary(summaries, at, summary, on):
    for k in tl.static_range(4):
        tl.store(summaries + 4 * at + k, summary[k], mask=on)


@triton.jit
def load_summary(summaries, at, on):
    peak = tl.load(summaries + 4 * at, mask=on, other=float("-inf"))
    total, excess, mass = [tl.load(summaries + 4 * at + k, mask=on, other=0) for k in (1, 2, 3)]
    return peak, total, excess, mass


@triton.jit
def merge(peak, total, excess, mass, other_peak, other_total, other_excess, other_mass):
    higher = tl.maximum(peak, other_peak)
    base = finite_or_zero(higher)
    # Where nothing counts, a distance that overflows doesn't either.
    rise = tl.where(mass == 0, 0, mass * (base - finite_or_zero(peak)))
    other_rise = tl.where(other_mass == 0, 0, other_mass * (base - finite_or_zero(other_peak)))
    return (
        higher,
        total * tl.exp(peak - base) + other_total * tl.exp(other_peak - base),
        (excess + rise) + (other_excess + other_rise),
        mass + other_mass,
    )


@triton.jit
def locate(pieces, width, stride, ALIGN: tl.constexpr, BLOCK: tl.constexpr):
    """A program has a piece of a window that starts `shift` before its row, at an aligned address.

    Returns the row, the piece, `shift`, and which of the piece's columns are in the row.
    """
    row, piece = (tl.program_id(0) // pieces).to(tl.int64), tl.program_id(0) % pieces
    shift = shift_of(row, stride, ALIGN)
    first = piece.to(tl.int64) * BLOCK - shift
    end = tl.minimum(width - first, BLOCK).to(tl.int32)
    columns = tl.arange(0, BLOCK)
    return row, piece, shift, (columns >= tl.where(piece == 0, shift, 0)) & (columns < end)


@triton.jit
def is_inner(piece, shift, width, BLOCK: tl.constexpr):
    first = piece.to(tl.int64) * BLOCK - shift
    return (first >= 0) & (first + BLOCK <= width)


@triton.jit
def load_piece(window, step, piece, is_whole, inside, BLOCK: tl.constexpr):
    places = window + (piece.to(tl.int64) * BLOCK + tl.arange(0, BLOCK)) * step
    if is_whole:
        values = tl.load(places)
    else:
        values = tl.load(places, mask=inside, other=float("-inf"))
    return values


@triton.jit(do_not_specialize=["labels", "pieces", "rows", "stride"])
def summarize_logits(
    summaries,
    logits,
    stride: tl.int64,
    step: tl.int64,
    width: tl.int64,
    labels,
    for_target: tl.float64,
    for_each: tl.float64,
    rows: tl.int64,
    pieces,
    SMOOTH: tl.constexpr,
    ALIGN: tl.constexpr,
    BLOCK: tl.constexpr,
):
    """Writes `pieces` x `rows` summaries. It leaves out the rows that don't count."""
    gdc_wait()
    REAL: tl.constexpr = summaries.dtype.element_ty
    given = Labels(*labels)
    row, piece, shift, inside = locate(pieces, width, stride, ALIGN, BLOCK)
    target, counts = load_targets(given, row, row >= 0)
    if counts:
        first = piece.to(tl.int64) * BLOCK - shift
        column = target - given.first_class
        has_target = (column >= tl.maximum(first, 0)) & (column < tl.minimum(first + BLOCK, width))
        window = window_of(logits, row, stride, shift, ALIGN)
        picked = tl.load(window + (column + shift) * step, mask=has_target, other=0).to(REAL)
        is_whole = is_inner(piece, shift, width, BLOCK)
        values = load_piece(window, step, piece, is_whole, inside, BLOCK).to(REAL)

        peak = tl.max(values, 0)
        base = finite_or_zero(peak)
        total = tl.sum(tl.exp(values - base), 0)
        of_target, of_each = for_target.to(REAL), for_each.to(REAL)
        mass = of_target * weights_of(given, target, has_target, REAL)
        excess = tl.where(has_target, mass * (base - picked), 0)
        if SMOOTH:
            weights = weights_of(
                given, given.first_class + first + tl.arange(0, BLOCK), inside, REAL
            )
            excess += of_each * tl.sum(tl.where(inside, weights * (base - values), 0), 0)
            mass += of_each * tl.sum(weights, 0)
        store_summary(summaries, piece * rows + row, (peak, total, excess, mass), True)


@triton.jit(do_not_specialize=["labels", "parts", "rows"])
def merge_summaries(
    merged,
    summaries,
    parts,
    rows: tl.int64,
    labels,
    fault,
    losses,
    sums,
    PARTS: tl.constexpr,
    ROWS: tl.constexpr,
):
    """Merges `parts` x `rows` summaries into `rows`. Rows that don't count get empty ones.

    If those are of whole rows, it writes their `losses`, or in `sums` each program's loss and what
    divides a mean.
    """
    gdc_wait()
    REAL: tl.constexpr = summaries.dtype.element_ty
    row = tl.program_id(0).to(tl.int64) * ROWS + tl.arange(0, ROWS)
    part = tl.arange(0, PARTS)[:, None]
    given = Labels(*labels)
    targets, counts = load_targets(given, row, row < rows)
    summary = load_summary(summaries, part * rows + row, (part < parts) & counts)
    for first in range(PARTS, parts, PARTS):
        on = (first + part < parts) & counts
        summary = merge(*summary, *load_summary(summaries, (first + part) * rows + row, on))
    summary = tl.reduce(summary, 0, merge)
    store_summary(merged, row, summary, row < rows)
    if losses is not None or sums is not None:
        is_meant = (row < rows) & (targets != given.ignored)
        report_outside(fault, BAD_TARGET, targets, given.total_classes, is_meant)
        _, total, excess, mass = summary
        loss = tl.where(counts, excess + mass * tl.log(total), 0)
        if losses is not None:
            tl.store(losses + row, loss, mask=row < rows)
            tl.store(merged + 4 * rows + tl.arange(0, 4), 1, mask=tl.program_id(0) == 0)
        else:
            own = sums + 2 * tl.program_id(0).to(tl.int64)
            tl.store(own, tl.sum(loss, 0))
            tl.store(own + 1, tl.sum(weights_of(given, targets, counts, REAL), 0))


@triton.jit(do_not_specialize=["count", "divisor"])
def reduce_losses(loss, divisor, sums, count: tl.int64, MEAN: tl.constexpr, BLOCK: tl.constexpr):
    """One program. `divisor` is the row after the summaries, for the gradient."""
    gdc_wait()
    totals = tl.zeros((BLOCK, 2), tl.float64)
    for first in range(0, count, BLOCK):
        at = first + tl.arange(0, BLOCK)[:, None]
        totals += tl.load(sums + 2 * at + tl.arange(0, 2)[None, :], mask=at < count, other=0)
    total, weight = tl.split(tl.sum(totals, 0))
    if MEAN:
        total = tl.where(weight == 0, float("nan"), total / weight)
    tl.store(loss, total.to(sums.dtype.element_ty))
    tl.store(divisor + tl.arange(0, 4), weight)


class Incoming(NamedTuple):
    """The gradient of the loss."""

    data: Any
    stride: Any  # 0 for a sum or a mean.
    divisor: Any  # None, or a pointer to what divides a mean.


@triton.jit
def load_incoming(incoming, rows, on, REAL: tl.constexpr):
    slope = tl.load(incoming.data + rows * incoming.stride, mask=on, other=0).to(REAL)
    if incoming.divisor is not None:
        slope /= tl.load(incoming.divisor)
    return slope


@triton.jit(do_not_specialize=["labels", "incoming", "pieces", "stride"])
def differentiate_logits(
    out,
    logits,
    stride: tl.int64,
    step: tl.int64,
    width: tl.int64,
    labels,
    for_target: tl.float64,
    for_each: tl.float64,
    summaries,
    incoming,
    pieces,
    SMOOTH: tl.constexpr,
    ALIGN: tl.constexpr,
    LOGITS_ALIGN: tl.constexpr,
    BLOCK: tl.constexpr,
):
    """Windows are aligned for `out`, and then by LOGITS_ALIGN in the logits."""
    gdc_wait()
    REAL: tl.constexpr = summaries.dtype.element_ty
    given = Labels(*labels)
    row, piece, shift, inside = locate(pieces, width, width, ALIGN, BLOCK)
    target, counts = load_targets(given, row, row >= 0)
    peak, total, _, mass = load_summary(summaries, row, row >= 0)
    slope = load_incoming(Incoming(*incoming), row, row >= 0, REAL)
    is_whole = is_inner(piece, shift, width, BLOCK)
    result = tl.zeros((BLOCK,), out.dtype.element_ty)
    if counts:
        window = window_of(logits, row, stride, shift * step, LOGITS_ALIGN)
        values = load_piece(window, step, piece, is_whole, inside, BLOCK).to(REAL)
        of_target, of_each = for_target.to(REAL), for_each.to(REAL)
        first = given.first_class + piece.to(tl.int64) * BLOCK - shift
        columns = tl.arange(0, BLOCK)
        slopes = tl.exp(values - peak) * (mass / total)
        is_target = columns == column_of(target, first, BLOCK)
        slopes -= tl.where(is_target, of_target * weights_of(given, target, counts, REAL), 0)
        if SMOOTH:
            slopes -= of_each * weights_of(given, first + columns, inside, REAL)
        result = (slopes * slope).to(result.dtype)
    places = window_of(out, row, width, shift, ALIGN) + piece.to(tl.int64) * BLOCK
    if is_whole:
        tl.store(places + tl.arange(0, BLOCK), result)
    else:
        tl.store(places + tl.arange(0, BLOCK), result, mask=inside)
