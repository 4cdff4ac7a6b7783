"""Every name of the language. Its functions work only in kernels."""

# `./dev generate` writes this file from lib/Frontend/Builtins.

from builtins import slice, tuple
from typing import Any

from .._types import BY_NAME
from ._declare import builtin
from ._types import CONSTEXPR_0 as CONSTEXPR_0
from ._types import (
    PropagateNan,
    block_type,
    const,
    constexpr,
    constexpr_function,
    constexpr_type,
    dtype,
    get_int_dtype,
    pi32_t,
    pointer_type,
    tensor,
    tensor_descriptor,
)
from ._types import _aggregate as _aggregate
from ._types import _unwrap_if_constexpr as _unwrap_if_constexpr

__all__ = [
    "PropagateNan",
    "TRITON_MAX_TENSOR_NUMEL",
    "abs",
    "add",
    "advance",
    "arange",
    "argmax",
    "argmin",
    "associative_scan",
    "assume",
    "atomic_add",
    "atomic_and",
    "atomic_cas",
    "atomic_max",
    "atomic_min",
    "atomic_or",
    "atomic_xchg",
    "atomic_xor",
    "bfloat16",
    "bitonic_merge",
    "block_type",
    "broadcast",
    "broadcast_to",
    "cast",
    "cat",
    "cdiv",
    "ceil",
    "clamp",
    "condition",
    "const",
    "constexpr",
    "constexpr_function",
    "constexpr_type",
    "cos",
    "cumprod",
    "cumsum",
    "debug_barrier",
    "device_assert",
    "device_print",
    "div_rn",
    "dot",
    "dot_scaled",
    "dtype",
    "erf",
    "exp",
    "exp2",
    "expand_dims",
    "extern_elementwise",
    "fdiv",
    "flip",
    "float16",
    "float32",
    "float64",
    "float8e4b15",
    "float8e4b8",
    "float8e4nv",
    "float8e5",
    "float8e5b16",
    "floor",
    "fma",
    "full",
    "gather",
    "get_int_dtype",
    "histogram",
    "inline_asm_elementwise",
    "int1",
    "int16",
    "int32",
    "int64",
    "int8",
    "interleave",
    "item",
    "join",
    "load",
    "load_tensor_descriptor",
    "log",
    "log2",
    "make_block_ptr",
    "make_tensor_descriptor",
    "map_elementwise",
    "max",
    "max_constancy",
    "max_contiguous",
    "maximum",
    "min",
    "minimum",
    "mul",
    "multiple_of",
    "num_programs",
    "pair_uniform_to_normal",
    "permute",
    "philox",
    "philox_impl",
    "pi32_t",
    "pointer_type",
    "program_id",
    "rand",
    "rand4x",
    "randint",
    "randint4x",
    "randn",
    "randn4x",
    "range",
    "ravel",
    "reduce",
    "reduce_or",
    "reshape",
    "rsqrt",
    "sigmoid",
    "sin",
    "slice",
    "softmax",
    "sort",
    "split",
    "sqrt",
    "sqrt_rn",
    "static_assert",
    "static_print",
    "static_range",
    "store",
    "store_tensor_descriptor",
    "sub",
    "sum",
    "swizzle2d",
    "tensor",
    "tensor_descriptor",
    "to_tensor",
    "topk",
    "trans",
    "tuple",
    "uint16",
    "uint32",
    "uint64",
    "uint8",
    "uint_to_uniform_float",
    "umulhi",
    "view",
    "void",
    "where",
    "xor_sum",
    "zeros",
    "zeros_like",
]
TRITON_MAX_TENSOR_NUMEL = 1048576
bfloat16 = BY_NAME["bfloat16"]
float16 = BY_NAME["float16"]
float32 = BY_NAME["float32"]
float64 = BY_NAME["float64"]
float8e4b15 = BY_NAME["float8e4b15"]
float8e4b8 = BY_NAME["float8e4b8"]
float8e4nv = BY_NAME["float8e4nv"]
float8e5 = BY_NAME["float8e5"]
float8e5b16 = BY_NAME["float8e5b16"]
int1 = BY_NAME["int1"]
int16 = BY_NAME["int16"]
int32 = BY_NAME["int32"]
int64 = BY_NAME["int64"]
int8 = BY_NAME["int8"]
uint16 = BY_NAME["uint16"]
uint32 = BY_NAME["uint32"]
uint64 = BY_NAME["uint64"]
uint8 = BY_NAME["uint8"]
void = BY_NAME["void"]


