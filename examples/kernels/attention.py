"""Attention that never stores its scores, and its gradients.

Tensors are contiguous, `[heads, length, WIDTH]` or `[heads, length]`, of any length. Each kernel's
grid is `(cdiv(length, OWN), heads)`. A program owns OWN tokens, and meets STEP others at a time.
"""

import triton
import triton.language as tl

LOG2E = tl.constexpr(1.4426950408889634)


@triton.jit
def _rows(tensor, tokens, length, WIDTH: tl.constexpr):
    """The pointers to these tokens of this program's head, and the mask of those that exist."""
    head = tensor + tl.program_id(1).to(tl.int64) * length * WIDTH
    return head + tokens[:, None] * WIDTH + tl.arange(0, WIDTH)[None, :], tokens[:, None] < length


@triton.jit
def _load(tensor, tokens, length, WIDTH: tl.constexpr):
    return tl.load(*_rows(tensor, tokens, length, WIDTH), other=0.0)


@triton.jit
def _store(tensor, tokens, length, values):
    pointers, exists = _rows(tensor, tokens, length, values.shape[1])
    tl.store(pointers, values, mask=exists)


@triton.jit
def _statistics(tensor, tokens, length):
    return tensor + tl.program_id(1).to(tl.int64) * length + tokens


@triton.jit
def _scores(products, queries, keys, length, scale, CAUSAL: tl.constexpr):
    """In base 2, with -inf for a key that a query doesn't see."""
    sees = (keys < length) & (keys <= queries) if CAUSAL else keys < length
    return tl.where(sees, products * (scale * LOG2E), -float("inf"))


@triton.jit
def attention(
    q,
    k,
    v,
    out,
    logs,
    length,
    scale,
    CAUSAL: tl.constexpr,
    WIDTH: tl.constexpr,
    OWN: tl.constexpr,
    STEP: tl.constexpr,
):
    """`softmax(scale * q @ k.T) @ v`. `logs` gets log2 of each softmax's denominator."""
    first = tl.program_id(0) * OWN
    queries = first + tl.arange(0, OWN)
    query = _load(q, queries, length, WIDTH)

    # `total` and `mass` are relative to the greatest score so far, and fade when that grows.
    greatest = tl.full((OWN,), -float("inf"), tl.float32)
    mass, total = tl.zeros((OWN,), tl.float32), tl.zeros((OWN, WIDTH), tl.float32)
    for start in range(0, min(first + OWN, length) if CAUSAL else length, STEP):
        keys = start + tl.arange(0, STEP)
        products = tl.dot(query, _load(k, keys, length, WIDTH).T)
        scores = _scores(products, queries[:, None], keys[None, :], length, scale, CAUSAL)
        greater = tl.maximum(greatest, tl.max(scores, axis=1))
        weights, fade = tl.exp2(scores - greater[:, None]), tl.exp2(greatest - greater)
        greatest, mass = greater, mass * fade + tl.sum(weights, axis=1)
        value = _load(v, keys, length, WIDTH)
        total = tl.dot(weights.to(value.dtype), value, total * fade[:, None])

    _store(out, queries, length, total / mass[:, None])
    tl.store(_statistics(logs, queries, length), greatest + tl.log2(mass), mask=queries < length)


@triton.jit
def query_gradient(
    q,
    k,
    v,
    out,
    logs,
    grad_out,
    shifts,
    grad_q,
    length,
    scale,
    CAUSAL: tl.constexpr,
    WIDTH: tl.constexpr,
    OWN: tl.constexpr,
    STEP: tl.constexpr,
):
    """The first half of the backward pass. It leaves `sum(out * grad_out)` in `shifts`."""
    first = tl.program_id(0) * OWN
    queries = first + tl.arange(0, OWN)
    query, grad = _load(q, queries, length, WIDTH), _load(grad_out, queries, length, WIDTH)
    log = tl.load(_statistics(logs, queries, length), mask=queries < length, other=0.0)
    shift = tl.sum(_load(out, queries, length, WIDTH).to(tl.float32) * grad, axis=1)
    tl.store(_statistics(shifts, queries, length), shift, mask=queries < length)

    total = tl.zeros((OWN, WIDTH), tl.float32)
    for start in range(0, min(first + OWN, length) if CAUSAL else length, STEP):
        keys = start + tl.arange(0, STEP)
        key, value = _load(k, keys, length, WIDTH), _load(v, keys, length, WIDTH)
        products = tl.dot(query, key.T)
        scores = _scores(products, queries[:, None], keys[None, :], length, scale, CAUSAL)
        grad_scores = tl.exp2(scores - log[:, None]) * (tl.dot(grad, value.T) - shift[:, None])
        total = tl.dot(grad_scores.to(key.dtype), key, total)
    _store(grad_q, queries, length, total * scale)


@triton.jit
def key_value_gradients(
    q,
    k,
    v,
    logs,
    grad_out,
    shifts,
    grad_k,
    grad_v,
    length,
    scale,
    CAUSAL: tl.constexpr,
    WIDTH: tl.constexpr,
    OWN: tl.constexpr,
    STEP: tl.constexpr,
):
    """The second half. Scores are transposed here, so that each is the next product's left side."""
    first = tl.program_id(0) * OWN
    keys = first + tl.arange(0, OWN)
    key, value = _load(k, keys, length, WIDTH), _load(v, keys, length, WIDTH)

    for_keys, for_values = tl.zeros((OWN, WIDTH), tl.float32), tl.zeros((OWN, WIDTH), tl.float32)
    for start in range(first if CAUSAL else 0, length, STEP):
        # A query past the end has a gradient of zero, and so adds nothing.
        queries = start + tl.arange(0, STEP)
        query, grad = _load(q, queries, length, WIDTH), _load(grad_out, queries, length, WIDTH)
        log = tl.load(_statistics(logs, queries, length), mask=queries < length, other=0.0)
        shift = tl.load(_statistics(shifts, queries, length), mask=queries < length, other=0.0)
        products = tl.dot(key, query.T)
        scores = _scores(products, queries[None, :], keys[:, None], length, scale, CAUSAL)
        weights = tl.exp2(scores - log[None, :])
        for_values = tl.dot(weights.to(grad.dtype), grad, for_values)
        grad_scores = weights * (tl.dot(value, grad.T) - shift[None, :])
        for_keys = tl.dot(grad_scores.to(query.dtype), query, for_keys)
    _store(grad_k, keys, length, for_keys * scale)
    _store(grad_v, keys, length, for_values)
