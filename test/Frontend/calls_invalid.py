# RUN: %each %s | FileCheck %s
import torch
import triton
import triton.language as tl

DEVICE = torch.device("cuda")


def host(x):
    return x


@triton.jit
def helper(x, y=1):
    return x + missing


@triton.jit
def reads_memory(a, b):
    return a + tl.load(b.to(tl.pointer_type(tl.int32)))


# INVALID: in_a_helper
@triton.jit
def in_a_helper():
    # CHECK: calls_invalid.py:15:16: error: name 'missing' is not defined
    # CHECK-NEXT: {{^}}    return x + missing{{$}}
    # CHECK-NEXT: {{^}}               ^{{$}}
    # CHECK-NEXT: calls_invalid.py:[[@LINE+1]]:5: note: in this call of 'helper'
    helper(1)


# INVALID: in_the_prelude
@triton.jit
def in_the_prelude():
    # CHECK: :[[@LINE+1]]:5: error: in tl.cat: static assertion failed: the blocks must be 1-D and of one size
    tl.cat(tl.arange(0, 2), tl.arange(0, 4))


# INVALID: too_many
@triton.jit
def too_many():
    # CHECK: :[[@LINE+1]]:5: error: helper takes at most 2 positional arguments, and got 3
    helper(1, 2, 3)


# INVALID: too_few
@triton.jit
def too_few():
    # CHECK: :[[@LINE+1]]:5: error: tl.arange needs an argument for 'end'
    tl.arange(0)


# INVALID: twice
@triton.jit
def twice():
    # CHECK: :[[@LINE+1]]:5: error: helper got two values for 'x'
    helper(1, x=2)


# INVALID: unknown_keyword p=*f32
@triton.jit
def unknown_keyword(p):
    # CHECK: :[[@LINE+1]]:5: error: tl.load has no parameter 'masks'
    tl.load(p, masks=True)


# INVALID: unknown_builtin
@triton.jit
def unknown_builtin():
    # CHECK: :[[@LINE+1]]:5: error: the module tl has no attribute 'lood'
    tl.lood


# INVALID: host_function
@triton.jit
def host_function():
    # CHECK: :[[@LINE+1]]:5: error: a kernel can't call 'host', which has no @jit decorator
    host(1)


# INVALID: host_value
@triton.jit
def host_value():
    # CHECK: :[[@LINE+1]]:5: error: the value of 'DEVICE' isn't known at compile time
    DEVICE
    # CHECK: calls_invalid.py:6:10: note: 'torch' is outside the language, and only Python could import it


# INVALID: impure_combiner
@triton.jit
def impure_combiner():
    # CHECK: :[[@LINE+1]]:5: error: a combiner must work on scalars alone, and can't access memory or print
    tl.reduce(tl.arange(0, 4), 0, reads_memory)


# INVALID: unpacking
@triton.jit
def unpacking():
    # CHECK: :[[@LINE+1]]:5: error: can't unpack 3 values into 2 targets
    a, b = 1, 2, 3


# INVALID: unknowable_attribute
@triton.jit
def unknowable_attribute():
    # CHECK: :[[@LINE+1]]:5: error: hasattr can't tell whether the integer 3 has 'real'
    hasattr(3, "real")


# INVALID: case_beyond_ascii
@triton.jit
def case_beyond_ascii():
    # CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: str.upper is supported only on ASCII text
    "é".upper()


# INVALID: affix_of_another_type
@triton.jit
def affix_of_another_type():
    # CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: 'prefix' of str.startswith must be a string or a tuple of strings, not the integer 1
    "a".startswith(("b", 1))
