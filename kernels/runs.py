"""Sums the gradient of each row of a table, from entries that grouping.py has sorted.

The entries of one row form a run. A program sums the runs in one window of the entries, and hands
each whole sum to its caller's WRITE. It also finishes a run of its own that ends within BATCH
entries of the next window. Longer ones are finished by pieces.py, whose fences are slow. The order
of every sum follows from the ids alone.

    FETCH(sink, place)                   starts the loads that a row's update needs
    WRITE(sink, place, fetched, sums)    comes once for each row
"""

from typing import Any, NamedTuple

import triton
import triton.language as tl
from common import count_tiles, widen
from grouping import load_entry, load_row
from pieces import Pieces, add_parts, combine_pieces, slot_of, store_piece
from searching import search
from tables import look_up

NO_ROW = tl.constexpr(2**32 - 1)


class Runs(NamedTuple):
    entries: Any
    count: Any
    row_count: Any
    lengths: Any  # None, or for each entry the length of its run, which divides the sum.


class Gradient(NamedTuple):
    """Of pooled rows. A plain lookup is a bag for each id, and has None from `owners` on."""

    data: Any
    stride: Any
    step: Any
    owners: Any  # Each position's bag. With None, an entry names a bag and not a position.
    weights: Any  # For each position.
    sizes: Any  # For each bag of a mean.
    choices: Any  # For each element of a maximum, in rows of `width`.
    width: Any


class Source(NamedTuple):
    """What a program reads: its columns of the gradient."""

    gradient: Any
    directory: Any
    columns: Any
    inside: Any


class Place(NamedTuple):
    """Where sums go. `start` counts elements, and is None for a single table."""

    rows: Any
    on: Any
    inside: Any
    start: Any
    width: Any


@triton.jit
def open_gradient(fields, columns, ALIGN: tl.constexpr):
    """Its stride is a multiple of ALIGN, and so are the widths in a directory."""
    given = Gradient(*fields)
    return Gradient(
        given.data + columns * given.step,
        tl.multiple_of(tl.cast(given.stride, tl.int64), ALIGN),
        given.step,
        given.owners,
        given.weights,
        given.sizes,
        given.choices,
        tl.multiple_of(tl.cast(given.width, tl.int64), ALIGN),
    )


@triton.jit
def bag_of(gradient, origin, on):
    if gradient.owners is None:
        return origin
    else:
        return tl.load(gradient.owners + origin, mask=on, other=0)


@triton.jit
def load_term(source, origin, on, ALIGN: tl.constexpr):
    """The gradient of the row that was looked up for `origin`."""
    gradient = source.gradient
    bag = bag_of(gradient, origin, on)
    if source.directory is None:
        sample, column, inside = bag, 0, on & source.inside
    else:
        listing, sample = look_up(source.directory, tl.where(on, bag, 0), ALIGN)
        column, inside = listing.column, on & (source.columns < listing.width)
    sample = sample.to(tl.int64)
    at = gradient.data + (sample * gradient.stride + column * gradient.step)
    # On the CPU that hint would cost a copy.
    values = tl.load(at, inside, 0, cache_modifier=".cg" if tl.target_info.is_cuda() else "")
    if gradient.weights is not None:
        values = widen(values) * widen(tl.load(gradient.weights + origin, mask=on, other=0))
    if gradient.sizes is not None:
        values = widen(values) / tl.load(gradient.sizes + bag, mask=on, other=1).to(tl.float32)
    if gradient.choices is not None:
        chosen = gradient.choices + (sample * gradient.width + column) + source.columns
        values = tl.where(tl.load(chosen, inside, -1) == origin.to(tl.int32), values, 0)
    return values


@triton.jit
def place_of(source, runs, at, rows, on, ALIGN: tl.constexpr):
    """`at` is any entry of each row's run."""
    if source.directory is None:
        return Place(rows, on, on & source.inside, None, None)
    else:
        bag = bag_of(source.gradient, load_entry(runs.entries, at, runs.count)[1], on)
        listing, _ = look_up(source.directory, tl.where(on, bag, 0), ALIGN)
        start = listing.start + (rows.to(tl.int64) - listing.rows_before) * listing.width
        return Place(rows, on, on & (source.columns < listing.width), start, listing.width)


