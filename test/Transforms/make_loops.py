# DEFINE: %{loops} = nereid compile %s --target x86-64-v4 --emit thread
# RUN: %{loops} softmax 'x=*f32' 'out=*f32' n=999 | FileCheck %s --check-prefix=SOFTMAX
# RUN: %{loops} shift 'x=*f32' | FileCheck %s --check-prefix=SHIFT
# RUN: %{loops} shared 'x=*i32' 'out=*i32' | FileCheck %s --check-prefix=SHARED
# RUN: %{loops} product 'x=*f32' 'out=*f32' n=999 | FileCheck %s --check-prefix=PRODUCT
# RUN: %{loops} columns 'x=*f32' 'out=*f32' | FileCheck %s --check-prefix=COLUMNS

import triton
import triton.language as tl


# Only the exponentials are worth a slot. The mask is a vector only where it cuts one.
# SOFTMAX: %[[SLOT:.*]] = nereid.host.allocate 4096
# SOFTMAX-NOT: allocate
# SOFTMAX: scf.for
# SOFTMAX: scf.if
# SOFTMAX: nereid.host.load %{{[0-9]+}} : i64 -> vector<32xf32>
# SOFTMAX: else
# SOFTMAX: nereid.host.load %{{[0-9]+}} if
# SOFTMAX: arith.maxsi {{.*}} : vector<32xi32>
# SOFTMAX: scf.for
# SOFTMAX: math.exp
# SOFTMAX: nereid.host.store %{{[0-9]+}} in %[[SLOT]]
# SOFTMAX: scf.for
# SOFTMAX-NOT: math.exp
# SOFTMAX: nereid.host.load %{{[0-9]+}} in %[[SLOT]]
@triton.jit
def softmax(x, out, n):
    at = tl.arange(0, 1024)
    tl.store(out + at, tl.softmax(tl.load(x + at, at < n, float("-inf"))), at < n)


# What the kernel may write is loaded whole before the store begins.
# SHIFT: scf.for
# SHIFT: nereid.host.store %{{[0-9]+}} in %[[SLOT:[0-9]+]]
# SHIFT: scf.for
# SHIFT: nereid.host.load %{{[0-9]+}} in %[[SLOT]]
@triton.jit
def shift(x):
    at = tl.arange(0, 1024)
    tl.store(x + at + 1, tl.load(x + at))


# So is what others may write, since a second reading could differ.
# SHARED: nereid.thread.fence program
# SHARED: scf.for
# SHARED: nereid.host.store %{{[0-9]+}} in
# SHARED-NOT: nereid.host.load %{{[0-9]+}} :
@triton.jit
def shared(x, out):
    at = tl.arange(0, 1024)
    flags = tl.load(x + at, cache_modifier=".cg")
    if tl.min(flags) > 0:
        tl.store(out + at, flags)


# The sum has one slot and the operand another. Four rows of the sum stay in registers.
# PRODUCT-COUNT-2: nereid.host.allocate 65536
# PRODUCT-NOT: allocate
# PRODUCT: scf.for {{.*}} -> (vector<64xf32>, vector<64xf32>, vector<64xf32>, vector<64xf32>)
@triton.jit
def product(x, out, n):
    at = tl.arange(0, 128)[:, None] * 128 + tl.arange(0, 128)[None, :]
    total = tl.zeros((128, 128), tl.float32)
    for step in range(n):
        operand = tl.load(x + step + at)
        total = tl.dot(operand, operand, total * 0.5)
    tl.store(out + at, total)


# COLUMNS: nereid.host.load %{{[0-9]+}} : vector<32xi64> -> vector<32xf32>
# COLUMNS: nereid.host.store %{{[0-9]+}}, %{{[0-9]+}} : i64, vector<32xf32>
@triton.jit
def columns(x, out):
    at = tl.arange(0, 1024)
    tl.store(out + at, tl.load(x + 3 * at))
