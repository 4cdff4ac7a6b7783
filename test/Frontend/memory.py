# RUN: %each %s | FileCheck %s
import triton
import triton.language as tl


# VALID: masks p=*f16 n=i32
# CHECK-LABEL: func.func @masks(
@triton.jit
def masks(p, n):
    i = tl.arange(0, 64)
    # CHECK: %[[OTHER:.*]] = arith.constant dense<0xFC00> : tensor<64xf16>
    # CHECK: %[[MASK:.*]] = arith.cmpi slt
    # CHECK: nereid.load %{{.*}} if %[[MASK]] else %[[OTHER]] cache cg evict first :
    x = tl.load(p + i, i < n, -float("inf"), cache_modifier=".cg", eviction_policy="evict_first")
    # CHECK: nereid.store %{{.*}} if %[[MASK]] cache cs :
    tl.store(p + i, x, mask=i < n, cache_modifier=".cs")


# VALID: bools p=*bool
# CHECK-LABEL: func.func @bools(
@triton.jit
def bools(p):
    # CHECK: nereid.load %{{.*}} volatile : !nereid.ptr<i1>
    tl.store(p, not tl.load(p, volatile=True))


# VALID: atomics f=*f32 u=*u32 i=*i64
# CHECK-LABEL: func.func @atomics(
@triton.jit
def atomics(f, u, i):
    # CHECK: nereid.atomic add acq_rel device
    tl.atomic_add(f, 1)
    # CHECK: nereid.atomic max relaxed program %{{.*}} : !nereid.ptr<f32>
    tl.atomic_max(f, 1, sem="relaxed", scope="cta")
    # CHECK: nereid.atomic umin release system
    u.atomic_min(1, sem="release", scope="sys")
    # CHECK: nereid.atomic cas acquire device %{{.*}}, %c1_i64 expect %c0_i64
    tl.atomic_cas(i, 0, 1, sem="acquire")
    # CHECK: nereid.barrier
    tl.debug_barrier()


# VALID: hints p=*f32 n=i32
# CHECK-LABEL: func.func @hints(
@triton.jit
def hints(p, n):
    # CHECK: nereid.hint %{{.*}} {divisibility = array<i64: 8>} : i32
    start = tl.multiple_of(n, 24)
    tl.assume(n > 0)
    # CHECK: nereid.hint %{{.*}} {contiguity = array<i64: 16>} : tensor<16xi32>
    tl.store(p + tl.max_contiguous((start + tl.arange(0, 16)) % n, 16), 0)


# VALID: debugging n=i32 u=u32
# CHECK-LABEL: func.func @debugging(
@triton.jit
def debugging(n, u):
    # CHECK: nereid.assert %{{.*}}, "n is positive"
    tl.device_assert(n > 0, "n is positive")
    # CHECK: nereid.assert %{{.*}}, "at most 8"
    assert n <= 8, f"at most {2**3}"
    # CHECK: nereid.print "u: " unsigned hex
    tl.device_print("u", u, hex=True)
