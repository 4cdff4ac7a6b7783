"""The dense gradient of an embedding, from ids that grouping.py has grouped.

One launch writes every row once. A program sums the runs in one window of the entries, and writes
the zeros among a few rows. The order of every sum follows from the ids alone.

A run that reaches beyond its window is cut into pieces. Each window has two rows of `partials` for
their sums: one for its head, which goes on from the window before, and one for a tail of its own.

    entries    | 1 1 2 4 | 4 4 4 4 | 4 5 7 7 | 7 8 8 9 |
    pieces            tail    head   head tail head
"""

import triton
import triton.language as tl
from common import load_entry, widen
from triton.language.extra.cuda import gdc_wait


@triton.jit
def row_of(matrix, row, WIDTH: tl.constexpr):
    return matrix + row.to(tl.int64) * WIDTH


@triton.jit
def load_entries(entries, first, count, BATCH: tl.constexpr):
    rows, positions = (), ()
    for k in tl.static_range(BATCH):
        row, position = load_entry(entries, first + k, count)
        rows, positions = rows + (row,), positions + (position,)
    return rows, positions


@triton.jit
def load_rows(grad, stride, rows, positions, on, row_count):
    values = ()
    for k in tl.static_range(len(rows)):
        source = grad + positions[k].to(tl.int64) * stride
        values += (tl.load(source, on & (rows[k] < row_count), 0, cache_modifier=".cg"),)
    return values


@triton.jit
def store_sums(out, sums, rows, on, inside, runs, WIDTH: tl.constexpr):
    """`runs` is None, or the starts and ends whose differences the sums are divided by."""
    if runs is not None:
        lengths = tl.load(runs[1] + rows, mask=on) - tl.load(runs[0] + rows, mask=on)
        sums /= lengths.to(sums.dtype)
    tl.store(row_of(out, rows, WIDTH), sums, mask=on & inside, cache_modifier=".cs")


@triton.jit
def add_unless_new(total, has_new, value, is_new):
    return tl.where(is_new, value, total + value), has_new | is_new


@triton.jit
def sum_window(
    out,
    grad,
    stride,
    entries,
    runs,
    partials,
    inside,
    first,
    count,
    row_count,
    head,
    WIDTH: tl.constexpr,
    WINDOW: tl.constexpr,
    SPANS: tl.constexpr,
    BATCH: tl.constexpr,
):
    """Adds entry by entry, in SPANS parts of the window side by side, so narrow rows fill a warp.

    `head` is the row of the entry before the window.
    """
    SPAN: tl.constexpr = WINDOW // SPANS
    span = tl.arange(0, SPANS)[:, None]
    begin = first + span * SPAN
    old, _ = load_entry(entries, begin - 1, count)
    total = widen(tl.zeros((SPANS, inside.shape[1]), grad.dtype.element_ty))
    old_total, last = total, old
    rows, positions = load_entries(entries, begin, count, BATCH)
    has_old = rows[0] == old
    values = load_rows(grad, stride, rows, positions, inside, row_count)
    for step in range(BATCH, SPAN + BATCH, BATCH):
        following, positions = load_entries(entries, begin + step, count, BATCH)
        for k in tl.static_range(BATCH):
            row, value = rows[k], widen(values[k])
            after = rows[k + 1] if k + 1 < BATCH else following[0]
            old_total = tl.where(row == old, old_total + value, old_total)
            total = tl.where(row == last, total + value, value)
            is_whole = (row != after) & (row != old) & (row < row_count)
            store_sums(out, total, row, is_whole, inside, runs, WIDTH)
            last = row
        rows = following
        # Loads that are a turn ahead can't be put off until after the first sum, as ptxas would.
        if SPAN > BATCH:
            values = load_rows(grad, stride, rows, positions, inside & (step < SPAN), row_count)

    # What is left are the run that each span found open, and the one that it leaves open.
    is_open, is_new = rows[0] == last, rows[0] != old
    if SPANS > 1:
        total = tl.where(is_open, total, 0)
        total, _ = tl.associative_scan((total, is_new.broadcast_to(total.shape)), 0, add_unless_new)
        before = tl.gather(total, tl.maximum(span - 1, 0).broadcast_to(total.shape), 0)
        old_total += tl.where(span > 0, before, 0)
    is_closed = has_old & is_new & (old < row_count)
    store_sums(out, old_total, old, is_closed & (old != head), inside, runs, WIDTH)
    tl.store(row_of(partials, 0 * span, WIDTH), old_total, mask=is_closed & (old == head) & inside)
    is_open &= (span == SPANS - 1) & (last < row_count)
    tl.store(row_of(partials, last != head, WIDTH), total, mask=is_open & inside)


@triton.jit
def partial_of(partials, first_window, piece, WIDTH: tl.constexpr):
    """A run's first piece is a tail, and the others are heads."""
    return row_of(partials, 2 * (first_window + piece) + (piece == 0), WIDTH)


