"""Groups the positions of a batch of ids by their row, with a stable radix sort.

An entry is a u64 with a row in its high half and an origin in its low half. That is its position,
or what `origins` has there. An id without a gradient gets the row past the table's last, so it
sorts to the end. Until the first pass has moved them, entries are u32 rows alone.

The kernels are short, so each lets its launch overlap the one before it.
"""

import triton
import triton.language as tl
from common import owned_rows
from searching import search_each
from triton.language.extra.cuda import gdc_wait


@triton.jit
def make_entry(row, origin):
    return (row.to(tl.uint64) << 32) | origin.to(tl.uint64)


@triton.jit
def load_entry(entries, at, count):
    """The row and the origin of an entry. Outside them the row is in no table."""
    entry = tl.load(entries + at, mask=at.to(tl.uint32) < count.to(tl.uint32), other=2**64 - 1)
    return (entry >> 32).to(tl.uint32), entry.to(tl.uint32)


@triton.jit
def load_row(entries, at, count):
    return load_entry(entries, at, count)[0]


@triton.jit
def origins_at(origins, at, mask):
    if origins is None:
        return at
    else:
        return tl.load(origins + at, mask=mask)


@triton.jit
def read_entries(entries, origins, at, mask):
    found = tl.load(entries + at, mask=mask)
    return make_entry(found, origins_at(origins, at, mask)) if found.dtype == tl.uint32 else found


@triton.jit
def digits_of(entries, shift, BINS: tl.constexpr):
    return ((entries >> 32).to(tl.uint32) >> (shift & 31).to(tl.uint32)).to(tl.int32) & (BINS - 1)


@triton.jit
def store_counts(counts, digits, present, BINS: tl.constexpr):
    found = tl.histogram(digits, BINS, mask=present)
    tl.store(counts + tl.program_id(0).to(tl.int64) * BINS + tl.arange(0, BINS), found)


@triton.jit
def clear(zeros, count, each, TILE: tl.constexpr):
    """Each program clears `each` words. They and `count` are multiples of 4."""
    first = tl.program_id(0).to(tl.int64) * (each & -4)
    left = tl.minimum(count - first, each).to(tl.int32) & -4
    for done in range(0, left, TILE):
        at = done + tl.arange(0, TILE)
        tl.store(zeros + first + at, 0, mask=at < left)


@triton.jit
def rows_of(at, count, ids, ids_stride, first_row, row_count, total_rows, padding, fault):
    found = tl.load(ids + at.to(tl.int64) * ids_stride, mask=at < count)
    rows, owned = owned_rows(found, at < count, first_row, row_count, total_rows, fault)
    return tl.where(owned & (rows != padding), rows, row_count).to(tl.uint32)


