"""Reads the rows of a table: of floats, of 8 or 4 bits a value, or one of several in a vector.

A row of BITS bits a value ends in a scale and a bias, which are f32 for 8 bits and f16 for 4. A
value is `code * scale + bias`, and the low half of a byte comes first. Floats have a BITS of 0.
"""

from typing import Any, NamedTuple

import triton
import triton.language as tl
from common import widen


class Table(NamedTuple):
    data: Any
    stride: Any  # To the next row.
    step: Any  # Along a row.
    first_row: Any  # As in `owned_rows`.
    rows: Any
    total_rows: Any
    padding: Any  # An id of the whole table, or -1.


class Listing(NamedTuple):
    """A table's five i64 in the directory, as lib/Ops/Tables.cpp writes them."""

    start: Any  # Its first element in the vector.
    rows_before: Any
    rows: Any
    width: Any
    column: Any  # Its first column in the pooled output.


@triton.jit
def look_up(directory, bag, ALIGN: tl.constexpr):
    """Returns the listing of a bag's table, and the bag's row in the pooled output.

    `directory` points to the listings, and has the number of bags that each table gets in turn.
    """
    listings, samples = directory
    index = bag.to(tl.uint32) // samples.to(tl.uint32)
    at = listings + 5 * index.to(tl.int64)
    # Each is a multiple already. To say so by arithmetic serves scalars and blocks alike.
    start, width, column = [tl.load(at + field) & -ALIGN for field in (0, 3, 4)]
    listing = Listing(start, tl.load(at + 1), tl.load(at + 2), width, column)
    return listing, bag.to(tl.int32) - index.to(tl.int32) * samples


@triton.jit
def open_table(fields, ALIGN: tl.constexpr):
    """`fields` are those of a `Table`, whose stride is a multiple of ALIGN."""
    given = Table(*fields)
    stride = tl.multiple_of(tl.cast(given.stride, tl.int64), ALIGN)
    return Table(
        given.data, stride, given.step, given.first_row, given.rows, given.total_rows, given.padding
    )


@triton.jit
def listed_table(vector, listing):
    data, rows = vector.data + listing.start, listing.rows.to(vector.rows.dtype)
    return Table(data, listing.width, vector.step, 0, rows, rows, vector.padding)


@triton.jit
def load_float(at, step, on, TYPE: tl.constexpr, ALIGN: tl.constexpr):
    """A number among bytes, at a multiple of ALIGN."""
    BYTES: tl.constexpr = TYPE.primitive_bitwidth // 8
    if ALIGN >= BYTES:
        return tl.load(at.to(tl.pointer_type(TYPE)), mask=on, other=0)
    else:
        bits = tl.zeros(on.shape, tl.uint32 if BYTES == 4 else tl.uint16)
        for byte in tl.static_range(BYTES):
            bits |= tl.load(at + byte * step, mask=on, other=0).to(bits.dtype) << (8 * byte)
        return bits.to(TYPE, bitcast=True)


@triton.jit
def load_stored(table, rows, on, first, width, COLUMNS: tl.constexpr):
    places = first + tl.arange(0, COLUMNS)[None, :]
    starts = rows.to(tl.int64) * table.stride
    return tl.load(table.data + places * table.step + starts, on & (places < width), 0)


@triton.jit
def load_rows(
    table, rows, on, first, width, COLUMNS: tl.constexpr, ALIGN: tl.constexpr, BITS: tl.constexpr
):
    """The values in COLUMNS columns from `first` on, as f32 or f64. `rows` is a column, and those
    that aren't `on` give zeros."""
    if BITS == 0:
        return widen(load_stored(table, rows, on, first, width, COLUMNS))
    else:
        if BITS == 8:
            length = width
            codes = load_stored(table, rows, on, first, length, COLUMNS)
        else:
            length = width >> 1
            pairs = load_stored(table, rows, on, first >> 1, length, COLUMNS // 2)
            codes = tl.interleave(pairs & 15, pairs >> 4)
        TYPE: tl.constexpr = tl.float32 if BITS == 8 else tl.float16
        end = table.data + length * table.step + rows.to(tl.int64) * table.stride
        scale = load_float(end, table.step, on, TYPE, ALIGN)
        bias = load_float(end + BITS // 2 * table.step, table.step, on, TYPE, ALIGN)
        # Integers below 2^23 become floats by their bits, which is quicker than a conversion.
        values = (codes.to(tl.int32) | 0x4B000000).to(tl.float32, bitcast=True) - 2.0**23
        return tl.fma(values, scale.to(tl.float32), bias.to(tl.float32))