@builtin
def _log2(n: Any) -> Any:
    """The exponent of a power of two."""


@builtin
def abs(x: Any) -> Any:
    """The absolute value."""


@builtin
def add(x: Any, y: Any, sanitize_overflow: Any = True) -> Any:
    """`x + y`."""


@builtin
def advance(base: Any, offsets: Any) -> Any:
    """Moves the window of a block pointer."""


@builtin
def arange(start: Any, end: Any) -> Any:
    """The i32 values from `start` up to `end`. Their count is a power of two."""


@builtin
def argmax(input: Any, axis: Any, tie_break_left: Any = True, keep_dims: Any = False) -> Any:
    """The lowest index of the largest value."""


@builtin
def argmin(input: Any, axis: Any, tie_break_left: Any = True, keep_dims: Any = False) -> Any:
    """The lowest index of the smallest value."""


@builtin
def associative_scan(input: Any, axis: Any, combine_fn: Any, reverse: Any = False) -> Any:
    """Like `reduce`, but keeps the result for each prefix."""


@builtin
def assume(cond: Any) -> Any:
    """Promises that a condition holds. It is ignored."""


@builtin
def atomic_add(pointer: Any, val: Any, mask: Any = None, sem: Any = None, scope: Any = None) -> Any:
    """Adds atomically. Returns the old values."""


@builtin
def atomic_and(pointer: Any, val: Any, mask: Any = None, sem: Any = None, scope: Any = None) -> Any:
    """Applies `&` atomically. Returns the old values."""


@builtin
def atomic_cas(pointer: Any, cmp: Any, val: Any, sem: Any = None, scope: Any = None) -> Any:
    """Stores `val` atomically where memory holds `cmp`. Returns the old values."""


@builtin
def atomic_max(pointer: Any, val: Any, mask: Any = None, sem: Any = None, scope: Any = None) -> Any:
    """Keeps the larger value, atomically. Returns the old values."""


@builtin
def atomic_min(pointer: Any, val: Any, mask: Any = None, sem: Any = None, scope: Any = None) -> Any:
    """Keeps the smaller value, atomically. Returns the old values."""


@builtin
def atomic_or(pointer: Any, val: Any, mask: Any = None, sem: Any = None, scope: Any = None) -> Any:
    """Applies `|` atomically. Returns the old values."""


@builtin
def atomic_xchg(
    pointer: Any, val: Any, mask: Any = None, sem: Any = None, scope: Any = None
) -> Any:
    """Stores atomically. Returns the old values."""


@builtin
def atomic_xor(pointer: Any, val: Any, mask: Any = None, sem: Any = None, scope: Any = None) -> Any:
    """Applies `^` atomically. Returns the old values."""


@builtin
def bitonic_merge(x: Any, dim: Any = None, descending: Any = False) -> Any:
    """Sorts values that rise and then fall along `dim`."""


@builtin
def broadcast(input: Any, other: Any) -> Any:
    """Both blocks, repeated to their common shape."""


@builtin
def broadcast_to(input: Any, *shape: Any) -> Any:
    """Repeats the axes of size one."""


@builtin
def cast(input: Any, dtype: Any, fp_downcast_rounding: Any = None, bitcast: Any = False) -> Any:
    """Converts each element, or with `bitcast` keeps its bits."""


@builtin
def cat(input: Any, other: Any, can_reorder: Any = False) -> Any:
    """One block after the other."""


@builtin
def cdiv(x: Any, div: Any) -> Any:
    """`x / div`, rounded up."""


@builtin
def ceil(x: Any) -> Any:
    """Rounds up to a whole number."""


@builtin
def clamp(x: Any, min: Any, max: Any, propagate_nan: Any = None) -> Any:
    """Limits each element to a range."""