@triton.jit
def combine_pieces(
    partials,
    arrivals,
    inside,
    piece,
    pieces,
    first_window,
    WIDTH: tl.constexpr,
    TILES: tl.constexpr,
):
    """Adds up a run's pieces in a tree, in which the last child to arrive sums its parent.

    Returns the run's sum, and whether this program is the one that has it.
    """
    FAN: tl.constexpr = 16
    BATCH: tl.constexpr = 4
    LEVELS: tl.constexpr = 7
    total = tl.zeros(inside.shape, partials.dtype.element_ty)
    climbing = piece >= 0
    for shift in range(0, 4 * LEVELS, 4):
        parent = piece & -(FAN << shift)
        children = tl.minimum(((pieces - 1 - parent) >> shift) + 1, FAN)
        if climbing and children > 1:
            # No other parent, at any level, has its second child in this window.
            second = first_window + parent + (1 << shift)
            climbing = tl.atomic_add(row_of(arrivals, second, TILES), 1) == children - 1
            if climbing:
                total = tl.zeros_like(total)
                for first in range(0, children, BATCH):
                    for k in tl.static_range(BATCH):
                        child = parent + ((first + k) << shift)
                        source = partial_of(partials, first_window, child, WIDTH)
                        total += tl.load(source, mask=inside & (first + k < children), other=0)
                tl.store(partial_of(partials, first_window, parent, WIDTH), total, mask=inside)
    return total, climbing


@triton.jit
def write_zeros(out, seen, inside, first, end, WIDTH: tl.constexpr, ROWS: tl.constexpr):
    """Clears the rows from `first` to `end` that have no run."""
    for row in range(first, end, ROWS):
        rows = row + tl.arange(0, ROWS)[:, None]
        is_empty = tl.load(seen + rows, mask=rows < end, other=1) == 0
        target = row_of(out, rows, WIDTH)
        tl.store(target, 0, mask=is_empty & inside, cache_modifier=".cs")


@triton.jit(do_not_specialize=["count", "row_count", "rows_each", "stride"])
def sum_rows(
    out,
    grad,
    entries,
    seen,
    starts,
    ends,
    partials,
    arrivals,
    count: tl.int32,
    row_count: tl.uint32,
    rows_each: tl.int32,
    stride: tl.int64,
    step: tl.int64,
    ALIGN: tl.constexpr,
    WIDTH: tl.constexpr,
    AVERAGE: tl.constexpr,
    WINDOW: tl.constexpr,
    SPANS: tl.constexpr,
    BATCH: tl.constexpr,
    ROWS: tl.constexpr,
    COLUMNS: tl.constexpr,
):
    """The TILES programs of a part each take COLUMNS columns.

    In `grad`, `stride` leads to the next row and is a multiple of ALIGN. `step` leads along a row.
    """
    gdc_wait()
    TILES: tl.constexpr = (WIDTH + COLUMNS - 1) // COLUMNS
    part, tile = tl.program_id(0) // TILES, tl.program_id(0) % TILES
    columns = tile.to(tl.int64) * COLUMNS + tl.arange(0, COLUMNS)[None, :]
    inside = columns < WIDTH
    out, grad, partials = out + columns, grad + columns * step, partials + columns
    stride = tl.multiple_of(stride, ALIGN)
    runs = (starts, ends) if AVERAGE else None

    if part < tl.cdiv(count, WINDOW):
        first = part * WINDOW
        head, first_row, last_row, next_row = [
            load_entry(entries, first + k, count)[0] for k in (-1, 0, WINDOW - 1, WINDOW)
        ]
        # Entries without a gradient are sorted to the end.
        if first_row < row_count:
            own = row_of(partials, 2 * part, WIDTH)
            sum_window(
                out,
                grad,
                stride,
                entries,
                runs,
                own,
                inside,
                first,
                count,
                row_count,
                head,
                WIDTH,
                WINDOW,
                SPANS,
                BATCH,
            )
            has_tail = last_row == next_row and last_row != head and last_row < row_count
            for side in range((first_row != head).to(tl.int32), 1 + has_tail):
                row = first_row if side == 0 else last_row
                start, end = tl.load(starts + row), tl.load(ends + row)
                first_window = start // WINDOW
                piece, pieces = part - first_window, (end - 1) // WINDOW - first_window + 1
                total, is_complete = combine_pieces(
                    partials, arrivals + tile, inside, piece, pieces, first_window, WIDTH, TILES
                )
                store_sums(out, total, row, is_complete, inside, runs, WIDTH)

    first_zero = part.to(tl.int64) * rows_each
    last_zero = tl.minimum(first_zero + rows_each, row_count)
    write_zeros(out, seen, inside, first_zero, last_zero, WIDTH, ROWS)
