"""The dense gradient of an embedding, from ids that grouping.py has grouped.

One launch writes every row once. Its first programs share the long runs, piece by piece; each of
the others has a few rows, and sums their short runs or writes their zeros. The order of every sum
follows from the ids alone.
"""

import triton
import triton.language as tl
from common import widen


@triton.jit
def position_of(entry):
    return entry.to(tl.int32).to(tl.int64)


@triton.jit
def sum_short_runs(rows, columns, inside, start, grad, entries, count, STRIDES: tl.constexpr):
    """Walks the runs of several rows side by side. Returns their sums and their lengths."""
    at = start - 1
    going = start > 0
    entry = tl.load(entries + at, mask=going)
    total = widen(tl.zeros((rows.shape[0], columns.shape[0]), grad.dtype.element_ty))
    while tl.max(going.to(tl.int32)) > 0:
        source = grad + position_of(entry)[:, None] * STRIDES[0] + columns[None, :] * STRIDES[1]
        values = tl.load(
            source, mask=going[:, None] & inside[None, :], other=0, cache_modifier=".cg"
        )
        at += going.to(tl.int32)
        going &= at < count
        entry = tl.load(entries + at, mask=going)
        going &= (entry >> 32).to(tl.int64) == rows
        total += widen(values)
    return total, tl.maximum(at - start + 1, 1)


@triton.jit
def sum_piece(
    begin, end, columns, inside, grad, entries, STRIDES: tl.constexpr, BATCH: tl.constexpr
):
    total = widen(tl.zeros(columns.shape, grad.dtype.element_ty))
    for first in range(begin, end, BATCH):
        for k in tl.static_range(BATCH):
            on = k < end - first
            position = position_of(tl.load(entries + first + k, mask=on))
            source = grad + position * STRIDES[0] + columns * STRIDES[1]
            total += widen(tl.load(source, mask=inside & on, other=0, cache_modifier=".cg"))
    return total


@triton.jit
def partial_of(partials, first_window, piece, WIDTH: tl.constexpr):
    """A window holds the rest of at most one split run, and the start of at most one more."""
    return partials + (2 * (first_window + piece) + (piece == 0)).to(tl.int64) * WIDTH


@triton.jit
def combine_pieces(
    total,
    piece,
    pieces,
    first_window,
    columns,
    inside,
    partials,
    arrivals,
    WIDTH: tl.constexpr,
    TILES: tl.constexpr,
    BATCH: tl.constexpr,
):
    """Adds up a run's pieces in a tree, in which the last child to arrive sums its parent.

    Returns the run's sum, and whether this program is the one that has it.
    """
    FAN: tl.constexpr = 32
    LEVELS: tl.constexpr = 5
    climbing = piece >= 0
    step = 1
    for _ in range(LEVELS):
        parent = piece - piece % (step * FAN)
        children = tl.minimum(tl.cdiv(pieces - parent, step), FAN)
        if climbing and children > 1:
            tl.store(partial_of(partials, first_window, piece, WIDTH) + columns, total, mask=inside)
            # No other parent, at any level, has its second child in this window.
            second = (first_window + parent + step).to(tl.int64)
            climbing = tl.atomic_add(arrivals + second * TILES, 1) == children - 1
            if climbing:
                total = tl.zeros_like(total)
                for first in range(0, children, BATCH):
                    for k in tl.static_range(BATCH):
                        child = partial_of(
                            partials, first_window, parent + (first + k) * step, WIDTH
                        )
                        total += tl.load(
                            child + columns, mask=inside & (first + k < children), other=0
                        )
        piece = parent
        step *= FAN
    return total, climbing


@triton.jit(do_not_specialize=["count", "row_count", "piece_programs"])
def sum_rows(
    out,
    grad,
    entries,
    starts,
    ends,
    pieces,
    piece_count,
    partials,
    arrivals,
    count,
    row_count,
    piece_programs,
    ROW_STRIDE: tl.constexpr,
    COLUMN_STRIDE: tl.constexpr,
    WIDTH: tl.constexpr,
    AVERAGE: tl.constexpr,
    WINDOW: tl.constexpr,
    ROWS: tl.constexpr,
    COLUMNS: tl.constexpr,
    BATCH: tl.constexpr,
):
    STRIDES: tl.constexpr = (ROW_STRIDE, COLUMN_STRIDE)
    TILES: tl.constexpr = (WIDTH + COLUMNS - 1) // COLUMNS
    program, tile = tl.program_id(0) // TILES, tl.program_id(0) % TILES
    columns = tile.to(tl.int64) * COLUMNS + tl.arange(0, COLUMNS)
    inside = columns < WIDTH

    if program >= piece_programs:
        rows = (program - piece_programs).to(tl.int64) * ROWS + tl.arange(0, ROWS)
        # `starts` is padded, and a row past the table's end has no run.
        starts_here = tl.load(starts + rows)
        sums, lengths = sum_short_runs(
            rows, columns, inside, starts_here, grad, entries, count, STRIDES
        )
        if AVERAGE:
            sums /= lengths[:, None].to(sums.dtype)
        written = ((starts_here >= 0) & (rows < row_count))[:, None] & inside[None, :]
        target = out + rows[:, None] * WIDTH + columns[None, :]
        tl.store(target, sums, mask=written, cache_modifier=".cs")
    else:
        for listed in range(program, tl.load(piece_count), piece_programs):
            begin = tl.load(pieces + listed)
            row = (tl.load(entries + begin) >> 32).to(tl.int64)
            start = -tl.load(starts + row) - 1
            if start >= 0:
                end = tl.load(ends + row)
                window, first_window = begin // WINDOW, start // WINDOW
                stop = begin + tl.minimum(end - begin, WINDOW - begin % WINDOW)
                total, is_complete = combine_pieces(
                    sum_piece(begin, stop, columns, inside, grad, entries, STRIDES, BATCH),
                    window - first_window,
                    (end - 1) // WINDOW - first_window + 1,
                    first_window,
                    columns,
                    inside,
                    partials,
                    arrivals + tile,
                    WIDTH,
                    TILES,
                    BATCH,
                )
                if AVERAGE:
                    total /= (end - start).to(total.dtype)
                tl.store(out + row * WIDTH + columns, total, mask=inside & is_complete)