@builtin
def condition(arg1: Any, disable_licm: Any = False) -> Any:
    """The condition of a `while` loop. The option is ignored."""


@builtin
def cos(x: Any) -> Any:
    """The cosine."""


@builtin
def cumprod(input: Any, axis: Any = 0, reverse: Any = False) -> Any:
    """The product of each prefix."""


@builtin
def cumsum(input: Any, axis: Any = 0, reverse: Any = False, dtype: Any = None) -> Any:
    """The sum of each prefix."""


@builtin
def debug_barrier() -> Any:
    """Waits for all threads of this program."""


@builtin
def device_assert(cond: Any, msg: Any = "", mask: Any = None) -> Any:
    """Reports an error unless a condition holds at run time."""


@builtin
def device_print(prefix: Any, *args: Any, hex: Any = False) -> Any:
    """Prints at run time."""


@builtin
def div_rn(x: Any, y: Any) -> Any:
    """Divides floats, correctly rounded."""


@builtin
def dot(
    input: Any,
    other: Any,
    acc: Any = None,
    input_precision: Any = None,
    allow_tf32: Any = None,
    max_num_imprecise_acc: Any = None,
    out_dtype: Any = None,
) -> Any:
    """The matrix product of `[..., M, K]` and `[..., K, N]`, plus `acc`."""


@builtin
def dot_scaled(
    lhs: Any,
    lhs_scale: Any,
    lhs_format: Any,
    rhs: Any,
    rhs_scale: Any,
    rhs_format: Any,
    acc: Any = None,
    fast_math: Any = False,
    lhs_k_pack: Any = True,
    rhs_k_pack: Any = True,
    out_dtype: Any = None,
) -> Any:
    """The matrix product of blocks in microscaling formats, with a scale for each 32 of K."""


@builtin
def erf(x: Any) -> Any:
    """The error function."""


@builtin
def exp(x: Any) -> Any:
    """e to the power of `x`."""


@builtin
def exp2(x: Any) -> Any:
    """2 to the power of `x`."""


@builtin
def expand_dims(input: Any, axis: Any) -> Any:
    """Inserts axes of size one."""


@builtin
def extern_elementwise(*args: Any, **kwargs: Any) -> Any:
    """Not supported: a kernel that calls it is refused."""


@builtin
def fdiv(x: Any, y: Any, ieee_rounding: Any = False) -> Any:
    """Divides floats."""


@builtin
def flip(x: Any, dim: Any = None) -> Any:
    """Reverses one axis."""


@builtin
def floor(x: Any) -> Any:
    """Rounds down to a whole number."""


@builtin
def fma(x: Any, y: Any, z: Any) -> Any:
    """`x * y + z`, rounded once."""


@builtin
def full(shape: Any, value: Any, dtype: Any) -> Any:
    """A block with one value throughout."""


@builtin
def gather(src: Any, index: Any, axis: Any) -> Any:
    """Picks the elements of `src` that `index` names along one axis."""


@builtin
def histogram(input: Any, num_bins: Any, mask: Any = None) -> Any:
    """How often each of the integers below `num_bins` occurs."""


@builtin
def inline_asm_elementwise(
    asm: Any, constraints: Any, args: Any, dtype: Any, is_pure: Any, pack: Any
) -> Any:
    """Runs PTX on each `pack` neighbouring elements. Only a GPU can."""


@builtin
def interleave(a: Any, b: Any) -> Any:
    """Alternates the elements of two blocks along the last axis."""


@builtin
def item(input: Any) -> Any:
    """The one element of a block, as a scalar."""


@builtin
def join(a: Any, b: Any) -> Any:
    """Pairs two blocks along a new last axis of size two."""


@builtin
def load(
    pointer: Any,
    mask: Any = None,
    other: Any = None,
    boundary_check: Any = (),
    padding_option: Any = "",
    cache_modifier: Any = "",
    eviction_policy: Any = "",
    volatile: Any = False,
) -> Any:
    """Reads memory. Where `mask` is false it reads nothing, and gives `other` or zero."""


@builtin
def load_tensor_descriptor(desc: Any, offsets: Any) -> Any:
    """Reads the block at `offsets`. Outside the array it gives the padding."""


