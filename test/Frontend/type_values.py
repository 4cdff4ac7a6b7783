# A file's kernels get types as Python's do: from annotations, defaults and configs.
# RUN: rm -rf %t && env NEREID_CACHE_DIR=%t nereid compile %s \
# RUN:   kernel 'plain=*f32' 'aliased=*f32' 'optional=*i8' 2>&1 | FileCheck %s
# CHECK: pointer<fp32> const_pointer<fp32> const_pointer<int8>
# CHECK: const_pointer<int8> 3 <['4'], bf16> triton.language.float8e4b8

import triton
import triton.language as tl

READ_ONLY = tl.const
BYTES = tl.pointer_type(tl.int8, 3, True)


@triton.autotune([triton.Config({"POINTER": BYTES, "ROW": tl.block_type(tl.bfloat16, [4])})], [])
@triton.jit
def kernel(
    plain,
    aliased: READ_ONLY,
    optional: tl.const | None,
    POINTER: tl.constexpr,
    ROW: tl.constexpr,
    SMALL: tl.constexpr = tl.float8e4b8,
):
    tl.static_print(plain.dtype, aliased.dtype, optional.dtype)
    tl.static_print(POINTER, POINTER.address_space, ROW, f"{SMALL!r}")
