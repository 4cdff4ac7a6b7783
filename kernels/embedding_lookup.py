"""Embedding lookup for any table or row shard, and the renormalization that may precede it."""

import triton
import triton.language as tl
from common import BAD_ID, count_tiles, owned_rows, report_outside, widen
from tables import load_rows, load_stored, open_table


@triton.jit
def check_batch(ids, fault, first, count, id_stride, total_rows, BLOCK: tl.constexpr):
    positions = first + tl.arange(0, BLOCK)
    wanted = tl.load(ids + positions * id_stride, mask=positions < count, other=0)
    if fault is not None:
        report_outside(fault, BAD_ID, wanted.to(tl.int64), total_rows, positions < count, False)


@triton.jit(do_not_specialize=["ids", "count", "stride", "first_row", "rows", "total_rows"])
def gather_rows(
    table,
    ids,
    out,
    fault,
    count: tl.int64,
    id_stride: tl.int64,
    stride: tl.int64,
    step: tl.int64,
    first_row: tl.int64,
    rows: tl.int64,
    total_rows: tl.int64,
    width,
    INDEX: tl.constexpr,
    WORDS: tl.constexpr,
    BLOCK: tl.constexpr,
):
    """Copies bits, in chunks of WORDS integers. `width`, `stride` and `step` count chunks.

    A program writes BLOCK consecutive chunks of the output, wherever rows begin and end, so no
    thread idles at any width. `width` programs thus share a batch of BLOCK ids, and within that,
    an INDEX of 32 bits usually does. The row of an id that the table doesn't hold is zero.
    """
    first, part = (tl.program_id(0) // width).to(tl.int64) * BLOCK, tl.program_id(0) % width
    chunks = part.to(INDEX) * BLOCK + tl.arange(0, BLOCK)
    places = chunks // width
    present = places < tl.minimum(count - first, BLOCK).to(INDEX)
    wanted = tl.load(ids + first * id_stride + places * id_stride, mask=present, other=0)
    sources, owned = owned_rows(wanted, present, first_row, rows, total_rows, None)

    words = tl.arange(0, WORDS)[None, :]
    starts = (sources * stride + chunks % width * step) * WORDS
    values = tl.load(table + starts[:, None] + words, mask=owned[:, None], other=0)
    # The output streams past the cache, which keeps the rows of frequent ids.
    targets = out + (first * width + chunks[:, None]) * WORDS + words
    tl.store(targets, values, mask=present[:, None], cache_modifier=".cs")
    if part == 0:
        check_batch(ids, fault, first, count, id_stride, total_rows, BLOCK)


@triton.jit(do_not_specialize=["ids", "count", "inner", "outer_stride", "inner_stride"])
def convert_rows(
    table,
    ids,
    out,
    fault,
    count: tl.int64,
    id_stride: tl.int64,
    inner: tl.int64,
    outer_stride: tl.int64,
    inner_stride: tl.int64,
    out_step: tl.int64,
    BITS: tl.constexpr,
    ALIGN: tl.constexpr,
    OUT_ALIGN: tl.constexpr,
    width,
    ROWS: tl.constexpr,
    COLUMNS: tl.constexpr,
):
    """A lookup that decodes or widens, or whose output, outer x `inner` x `width`, has gaps.

    The CPU takes it for every lookup, since it copies row by row.
    """
    width &= -ALIGN
    tiles = count_tiles(width, COLUMNS)
    at = (tl.program_id(0) // tiles).to(tl.int64) * ROWS + tl.arange(0, ROWS)[:, None]
    first = (tl.program_id(0) % tiles).to(tl.int64) * COLUMNS
    source = open_table(table, ALIGN)
    wanted = tl.load(ids + at * id_stride, mask=at < count, other=0)
    report_outside(
        fault, BAD_ID, wanted.to(tl.int64), source.total_rows, (at < count) & (first == 0)
    )
    rows, on = owned_rows(
        wanted, at < count, source.first_row, source.rows, source.total_rows, None
    )
    if source.data.dtype == out.dtype:
        values = load_stored(source, rows, on, first, width, COLUMNS)
    else:
        values = load_rows(source, rows, on, first, tl.cast(width, tl.int64), COLUMNS, ALIGN, BITS)

    columns = first + tl.arange(0, COLUMNS)[None, :]
    # For the one row of a program on the CPU, a division would take as long as the copy.
    if ROWS == 1 and tl.program_id(0) // tiles < inner:
        starts = at * inner_stride
    else:
        starts = at // inner * outer_stride + at % inner * inner_stride
    starts &= -OUT_ALIGN
    inside = (at < count) & (columns < width)
    tl.store(out + starts + columns * out_step, values, mask=inside, cache_modifier=".cs")


@triton.jit(do_not_specialize=["ids", "count", "id_stride", "total_rows"])
def check_ids(
    ids, fault, count: tl.int64, id_stride: tl.int64, total_rows: tl.int64, BLOCK: tl.constexpr
):
    """Reports bad ids where no other kernel would: a table of width 0 has nothing to copy."""
    first = tl.program_id(0).to(tl.int64) * BLOCK
    check_batch(ids, fault, first, count, id_stride, total_rows, BLOCK)


@triton.jit
def load_part(row, start, width, step, BLOCK: tl.constexpr):
    columns = start + tl.arange(0, BLOCK)
    return widen(tl.load(row + columns * step, mask=columns < width, other=0.0))


@triton.jit
def norm_of(row, width, step, order, KIND: tl.constexpr, BLOCK: tl.constexpr):
    """The norm, as f64. KIND is the order if that is 1, 2 or infinity, and else None."""
    unit = tl.full([], 1, tl.float64)
    if KIND != 1 and KIND != 2:
        peak = tl.zeros([], tl.float64)
        for start in range(0, width, BLOCK):
            sizes = tl.abs(load_part(row, start, width, step, BLOCK))
            peak = tl.maximum(peak, tl.max(sizes, axis=0).to(tl.float64))
        # Counted in units of the largest element, high powers neither overflow nor vanish.
        unit = tl.where((peak > 0) & (peak < float("inf")), peak, unit)

    sums = tl.zeros([BLOCK], tl.float64)
    for start in range(0, width, BLOCK):
        powers = tl.abs(load_part(row, start, width, step, BLOCK)).to(tl.float64)
        if KIND is None:
            powers = tl.exp2(tl.log2(powers / unit) * order)
        elif KIND == 2:
            powers *= powers
        sums += powers
    norm = tl.sum(sums, axis=0)

    if KIND is None:
        norm = unit * tl.exp2(tl.log2(norm) / order)
    elif KIND == 2:
        norm = tl.sqrt(norm)
    elif KIND != 1:
        # `max` ignores NaN, which the sum has kept.
        norm = tl.where(norm == norm, peak, norm)
    return norm


@triton.jit(do_not_specialize=["ids", "count", "id_stride", "rows"])
def renormalize(
    table,
    ids,
    claims,
    count: tl.int64,
    id_stride: tl.int64,
    rows: tl.int64,
    width: tl.int64,
    stride: tl.int64,
    step: tl.int64,
    max_norm: tl.float64,
    order: tl.float64,
    KIND: tl.constexpr,
    BLOCK: tl.constexpr,
):
    """Scales down the rows that `ids` name. `claims` has a zero bit for each row of the table.

    Of the programs with one id, the first to set its bit does the work, so no row is scaled twice.
    """
    for position in range(tl.program_id(0).to(tl.int64), count, tl.num_programs(0)):
        index = tl.load(ids + position * id_stride).to(tl.int64)
        if (index >= 0) & (index < rows):
            bit = 1 << (index & 31).to(tl.int32)
            if (tl.atomic_or(claims + (index >> 5), bit, sem="relaxed") & bit) == 0:
                row = table + index * stride
                norm = norm_of(row, width, step, order, KIND, BLOCK)
                if norm > max_norm:
                    factor = max_norm / (norm + 1e-7)
                    for start in range(0, width, BLOCK):
                        values = load_part(row, start, width, step, BLOCK)
                        columns = start + tl.arange(0, BLOCK)
                        scaled = values * factor.to(values.dtype)
                        tl.store(row + columns * step, scaled, mask=columns < width)
