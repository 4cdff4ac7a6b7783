"""The dense gradient of a lookup or of bags.

A program writes the sums of one window of runs.py, and the zeros among a few rows.
"""

import triton
import triton.language as tl
from common import count_tiles
from runs import Source, open_gradient, open_runs, sum_runs
from triton.language.extra.cuda import gdc_wait


@triton.jit
def fetch_nothing(sink, place):
    return place.on


@triton.jit
def store_sums(sink, place, fetched, sums):
    out, width = sink
    start = place.rows.to(tl.int64) * width if place.start is None else place.start
    tl.store(out + start, sums, mask=place.inside, cache_modifier=".cs")


@triton.jit
def write_zeros(out, seen, first, end, width, VECTOR: tl.constexpr, ZEROS: tl.constexpr):
    """Clears the vectors from `first` to `end`, wherever rows begin, if their rows have no run."""
    each = width // VECTOR
    INDEX: tl.constexpr = tl.uint32 if each.dtype == tl.int32 else tl.uint64
    for start in range(first, end, ZEROS):
        place = tl.arange(0, ZEROS)[:, None]
        rows = ((start % each).to(INDEX) + place.to(INDEX)) // each.to(INDEX)
        on = place < tl.minimum(end - start, ZEROS).to(tl.int32)
        is_empty = tl.load(seen + start // each + rows, mask=on, other=1) == 0
        target = out + start * VECTOR + (place * VECTOR + tl.arange(0, VECTOR)[None, :])
        tl.store(target, 0, mask=is_empty, cache_modifier=".cs")


@triton.jit(do_not_specialize=["directory", "runs", "zeros_each"])
def sum_rows(
    out,
    gradient,
    directory,
    runs,
    partials,
    arrivals,
    seen,
    zeros_each: tl.int64,
    ALIGN: tl.constexpr,
    width,
    WINDOW: tl.constexpr,
    SPANS: tl.constexpr,
    BATCH: tl.constexpr,
    VECTOR: tl.constexpr,
    ZEROS: tl.constexpr,
    COLUMNS: tl.constexpr,
):
    """The `tiles` programs of a part each take COLUMNS columns.

    Each also takes `zeros_each` vectors of VECTOR elements, unless `seen` is None.
    """
    gdc_wait()
    width &= -VECTOR
    tiles = count_tiles(width, COLUMNS)
    part, tile = tl.program_id(0) // tiles, tl.program_id(0) % tiles
    columns = tile.to(tl.int64) * COLUMNS + tl.arange(0, COLUMNS)[None, :]
    source = Source(open_gradient(gradient, columns, ALIGN), directory, columns, columns < width)
    grouped = open_runs(runs)
    if part < tl.cdiv(grouped.count, WINDOW):
        sink = (out + columns, width)
        sum_runs(
            source,
            sink,
            grouped,
            partials,
            arrivals,
            part,
            tile,
            fetch_nothing,
            store_sums,
            ALIGN,
            width,
            WINDOW,
            SPANS,
            BATCH,
        )
    if seen is not None:
        first = tl.program_id(0) * zeros_each
        end = tl.minimum(first + zeros_each, grouped.row_count.to(tl.int64) * (width // VECTOR))
        write_zeros(out, seen, first, end, width, VECTOR, ZEROS)