@builtin
def log(x: Any) -> Any:
    """The natural logarithm."""


@builtin
def log2(x: Any) -> Any:
    """The logarithm to base 2."""


@builtin
def make_block_ptr(
    base: Any, shape: Any, strides: Any, offsets: Any, block_shape: Any, order: Any
) -> Any:
    """A window of `block_shape` at `offsets` in a strided array."""


@builtin
def make_tensor_descriptor(
    base: Any, shape: Any, strides: Any, block_shape: Any, padding_option: Any = "zero"
) -> Any:
    """Describes a strided array that is accessed in blocks of one shape."""


@builtin
def map_elementwise(scalar_fn: Any, *args: Any, pack: Any = 1) -> Any:
    """Runs a @jit function or a lambda, which may branch, on each `pack` neighbouring elements."""


@builtin
def max(
    input: Any,
    axis: Any = None,
    return_indices: Any = False,
    return_indices_tie_break_left: Any = True,
    keep_dims: Any = False,
) -> Any:
    """The largest value, ignoring NaN, and on request its index."""


@builtin
def max_constancy(input: Any, values: Any) -> Any:
    """Promises that each group of `values` elements is equal."""


@builtin
def max_contiguous(input: Any, values: Any) -> Any:
    """Promises that each group of `values` elements counts up by one."""


@builtin
def maximum(x: Any, y: Any, propagate_nan: Any = None) -> Any:
    """The larger of each pair."""


@builtin
def min(
    input: Any,
    axis: Any = None,
    return_indices: Any = False,
    return_indices_tie_break_left: Any = True,
    keep_dims: Any = False,
) -> Any:
    """The smallest value, ignoring NaN, and on request its index."""


@builtin
def minimum(x: Any, y: Any, propagate_nan: Any = None) -> Any:
    """The smaller of each pair."""


@builtin
def mul(x: Any, y: Any, sanitize_overflow: Any = True) -> Any:
    """`x * y`."""


@builtin
def multiple_of(input: Any, values: Any) -> Any:
    """Promises that each contiguous run starts at a multiple of `values`."""


@builtin
def num_programs(axis: Any) -> Any:
    """The grid's size on one axis."""


@builtin
def pair_uniform_to_normal(u1: Any, u2: Any) -> Any:
    """The Box-Muller transform."""


@builtin
def permute(input: Any, *dims: Any) -> Any:
    """Reorders the axes."""


@builtin
def philox(seed: Any, c0: Any, c1: Any, c2: Any, c3: Any, n_rounds: Any = 10) -> Any:
    """The generator itself, on four counter words."""


@builtin
def philox_impl(c0: Any, c1: Any, c2: Any, c3: Any, k0: Any, k1: Any, n_rounds: Any = 10) -> Any:
    """Like `philox`, with the two key words given."""


@builtin
def program_id(axis: Any) -> Any:
    """This program's index on one axis of the grid."""


@builtin
def rand(seed: Any, offset: Any, n_rounds: Any = 10) -> Any:
    """An f32 in [0, 1) for each offset."""


@builtin
def rand4x(seed: Any, offsets: Any, n_rounds: Any = 10) -> Any:
    """Four blocks like `rand`, for the cost of one."""


@builtin
def randint(seed: Any, offset: Any, n_rounds: Any = 10) -> Any:
    """32 random bits for each offset."""


@builtin
def randint4x(seed: Any, offset: Any, n_rounds: Any = 10) -> Any:
    """Four blocks like `randint`, for the cost of one."""


@builtin
def randn(seed: Any, offset: Any, n_rounds: Any = 10) -> Any:
    """A normally distributed f32 for each offset."""


@builtin
def randn4x(seed: Any, offset: Any, n_rounds: Any = 10) -> Any:
    """Four blocks like `randn`, for the cost of one."""


@builtin
def range(
    arg1: Any,
    arg2: Any = None,
    step: Any = None,
    num_stages: Any = None,
    loop_unroll_factor: Any = None,
    disallow_acc_multi_buffer: Any = False,
    flatten: Any = False,
    warp_specialize: Any = False,
    disable_licm: Any = False,
) -> Any:
    """A run-time loop, like Python's `range`. The hints are ignored."""


