# RUN: %each %s | FileCheck %s
import triton
import triton.language as tl


# A loop that can end early is a `while`.
# VALID: search p=*i32 n=i32 STOPS=True
# CHECK-LABEL: func.func @search(
# CHECK-NOT: scf.for
# CHECK: scf.while
# CHECK-NOT: scf.for
# It stays a `for` if no `break` is compiled, and with `continue`.
# VALID: search p=*i32 n=i32 STOPS=False
# CHECK-LABEL: func.func @search(
# CHECK-NOT: scf.while
# CHECK: scf.for
# CHECK: scf.if {{.*}} -> (i32) {
# CHECK-NOT: scf.while
@triton.jit
def search(p, n, STOPS: tl.constexpr):
    total = 0
    for i in range(n):
        x = tl.load(p + i)
        if x == 0:
            continue
        if STOPS and x < 0:
            break
        total += tl.load(p + x)
    tl.store(p, total)


# VALID: unrolled p=*i32
# CHECK-LABEL: func.func @unrolled(
# CHECK-NOT: scf.
# CHECK-COUNT-2: nereid.store
# CHECK-NOT: nereid.store
@triton.jit
def unrolled(p):
    for i in tl.static_range(8):
        if i == 1:
            continue
        if i == 3:
            break
        tl.store(p + i, i)
    else:
        tl.static_assert(False)
