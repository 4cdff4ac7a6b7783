"""Groups the positions of a batch of ids by their row, with a stable radix sort.

An entry is a u64 with a row in its high half and a position in its low half. An id without a
gradient gets the row past the table's last, so it sorts to the end.
"""

import triton
import triton.language as tl
from common import owned_rows, row_at


@triton.jit
def digits_of(entries, shift, BINS: tl.constexpr):
    return (entries >> shift.to(tl.uint64)).to(tl.int32) & (BINS - 1)


@triton.jit
def count_digits_of(entries, present, counts, shift, BINS: tl.constexpr):
    found = tl.histogram(digits_of(entries, shift, BINS), BINS, mask=present)
    tl.store(counts + tl.program_id(0).to(tl.int64) * BINS + tl.arange(0, BINS), found)


@triton.jit(do_not_specialize=["count", "first_row", "row_count", "total_rows", "padding"])
def make_entries(
    entries,
    counts,
    ids,
    ids_stride,
    count,
    first_row,
    row_count,
    total_rows,
    padding,
    fault,
    BINS: tl.constexpr,
    TILE: tl.constexpr,
):
    """Counts each tile's lowest digits. Without `counts` there is one tile, which it sorts."""
    at = tl.program_id(0) * TILE + tl.arange(0, TILE)
    present = at < count
    found = tl.load(ids + at.to(tl.int64) * ids_stride, mask=present)
    rows, owned = owned_rows(found, present, first_row, row_count, total_rows, fault)
    rows = tl.where(owned & (rows != padding), rows, row_count)
    made = (rows.to(tl.uint64) << 32) | at.to(tl.uint64)
    if counts is None:
        made = tl.sort(made)
    else:
        count_digits_of(made, present, counts, tl.full((), 32, tl.int32), BINS)
    tl.store(entries + at, made, mask=present)


@triton.jit(do_not_specialize=["count", "shift"])
def count_digits(counts, entries, count, shift, BINS: tl.constexpr, TILE: tl.constexpr):
    at = tl.program_id(0) * TILE + tl.arange(0, TILE)
    count_digits_of(tl.load(entries + at, mask=at < count), at < count, counts, shift, BINS)


@triton.jit(do_not_specialize=["tiles"])
def accumulate_counts(counts, tiles, BINS: tl.constexpr, STEP: tl.constexpr, COLUMNS: tl.constexpr):
    """Adds to each tile's counts those of the tiles before it."""
    bins = tl.program_id(0) * COLUMNS + tl.arange(0, COLUMNS)
    before = tl.zeros((COLUMNS,), tl.int32)
    for first in range(0, tiles, STEP):
        tile = first + tl.arange(0, STEP)[:, None]
        at = counts + tile.to(tl.int64) * BINS + bins[None, :]
        found = tl.load(at, mask=tile < tiles, other=0)
        tl.store(at, before[None, :] + tl.cumsum(found, 0), mask=tile < tiles)
        before += tl.sum(found, 0)


@triton.jit
def counts_around(counts, BINS: tl.constexpr, STEP: tl.constexpr):
    """For each digit, its count in earlier tiles, in this one and in all.

    With `STEP` the counts are each tile's own, and few enough to add here, that many at a time.
    """
    tile, tiles = tl.program_id(0).to(tl.int64), tl.num_programs(0).to(tl.int64)
    bins = tl.arange(0, BINS)
    own = tl.load(counts + tile * BINS + bins)
    if STEP is None:
        before = tl.load(counts + (tile - 1) * BINS + bins, mask=tile > 0, other=0)
        return before, own - before, tl.load(counts + (tiles - 1) * BINS + bins)
    else:
        before, total = tl.zeros((STEP, BINS), tl.int32), tl.zeros((STEP, BINS), tl.int32)
        for first in range(0, tiles, STEP):
            other = first + tl.arange(0, STEP)[:, None]
            found = tl.load(counts + other * BINS + bins[None, :], mask=other < tiles, other=0)
            before += tl.where(other < tile, found, 0)
            total += found
        return tl.sum(before, 0), own, tl.sum(total, 0)


@triton.jit(do_not_specialize=["count", "shift"])
def move_entries(
    moved,
    entries,
    counts,
    count,
    shift,
    BINS: tl.constexpr,
    TILE: tl.constexpr,
    STEP: tl.constexpr,
):
    """One pass of the sort: orders the entries by one digit, and keeps equal ones in order."""
    first = tl.program_id(0) * TILE
    place = tl.arange(0, TILE)
    present = place < count - first
    digits = digits_of(tl.load(entries + first + place, mask=present), shift, BINS)
    before, own, total = counts_around(counts, BINS, STEP)
    # How far each digit's entries are from their places in the sorted tile.
    others = total - own
    distance = tl.cumsum(others, 0) - others + before

    keys = tl.sort(tl.where(present, digits, BINS - 1) * TILE + place).to(tl.uint32)
    found = tl.load(entries + first + keys % TILE, mask=present)
    target = place + tl.gather(distance, (keys // TILE).to(tl.int32), 0)
    tl.store(moved + target, found, mask=present)


@triton.jit(do_not_specialize=["count", "row_count"])
def mark_runs(
    starts,
    ends,
    pieces,
    piece_count,
    entries,
    count,
    row_count,
    LONG: tl.constexpr,
    WINDOW: tl.constexpr,
    TILE: tl.constexpr,
):
    """Finds the runs of equal rows in the sorted entries, as Grouping.h describes them."""
    at = tl.program_id(0).to(tl.int64) * TILE + tl.arange(0, TILE)
    row = row_at(entries, at, count)
    counts = (row >= 0) & (row < row_count)
    is_first = counts & (row_at(entries, at - 1, count) != row)
    is_last = counts & (row_at(entries, at + 1, count) != row)
    goes_on = row_at(entries, at + (LONG - 1), count) == row
    went_on = row_at(entries, at - (LONG - 1), count) == row
    tl.store(starts + row, tl.where(goes_on, -(at + 1), at + 1), mask=is_first)
    tl.store(ends + row, at + 1, mask=is_last & went_on)

    # Any entry of a long run has half such a run on one side. Some of a short run do too.
    may_be_long = (row_at(entries, at - LONG // 2, count) == row) | (
        row_at(entries, at + LONG // 2, count) == row
    )
    begins = tl.where(is_first, goes_on, counts & (at % WINDOW == 0) & may_be_long)
    number = tl.cumsum(begins.to(tl.int32), 0)
    found = tl.max(number)
    if found > 0:
        listed = tl.atomic_add(piece_count, found, sem="relaxed")
        tl.store(pieces + listed + number - 1, at, mask=begins)