@triton.jit(
    do_not_specialize=[
        "zero_count",
        "zeros_each",
        "count",
        "first_row",
        "row_count",
        "total_rows",
        "padding",
    ]
)
def make_entries(
    zeros,
    zero_count: tl.int64,
    zeros_each: tl.int64,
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
    clear(zeros, zero_count, zeros_each, TILE)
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


@triton.jit
def mark_seen(seen, entries, present, row_count):
    if seen is not None:
        rows = (entries >> 32).to(tl.uint32)
        tl.store(seen + rows, 1, mask=present & (rows < row_count.to(tl.uint32)))


@triton.jit
def sort_small(keys):
    """`tl.sort` for i32 from 0 to 2^29, by the same bitonic network on their bits as floats.

    A key is negated while it is to get the greater of its pair. A step is then one `minimum`, and a
    product, for which a GPU has other units than for comparisons.
    """
    COUNT: tl.constexpr = keys.shape[0]
    index = tl.arange(0, COUNT)
    values = (keys + 0x20000000).to(tl.float32, bitcast=True)
    was_upper = tl.zeros_like(index)
    for level in tl.static_range(1, 21):
        for bit in tl.static_range(level - 1 if 1 << level <= COUNT else -1, -1, -1):
            is_upper = ((index >> bit) ^ (index >> level)) & 1
            # -1, or 1 where the key changes its sign.
            factor = ((is_upper ^ was_upper ^ 1) << 31 | 0x3F800000).to(tl.float32, bitcast=True)
            offered = values * factor
            pairs = offered.to(tl.int32, bitcast=True).reshape(COUNT >> (bit + 1), 2, 1 << bit)
            others = (pairs ^ tl.xor_sum(pairs, 1, keep_dims=True)).reshape(COUNT)
            values = tl.minimum(-offered, others.to(tl.float32, bitcast=True))
            was_upper = is_upper
    return (values.to(tl.int32, bitcast=True) & 0x7FFFFFFF) - 0x20000000


@triton.jit(do_not_specialize=["count", "shift", "row_count"])
def move_entries(
    moved,
    entries,
    origins,
    counts,
    count,
    shift,
    seen,
    row_count,
    BINS: tl.constexpr,
    TILE: tl.constexpr,
    STEP: tl.constexpr,
):
    """One pass of the sort: orders the entries by one digit, and keeps equal ones in order."""
    gdc_wait()
    first = tl.program_id(0) * TILE
    place = tl.arange(0, TILE)
    present = place < count - first
    digits = digits_of(read_entries(entries, None, first + place, present), shift, BINS)
    before, own, total = counts_around(counts, BINS, STEP)
    # How far each digit's entries are from their places in the sorted tile.
    others = total - own
    distance = tl.cumsum(others, 0) - others + before

    keys = sort_small(tl.where(present, digits, BINS - 1) * TILE + place)
    found = read_entries(entries, origins, first + (keys & (TILE - 1)), present)
    target = place + tl.gather(distance, (keys.to(tl.uint32) // TILE).to(tl.int32), 0)
    tl.store(moved + target, found, mask=present)
    mark_seen(seen, found, present, row_count)


@triton.jit(do_not_specialize=["count", "row_count"])
def mark_rows(seen, entries, count, row_count, TILE: tl.constexpr):
    gdc_wait()
    at = tl.program_id(0) * TILE + tl.arange(0, TILE)
    mark_seen(seen, tl.load(entries + at, mask=at < count), at < count, row_count)


@triton.jit
def row_at(entries, at, mask):
    return (tl.load(entries + at, mask=mask) >> 32).to(tl.int64)


@triton.jit(do_not_specialize=["count"])
def measure_runs(lengths, entries, count, TILE: tl.constexpr):
    """For each sorted entry, how many have its row."""
    gdc_wait()
    at = tl.program_id(0) * TILE + tl.arange(0, TILE)
    rows = row_at(entries, at, at < count)
    start, end = [search_each(row_at, entries, rows - k, 0, count) for k in (1, 0)]
    tl.store(lengths + at, end - start, mask=at < count)


@triton.jit(
    do_not_specialize=["zero_count", "count", "first_row", "row_count", "total_rows", "padding"]
)
def group_few(
    zeros,
    zero_count: tl.int64,
    entries,
    origins,
    seen,
    ids,
    ids_stride,
    count,
    first_row,
    row_count,
    total_rows,
    padding,
    fault,
    TILE: tl.constexpr,
):
    """All steps in one program, for one tile. It first clears `zeros`, which has `seen`."""
    gdc_wait()
    clear(zeros, zero_count, zero_count, TILE)
    at = tl.arange(0, TILE)
    rows = rows_of(at, count, ids, ids_stride, first_row, row_count, total_rows, padding, fault)
    ordered = tl.sort(make_entry(rows, at))
    origin = origins_at(origins, ordered.to(tl.int32), at < count)
    tl.store(entries + at, make_entry(ordered >> 32, origin), mask=at < count)
    tl.debug_barrier()
    mark_seen(seen, ordered, at < count, row_count)
