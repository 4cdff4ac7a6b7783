# DEFINE: %{layout} = nereid compile %s steps 'a=*f16' 'c=*f32' n=i32 --emit layout
# RUN: %{layout} WITH=diagonal | FileCheck %s --check-prefix=SKIPS
# RUN: %{layout} WITH=fixed | FileCheck %s --check-prefix=STAYS
# RUN: %{layout} WITH=stripes | FileCheck %s --check-prefix=STAYS
# RUN: %{layout} WITH=diagonal --threads 512 | FileCheck %s --check-prefix=STAYS

import triton
import triton.language as tl


@triton.jit
def places(ROWS: tl.constexpr, COLUMNS: tl.constexpr, stride):
    return tl.arange(0, ROWS)[:, None] * stride + tl.arange(0, COLUMNS)[None, :]


# SKIPS: nereid.tile.dot
# SKIPS-NOT: arith.cmpi {{.*}} tensor
# SKIPS: scf.if %{{.*}} -> (tensor<64x64xf32
# SKIPS-NEXT: scf.yield
# SKIPS-NEXT: } else {
# SKIPS: arith.select {{.*}} tensor
# STAYS-NOT: scf.if %{{.*}} -> (tensor<64x64xf32
# STAYS: arith.select {{.*}} tensor<64x64xf32
@triton.jit
def steps(a, c, n, WITH: tl.constexpr):
    rows, total = tl.program_id(0) * 64 + tl.arange(0, 64)[:, None], tl.zeros((64, 64), tl.float32)
    for step in range(n):
        x = tl.load(a + step * 4096 + places(64, 64, 64))
        columns = (0 if WITH == "fixed" else step * 64) + tl.arange(0, 64)[None, :]
        sees = columns % 3 < rows if WITH == "stripes" else (columns <= rows) & (n > columns)
        total += tl.exp(tl.where(sees, tl.dot(x, x), -float("inf")))
    tl.store(c + places(64, 64, 64), total)
