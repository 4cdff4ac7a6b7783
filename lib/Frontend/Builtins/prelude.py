"""The built-ins that the language can express by itself.

Each public function here is a member of `triton.language`, with Triton's name and parameters. The
front end inlines it like any helper, but reports its errors at the user's call. The Python package
declares it with the docstring that it has here.
"""

import nereid
import nereid.language as tl

# Elements and shapes


@nereid.jit
def cdiv(x, div):
    """`x / div`, rounded up."""
    return (x + (div - 1)) // div


@nereid.jit
def sigmoid(x):
    """`1 / (1 + exp(-x))`."""
    return 1 / (1 + tl.exp(-x))


@nereid.jit
def clamp(x, min, max, propagate_nan=None):
    """Limits each element to a range."""
    return tl.minimum(tl.maximum(x, min, propagate_nan), max, propagate_nan)


@nereid.jit
def zeros_like(input):
    """Zeros with the shape and type of `input`."""
    return tl.zeros(input.shape, input.dtype)


@nereid.jit
def ravel(x, can_reorder=False):
    """All elements along one axis."""
    return tl.reshape(x, x.numel)


@nereid.jit
def interleave(a, b):
    """Alternates the elements of two blocks along the last axis."""
    pairs = tl.join(a, b)
    if len(pairs.shape) == 1:
        return pairs
    return tl.reshape(pairs, (*pairs.shape[:-2], pairs.shape[-2] * 2))


@nereid.jit
def cat(input, other, can_reorder=False):
    """One block after the other."""
    tl.static_assert(
        len(input.shape) == 1 and input.shape == other.shape,
        "the blocks must be 1-D and of one size",
    )
    return ravel(tl.join(input, other).T)


@nereid.jit
def swizzle2d(i, j, size_i, size_j, size_g):
    """Renumbers a row-major grid so that it runs down the columns of each `size_g` rows."""
    rank = i * size_j + j
    top = rank // (size_g * size_j) * size_g
    height = tl.minimum(size_i - top, size_g)
    within = rank % (size_g * size_j)
    return top + within % height, within // height


# Reductions and scans


@nereid.jit
def _add(a, b):
    return a + b


@nereid.jit
def _multiply(a, b):
    return a * b


@nereid.jit
def _xor(a, b):
    return a ^ b


@nereid.jit
def _or(a, b):
    return a | b


@nereid.jit
def _widen_float(x):
    return x.to(tl.float32) if x.dtype.is_floating() and x.dtype.primitive_bitwidth < 32 else x


@nereid.jit
def _widen_bf16(x):
    return x.to(tl.float32) if x.dtype.is_bf16() else x


@nereid.jit
def _summand(x, dtype):
    if dtype is not None:
        return x.to(dtype)
    if x.dtype.is_int() and x.dtype.primitive_bitwidth < 32:
        return x.to(tl.int32 if x.dtype.is_int_signed() else tl.uint32)
    return x


@nereid.jit
def _comparand(x):
    if x.dtype.primitive_bitwidth < 32:
        return x.to(tl.float32 if x.dtype.is_floating() else tl.int32)
    return x


@nereid.jit
def sum(input, axis=None, keep_dims=False, dtype=None):
    """Adds up. 16-bit floats accumulate in f32, and small integers in 32 bits."""
    x = _summand(input, dtype)
    return tl.reduce(_widen_float(x), axis, _add, keep_dims).to(x.dtype)


@nereid.jit
def xor_sum(input, axis=None, keep_dims=False):
    """Combines with `^`."""
    return tl.reduce(input, axis, _xor, keep_dims)


@nereid.jit
def reduce_or(input, axis=None, keep_dims=False):
    """Combines with `|`."""
    return tl.reduce(input, axis, _or, keep_dims)


@nereid.jit
def _nan_as(x, worst):
    """NaN ties with the infinity that pads a row, so that the padding, which is last, can't win."""
    return tl.where(x != x, float(worst), x) if x.dtype.is_floating() else x


@nereid.jit
def _pick(a, i, b, j, a_wins, b_wins):
    """Of two equals the lower index wins."""
    first = a_wins | (~b_wins & (i < j))
    return tl.where(first, a, b), tl.where(first, i, j)


