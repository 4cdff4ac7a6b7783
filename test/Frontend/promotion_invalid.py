# RUN: %each %s | FileCheck %s
import triton
import triton.language as tl
from triton.language.extra import libdevice


# INVALID: literal_too_large p=*u8
@triton.jit
def literal_too_large(p):
    # CHECK: :[[@LINE+1]]:16: error: the integer 256 doesn't fit in u8, the type of the other operand
    tl.load(p) + 256


# INVALID: mixed_signs a=i32 b=u32
@triton.jit
def mixed_signs(a, b):
    # CHECK: :[[@LINE+1]]:7: error: '//' can't be applied to a run-time i32 and a run-time u32, as only one is signed; cast one of them
    a // b


# INVALID: float_bits x=f32
@triton.jit
def float_bits(x):
    # CHECK: :[[@LINE+1]]:7: error: '&' can't be applied to a run-time f32 and the integer 1; it takes integers
    x & 1


# INVALID: float_offset p=*f32
@triton.jit
def float_offset(p):
    # CHECK: :[[@LINE+1]]:7: error: '+' can't be applied to a run-time *f32 and the float 0.5
    p + 0.5


# INVALID: power x=*f32
@triton.jit
def power(x):
    # CHECK: :[[@LINE+1]]:6: error: '**' can't be applied to a run-time *f32 and the integer 2
    x**2


# INVALID: none_operand p=None
@triton.jit
def none_operand(p):
    # CHECK: :[[@LINE+1]]:7: error: '+' can't be applied to None and a run-time i32
    p + tl.program_id(0)


# INVALID: bitcast x=f32
@triton.jit
def bitcast(x):
    # CHECK: :[[@LINE+1]]:5: error: can't bitcast f32 to i64, whose size is different
    x.to(tl.int64, bitcast=True)


# INVALID: rounding x=f32
@triton.jit
def rounding(x):
    # CHECK: :[[@LINE+1]]:5: error: a rounding mode applies only to a cast to a narrower float, not from f32 to f64
    x.to(tl.float64, "rtz")


# INVALID: other_fp8 x=f32
@triton.jit
def other_fp8(x):
    # CHECK: :[[@LINE+1]]:5: error: tl.float8e4b8 isn't supported
    x.to(tl.float8e4b8)


# INVALID: integer_exp n=i32
@triton.jit
def integer_exp(n):
    # CHECK: :[[@LINE+1]]:5: error: 'x' of tl.exp must be a float, not a run-time i32
    tl.exp(n)


# INVALID: overload n=i32
@triton.jit
def overload(n):
    # CHECK: :[[@LINE+1]]:5: error: libdevice.tanh takes (f32) or (f64), not (i32)
    libdevice.tanh(n)


# INVALID: shapes
@triton.jit
def shapes():
    # CHECK: :[[@LINE+1]]:21: error: the shapes [4] and [8] can't be broadcast together
    tl.arange(0, 4) + tl.arange(0, 8)


# INVALID: odd_size
@triton.jit
def odd_size():
    # CHECK: :[[@LINE+1]]:5: error: each size of a block must be a power of two, and 100 isn't
    tl.arange(0, 100)


# INVALID: run_time_size n=i32
@triton.jit
def run_time_size(n):
    # CHECK: :[[@LINE+1]]:5: error: 'end' of tl.arange must be a constexpr integer, not a run-time i32
    tl.arange(0, n)


# INVALID: reshape
@triton.jit
def reshape():
    # CHECK: :[[@LINE+1]]:5: error: the shape [8] can't be reshaped to [2, 2], which has another number of elements
    tl.arange(0, 8).reshape(2, 2)


# INVALID: permute
@triton.jit
def permute():
    # CHECK: :[[@LINE+1]]:5: error: [0, 0] isn't a permutation of the axes of a block i8[2, 4]
    tl.zeros((2, 4), tl.int8).permute(0, 0)


# INVALID: axis
@triton.jit
def axis():
    # CHECK: :[[@LINE+1]]:5: error: in tl.sum: 'axis' of tl.reduce must be from -1 to 0, not the integer 1
    tl.sum(tl.arange(0, 8), axis=1)


# INVALID: sort_axis
@triton.jit
def sort_axis():
    # CHECK: :[[@LINE+2]]:5: error: in tl.sort: static assertion failed: there is no axis 2 in a block of rank 1
    # CHECK-NOT: note:
    tl.sort(tl.arange(0, 8), 2)