@builtin
def ravel(x: Any, can_reorder: Any = False) -> Any:
    """All elements along one axis."""


@builtin
def reduce(input: Any, axis: Any, combine_fn: Any, keep_dims: Any = False) -> Any:
    """Combines a block, or a tuple of blocks, with an associative @jit function or lambda."""


@builtin
def reduce_or(input: Any, axis: Any = None, keep_dims: Any = False) -> Any:
    """Combines with `|`."""


@builtin
def reshape(input: Any, *shape: Any, can_reorder: Any = False) -> Any:
    """The same elements, in row-major order, under another shape."""


@builtin
def rsqrt(x: Any) -> Any:
    """One over the square root."""


@builtin
def sigmoid(x: Any) -> Any:
    """`1 / (1 + exp(-x))`."""


@builtin
def sin(x: Any) -> Any:
    """The sine."""


@builtin
def softmax(x: Any, dim: Any = None, keep_dims: Any = False, ieee_rounding: Any = False) -> Any:
    """The softmax along one axis, by default the first."""


@builtin
def sort(x: Any, dim: Any = None, descending: Any = False) -> Any:
    """Sorts along one axis, by default the last."""


@builtin
def split(a: Any) -> Any:
    """The inverse of `join`."""


@builtin
def sqrt(x: Any) -> Any:
    """The square root, fast and approximate."""


@builtin
def sqrt_rn(x: Any) -> Any:
    """The square root, correctly rounded."""


@builtin
def static_assert(cond: Any, msg: Any = "") -> Any:
    """Stops compilation unless a constexpr condition holds."""


@builtin
def static_print(
    *values: Any, sep: Any = " ", end: Any = "\n", file: Any = None, flush: Any = False
) -> Any:
    """Prints during compilation."""


@builtin
def static_range(arg1: Any, arg2: Any = None, step: Any = None) -> Any:
    """A loop that is unrolled, so that its variable is a constexpr."""


@builtin
def store(
    pointer: Any,
    value: Any,
    mask: Any = None,
    boundary_check: Any = (),
    cache_modifier: Any = "",
    eviction_policy: Any = "",
) -> Any:
    """Writes memory where `mask` is true, converting `value` to the pointer's type."""


@builtin
def store_tensor_descriptor(desc: Any, offsets: Any, value: Any) -> Any:
    """Writes the block at `offsets`, as far as it is inside the array."""


@builtin
def sub(x: Any, y: Any, sanitize_overflow: Any = True) -> Any:
    """`x - y`."""


@builtin
def sum(input: Any, axis: Any = None, keep_dims: Any = False, dtype: Any = None) -> Any:
    """Adds up. 16-bit floats accumulate in f32, and small integers in 32 bits."""


@builtin
def swizzle2d(i: Any, j: Any, size_i: Any, size_j: Any, size_g: Any) -> Any:
    """Renumbers a row-major grid so that it runs down the columns of each `size_g` rows."""


@builtin
def to_tensor(x: Any) -> Any:
    """A number as a run-time value."""


@builtin
def topk(x: Any, k: Any, dim: Any = None) -> Any:
    """The `k` largest values, in descending order."""


@builtin
def trans(input: Any, *dims: Any) -> Any:
    """Like `permute`. Without `dims` it swaps the last two axes."""


@builtin
def uint_to_uniform_float(x: Any) -> Any:
    """Maps random bits to [0, 1)."""


@builtin
def umulhi(x: Any, y: Any) -> Any:
    """The upper half of the full product of two unsigned integers."""


@builtin
def view(input: Any, *shape: Any) -> Any:
    """Like `reshape`."""


@builtin
def where(condition: Any, x: Any, y: Any) -> Any:
    """`x` where the condition holds, and else `y`. Both are evaluated."""


@builtin
def xor_sum(input: Any, axis: Any = None, keep_dims: Any = False) -> Any:
    """Combines with `^`."""


@builtin
def zeros(shape: Any, dtype: Any) -> Any:
    """A block of zeros."""


@builtin
def zeros_like(input: Any) -> Any:
    """Zeros with the shape and type of `input`."""
