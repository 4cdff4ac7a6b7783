# RUN: %each %s | FileCheck %s
import triton
import triton.language as tl


# VALID: dead_arm p=*i32 FLAG=False
# CHECK-LABEL: func.func @dead_arm(
@triton.jit
def dead_arm(p, FLAG: tl.constexpr):
    if FLAG:
        tl.dot(undefined, lambda x: x)
        with undefined:
            raise ValueError("never checked")
    # CHECK-NOT: scf.if
    # CHECK: nereid.store
    tl.store(p, 1)


# VALID: only_the_taken_arm p=*i32 n=i32
# CHECK-LABEL: func.func @only_the_taken_arm(
@triton.jit
def only_the_taken_arm(p, n):
    # CHECK: scf.if %{{.*}} -> (i32) {
    # CHECK-NEXT: nereid.load
    tl.store(p, tl.load(p) if n > 0 else 0)


# VALID: early_return p=*i32 n=i32
# CHECK-LABEL: func.func @early_return(
@triton.jit
def early_return(p, n):
    # CHECK: scf.if
    # CHECK: nereid.store
    # CHECK-NEXT: }
    # CHECK-NEXT: return
    if tl.program_id(0) >= n:
        return
    tl.store(p, 1)


# VALID: carried p=*f32 n=i32
# CHECK-LABEL: func.func @carried(
@triton.jit
def carried(p, n):
    total, unchanged = 0.0, 1.0
    # CHECK: scf.for %{{.*}} = %c0_i32 to %{{.*}} step %c4_i32 iter_args(%{{[^ ]*}} = %{{[^ ]*}}) -> (f32) : i32
    for i in tl.range(0, n, 4, num_stages=2):
        total += tl.load(p + i) * unchanged
    tl.store(p, total)


# VALID: unrolled p=*i32
# CHECK-LABEL: func.func @unrolled(
@triton.jit
def unrolled(p):
    # CHECK-NOT: scf.for
    # CHECK-COUNT-3: nereid.store
    for i in tl.static_range(4, -1, -2):
        tl.store(p + tl.arange(0, 1 << i), i)


# VALID: polling p=*i32
# CHECK-LABEL: func.func @polling(
@triton.jit
def polling(p):
    # CHECK: scf.while
    # CHECK: nereid.atomic cas
    # CHECK: scf.condition
    while tl.atomic_cas(p, 0, 1) != 0:
        pass
