# RUN: %each %s | FileCheck %s
import triton
import triton.language as tl


# INVALID: not_a_pointer n=i32
@triton.jit
def not_a_pointer(n):
    # CHECK: :[[@LINE+1]]:5: error: 'pointer' of tl.load must be a pointer, not a run-time i32
    tl.load(n)


# INVALID: integer_mask p=*f32 n=i32
@triton.jit
def integer_mask(p, n):
    # CHECK: :[[@LINE+1]]:5: error: 'mask' of tl.load must be a bool or a block of bools, not a run-time i32
    tl.load(p, n)


# INVALID: other_alone p=*f32
@triton.jit
def other_alone(p):
    # CHECK: :[[@LINE+1]]:5: error: 'other' of tl.load must be None when there is no mask, not the integer 1
    tl.load(p, other=1)


# INVALID: block_through_scalar p=*i32
@triton.jit
def block_through_scalar(p):
    # CHECK: :[[@LINE+1]]:5: error: 'value' of tl.store must be a scalar, like the pointer, not a block i32[4]
    tl.store(p, tl.arange(0, 4))


# INVALID: cache p=*f32
@triton.jit
def cache(p):
    # CHECK: :[[@LINE+1]]:5: error: 'cache_modifier' of tl.store must be one of '.wb', '.cg', '.cs', '.wt', not the string '.ca'
    tl.store(p, 0, cache_modifier=".ca")


# INVALID: narrow_atomic p=*f16
@triton.jit
def narrow_atomic(p):
    # CHECK: :[[@LINE+1]]:5: error: tl.atomic_max doesn't work on elements of type f16
    tl.atomic_max(p, 0)


# INVALID: block_pointer_rank p=*f32
@triton.jit
def block_pointer_rank(p):
    # CHECK: :[[@LINE+1]]:5: error: 'strides' of tl.make_block_ptr must be of length 2, the block's rank, not a tuple of length 1
    tl.make_block_ptr(p, (8, 8), (8,), (0, 0), (4, 4), (1, 0))
