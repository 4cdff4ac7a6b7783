"""Pools the rows that each bag of ids names, by their sum, mean or maximum.

A program adds the rows of one bag, but no more than WINDOW of them. A longer bag is
cut into pieces of that size, which pieces.py combines. Each whole piece holds one multiple of
WINDOW, and a program for each such mark looks whether another piece follows:

    marks         0       4       8       12
    bags          a a b b b b b b b b b c c
    pieces        0 0 0 0 0 0 1 1 1 1 2 0 0      b's are for b, and for the marks 4 and 8
"""

from typing import Any, NamedTuple

import triton
import triton.language as tl
from common import (
    BAD_ID,
    count_tiles,
    is_counter,
    owned_rows,
    report_offsets,
    report_outside,
    widen,
)
from pieces import Pieces, add_parts, combine_pieces, slot_of, store_piece
from searching import search
from tables import listed_table, load_rows, look_up, open_table


class Batch(NamedTuple):
    ids: Any
    count: Any
    offsets: Any  # Or None, if each bag has `length` ids.
    offset_count: Any
    length: Any
    bags: Any
    weights: Any  # Or None.


@triton.jit
def load_offset(offsets, at, mask):
    return tl.load(offsets + at, mask=mask)


@triton.jit
def bounds_of(batch, bags, on):
    """Where bags start and end, and whether their offsets are bad. Such a bag is empty."""
    if batch.offsets is None:
        return bags * batch.length, (bags + 1) * batch.length, bags < 0
    else:
        start = tl.load(batch.offsets + bags, mask=on, other=0)
        has_end = on & (bags + 1 < batch.offset_count)
        end = tl.load(batch.offsets + bags + 1, mask=has_end, other=batch.count)
        bad = (start < 0) | (start > end) | (end > batch.count) | ((bags == 0) & (start != 0))
        return tl.where(bad, 0, start).to(tl.int32), tl.where(bad, 0, end).to(tl.int32), on & bad


@triton.jit
def keep_greater(first, second):
    """Of two maxima in order, each with its positions or -1 for none."""
    takes = (second[1] >= 0) & ((first[1] < 0) | (second[0] > first[0]))
    return tl.where(takes, second[0], first[0]), tl.where(takes, second[1], first[1])


@triton.jit
def first_maximum(values, on, first):
    """Of the rows that are `on`, which come from the positions from `first` on. It skips NaN."""
    COUNT: tl.constexpr = values.shape[0]
    greatest = tl.max(tl.where(on, values, float("-inf")), 0)
    places = tl.where(on, tl.arange(0, COUNT)[:, None], COUNT)
    place = tl.min(tl.where(values == greatest[None, :], places, COUNT), 0)
    return greatest, tl.where(place < COUNT, first + place, -1)


@triton.jit
def leading_nan(
    table,
    batch,
    start,
    end,
    column,
    width,
    COLUMNS: tl.constexpr,
    BATCH: tl.constexpr,
    ALIGN: tl.constexpr,
    BITS: tl.constexpr,
):
    """The NaNs in a bag's first row, as a maximum. PyTorch lets no others win."""
    first, earliest = start, end
    while first < earliest:
        at = first + tl.arange(0, BATCH)
        ids = tl.load(batch.ids + at, mask=at < end)
        earliest = tl.min(tl.where((at < end) & (ids != table.padding), at, end), 0)
        first += BATCH
    id = tl.load(batch.ids + earliest + tl.zeros((1, 1), tl.int32), mask=earliest < end)
    row, on = owned_rows(id, earliest < end, table.first_row, table.rows, table.total_rows, None)
    values = tl.ravel(load_rows(table, row, on, column, width, COLUMNS, ALIGN, BITS))
    return tl.where(values != values, values, 0), tl.where(values != values, earliest, -1)


@triton.jit
def add_groups(total, values):
    """Adds four rows, or eight as if in two turns."""
    if values.shape[0] == 4:
        return total + tl.sum(values, 0)
    else:
        first, second = tl.split(tl.trans(tl.sum(values.reshape(2, 4, values.shape[1]), 1)))
        return total + first + second


