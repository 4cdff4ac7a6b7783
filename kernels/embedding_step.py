"""One step of SGD or of row-wise Adagrad, on the rows that runs.py has a gradient for."""

from typing import Any, NamedTuple

import triton
import triton.language as tl
from common import count_tiles, number_or_load
from runs import Source, open_gradient, open_runs, sum_runs
from tables import open_table
from triton.language.extra.cuda import gdc_wait


class Step(NamedTuple):
    rows: Any  # Pointers to the program's columns in the first row.
    stride: Any
    columns: Any
    width: Any
    first_row: Any
    rate: Any
    state: Any  # None for SGD.
    epsilon: Any
    seed: Any  # None for rounding to nearest.


@triton.jit
def target_of(step, place):
    return step.rows + (
        place.rows.to(tl.int64) * step.stride if place.start is None else place.start
    )


@triton.jit
def fetch_row(step, place):
    fetched = (tl.load(target_of(step, place), mask=place.inside, cache_modifier=".cg"),)
    if step.state is not None:
        # In one column alone. Threads with copies would wait for it at once, to agree on it.
        is_first = place.on & (step.columns == 0)
        fetched += (tl.load(step.state + place.rows + 0 * step.columns, is_first, 0),)
    return fetched


@triton.jit
def scramble(bits):
    bits = (bits ^ (bits >> 16)) * 0x85EBCA6B
    bits = (bits ^ (bits >> 13)) * 0xC2B2AE35
    return bits ^ (bits >> 16)


@triton.jit
def round_at_random(values, step, rows):
    """To one of the two 16-bit neighbours, so that the mean is the value. A row draws once, and
    its columns hash that."""
    TYPE: tl.constexpr = step.rows.dtype.element_ty
    key = tl.randint(step.seed, rows.to(tl.int64) + step.first_row).to(tl.uint32)
    chance = (scramble(key + step.columns.to(tl.uint32) * 0x9E3779B9) >> 8).to(tl.float32) / 2**24
    inner = values.to(TYPE, fp_downcast_rounding="rtz")
    outer = (inner.to(tl.uint16, bitcast=True) + 1).to(TYPE, bitcast=True)
    gap = tl.abs(outer.to(tl.float32) - inner.to(tl.float32))
    return tl.where(chance * gap < tl.abs(values - inner.to(tl.float32)), outer, inner)


@triton.jit
def update_row(step, place, fetched, sums):
    rate = step.rate.to(sums.dtype)
    if step.state is not None:
        width = step.width if place.width is None else place.width
        squares = tl.where(place.inside, sums * sums, 0) / width.to(sums.dtype)
        state = tl.sum(squares + fetched[1], 1, keep_dims=True)
        tl.store(step.state + place.rows + tl.zeros(state.shape, tl.int32), state, mask=place.on)
        rate /= tl.sqrt(state) + step.epsilon.to(sums.dtype)
    values = fetched[0].to(sums.dtype) - rate * sums
    if step.seed is not None:
        values = round_at_random(values, step, place.rows)
    tl.store(target_of(step, place), values, mask=place.inside)


@triton.jit(do_not_specialize=["directory", "runs", "stored_rate", "seed"])
def update_rows(
    table,
    gradient,
    directory,
    runs,
    partials,
    arrivals,
    rate: tl.float64,
    stored_rate,
    state,
    epsilon: tl.float64,
    seed,
    TABLE_ALIGN: tl.constexpr,
    ALIGN: tl.constexpr,
    width,
    WINDOW: tl.constexpr,
    SPANS: tl.constexpr,
    BATCH: tl.constexpr,
    COLUMNS: tl.constexpr,
):
    """The `tiles` programs of a window each take COLUMNS columns. With `state` there is one."""
    gdc_wait()
    width &= -TABLE_ALIGN
    tiles = count_tiles(width, COLUMNS)
    window, tile = tl.program_id(0) // tiles, tl.program_id(0) % tiles
    columns = tile.to(tl.int64) * COLUMNS + tl.arange(0, COLUMNS)[None, :]
    source = Source(open_gradient(gradient, columns, ALIGN), directory, columns, columns < width)
    target = open_table(table, TABLE_ALIGN)
    step = Step(
        target.data + columns * target.step,
        target.stride,
        columns,
        width,
        target.first_row,
        rate if stored_rate is None else tl.load(stored_rate),
        state,
        epsilon,
        None if seed is None else number_or_load(seed),
    )
    sum_runs(
        source,
        step,
        open_runs(runs),
        partials,
        arrivals,
        window,
        tile,
        fetch_row,
        update_row,
        ALIGN,
        width,
        WINDOW,
        SPANS,
        BATCH,
    )
