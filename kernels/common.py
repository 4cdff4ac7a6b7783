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
def finite_or_zero(peak):
    """What to subtract before `exp`. A piece of all -inf must sum to 0, and not to NaN."""
    return tl.where(peak == float("-inf"), 0, peak)


@triton.jit
def shift_of(row, width, ALIGN: tl.constexpr):
    """How far a row starts past a multiple of ALIGN elements."""
    return (row * width).to(tl.int32) & (ALIGN - 1)


@triton.jit
def window_of(tensor, row, stride, shift, ALIGN: tl.constexpr):
    """The aligned address `shift` elements before a row, from which accesses can be wide."""
    return tensor + tl.multiple_of(row * stride - shift, ALIGN)


@triton.jit
def count_tiles(width, COLUMNS: tl.constexpr):
    """At least one. An operator's `width` is a constexpr, except in the general forms of packs."""
    return tl.maximum(tl.cdiv(width, COLUMNS), 1).to(tl.int32)


@triton.jit
def number_or_load(setting, at=0):
    """A setting that is a number, or else a pointer to one."""
    if setting.dtype.is_ptr():
        return tl.load(setting + at)
    else:
        return setting


# What a fault record's first word says, as `BadInput` of lib/Ops/Ids.cpp reads it.
BAD_ID = tl.constexpr(1)
BAD_TARGET = tl.constexpr(2)
BAD_OFFSETS = tl.constexpr(3)


@triton.jit
def is_any(flags):
    """For a branch round rare stores, which take time even when they are masked off."""
    if len(flags.shape) > 0:
        flags = tl.max(flags.to(tl.int32)) != 0
    return flags


@triton.constexpr_function
def is_counter(pointer_type):
    """Whether a `fault` of this type only counts what is bad. Each must then be reported once."""
    return pointer_type.element_ty == tl.uint64


@triton.jit
def report_outside(fault, KIND: tl.constexpr, ids, limit, present, BRANCH: tl.constexpr = True):
    """Reports the ids that are `present` and not below `limit`. Of several, any one may remain.

    To BRANCH, a team must agree, which takes a barrier if it has several warps.
    """
    bad = present & (ids.to(tl.uint64) >= limit.to(tl.uint64))
    if is_any(bad) if BRANCH else True:
        record = fault + tl.zeros_like(ids).to(tl.int32)
        if is_counter(fault.dtype):
            tl.atomic_add(record, 1, mask=bad, sem="relaxed")
        else:
            tl.store(record + 1, ids, mask=bad)
            tl.store(record + 2, limit, mask=bad)
            tl.store(record, KIND, mask=bad)


@triton.jit
def report_offsets(fault, bags, bad):
    if is_any(bad):
        record = fault + tl.zeros_like(bags)
        if is_counter(fault.dtype):
            tl.atomic_add(record, 1, mask=bad, sem="relaxed")
        else:
            tl.store(record + 3, bags, mask=bad)
            tl.store(record, BAD_OFFSETS, mask=bad)


@triton.jit
def owned_rows(ids, present, first_row, row_count, total_rows, fault):
    """Returns the table's row for each of a block of ids, as i64, and whether it holds that row.

    An id that is `present` and outside the whole table is reported in `fault`, unless that is None.
    """
    ids = ids.to(tl.int64)
    if fault is not None:
        report_outside(fault, BAD_ID, ids, total_rows, present)
    rows = ids - first_row
    return rows, present & (rows.to(tl.uint64) < row_count.to(tl.uint64))