@triton.jit
def pool_piece(
    table,
    batch,
    fault,
    start,
    end,
    column,
    width,
    total,
    MODE: tl.constexpr,
    BATCH: tl.constexpr,
    ALIGN: tl.constexpr,
    BITS: tl.constexpr,
):
    """Adds to the parts of `total`: the values, and a mean's count or a maximum's positions.

    Threads share out the BATCH ids of a turn to check them, and then hand the rows round by a
    `gather`. BATCH is 4 or 8, and has no effect on the bits.
    """
    COLUMNS: tl.constexpr = total[0].shape[0]
    place = tl.arange(0, BATCH)
    counted, largest = tl.zeros((BATCH,), tl.int32), tl.zeros((BATCH,), tl.uint64)
    ids = tl.load(batch.ids + start + place, mask=place < end - start, other=0)
    for first in range(start, end, BATCH):
        largest = tl.maximum(largest, ids.to(tl.int64).to(tl.uint64))
        present = (place < end - first) & (ids != table.padding)
        counted += present.to(tl.int32)
        if is_counter(fault.dtype):
            report_outside(
                fault,
                BAD_ID,
                ids.to(tl.int64),
                table.total_rows,
                (place < end - first) & (column == 0),
            )
        found, on = owned_rows(ids, present, table.first_row, table.rows, table.total_rows, None)
        found = tl.gather(tl.where(on, found, -1).to(table.rows.dtype), place, 0)
        ids = tl.load(batch.ids + first + BATCH + place, mask=place < end - first - BATCH, other=0)

        rows, positions = found[:, None], first + place[:, None]
        values = load_rows(table, rows, rows >= 0, column, width, COLUMNS, ALIGN, BITS)
        if batch.weights is not None:
            values *= tl.load(batch.weights + positions, mask=rows >= 0, other=0).to(values.dtype)
        if MODE == "max":
            total = keep_greater(total, first_maximum(values, rows >= 0, first))
        else:
            total = (add_groups(total[0], values),) + total[1:]
    if not is_counter(fault.dtype):
        report_outside(fault, BAD_ID, largest, table.total_rows, start < end)
    if MODE == "mean":
        total = (total[0], total[1] + tl.sum(counted, 0))
    return total


@triton.jit
def pool_one_by_one(
    table,
    batch,
    fault,
    start,
    count,
    column,
    width,
    total,
    MODE: tl.constexpr,
    ALIGN: tl.constexpr,
    BITS: tl.constexpr,
):
    """`pool_piece` for the CPU, which gains nothing from a batch and branches cheaply."""
    COLUMNS: tl.constexpr = total[0].shape[0]
    on, counted = tl.full((1, 1), True, tl.int1), 0
    for step in range(count):
        at = start.to(tl.int64) + step
        id = tl.load(batch.ids + at).to(tl.int64)
        row, is_owned = owned_rows(id, True, table.first_row, table.rows, table.total_rows, None)
        if is_owned & (id != table.padding):
            rows = tl.full((1, 1), row, tl.int64)
            values = load_rows(table, rows, on, column, width, COLUMNS, ALIGN, BITS)
            if batch.weights is not None:
                values *= tl.load(batch.weights + at).to(values.dtype)
            if MODE == "max":
                total = keep_greater(total, first_maximum(values, on, start + step))
            else:
                total = (total[0] + tl.ravel(values),) + total[1:]
        else:
            report_outside(fault, BAD_ID, id, table.total_rows, column == 0)
        counted += (id != table.padding).to(tl.int32)
    if MODE == "mean":
        total = (total[0], total[1] + counted)
    return total


