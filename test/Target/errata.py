# RUN: nereid compile %s least 'x=*i32' | FileCheck %s
import triton
import triton.language as tl


# ptxas would drop the negation.
# CHECK: neg.s32 [[NEGATED:%r[0-9]+]]
# CHECK: prmt.b32 [[HIDDEN:%r[0-9]+]], [[NEGATED]], [[NEGATED]], 0x3210
# CHECK: min.s32 {{.*}}[[HIDDEN]]
@triton.jit
def least(x):
    tl.store(x, tl.minimum(tl.minimum(tl.load(x), -tl.load(x + 1)), tl.load(x + 2)))