@nereid.jit
def _pick_greater(a, i, b, j):
    x, y = _nan_as(a, "-inf"), _nan_as(b, "-inf")
    return _pick(a, i, b, j, x > y, y > x)


@nereid.jit
def _pick_less(a, i, b, j):
    x, y = _nan_as(a, "inf"), _nan_as(b, "inf")
    return _pick(a, i, b, j, x < y, y < x)


@nereid.constexpr_function
def _axis(x, axis):
    rank = len(x.shape)
    assert -rank <= axis < rank, f"there is no axis {axis} in a block of rank {rank}"
    return axis % rank


@nereid.jit
def _indices(x, axis):
    """Each element's index on `axis`, or in row-major order if that is None."""
    if axis is None:
        return tl.reshape(tl.arange(0, x.numel), x.shape)
    along: tl.constexpr = [size if i == _axis(x, axis) else 1 for i, size in enumerate(x.shape)]
    return tl.arange(0, x.shape[axis]).reshape(along).broadcast_to(x.shape)


@nereid.jit
def max(
    input, axis=None, return_indices=False, return_indices_tie_break_left=True, keep_dims=False
):
    """The largest value, ignoring NaN, and on request its index."""
    if return_indices:
        pairs = _widen_bf16(input), _indices(input, axis)
        return tl.reduce(pairs, axis, _pick_greater, keep_dims)
    return tl.reduce(_comparand(input), axis, tl.maximum, keep_dims)


@nereid.jit
def min(
    input, axis=None, return_indices=False, return_indices_tie_break_left=True, keep_dims=False
):
    """The smallest value, ignoring NaN, and on request its index."""
    if return_indices:
        pairs = _widen_bf16(input), _indices(input, axis)
        return tl.reduce(pairs, axis, _pick_less, keep_dims)
    return tl.reduce(_comparand(input), axis, tl.minimum, keep_dims)


@nereid.jit
def argmax(input, axis, tie_break_left=True, keep_dims=False):
    """The lowest index of the largest value."""
    return max(input, axis, return_indices=True, keep_dims=keep_dims)[1]


@nereid.jit
def argmin(input, axis, tie_break_left=True, keep_dims=False):
    """The lowest index of the smallest value."""
    return min(input, axis, return_indices=True, keep_dims=keep_dims)[1]


@nereid.jit
def softmax(x, dim=None, keep_dims=False, ieee_rounding=False):
    """The softmax along one axis, by default the first."""
    axis: tl.constexpr = 0 if dim is None else dim
    keep: tl.constexpr = len(x.shape) > 1
    powers = tl.exp(x - max(x, axis, keep_dims=keep))
    return tl.fdiv(powers, sum(powers, axis, keep_dims=keep), ieee_rounding)


@nereid.jit
def cumsum(input, axis=0, reverse=False, dtype=None):
    """The sum of each prefix."""
    x = _summand(_widen_bf16(input), dtype)
    return tl.associative_scan(_widen_float(x), axis, _add, reverse).to(x.dtype)


@nereid.jit
def cumprod(input, axis=0, reverse=False):
    """The product of each prefix."""
    x = _widen_bf16(input)
    return tl.associative_scan(_widen_float(x), axis, _multiply, reverse).to(x.dtype)


# Sorting. Every step pairs the elements whose indices differ in one bit, and a layout gives that
# bit to a register, a lane or a warp, so a step is a move, a shuffle or one exchange.


@nereid.constexpr_function
def _log2(n):
    """The exponent of a power of two."""
    return n.bit_length() - 1


