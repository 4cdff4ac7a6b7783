"""Every name of the language in one module, where Triton programs may also look for them."""
# ruff: noqa: I001 (one name a line would take 300 lines)
# fmt: off

from ._blocks import (
    arange, full, zeros, zeros_like, cast, broadcast, broadcast_to, expand_dims, reshape, view,
    ravel, permute, trans, cat, join, split, interleave, flip, gather,
)
from ._elementwise import (
    add, sub, mul, cdiv, maximum, minimum, clamp, where, sigmoid, swizzle2d,
)
from ._later import (
    dot, dot_scaled, inline_asm_elementwise, make_tensor_descriptor, load_tensor_descriptor,
    store_tensor_descriptor, tensor_descriptor, map_elementwise,
)
from ._memory import (
    load, store, make_block_ptr, advance, atomic_add, atomic_max, atomic_min, atomic_and, atomic_or,
    atomic_xor, atomic_xchg, atomic_cas, debug_barrier,
)
from ._program import (
    program_id, num_programs, range, static_range, multiple_of, max_contiguous, max_constancy,
    assume, condition, static_assert, static_print, device_assert, device_print,
)
from ._reductions import (
    sum, max, min, argmax, argmin, xor_sum, reduce_or, reduce, associative_scan, cumsum, cumprod,
    sort, bitonic_merge, topk, histogram, softmax,
)
from ._tensor import (
    tensor,
)
from ._types import (
    PropagateNan, const, constexpr, dtype, pointer_type, int1, int8, int16, int32, int64, uint8,
    uint16, uint32, uint64, float8e4nv, float8e5, float16, bfloat16, float32, float64, float8e4b8,
    float8e4b15, float8e5b16, void, block_type, pi32_t, get_int_dtype,
)
from .math import (
    abs, ceil, floor, exp, exp2, log, log2, sin, cos, erf, sqrt, sqrt_rn, rsqrt, fdiv, div_rn, fma,
    umulhi,
)
from .random import (
    randint, randint4x, rand, rand4x, randn, randn4x, philox, philox_impl, uint_to_uniform_float,
    pair_uniform_to_normal,
)

TRITON_MAX_TENSOR_NUMEL = 1 << 20

__all__ = [
    "PropagateNan", "TRITON_MAX_TENSOR_NUMEL", "abs", "add", "advance", "arange", "argmax",
    "argmin", "associative_scan", "assume", "atomic_add", "atomic_and", "atomic_cas", "atomic_max",
    "atomic_min", "atomic_or", "atomic_xchg", "atomic_xor", "bfloat16", "bitonic_merge",
    "block_type", "broadcast", "broadcast_to", "cast", "cat", "cdiv", "ceil", "clamp", "condition",
    "const", "constexpr", "cos", "cumprod", "cumsum", "debug_barrier", "device_assert",
    "device_print", "div_rn", "dot", "dot_scaled", "dtype", "erf", "exp", "exp2", "expand_dims",
    "fdiv", "flip", "float16", "float32", "float64", "float8e4b15", "float8e4b8", "float8e4nv",
    "float8e5", "float8e5b16", "floor", "fma", "full", "gather", "get_int_dtype", "histogram",
    "inline_asm_elementwise", "int1", "int16", "int32", "int64", "int8", "interleave", "join",
    "load", "load_tensor_descriptor", "log", "log2", "make_block_ptr", "make_tensor_descriptor",
    "map_elementwise", "max", "max_constancy", "max_contiguous", "maximum", "min", "minimum", "mul",
    "multiple_of", "num_programs", "pair_uniform_to_normal", "permute", "philox", "philox_impl",
    "pi32_t", "pointer_type", "program_id", "rand", "rand4x", "randint", "randint4x", "randn",
    "randn4x", "range", "ravel", "reduce", "reduce_or", "reshape", "rsqrt", "sigmoid", "sin",
    "softmax", "sort", "split", "sqrt", "sqrt_rn", "static_assert", "static_print", "static_range",
    "store", "store_tensor_descriptor", "sub", "sum", "swizzle2d", "tensor", "tensor_descriptor",
    "topk", "trans", "uint16", "uint32", "uint64", "uint8", "uint_to_uniform_float", "umulhi",
    "view", "void", "where", "xor_sum", "zeros", "zeros_like",
]
