"""GPT-2's kernels. The model's sizes are constexprs. Those of a batch never are, and nothing is
specialized on them, so one pack serves all prompts.

Activations have a row for each token. A kernel that calls `gdc_wait` is launched while the one
ahead of it finishes, which matters in a step of 30 short kernels.
"""

import triton
import triton.language as tl
from triton.language.extra.cuda import gdc_wait

LOG2E = tl.constexpr(1.4426950408889634)


@triton.jit
def _load_f32(pointers, mask):
    return tl.load(pointers, mask=mask, other=0.0).to(tl.float32)


@triton.jit
def _dot(a, b, total=None):
    """Three tf32 products come close to one in f32. Narrower operands need only one."""
    return tl.dot(a, b, total, input_precision="tf32x3")


@triton.jit
def arrange_weights(
    source,
    output_stride,
    input_stride,
    source_bias,
    gain,
    shift,
    weight,
    bias,
    INPUTS: tl.constexpr,
    OUTPUTS: tl.constexpr,
    COLUMNS: tl.constexpr,
):
    """Gives each output a contiguous row of `weight`, and folds in the layer norm ahead of it.

    For one output's weights w, and with v = gain * w:

        ((x - mean(x)) / deviation * gain + shift) . w = x . (v - mean(v)) / deviation + shift . w

    So `linear` multiplies x as it is, and needs the deviation only at the end.
    """
    outputs = tl.program_id(0) * COLUMNS + tl.arange(0, COLUMNS)
    inputs = tl.arange(0, triton.next_power_of_2(INPUTS))[None, :]
    inside = (outputs[:, None] < OUTPUTS) & (inputs < INPUTS)
    w = _load_f32(source + outputs[:, None] * output_stride + inputs * input_stride, inside)
    b = tl.zeros((COLUMNS,), tl.float32)
    if source_bias is not None:
        b += _load_f32(source_bias + outputs, outputs < OUTPUTS)
    if gain is not None:
        b += tl.sum(w * _load_f32(shift + inputs, inputs < INPUTS), axis=1)
        w *= _load_f32(gain + inputs, inputs < INPUTS)
        w -= tl.sum(w, axis=1, keep_dims=True) / INPUTS
    tl.store(weight + outputs[:, None] * INPUTS + inputs, w, mask=inside)
    tl.store(bias + outputs, b, mask=outputs < OUTPUTS)


@triton.jit(do_not_specialize=["rows"])
def linear(
    x,
    weight,
    bias,
    out,
    rows,
    out_stride,
    epsilon,
    INPUTS: tl.constexpr,
    OUTPUTS: tl.constexpr,
    EPILOGUE: tl.constexpr,
    ROWS: tl.constexpr,
    COLUMNS: tl.constexpr,
    STEP: tl.constexpr,
):
    """`x @ weight.T + bias`, after a layer norm unless `epsilon` is None.

    EPILOGUE is "gelu", "add" to add the result to `out`, or None.
    """
    gdc_wait()
    row = tl.program_id(0).to(tl.int64) * ROWS + tl.arange(0, ROWS)[:, None]
    column = tl.program_id(1) * COLUMNS + tl.arange(0, COLUMNS)
    total = tl.zeros((ROWS, COLUMNS), tl.float32)
    sums, squares = tl.zeros((ROWS,), tl.float32), tl.zeros((ROWS,), tl.float32)
    for done in range(0, INPUTS, STEP):
        inner = done + tl.arange(0, STEP)[None, :]
        a = tl.load(x + row * INPUTS + inner, mask=(row < rows) & (inner < INPUTS), other=0.0)
        exists = (column[:, None] < OUTPUTS) & (inner < INPUTS)
        b = tl.load(weight + column[:, None] * INPUTS + inner, mask=exists, other=0.0)
        wide = a.to(tl.float32)
        if ROWS == 1:
            # Each weight is used once, so it needn't pass through shared memory.
            total += tl.sum(wide * b, axis=1)[None, :]
        else:
            total = _dot(a, b.T, total)
        if epsilon is not None:
            sums += tl.sum(wide, axis=1)
            squares += tl.sum(wide * wide, axis=1)

    if epsilon is not None:
        variance = tl.maximum(squares / INPUTS - (sums / INPUTS) * (sums / INPUTS), 0.0)
        total *= tl.rsqrt(variance + epsilon)[:, None]
    total += tl.load(bias + column, mask=column < OUTPUTS)[None, :]
    places, inside = out + row * out_stride + column, (row < rows) & (column < OUTPUTS)
    if EPILOGUE == "gelu":
        # The usual form has (1 + tanh(t)) / 2, which is sigmoid(2 * t).
        total *= tl.sigmoid(1.5957691216057308 * (total + 0.044715 * total * total * total))
    elif EPILOGUE == "add":
        total += _load_f32(places, inside)
    tl.store(places, total, mask=inside)


@triton.jit
def _cache_offsets(sequence, head, capacity, HEADS: tl.constexpr, HEAD: tl.constexpr):
    """Those of a head's position 0. A cache is `[sequences, HEADS, capacity, HEAD]`."""
    return (sequence.to(tl.int64) * HEADS + head) * capacity * HEAD + tl.arange(0, HEAD)


