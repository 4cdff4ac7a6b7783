# DEFINE: %{layout} = nereid compile %s --threads 128 --target sm_80 --emit layout
# DEFINE: %{check} = FileCheck %s --implicit-check-not=convert_layout --check-prefix
# RUN: %{layout} single 'a=*f16' 'c=*f32' | %{check}=WIDE
# RUN: %{layout} single 'a=*f16' 'c=*f16' | %{check}=NARROW
# RUN: %{layout} chained 'a=*f16' 'c=*f32' | %{check}=CHAINED
# RUN: %{layout} chained 'a=*f32' 'c=*f32' | %{check}=CHAINED

import triton
import triton.language as tl


@triton.jit
def places(ROWS: tl.constexpr, COLUMNS: tl.constexpr, stride):
    return tl.arange(0, ROWS)[:, None] * stride + tl.arange(0, COLUMNS)[None, :]


# Four warps take a quarter each. A fragment of f32 fills whole sectors, so it is stored as it is.
# WIDE: on_units {{.*}} -> tensor<64x64xf32, #nereid.layout<[1, 2, 6, 7, 8, 10, 5]>>
# One of f16 doesn't, and is converted once it is narrow.
# NARROW: convert_layout {{.*}} to tensor<64x64xf16, #nereid.layout<[3, 4, 5, 6, 7, 8, 9]>>
@triton.jit
def single(a, c):
    x = tl.load(a + places(64, 64, 64))
    tl.store(c + places(64, 64, 64), tl.dot(x, x))


# Each warp has whole rows, which stay in its registers.
# CHAINED: tile.dot {{.*}} -> tensor<64x64xf32, #nereid.layout<[1, 2, 6, 7, 8, 10, 11]>>
# CHAINED-NOT: tile.write
# CHAINED: tile.dot {{.*}} on_units : tensor<64x64xf{{..}}, #nereid.layout<[1, 2, 6, 7, 8, 10, 11]>>,
@triton.jit
def chained(a, c):
    x = tl.load(a + places(64, 64, 64))
    tl.store(c + places(64, 64, 64), tl.dot(tl.dot(x, x).to(x.dtype), x))
