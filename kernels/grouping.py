"""Groups the positions of a batch of ids by their row, with a stable radix sort.

An entry is a u64 with a row in its high half and a position in its low half. An id without a
gradient gets the row past the table's last, so it sorts to the end. Until the first
pass has moved them, entries are u32 rows alone, since each is at its position.

The kernels are short, so each lets its launch overlap the one before it.
"""

import triton
import triton.language as tl
from common import load_entry, owned_rows
from triton.language.extra.cuda import gdc_wait


@triton.jit
def make_entry(row, position):
    return (row.to(tl.uint64) << 32) | position.to(tl.uint64)


@triton.jit
def read_entries(entries, at, mask):
    found = tl.load(entries + at, mask=mask)
    return make_entry(found, at) if found.dtype == tl.uint32 else found


@triton.jit
def digits_of(entries, shift, BINS: tl.constexpr):
    return (entries >> shift.to(tl.uint64)).to(tl.int32) & (BINS - 1)


@triton.jit
def store_counts(counts, digits, present, BINS: tl.constexpr):
    found = tl.histogram(digits, BINS, mask=present)
    tl.store(counts + tl.program_id(0).to(tl.int64) * BINS + tl.arange(0, BINS), found)


@triton.jit
def clear(zeros, count, TILE: tl.constexpr):
    for tile in range(tl.program_id(0).to(tl.int64), tl.cdiv(count, TILE), tl.num_programs(0)):
        at = tile * TILE + tl.arange(0, TILE)
        tl.store(zeros + at, 0, mask=at < count)


@triton.jit
def rows_of(at, count, ids, ids_stride, first_row, row_count, total_rows, padding, fault):
    found = tl.load(ids + at.to(tl.int64) * ids_stride, mask=at < count)
    rows, owned = owned_rows(found, at < count, first_row, row_count, total_rows, fault)
    return tl.where(owned & (rows != padding), rows, row_count).to(tl.uint32)


@triton.jit(
    do_not_specialize=["zero_count", "count", "first_row", "row_count", "total_rows", "padding"]
)
def make_entries(
    zeros,
    zero_count: tl.int64,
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
    """Also clears `zeros` and counts each tile's lowest digits, which saves two launches."""
    gdc_wait()
    clear(zeros, zero_count, TILE)
    if tl.program_id(0) < tl.cdiv(count, TILE):
        at = tl.program_id(0) * TILE + tl.arange(0, TILE)
        rows = rows_of(at, count, ids, ids_stride, first_row, row_count, total_rows, padding, fault)
        store_counts(counts, (rows % BINS).to(tl.int32), at < count, BINS)
        tl.store(entries + at, rows, mask=at < count)


@triton.jit(do_not_specialize=["count", "shift"])
def count_digits(counts, entries, count, shift, BINS: tl.constexpr, TILE: tl.constexpr):
    gdc_wait()
    at = tl.program_id(0) * TILE + tl.arange(0, TILE)
    digits = digits_of(tl.load(entries + at, mask=at < count), shift, BINS)
    store_counts(counts, digits, at < count, BINS)


@triton.jit(do_not_specialize=["tiles"])
def accumulate_counts(counts, tiles, BINS: tl.constexpr, STEP: tl.constexpr, COLUMNS: tl.constexpr):
    """Adds to each tile's counts those of the tiles before it."""
    gdc_wait()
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
    gdc_wait()
    first = tl.program_id(0) * TILE
    place = tl.arange(0, TILE)
    present = place < count - first
    digits = digits_of(read_entries(entries, first + place, present), shift, BINS)
    before, own, total = counts_around(counts, BINS, STEP)
    # How far each digit's entries are from their places in the sorted tile.
    others = total - own
    distance = tl.cumsum(others, 0) - others + before

    keys = tl.sort(tl.where(present, digits, BINS - 1) * TILE + place)
    found = read_entries(entries, first + (keys & (TILE - 1)), present)
    target = place + tl.gather(distance, (keys.to(tl.uint32) // TILE).to(tl.int32), 0)
    tl.store(moved + target, found, mask=present)


@triton.jit(do_not_specialize=["count", "row_count"])
def mark_runs(
    seen,
    starts,
    ends,
    entries,
    count: tl.int32,
    row_count: tl.uint32,
    ALL_RUNS: tl.constexpr,
    WINDOW: tl.constexpr,
    TILE: tl.constexpr,
):
    """Finds the runs of equal rows in the sorted entries, as Grouping.h describes them."""
    gdc_wait()
    at = tl.program_id(0) * TILE + tl.arange(0, TILE)
    window = at & -WINDOW
    row, before, after, earlier, later = [
        load_entry(entries, other, count)[0]
        for other in (at, at - 1, at + 1, window - 1, window + WINDOW)
    ]
    is_first, is_last = (row < row_count) & (row != before), (row < row_count) & (row != after)
    tl.store(seen + row, 1, mask=is_first)
    tl.store(starts + row, at, mask=is_first & ((row == later) | ALL_RUNS))
    tl.store(ends + row, at + 1, mask=is_last & ((row == earlier) | ALL_RUNS))


@triton.jit(
    do_not_specialize=["zero_count", "count", "first_row", "row_count", "total_rows", "padding"]
)
def group_few(
    zeros,
    zero_count: tl.int64,
    seen,
    starts,
    ends,
    entries,
    ids,
    ids_stride,
    count,
    first_row,
    row_count,
    total_rows,
    padding,
    fault,
    WINDOW: tl.constexpr,
    TILE: tl.constexpr,
):
    """All steps in one program, for one tile. It first clears `zeros`, which has `seen`."""
    gdc_wait()
    clear(zeros, zero_count, TILE)
    at = tl.arange(0, TILE)
    rows = rows_of(at, count, ids, ids_stride, first_row, row_count, total_rows, padding, fault)
    tl.store(entries + at, tl.sort(make_entry(rows, at)), mask=at < count)
    tl.debug_barrier()
    mark_runs(seen, starts, ends, entries, count, row_count.to(tl.uint32), True, WINDOW, TILE)
