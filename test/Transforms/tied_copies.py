# DEFINE: %{layout} = nereid compile %s scaled 'a=*f16' 'ids=*i32' 'scales=*f32' 'c=*f32' n=i32 \
# DEFINE:   --emit layout --threads 128 --stages 3 --target sm_80
# RUN: %{layout} ROWS=64 WRITES=False | FileCheck %s --check-prefix=MANY
# RUN: %{layout} ROWS=16 WRITES=False | FileCheck %s --check-prefix=FEW
# RUN: %{layout} ROWS=64 WRITES=True | FileCheck %s --check-prefix=ONCE

import triton
import triton.language as tl


# The ids are loaded once more, so that each thread copies one scale, and nothing converts them.
# MANY-COUNT-2: nereid.load {{.*}} tensor<64x!nereid.ptr<i32>
# MANY: nereid.tile.copy {{.*}} tensor<64x!nereid.ptr<f32>, #nereid.layout<[0, 1, 2, 3, 4, 5, -1]>>
# FEW: nereid.tile.copy {{.*}} tensor<16x!nereid.ptr<f32>, #nereid.layout<[0, 1, 2, 3, -1, -1, -1]>>
# FEW: scf.for
# FEW-NOT: nereid.convert_layout
# FEW: scf.yield {{.*}} tensor<16x128xf32
# ONCE: nereid.load {{.*}} tensor<64x!nereid.ptr<i32>
# ONCE-NOT: nereid.load {{.*}} tensor<64x!nereid.ptr<i32>
@triton.jit
def scaled(a, ids, scales, c, n, ROWS: tl.constexpr, WRITES: tl.constexpr):
    rows, inner, columns = tl.load(ids + tl.arange(0, ROWS)), tl.arange(0, 32), tl.arange(0, 128)
    if WRITES:
        tl.store(ids, 0)
    total = tl.zeros((ROWS, 128), tl.float32)
    for step in range(n):
        x = tl.load(a + step * 4096 + rows[:, None] * 32 + inner[None, :])
        y = tl.load(a + step * 4096 + inner[:, None] * 128 + columns[None, :])
        total += tl.dot(x, y) * tl.load(scales + rows * n + step)[:, None]
    tl.store(c + rows[:, None] * 128 + columns[None, :], total)