@triton.jit
def divide(runs, sums, at, on):
    if runs.lengths is not None:
        sums /= tl.load(runs.lengths + at, mask=on, other=1).to(sums.dtype)
    return sums


@triton.jit
def load_entries(runs, first, BATCH: tl.constexpr):
    rows, origins = (), ()
    for k in tl.static_range(BATCH):
        row, origin = load_entry(runs.entries, first + k, runs.count)
        rows, origins = rows + (row,), origins + (origin,)
    return rows, origins


@triton.jit
def load_turn(
    source, sink, runs, first, rows, origins, on, extra, FETCH: tl.constexpr, ALIGN: tl.constexpr
):
    """Each entry's term, and what the sink needs if its run may end there. The terms of the row
    `extra` are loaded even if the turn isn't `on`."""
    terms, fetched = (), ()
    for k in tl.static_range(len(rows)):
        exists = rows[k] < runs.row_count
        terms += (load_term(source, origins[k], exists & (on | (rows[k] == extra)), ALIGN),)
        counts = exists & on
        if k + 1 < len(rows):
            counts &= rows[k] != rows[k + 1]
        fetched += (FETCH(sink, place_of(source, runs, first + k, rows[k], counts, ALIGN)),)
    return terms, fetched


@triton.jit
def add_unless_new(total, has_new, value, is_new):
    return tl.where(is_new, value, total + value), has_new | is_new


@triton.jit
def write_run(
    source,
    sink,
    runs,
    at,
    rows,
    on,
    sums,
    FETCH: tl.constexpr,
    WRITE: tl.constexpr,
    ALIGN: tl.constexpr,
):
    place = place_of(source, runs, at, rows, on, ALIGN)
    WRITE(sink, place, FETCH(sink, place), divide(runs, sums, at, on))


@triton.jit
def sum_window(
    source,
    sink,
    runs,
    pieces,
    window,
    head,
    short_tail,
    FETCH: tl.constexpr,
    WRITE: tl.constexpr,
    ALIGN: tl.constexpr,
    WINDOW: tl.constexpr,
    SPANS: tl.constexpr,
    BATCH: tl.constexpr,
):
    """Adds entry by entry, in SPANS parts of the window side by side, so narrow rows fill a warp.

    `head` is the row of the entry before the window. `short_tail` is the row to finish past its
    end, or NO_ROW.
    """
    SPAN: tl.constexpr = WINDOW // SPANS
    span = tl.arange(0, SPANS)[:, None]
    begin = window * WINDOW + span * SPAN
    extra = tl.where(span == SPANS - 1, short_tail, NO_ROW)
    old = load_row(runs.entries, begin - 1, runs.count)
    total = tl.zeros((SPANS, source.columns.shape[1]), pieces.partials[0].dtype.element_ty)
    old_total, last = total, old
    rows, origins = load_entries(runs, begin, BATCH)
    has_old = rows[0] == old
    terms, fetched = load_turn(source, sink, runs, begin, rows, origins, True, extra, FETCH, ALIGN)
    for step in range(0, SPAN, BATCH):
        at = begin + step
        following, origins = load_entries(runs, at + BATCH, BATCH)
        for k in tl.static_range(BATCH):
            row, value = rows[k], terms[k].to(total.dtype)
            after = rows[k + 1] if k + 1 < BATCH else following[0]
            old_total = tl.where(row == old, old_total + value, old_total)
            total = tl.where(row == last, total + value, value)
            is_whole = (row != after) & (row != old) & (row < runs.row_count)
            place = place_of(source, runs, at + k, row, is_whole, ALIGN)
            WRITE(sink, place, fetched[k], divide(runs, total, at + k, is_whole))
            last = row
        rows = following
        # Loads that are a turn ahead can't be put off until after the first sum, as ptxas would.
        on = step + BATCH < SPAN
        terms, fetched = load_turn(
            source, sink, runs, at + BATCH, rows, origins, on, extra, FETCH, ALIGN
        )
    for k in tl.static_range(BATCH):
        total += terms[k].to(total.dtype)

    # What is left are the run that each span found open, and the one that it leaves open.
    is_open, is_new = rows[0] == last, rows[0] != old
    is_closed = has_old & is_new & (old < runs.row_count)
    if SPANS > 1:
        total = tl.where(is_open, total, 0)
        total, _ = tl.associative_scan((total, is_new.broadcast_to(total.shape)), 0, add_unless_new)
        before = tl.gather(total, tl.maximum(span - 1, 0).broadcast_to(total.shape), 0)
        old_total += tl.where(span > 0, before, 0)
        write_run(
            source,
            sink,
            runs,
            begin,
            old,
            is_closed & (old != head),
            old_total,
            FETCH,
            WRITE,
            ALIGN,
        )
    write_run(
        source, sink, runs, begin + SPAN - 1, last, extra != NO_ROW, total, FETCH, WRITE, ALIGN
    )
    own = slot_of(pieces, window - 1, 1 + 0 * span)
    store_piece(pieces, own, (old_total,), is_closed & (old == head))
    is_open &= (span == SPANS - 1) & (last < runs.row_count) & (short_tail == NO_ROW)
    store_piece(pieces, own + (last != head) * pieces.stride, (total,), is_open)


