"""Helpers that the operators' kernels share."""

import triton
import triton.language as tl


@triton.jit
def widen(values):
    """Converts data to the type of its arithmetic: f32, or f64 for f64."""
    if values.dtype != tl.float64:
        values = values.to(tl.float32)
    return values


@triton.jit
def owned_rows(ids, present, first_row, row_count, total_rows, fault):
    """Returns the table's row for each of a block of ids, as i64, and whether it holds that row.

    An id that is `present` and outside the whole table is reported in `fault`, unless that is None.
    """
    ids = ids.to(tl.int64)
    if fault is not None:
        # The record is a flag, the id and the limit. Of several bad ids, any one may remain.
        bad = present & (ids.to(tl.uint64) >= total_rows.to(tl.uint64))
        record = fault + tl.zeros_like(ids)
        tl.store(record + 1, ids, mask=bad)
        tl.store(record + 2, total_rows, mask=bad)
        tl.store(record, 1, mask=bad)
    rows = ids - first_row
    return rows, present & (rows.to(tl.uint64) < row_count.to(tl.uint64))


@triton.jit
def load_entry(entries, at, count):
    """The row and the position of an entry of grouping.py. Outside them the row is in no table."""
    entry = tl.load(entries + at, mask=at.to(tl.uint32) < count.to(tl.uint32), other=2**64 - 1)
    return (entry >> 32).to(tl.uint32), entry.to(tl.uint32)
