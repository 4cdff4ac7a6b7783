"""The dense gradient of an embedding, from ids that grouping.py has grouped.

One launch writes every row once. Its first programs share the long runs, piece by piece. Each of
the others sums the short runs that start in a span of the entries, and writes the zeros among a few
rows. The order of every sum follows from the ids alone.
"""

import triton
import triton.language as tl
from common import row_at, widen


@triton.jit
def load_row(grad, entries, at, on, columns, inside, STRIDES: tl.constexpr):
    """The gradient that belongs to an entry."""
    position = tl.load(entries + at, mask=on).to(tl.int32).to(tl.int64)
    source = grad + position * STRIDES[0] + columns * STRIDES[1]
    return tl.load(source, mask=inside & on, other=0, cache_modifier=".cg")


@triton.jit
def write_zeros(out, starts, first, end, columns, inside, WIDTH: tl.constexpr, ROWS: tl.constexpr):
    """Clears the rows from `first` to `end` that have no run."""
    for row in range(first, end, ROWS):
        rows = row + tl.arange(0, ROWS)
        is_empty = tl.load(starts + rows, mask=rows < end, other=1) == 0
        target = out + rows[:, None] * WIDTH + columns[None, :]
        tl.store(target, 0, mask=is_empty[:, None] & inside[None, :], cache_modifier=".cs")


@triton.jit
def short_runs_from(first, entries, count, row_count, SPAN: tl.constexpr, LONG: tl.constexpr):
    """Where the short runs that start in a span of entries begin and end.

    A span is no longer than a long run, so only the last run that starts in it can be long.
    """
    place = tl.arange(0, 2 * LONG)
    rows = row_at(entries, first + place, count)
    before = row_at(entries, first - 1, count)
    is_old = (rows >= 0) & (rows == before) & (place < SPAN)
    is_last = rows == row_at(entries, first + SPAN - 1, count)
    is_real = (rows >= 0) & (rows < row_count) & (rows != before)
    is_middle = is_real & ~is_last & (place < SPAN)
    # One sum makes three counts, a byte each.
    counts = tl.sum(
        is_old + (is_middle.to(tl.int32) << 8) + ((is_real & is_last).to(tl.int32) << 16)
    )
    begin, last = first + (counts & 255), counts >> 16
    return begin, begin + (counts >> 8 & 255) + tl.where(last < LONG, last, 0)


@triton.jit
def sum_short_runs(
    out,
    grad,
    entries,
    begin,
    end,
    columns,
    inside,
    STRIDES: tl.constexpr,
    WIDTH: tl.constexpr,
    AVERAGE: tl.constexpr,
    BATCH: tl.constexpr,
):
    total = widen(tl.zeros(columns.shape, grad.dtype.element_ty))
    length = 0
    for first in range(begin, end, BATCH):
        # All of a batch's loads are under way before the first sum is stored.
        batch = [
            load_row(grad, entries, first + k, first + k < end, columns, inside, STRIDES)
            for k in range(BATCH)
        ]
        row = row_at(entries, first, end)
        for k in tl.static_range(BATCH):
            total += widen(batch[k])
            length += 1
            following = row_at(entries, first + k + 1, end)
            if following != row:
                if AVERAGE:
                    total /= length.to(total.dtype)
                tl.store(out + row * WIDTH + columns, total, mask=inside, cache_modifier=".cs")
                total, length = tl.zeros_like(total), 0
            row = following


@triton.jit
def sum_piece(
    begin, end, columns, inside, grad, entries, STRIDES: tl.constexpr, BATCH: tl.constexpr
):
    total = widen(tl.zeros(columns.shape, grad.dtype.element_ty))
    for first in range(begin, end, BATCH):
        for k in tl.static_range(BATCH):
            on = k < end - first
            total += widen(load_row(grad, entries, first + k, on, columns, inside, STRIDES))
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


@triton.jit(do_not_specialize=["count", "row_count", "piece_programs", "rows_each"])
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
    rows_each,
    ROW_STRIDE: tl.constexpr,
    COLUMN_STRIDE: tl.constexpr,
    WIDTH: tl.constexpr,
    AVERAGE: tl.constexpr,
    LONG: tl.constexpr,
    WINDOW: tl.constexpr,
    SPAN: tl.constexpr,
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
        # Where ids are spread evenly, these rows and runs are neighbours, so the cache merges them.
        part = (program - piece_programs).to(tl.int64)
        last_row = tl.minimum((part + 1) * rows_each, row_count)
        write_zeros(out, starts, part * rows_each, last_row, columns, inside, WIDTH, ROWS)
        if part * SPAN < count:
            span = (part * SPAN).to(tl.int32)
            head, tail = short_runs_from(span, entries, count, row_count, SPAN, LONG)
            sum_short_runs(
                out, grad, entries, head, tail, columns, inside, STRIDES, WIDTH, AVERAGE, BATCH
            )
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