@triton.jit
def row_at_window(data, window, mask):
    """`data` has the entries, their count, a window's size, and the place in each window."""
    return load_row(data[0], window * data[2] + data[3], data[1]).to(tl.int64)


@triton.jit
def sum_runs(
    source,
    sink,
    runs,
    partials,
    arrivals,
    window,
    tile,
    FETCH: tl.constexpr,
    WRITE: tl.constexpr,
    ALIGN: tl.constexpr,
    width,
    WINDOW: tl.constexpr,
    SPANS: tl.constexpr,
    BATCH: tl.constexpr,
):
    """Does one window's share, for the columns of one tile. `width` is that of the widest table."""
    COLUMNS: tl.constexpr = source.columns.shape[1]
    tiles = count_tiles(width, COLUMNS)
    pieces = Pieces((partials + source.columns,), source.inside, width, arrivals + tile, tiles)
    first = window * WINDOW
    far_back, head, first_row, past_head, last_row, next_row, past_tail, far_on = [
        load_row(runs.entries, first + k, runs.count)
        for k in (-WINDOW - 1, -1, 0, BATCH, WINDOW - 1, WINDOW, WINDOW + BATCH, 2 * WINDOW)
    ]
    # Entries without a gradient are sorted to the end.
    if first_row < runs.row_count:
        has_head = (first_row == head) & ((far_back == head) | (past_head == head))
        has_tail = (last_row == next_row) & (last_row != head) & (last_row < runs.row_count)
        short_tail = tl.where(has_tail & (past_tail != last_row), last_row, NO_ROW)
        sum_window(
            source,
            sink,
            runs,
            pieces,
            window,
            head,
            short_tail,
            FETCH,
            WRITE,
            ALIGN,
            WINDOW,
            SPANS,
            BATCH,
        )
        for side in range(1 - has_head.to(tl.int32), 1 + (has_tail & (short_tail == NO_ROW))):
            row = first_row if side == 0 else last_row
            # Most runs reach only the neighbouring windows.
            start, end = window - 1 + side, window + (next_row == row).to(tl.int32)
            if far_back == row:
                ends = (runs.entries, runs.count, WINDOW, WINDOW - 1)
                start = search(row_at_window, ends, row.to(tl.int64) - 1, 0, window - 2, 32)
            if far_on == row:
                starts, windows = (runs.entries, runs.count, WINDOW, 0), tl.cdiv(runs.count, WINDOW)
                end = search(row_at_window, starts, row.to(tl.int64), window + 3, windows, 32) - 1
            nothing = (tl.zeros((1, COLUMNS), partials.dtype.element_ty),)
            total, is_complete = combine_pieces(
                pieces, start, window - start, end - start + 1, nothing, add_parts, BATCH
            )
            if is_complete:
                at = first + side * (WINDOW - 1)
                write_run(source, sink, runs, at, row, is_complete, total[0], FETCH, WRITE, ALIGN)


@triton.jit
def open_runs(runs):
    given = Runs(*runs)
    return Runs(given.entries, given.count, given.row_count.to(tl.uint32), given.lengths)
