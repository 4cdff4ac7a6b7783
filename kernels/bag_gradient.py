"""What the gradients of bags need for each id: its bag, its row, and its row's gradient."""

import triton
import triton.language as tl
from bags import Batch, bounds_of, load_offset
from common import owned_rows, report_offsets, widen
from runs import Source, load_term, open_gradient
from searching import search, search_each
from tables import listed_table, load_rows, look_up, open_table
from triton.language.extra.cuda import gdc_wait


@triton.jit
def count_members(sizes, bags, counts, is_first, is_last):
    """Adds to each bag's size what a tile has of it, with two atomics however many that are."""
    ones = counts.to(tl.int32)
    so_far = tl.cumsum(ones, 0)
    change = tl.where(is_last, so_far, 0) - tl.where(is_first, so_far - ones, 0)
    tl.atomic_add(sizes + bags, change, mask=change != 0, sem="relaxed")


@triton.jit(do_not_specialize=["batch", "directory", "no_row"])
def locate_ids(
    owners, rows, sizes, table, directory, batch, fault, no_row: tl.int64, TILE: tl.constexpr
):
    """Writes each id's bag, and its row among all tables', or `no_row` if it has no gradient.

    `sizes` is None, or starts as zeros and gets what divides each mean. There is at least one bag.
    """
    gdc_wait()
    given = Batch(*batch)
    first = tl.program_id(0) * TILE
    at = first + tl.arange(0, TILE)
    ids = tl.load(given.ids + at, mask=at < given.count, other=0)
    if given.offsets is None:
        bags = tl.minimum(at // tl.maximum(given.length, 1), given.bags - 1)
    else:
        report_offsets(fault, at, bounds_of(given, at, at < given.bags)[2])
        # Most often, the next few offsets already reach past the tile.
        low = search(load_offset, given.offsets, first, 1, given.bags, TILE // 4)
        near = tl.minimum(low + TILE - 1, given.bags)
        is_near = tl.load(given.offsets + near, mask=near < given.bags, other=0) >= first + TILE
        high = tl.where(is_near, near, given.bags)
        high = search(load_offset, given.offsets, first + TILE - 1, low, high, TILE // 4)
        bags = search_each(load_offset, given.offsets, at, low, high) - 1
    start, end, _ = bounds_of(given, bags, at < given.count)
    present = (at >= start) & (at < end) & (at < given.count)

    source, rows_before = open_table(table, 1), 0
    if directory is not None:
        listing, _ = look_up(directory, bags, 1)
        source, rows_before = listed_table(source, listing), listing.rows_before
    found, owned = owned_rows(ids, present, source.first_row, source.rows, source.total_rows, fault)
    counts = present & (ids != source.padding)
    tl.store(owners + at, bags, mask=at < given.count)
    tl.store(rows + at, tl.where(owned & counts, rows_before + found, no_row), at < given.count)
    if sizes is not None:
        is_last = (at == end - 1) | (at == first + TILE - 1)
        count_members(sizes, bags, counts, present & (at == start), present & is_last)


@triton.jit(do_not_specialize=["count"])
def spread(
    values,
    gradient,
    positions,
    count,
    ALIGN: tl.constexpr,
    width,
    ROWS: tl.constexpr,
    COLUMNS: tl.constexpr,
):
    """The values of a sparse gradient: a row for each of the `positions`."""
    at = tl.program_id(0).to(tl.int64) * ROWS + tl.arange(0, ROWS)[:, None]
    width &= -ALIGN
    origins = tl.load(positions + at, mask=at < count, other=0)
    for first in range(0, width, COLUMNS):
        columns = first + tl.arange(0, COLUMNS)[None, :].to(tl.int64)
        source = Source(open_gradient(gradient, columns, ALIGN), None, columns, columns < width)
        terms = load_term(source, origins, at < count, ALIGN)
        tl.store(values + at * width + columns, terms, mask=(at < count) & source.inside)


@triton.jit(do_not_specialize=["directory", "count", "no_row"])
def differentiate_weights(
    out,
    table,
    gradient,
    directory,
    owners,
    rows,
    count,
    no_row: tl.int64,
    BITS: tl.constexpr,
    TABLE_ALIGN: tl.constexpr,
    ALIGN: tl.constexpr,
    widest,
    ROWS: tl.constexpr,
    COLUMNS: tl.constexpr,
):
    """For each id, the product of its row and its bag's gradient."""
    at = tl.program_id(0) * ROWS + tl.arange(0, ROWS)[:, None]
    bags = tl.load(owners + at, mask=at < count, other=0)
    found = tl.load(rows + at, mask=at < count, other=no_row).to(tl.int64)
    on = found != no_row
    widest &= -ALIGN
    stored, width = open_table(table, TABLE_ALIGN), tl.cast(widest, tl.int64)
    if directory is not None:
        listing, _ = look_up(directory, bags, ALIGN)
        stored, width = listed_table(stored, listing), listing.width
        found -= listing.rows_before

    total = widen(tl.zeros((ROWS, COLUMNS), stored.data.dtype.element_ty))
    for first in range(0, widest, COLUMNS):
        columns = first + tl.arange(0, COLUMNS)[None, :].to(tl.int64)
        source = Source(
            open_gradient(gradient, columns, ALIGN), directory, columns, columns < widest
        )
        values = load_rows(stored, found, on, first, width, COLUMNS, TABLE_ALIGN, BITS)
        total += values * load_term(source, bags, on, ALIGN).to(total.dtype)
    tl.store(out + at, tl.sum(total, 1, keep_dims=True), mask=at < count)