@triton.jit(do_not_specialize=["capacity"])
def attend_prompts(
    qkv,
    key_cache,
    value_cache,
    out,
    starts,
    lengths,
    capacity,
    HEADS: tl.constexpr,
    HEAD: tl.constexpr,
    OWN: tl.constexpr,
    STEP: tl.constexpr,
):
    """Causal attention within each prompt, whose rows begin at its start. It fills the caches.

    The grid is `(cdiv(longest, OWN), HEADS, sequences)`, and a program owns OWN tokens.
    """
    gdc_wait()
    WIDTH: tl.constexpr = HEADS * HEAD
    first, head, sequence = tl.program_id(0) * OWN, tl.program_id(1), tl.program_id(2)
    start, length = tl.load(starts + sequence).to(tl.int64), tl.load(lengths + sequence)
    if first >= length:
        return
    own, columns = first + tl.arange(0, OWN)[:, None], head * HEAD + tl.arange(0, HEAD)
    q = qkv + start * (3 * WIDTH) + columns
    k, v = q + WIDTH, q + 2 * WIDTH
    query = tl.load(q + own * (3 * WIDTH), mask=own < length, other=0.0)

    # `total` and `mass` are relative to the greatest score so far, and fade when that grows.
    greatest = tl.full((OWN,), -float("inf"), tl.float32)
    mass, total = tl.zeros((OWN,), tl.float32), tl.zeros((OWN, HEAD), tl.float32)
    for done in range(0, min(first + OWN, length), STEP):
        seen = done + tl.arange(0, STEP)
        offsets, exists = seen[:, None] * (3 * WIDTH), seen[:, None] < length
        scores = _dot(query, tl.load(k + offsets, mask=exists, other=0.0).T)
        scores = tl.where(seen <= own, scores * (LOG2E / HEAD**0.5), -float("inf"))
        greater = tl.maximum(greatest, tl.max(scores, axis=1))
        weights, fade = tl.exp2(scores - greater[:, None]), tl.exp2(greatest - greater)
        greatest, mass = greater, mass * fade + tl.sum(weights, axis=1)
        value = tl.load(v + offsets, mask=exists, other=0.0)
        total = _dot(weights.to(value.dtype), value, total * fade[:, None])
    tl.store(out + (start + own) * WIDTH + columns, total / mass[:, None], mask=own < length)

    cached = _cache_offsets(sequence, head, capacity, HEADS, HEAD) + own * HEAD
    for source, cache in ((k, key_cache), (v, value_cache)):
        kept = tl.load(source + own * (3 * WIDTH), mask=own < length)
        tl.store(cache + cached, kept, mask=own < length)


@triton.jit(do_not_specialize=["capacity"])
def attend_last(
    qkv,
    key_cache,
    value_cache,
    out,
    lengths,
    capacity,
    HEADS: tl.constexpr,
    HEAD: tl.constexpr,
    STEP: tl.constexpr,
):
    """Each sequence's last token attends to the caches and to itself, and then joins them.

    The grid is `(HEADS, sequences)`.
    """
    gdc_wait()
    WIDTH: tl.constexpr = HEADS * HEAD
    head, sequence = tl.program_id(0), tl.program_id(1)
    position = tl.load(lengths + sequence) - 1
    columns = head * HEAD + tl.arange(0, HEAD)
    query, key, value = [tl.load(qkv + (3 * sequence + i) * WIDTH + columns) for i in range(3)]
    query = query.to(tl.float32) * (LOG2E / HEAD**0.5)
    cached = _cache_offsets(sequence, head, capacity, HEADS, HEAD)

    greatest, mass, total = tl.sum(query * key), 1.0, value.to(tl.float32)
    for done in range(0, position, STEP):
        seen = done + tl.arange(0, STEP)
        offsets, exists = cached + seen[:, None] * HEAD, seen[:, None] < position
        keys = _load_f32(key_cache + offsets, exists)
        values = _load_f32(value_cache + offsets, exists)
        scores = tl.where(seen < position, tl.sum(keys * query, axis=1), -float("inf"))
        greater = tl.maximum(greatest, tl.max(scores))
        weights, fade = tl.exp2(scores - greater), tl.exp2(greatest - greater)
        greatest, mass = greater, mass * fade + tl.sum(weights)
        total = total * fade + tl.sum(weights[:, None] * values, axis=0)
    tl.store(out + sequence * WIDTH + columns, total / mass)

    tl.store(key_cache + cached + position * HEAD, key)
    tl.store(value_cache + cached + position * HEAD, value)


@triton.jit
def _embed(row, token_table, token, position_table, position, WIDTH: tl.constexpr):
    columns = tl.arange(0, triton.next_power_of_2(WIDTH))
    vector = _load_f32(token_table + token * WIDTH + columns, columns < WIDTH)
    vector += _load_f32(position_table + position * WIDTH + columns, columns < WIDTH)
    tl.store(row + columns, vector, mask=columns < WIDTH)


@triton.jit(do_not_specialize=["capacity"])
def embed_prompts(
    x, token_table, position_table, text, starts, lengths, capacity, WIDTH: tl.constexpr
):
    """The grid is `(longest, sequences)`. `text` is `[sequences, capacity]`."""
    position, sequence = tl.program_id(0), tl.program_id(1)
    if position < tl.load(lengths + sequence):
        token = tl.load(text + sequence * capacity + position)
        row = tl.load(starts + sequence).to(tl.int64) + position
        _embed(x + row * WIDTH, token_table, token, position_table, position, WIDTH)


@triton.jit(do_not_specialize=["capacity"])
def append(x, token_table, position_table, text, tokens, lengths, capacity, WIDTH: tl.constexpr):
    """Adds a token to each sequence, and embeds it for the next step."""
    gdc_wait()
    sequence = tl.program_id(0)
    token, position = tl.load(tokens + sequence), tl.load(lengths + sequence)
    _embed(x + sequence * WIDTH, token_table, token, position_table, position, WIDTH)
    tl.store(text + sequence * capacity + position, token)
    tl.store(lengths + sequence, position + 1)
