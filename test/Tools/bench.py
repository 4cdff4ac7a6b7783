# RUN: nereid-demo --device cpu | FileCheck %s --check-prefix=DEMO
# DEMO: softmax of 256 x 1000
# DEMO: warps  mapping
# DEMO: Second launch: 0 compiled, 0 tuned (a cache hit)
# DEMO: The results match
# DEMO: lookup of 4096 rows
# DEMO: The results match
# DEMO: matrix product of 500 x 500
# DEMO: ROWS
# DEMO: Second launch: 0 compiled, 0 tuned (a cache hit)
# DEMO: The results match

# DEFINE: %{bench} = nereid-bench --device cpu --megabytes 1 --runs 1
# RUN: %{bench} --only 'bf16/32$|lookup|launch|compile' | FileCheck %s
# CHECK: copy of 1 MiB
# CHECK-NEXT: softmax/bf16/32 {{.*}}% of copy
# CHECK-NEXT: lookup/f32/64 {{.*}}% of copy
# CHECK-NEXT: launch skipped: it needs a GPU
# CHECK-NEXT: compile {{.*}} ms

# A wrong result is no result.
# RUN: not %{bench} --only 'f32/32$' --softmax %s:naive | FileCheck %s --check-prefix=WRONG
# WRONG: softmax/f32/32 FAILED: wrong result at row 0

import triton
import triton.language as tl


@triton.jit
def naive(x, out, WIDTH: tl.constexpr, BLOCK: tl.constexpr):
    i = tl.program_id(0) * WIDTH + tl.arange(0, BLOCK)
    weights = tl.exp(tl.load(x + i))
    tl.store(out + i, weights / tl.sum(weights, 0))
