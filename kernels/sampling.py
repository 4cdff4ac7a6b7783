"""Draws a token from each row of logits, without sorting it.

`summarize_chunks` cuts each row into at most 1024 chunks, and writes their peaks and masses. Then
one program a row picks a chunk by its mass, and a token in that.

Tokens rank by their logits, and equal ones by their indices. A `Cut` keeps those that rank before
some place, and only chunks whose peaks it keeps are read again.

    top_k           the cut is found by histograms of ever narrower ranges of the logits
    top_p, min_p    a drawn token stands if the mass before it is below top_p, and it reaches min_p.
                    Otherwise it becomes the cut, which on average halves the mass, and so on

Every cut keeps all tokens that may stand, so these are drawn in proportion to their weights.
"""

from typing import Any, NamedTuple

import triton
import triton.language as tl
from common import finite_or_zero, number_or_load, widen
from triton.language.extra import libdevice
from triton.language.extra.cuda import gdc_wait


class Row(NamedTuple):
    logits: Any
    step: Any
    classes: Any
    scale: Any  # One over the temperature.
    peaks: Any  # A block, with -inf past the last chunk.
    peak: Any
    listed: Any  # Scratch memory for a list of chunks, and for their masses.
    masses: Any
    lines: Any  # An `arange` for the chunks of one turn, as a column.
    places: Any  # An `arange` for the tokens of a chunk, as a row.


class Cut(NamedTuple):
    """Keeps the tokens with a greater key, and those with an equal one that come before `token`."""

    key: Any
    token: Any


@triton.jit
def setting_of(setting, row):
    """`setting` is a number or a pointer, and a stride."""
    return number_or_load(setting[0], row * setting[1])


@triton.jit
def scale_of(temperature, REAL: tl.constexpr):
    """Finite and positive, so that it makes no NaN of 0 or of -inf."""
    return tl.minimum(tl.maximum(1 / temperature.to(REAL), 1e-37), 1e37)


@triton.jit
def load_logits(logits, step, tokens, on):
    """NaN counts as -inf, and -0 as 0."""
    values = widen(tl.load(logits + tokens.to(tl.int64) * step, mask=on, other=float("-inf")))
    return tl.where(values == values, values + 0.0, float("-inf"))