@nereid.constexpr_function
def _split_axis(shape, axis, middle):
    """`shape`, with one axis split in three around one of size 2, whose stride is `middle`."""
    return (*shape[:axis], shape[axis] // (2 * middle), 2, middle, *shape[axis + 1 :])


@nereid.jit
def _bits(x):
    return x.to(tl.get_int_dtype(x.dtype.primitive_bitwidth, False), bitcast=True)


@nereid.jit
def _partner(x, axis, stride):
    """The element at index `i ^ stride` on `axis`."""
    pairs = _bits(x).reshape(_split_axis(x.shape, axis, stride))
    swapped = pairs ^ xor_sum(pairs, axis + 1, keep_dims=True)
    return swapped.reshape(x.shape).to(x.dtype, bitcast=True)


@nereid.jit
def flip(x, dim=None):
    """Reverses one axis."""
    axis: tl.constexpr = _axis(x, -1 if dim is None else dim)
    for bit in tl.static_range(_log2(x.shape[axis])):
        x = _partner(x, axis, 1 << bit)
    return x


@nereid.jit
def _to_keys(x):
    """Integers that are ordered like `x`, with NaN last."""
    if x.dtype.is_floating():
        signed = x.to(tl.get_int_dtype(x.dtype.primitive_bitwidth, True), bitcast=True)
        magnitude = signed & ((1 << (x.dtype.primitive_bitwidth - 1)) - 1)
        return tl.where((signed < 0) & (x == x), ~magnitude, magnitude)
    return x


@nereid.jit
def _from_keys(keys, dtype):
    if dtype.is_floating():
        lowest: tl.constexpr = -(1 << (dtype.primitive_bitwidth - 1))
        return tl.where(keys < 0, ~keys | lowest, keys).to(dtype, bitcast=True)
    return keys


@nereid.jit
def _merge(keys, axis, bits, descending):
    """Sorts each bitonic run of 2**bits keys. `descending` may differ from run to run."""
    # Inverting the descending runs leaves each step one direction, and so one instruction.
    index = _indices(keys, axis)
    inversion = tl.where(descending, ~zeros_like(keys), zeros_like(keys))
    keys ^= inversion
    for bit in tl.static_range(bits - 1, -1, -1):
        other = _partner(keys, axis, 1 << bit)
        keys = tl.where((keys > other) != (index & (1 << bit) != 0), other, keys)
    return keys ^ inversion


@nereid.jit
def bitonic_merge(x, dim=None, descending=False):
    """Sorts values that rise and then fall along `dim`."""
    axis: tl.constexpr = _axis(x, -1 if dim is None else dim)
    return _from_keys(_merge(_to_keys(x), axis, _log2(x.shape[axis]), bool(descending)), x.dtype)


@nereid.jit
def sort(x, dim=None, descending=False):
    """Sorts along one axis, by default the last."""
    axis: tl.constexpr = _axis(x, -1 if dim is None else dim)
    index = _indices(x, axis)
    keys = _to_keys(x)
    for bits in tl.static_range(1, _log2(x.shape[axis]) + 1):
        keys = _merge(keys, axis, bits, (index & (1 << bits) != 0) != bool(descending))
    return _from_keys(keys, x.dtype)


@nereid.jit
def _greater(a, b):
    return tl.where(a > b, a, b)


@nereid.jit
def topk(x, k, dim=None):
    """The `k` largest values, in descending order."""
    axis: tl.constexpr = _axis(x, -1 if dim is None else dim)
    tl.static_assert(0 < k <= x.shape[axis], "k must be from 1 to the size of the axis")
    # Runs of k keys fall and rise in turn. The greater of two neighbours, place by place, are the
    # top k of both, and rise and then fall. So each merge leaves half of the keys.
    keys = _to_keys(x)
    for bits in tl.static_range(1, _log2(k) + 1):
        keys = _merge(keys, axis, bits, _indices(keys, axis) & (1 << bits) == 0)
    for _ in tl.static_range(_log2(x.shape[axis] // k)):
        halved: tl.constexpr = (*x.shape[:axis], keys.shape[axis] // 2, *x.shape[axis + 1 :])
        pairs = keys.reshape(_split_axis(keys.shape, axis, k))
        keys = tl.reduce(pairs, axis + 1, _greater).reshape(halved)
        keys = _merge(keys, axis, _log2(k), _indices(keys, axis) & k == 0)
    top = _from_keys(keys, x.dtype)
    return top if k == x.shape[axis] else _comparand(top)


# Random numbers: Philox 4x32 and 4x64 (Salmon et al., "Parallel random numbers: as easy as 1, 2,
# 3"), with the counters, keys and scaling that give Triton's bits.

_MULTIPLIERS = {32: (0xD2511F53, 0xCD9E8D57), 64: (0xD2E7470EE14C6C93, 0xCA5A826395121157)}
_KEY_STEPS = {32: (0x9E3779B9, 0xBB67AE85), 64: (0x9E3779B97F4A7C15, 0xBB67AE8584CAA73B)}
_UNIT_SCALES = {32: 4.6566127342e-10, 64: 1.0842020432385337e-19}


@nereid.jit
def philox_impl(c0, c1, c2, c3, k0, k1, n_rounds=10):
    """Like `philox`, with the two key words given."""
    tl.static_assert(c0.dtype in (tl.uint32, tl.uint64), "Philox works on u32 or u64")
    m: tl.constexpr = _MULTIPLIERS[c0.dtype.primitive_bitwidth]
    step: tl.constexpr = _KEY_STEPS[c0.dtype.primitive_bitwidth]
    for _ in tl.static_range(n_rounds):
        high0, low0 = tl.umulhi(c0, m[0]), c0 * m[0]
        high2, low2 = tl.umulhi(c2, m[1]), c2 * m[1]
        c0, c1, c2, c3 = high2 ^ c1 ^ k0, low2, high0 ^ c3 ^ k1, low0
        k0, k1 = k0 + step[0], k1 + step[1]
    return c0, c1, c2, c3


@nereid.jit
def philox(seed, c0, c1, c2, c3, n_rounds=10):
    """The generator itself, on four counter words."""
    tl.static_assert(seed.dtype.is_int(), "a seed is an integer")
    key = seed.to(tl.uint64)
    word = _bits(c0).dtype
    high = (key >> 32).to(word) if word == tl.uint32 else zeros_like(key)
    counters = [c.to(word, bitcast=True) for c in (c0, c1, c2, c3)]
    return philox_impl(*counters, key.to(word), high, n_rounds)


@nereid.jit
def randint4x(seed, offset, n_rounds=10):
    """Four blocks like `randint`, for the cost of one."""
    low = offset.to(tl.uint32)
    zero = zeros_like(low)
    high = (offset >> 32).to(tl.uint32) if offset.dtype.primitive_bitwidth > 32 else zero
    return philox(seed, low, high, zero, zero, n_rounds)


@nereid.jit
def randint(seed, offset, n_rounds=10):
    """32 random bits for each offset."""
    return randint4x(seed, offset, n_rounds)[0]


@nereid.jit
def uint_to_uniform_float(x):
    """Maps random bits to [0, 1)."""
    bits: tl.constexpr = x.dtype.primitive_bitwidth
    tl.static_assert(x.dtype.is_int() and bits >= 32, "expected an integer of 32 or 64 bits")
    signed = x.to(tl.get_int_dtype(bits, True))
    return tl.where(signed < 0, ~signed, signed) * _UNIT_SCALES[bits]


@nereid.jit
def rand4x(seed, offsets, n_rounds=10):
    """Four blocks like `rand`, for the cost of one."""
    return [uint_to_uniform_float(word) for word in randint4x(seed, offsets, n_rounds)]


@nereid.jit
def rand(seed, offset, n_rounds=10):
    """An f32 in [0, 1) for each offset."""
    return uint_to_uniform_float(randint(seed, offset, n_rounds))


@nereid.jit
def pair_uniform_to_normal(u1, u2):
    """The Box-Muller transform."""
    radius = tl.sqrt(-2.0 * tl.log(tl.maximum(u1, 1e-7)))
    angle = 6.283185307179586 * u2
    return radius * tl.cos(angle), radius * tl.sin(angle)


@nereid.jit
def randn4x(seed, offset, n_rounds=10):
    """Four blocks like `randn`, for the cost of one."""
    uniform = rand4x(seed, offset, n_rounds)
    return pair_uniform_to_normal(*uniform[:2]) + pair_uniform_to_normal(*uniform[2:])


@nereid.jit
def randn(seed, offset, n_rounds=10):
    """A normally distributed f32 for each offset."""
    return pair_uniform_to_normal(*rand4x(seed, offset, n_rounds)[:2])[0]


# Scaled products


@nereid.jit
def _from_e2m1(code):
    # Its bits, at the bottom of an f16's exponent, make a number that is 2^14 times too small.
    bits = (code.to(tl.uint16) & 7) << 9 | (code.to(tl.uint16) & 8) << 12
    return bits.to(tl.float16, bitcast=True).to(tl.float32) * 16384.0


@nereid.jit
def _swap_last(x):
    rank: tl.constexpr = len(x.shape)
    return tl.permute(x, (*range(rank - 2), rank - 1, rank - 2))


@nereid.jit
def _unpack(x, format, is_along_rows):
    if format == "e2m1":
        tl.static_assert(x.dtype == tl.uint8, "'e2m1' comes in u8, two to a byte")
        if is_along_rows:
            return interleave(_from_e2m1(x), _from_e2m1(x >> 4))
        return _swap_last(_unpack(_swap_last(x), format, True))
    types: tl.constexpr = {
        "e4m3": tl.float8e4nv,
        "e5m2": tl.float8e5,
        "bf16": tl.bfloat16,
        "fp16": tl.float16,
    }
    tl.static_assert(format in types, "a format is 'e2m1', 'e4m3', 'e5m2', 'bf16' or 'fp16'")
    dtype: tl.constexpr = types[format]
    bits: tl.constexpr = dtype.primitive_bitwidth
    tl.static_assert(
        x.dtype == dtype or (x.dtype.is_int_unsigned() and x.dtype.primitive_bitwidth == bits),
        f"'{format}' comes in {dtype} or uint{bits}, not in {x.dtype}",
    )
    return x.to(dtype, bitcast=True).to(tl.float32)


@nereid.jit
def _scale_rows(x, scale, name):
    if scale is None:
        return x
    run: tl.constexpr = 16 if scale.dtype == tl.float8e4nv else 32
    shape: tl.constexpr = (*x.shape[:-1], x.shape[-1] // run)
    tl.static_assert(shape[-1] > 0, f"with '{name}', K must be at least {run}, not {x.shape[-1]}")
    given: tl.constexpr = tuple(scale.shape)
    tl.static_assert(
        given == shape, f"'{name}' must have the shape {shape}, one for {run} of K, not {given}"
    )
    if run == 16:
        factor = scale.to(tl.float32)
    else:
        tl.static_assert(
            scale.dtype in (tl.uint8, tl.int8),
            f"'{name}' comes in uint8 or fp8e4nv, not in {scale.dtype}",
        )
        exponent = scale.to(tl.uint8).to(tl.uint32)
        # 2^-127 is subnormal and 255 is NaN: both have the mantissa's first bit.
        bits = exponent << 23 | tl.where((exponent == 0) | (exponent == 255), 1 << 22, 0)
        factor = bits.to(tl.float32, bitcast=True)
    return x * tl.reshape(tl.broadcast_to(tl.expand_dims(factor, -1), (*shape, run)), x.shape)


@nereid.jit
def dot_scaled(
    lhs,
    lhs_scale,
    lhs_format,
    rhs,
    rhs_scale,
    rhs_format,
    acc=None,
    fast_math=False,
    lhs_k_pack=True,
    rhs_k_pack=True,
    out_dtype=None,
):
    """The matrix product of blocks in microscaling formats, with a scale for each 32 of K."""
    tl.static_assert(out_dtype is None or out_dtype == tl.float32, "'out_dtype' must be tl.float32")
    tl.static_assert(len(lhs.shape) >= 2 and len(rhs.shape) >= 2, "the operands must be matrices")
    tl.static_assert(
        (lhs_k_pack or lhs_format == "e2m1") and (rhs_k_pack or rhs_format == "e2m1"),
        "only 'e2m1' can be packed along another axis than K",
    )
    a = _scale_rows(_unpack(lhs, lhs_format, lhs_k_pack), lhs_scale, "lhs_scale")
    columns = _unpack(_swap_last(rhs), rhs_format, rhs_k_pack)
    b = _swap_last(_scale_rows(columns, rhs_scale, "rhs_scale"))
    # Each way is exact. Only tf32 has both the digits of f16 and the range of the scales.
    formats: tl.constexpr = (lhs_format, rhs_format)
    if "fp16" not in formats:
        return tl.dot(a.to(tl.bfloat16), b.to(tl.bfloat16), acc)
    if "bf16" not in formats and lhs_scale is None and rhs_scale is None:
        return tl.dot(a.to(tl.float16), b.to(tl.float16), acc)
    return tl.dot(a, b, acc, input_precision="tf32")