@triton.jit
def find_piece(batch, fault, part, tile, marks, WINDOW: tl.constexpr, PROBES: tl.constexpr):
    """The first `marks` parts are for the marks, and the others for the bags. Returns the bag, its
    bounds and the piece, which is negative if there is none."""
    bag = part - marks
    mark = part * WINDOW
    if bag < 0:
        if batch.offsets is None:
            bag = mark // batch.length
        else:
            bag = search(load_offset, batch.offsets, mark, 1, batch.bags, PROBES) - 1
    start, end, bad = bounds_of(batch, bag, bag >= 0)
    if is_counter(fault.dtype):
        bad &= (part >= marks) & (tile == 0)
    report_offsets(fault, bag, bad)
    piece = 0
    if part < marks:
        piece = (mark - start) // WINDOW + 1
        piece = tl.where((mark >= start) & (start + piece * WINDOW < end), piece, -1)
    return bag, start, end, piece


@triton.jit(do_not_specialize=["batch", "directory", "marks"])
def pool(
    out,
    choices,
    table,
    directory,
    batch,
    fault,
    partials,
    extras,
    arrivals,
    marks,
    out_width,
    widest,
    MODE: tl.constexpr,
    BITS: tl.constexpr,
    ALIGN: tl.constexpr,
    WINDOW: tl.constexpr,
    BATCH: tl.constexpr,
    PROBES: tl.constexpr,
    COLUMNS: tl.constexpr,
):
    """Each part has a program for every COLUMNS columns. `widest` is the greatest width.

    `choices` is None, or gets the position of each maximum. `extras` are the pieces' second parts.
    BATCH is the ids of a turn: 4 or 8 on a GPU, and 1 on the CPU.
    """
    widest &= -ALIGN
    tiles = count_tiles(widest, COLUMNS)
    parts = marks + batch[5]
    tile = tl.program_id(0) // parts if tiles > 1 else 0
    given = Batch(*batch)
    bag, start, end, piece = find_piece(
        given, fault, tl.program_id(0) - tile * parts, tile, marks, WINDOW, PROBES
    )
    column = tl.cast(tile, tl.int64) * COLUMNS
    source = open_table(table, ALIGN)
    if directory is None:
        width = tl.cast(widest, tl.int64)
        target = bag.to(tl.int64) * widest
    else:
        listing, sample = look_up(directory, bag, ALIGN)
        source, width = listed_table(source, listing), listing.width
        target = tl.multiple_of(sample.to(tl.int64) * out_width, ALIGN) + listing.column
    if (piece < 0) | ((tile > 0) & (column >= width)):
        return

    columns = column + tl.arange(0, COLUMNS)
    nothing = (widen(tl.zeros((COLUMNS,), source.data.dtype.element_ty)),)
    slots = (partials + columns,)
    if MODE != "sum":
        nothing += (tl.full((COLUMNS,), -1 if MODE == "max" else 0, tl.int32),)
        slots += (extras + columns,)
    first = start + piece * WINDOW
    last = tl.minimum(first + WINDOW, end)
    total = nothing
    if MODE == "max":
        reach = tl.where(piece == 0, end, start)
        total = leading_nan(source, given, start, reach, column, width, COLUMNS, BATCH, ALIGN, BITS)
    if BATCH == 1:
        length = tl.minimum(end - first, WINDOW)
        total = pool_one_by_one(
            source, given, fault, first, length, column, width, total, MODE, ALIGN, BITS
        )
    else:
        total = pool_piece(
            source, given, fault, first, last, column, width, total, MODE, BATCH, ALIGN, BITS
        )
    is_complete = end - start <= WINDOW
    if not is_complete:
        pieces = Pieces(slots, columns < width, widest, arrivals + tile, tiles)
        window, count = tl.cdiv(start, WINDOW), tl.cdiv(end - start, WINDOW)
        store_piece(pieces, slot_of(pieces, window, piece), total, True)
        if MODE == "max":
            total, is_complete = combine_pieces(
                pieces, window, piece, count, nothing, keep_greater, 2
            )
        else:
            total, is_complete = combine_pieces(
                pieces, window, piece, count, nothing, add_parts, (BATCH + 1) // 2
            )

    result = total[0]
    if MODE == "mean":
        result /= tl.maximum(total[1], 1).to(result.dtype)
    on = is_complete & (columns < width)
    tl.store(out + target + columns, result, mask=on, cache_modifier=".cs")
    if choices is not None:
        tl.store(choices + target + columns, total[1], mask=on)