@triton.jit(do_not_specialize=["temperature", "random", "turns"])
def summarize_chunks(
    peaks,
    masses,
    logits,
    stride: tl.int64,
    step: tl.int64,
    classes,
    temperature,
    random,
    turns,
    CHUNKS: tl.constexpr,
    CHUNK: tl.constexpr,
    LINES: tl.constexpr,
):
    """A chunk's mass is relative to its own peak. Also advances the offsets of a `random`."""
    gdc_wait()
    row, turn = (tl.program_id(0) // turns).to(tl.int64), tl.program_id(0) % turns
    chunks = turn * LINES + tl.arange(0, LINES)
    tokens = chunks[:, None] * CHUNK + tl.arange(0, CHUNK)[None, :]
    values = load_logits(logits + row * stride, step, tokens, tokens < classes)
    highest = tl.max(values, 1)
    scale = scale_of(setting_of(temperature, row), values.dtype)
    tl.store(peaks + row * CHUNKS + chunks, highest)
    weights = tl.exp((values - finite_or_zero(highest)[:, None]) * scale)
    tl.store(masses + row * CHUNKS + chunks, tl.sum(weights, 1))
    if random is not None:
        if (turn == 0) & ((row == 0) | (random[1] != 0)):
            offset = random[0] + row * random[1] + 1
            tl.store(offset, tl.load(offset) + 1)


@triton.jit
def keys_of(values):
    """Unsigned integers that are ordered like the values."""
    BITS: tl.constexpr = values.dtype.primitive_bitwidth
    signed = values.to(tl.int64 if BITS == 64 else tl.int32, bitcast=True)
    flipped = signed ^ ((signed >> (BITS - 1)) | -(1 << (BITS - 1)))
    return flipped.to(tl.uint64 if BITS == 64 else tl.uint32, bitcast=True)


@triton.jit
def keeps(cut, values, tokens):
    keys = keys_of(values)
    return (keys > cut.key) | ((keys == cut.key) & (tokens < cut.token))


@triton.jit
def list_chunks(row, cut):
    """Lists the chunks in which `cut` may keep a token. Returns which they are, and how many."""
    chunks = tl.arange(0, row.peaks.shape[0])
    firsts = chunks * row.places.shape[1]
    is_live = keeps(cut, row.peaks, firsts) & (firsts < row.classes)
    slots = tl.cumsum(is_live.to(tl.int32), 0)
    tl.debug_barrier()
    tl.store(row.listed + slots - 1, chunks, mask=is_live)
    tl.debug_barrier()
    return is_live, tl.max(slots, 0)


@triton.jit
def load_turn(row, first, count):
    """Of the listed chunks from `first` on: they, their tokens, which exist, and the logits."""
    is_listed = first + row.lines < count
    chunks = tl.load(row.listed + first + row.lines, mask=is_listed, other=0)
    tokens = chunks * row.places.shape[1] + row.places
    exists = is_listed & (tokens < row.classes)
    return chunks, tokens, exists, load_logits(row.logits, row.step, tokens, exists)


@triton.jit
def weigh_chunks(row, cut):
    """The mass that `cut` keeps of each chunk, in which the greatest token counts 1."""
    is_live, count = list_chunks(row, cut)
    for first in range(0, count, row.lines.shape[0]):
        chunks, tokens, _, values = load_turn(row, first, count)
        weights = tl.where(keeps(cut, values, tokens), tl.exp((values - row.peak) * row.scale), 0)
        tl.store(row.masses + chunks, tl.sum(weights, 1, keep_dims=True), first + row.lines < count)
    tl.debug_barrier()
    return tl.load(row.masses + tl.arange(0, row.peaks.shape[0]), mask=is_live, other=0)


@triton.jit
def count_range(keys, on, bins, BINS: tl.constexpr):
    """`bins` has the lowest key, the highest, and the shift from a key to its bin."""
    low, high, shift = bins
    inside = on & (keys - low <= high - low)
    return tl.histogram(tl.ravel((keys - low) >> shift).to(tl.int32), BINS, mask=tl.ravel(inside))


@triton.jit
def count_peaks(row, data, bins, BINS: tl.constexpr):
    exists = tl.arange(0, row.peaks.shape[0]) * row.places.shape[1] < row.classes
    return count_range(keys_of(row.peaks), exists, bins, BINS)


@triton.jit
def count_tokens(row, data, bins, BINS: tl.constexpr):
    """`data` has the number of listed chunks. With a key too, it counts the tokens that have that
    key, and ranks them by their indices."""
    counts = tl.zeros((BINS,), tl.int32)
    for first in range(0, data[0], row.lines.shape[0]):
        _, tokens, exists, values = load_turn(row, first, data[0])
        keys = keys_of(values)
        if len(data) > 1:
            exists &= keys == data[1]
            keys = (row.classes - tokens).to(keys.dtype)
        counts += count_range(keys, exists, bins, BINS)
    return counts


@triton.jit
def find_rank(COUNT: tl.constexpr, row, data, low, high, rank, BINS: tl.constexpr):
    """Finds a key that `rank` of those from `low` to `high` reach. If ties make them more, it also
    returns how many of the ties belong, and else 0."""
    found = rank + 1
    is_open = found > rank
    while is_open:
        SIGNED: tl.constexpr = tl.int64 if low.dtype == tl.uint64 else tl.int32
        spare = libdevice.clz((high - low).to(SIGNED)) - libdevice.clz(
            tl.full([], BINS - 1, SIGNED)
        )
        shift = tl.maximum(-spare, 0).to(low.dtype)
        counts = COUNT(row, data, (low, high, shift), BINS)
        reached = tl.cumsum(counts, 0, reverse=True)
        is_last = (reached >= rank) & (reached - counts < rank)
        low += tl.sum(tl.where(is_last, tl.arange(0, BINS), 0), 0).to(low.dtype) << shift
        high = low + tl.minimum(high - low, (tl.full([], 1, low.dtype) << shift) - 1)
        found = tl.sum(tl.where(is_last, counts, 0), 0)
        rank -= tl.sum(tl.where(is_last, reached - counts, 0), 0)
        is_open = (found > rank) & (low < high)
    return low, tl.where(found > rank, rank, 0)


@triton.jit
def cut_after(row, cut, k, BINS: tl.constexpr):
    """Narrows a cut that keeps everything to the `k` greatest tokens."""
    low, high = cut.key, keys_of(row.peak)
    if k < tl.cdiv(row.classes, row.places.shape[1]):
        # So many peaks are so many tokens.
        exists = tl.arange(0, row.peaks.shape[0]) * row.places.shape[1] < row.classes
        low = tl.min(tl.where(exists, keys_of(row.peaks), high), 0)
        low, _ = find_rank(count_peaks, row, None, low, high, k, BINS)
    count = list_chunks(row, Cut(low, cut.token))[1]
    key, ties = find_rank(count_tokens, row, (count,), low, high, k, BINS)
    token = cut.token
    if ties > 0:
        last = row.classes.to(key.dtype)
        rest, _ = find_rank(count_tokens, row, (count, key), tl.zeros_like(key), last, ties, BINS)
        token = (last - rest).to(tl.int32) + 1
    return Cut(key, token)


@triton.jit
def pick(masses, bits):
    """An index with a chance in proportion to its mass. Rounding never leads to one without."""
    reached = tl.where(masses > 0, tl.cumsum(masses, 0), 0)
    goal = ((bits >> 8) + 1).to(masses.dtype) / 2**24 * tl.max(reached, 0)
    is_enough = (masses > 0) & (reached >= goal)
    return tl.min(tl.where(is_enough, tl.arange(0, masses.shape[0]), masses.shape[0] - 1), 0)


@triton.jit
def load_chunk(row, chunk):
    tokens = chunk * row.places.shape[1] + tl.arange(0, row.places.shape[1])
    return tokens, load_logits(row.logits, row.step, tokens, tokens < row.classes)


@triton.jit
def first_greatest(row):
    CHUNKS: tl.constexpr = row.peaks.shape[0]
    chunk = tl.min(tl.where(row.peaks == row.peak, tl.arange(0, CHUNKS), CHUNKS), 0)
    tokens, values = load_chunk(row, chunk)
    return tl.min(tl.where(values == row.peak, tokens, row.classes - 1), 0)


@triton.jit
def draw(row, cut, masses, bits):
    """Returns a token that `cut` keeps, and its logit."""
    chunk = pick(masses, bits[0])
    tokens, values = load_chunk(row, chunk)
    weights = tl.exp((values - tl.max(values, 0)) * row.scale)
    token = chunk * row.places.shape[1] + pick(
        tl.where(keeps(cut, values, tokens), weights, 0), bits[1]
    )
    return token, tl.max(tl.where(tokens == token, values, float("-inf")), 0)


@triton.jit(do_not_specialize=["temperature", "top_k", "top_p", "min_p", "random"])
def sample(
    out,
    peaks,
    masses,
    listed,
    logits,
    stride: tl.int64,
    step: tl.int64,
    classes,
    temperature,
    top_k,
    top_p,
    min_p,
    random,
    ADVANCED: tl.constexpr,
    CHUNKS: tl.constexpr,
    CHUNK: tl.constexpr,
    LINES: tl.constexpr,
    BINS: tl.constexpr,
):
    """One program a row. `top_k` is None if it is off in all of them.

    `random` is a pointer to seeds and offsets, and a stride, which is 0 if the rows share them.
    """
    gdc_wait()
    REAL: tl.constexpr = peaks.dtype.element_ty
    index = tl.program_id(0).to(tl.int64)
    chunks = tl.arange(0, CHUNKS)
    exists = chunks * CHUNK < classes
    highest = tl.load(peaks + index * CHUNKS + chunks, mask=exists, other=float("-inf"))
    kept = tl.load(masses + index * CHUNKS + chunks, mask=exists, other=0)
    seed, offset = [tl.load(random[0] + index * random[1] + k) for k in (0, 1)]
    heat = setting_of(temperature, index)
    row = Row(
        logits + index * stride,
        step,
        classes,
        scale_of(heat, REAL),
        highest,
        tl.max(highest, 0),
        listed + index * CHUNKS,
        masses + index * CHUNKS,
        tl.arange(0, LINES)[:, None],
        tl.arange(0, CHUNK)[None, :],
    )
    if not ((heat > 0) & (tl.abs(row.peak) < float("inf"))):
        tl.store(out + index, first_greatest(row))
        return

    kept *= tl.exp((highest - row.peak) * row.scale)
    cut = Cut(keys_of(tl.full([], float("-inf"), REAL)), classes)
    if top_k is not None:
        k = setting_of(top_k, index)
        if (k > 0) & (k < classes):
            cut = cut_after(row, cut, k.to(tl.int32), BINS)
            kept = weigh_chunks(row, cut)
    share, least = setting_of(top_p, index).to(REAL), setting_of(min_p, index).to(REAL)
    # A mass that misses the share only by rounding has reached it.
    budget = share * tl.sum(kept, 0) * (1 - 2**-22)

    offset -= ADVANCED
    counter = (offset.to(tl.uint32), (offset >> 32).to(tl.uint32))
    own = tl.where(random[1] == 0, index, 0).to(tl.uint32)
    token, attempt, is_open = 0, 0, heat > 0
    while is_open:
        bits = tl.philox(seed, *counter, own, attempt.to(tl.uint32))
        token, value = draw(row, cut, kept, bits)
        is_open = tl.exp((value - row.peak) * row.scale) < least
        if is_open | (share < 1):
            cut = Cut(keys_of(value), token)
            kept = weigh_chunks(row, cut)
            before = tl.sum(kept, 0)
            is_open = (before > 0) & (is_open | ((share < 1) & (before >= budget)))
        attempt += 1
    tl.store(out + index, tl.minimum(token, classes - 1))
