# DEFINE: %{args} =
# DEFINE: %{stage} = nereid compile %s --emit block %{args} \
# DEFINE:   | nereid-opt --nereid-assign-layouts --nereid-stage-operands | FileCheck %s --check-prefix
# REDEFINE: %{args} = loaded 'a=*f16' 'c=*f32' stride=64 n=64 OTHER=0.0
# RUN: %{stage}=COPIED --implicit-check-not=nereid.load --implicit-check-not=nereid.transpose
# REDEFINE: %{args} = loaded 'a=*f16' 'c=*f32' stride=64 n=i32 OTHER=0.0
# RUN: %{stage}=COPIED
# REDEFINE: %{args} = loaded 'a=*f16' 'c=*f32' stride=i32 n=64 OTHER=0.0
# RUN: %{stage}=WRITTEN
# REDEFINE: %{args} = loaded 'a=*f16' 'c=*f32' stride=64 n=64 OTHER=1.0
# RUN: %{stage}=WRITTEN
# REDEFINE: %{args} = loaded 'a=*f16' 'c=*f32' stride=64 n=64 OTHER=-0.0
# RUN: %{stage}=WRITTEN
# REDEFINE: %{args} = reused 'a=*f16' 'c=*f32'
# RUN: %{stage}=REUSED --implicit-check-not=convert_layout
# REDEFINE: %{args} = packed 'a=*u8' 'c=*f32'
# RUN: %{stage}=PACKED --implicit-check-not=convert_layout
# REDEFINE: %{args} = small 'a=*f32' K=8 PRECISION=tf32
# RUN: %{stage}=UNITS
# REDEFINE: %{args} = small 'a=*f32' K=4 PRECISION=tf32
# RUN: %{stage}=FMA
# REDEFINE: %{args} = small 'a=*f32' K=8 PRECISION=ieee
# RUN: %{stage}=FMA

import triton
import triton.language as tl


@triton.jit
def places(ROWS: tl.constexpr, COLUMNS: tl.constexpr, stride):
    return tl.arange(0, ROWS)[:, None] * stride + tl.arange(0, COLUMNS)[None, :]


# Rows of 128 bytes get the swizzle that spreads 8 rows over all banks.
# COPIED: %[[TILE:.*]] = nereid.tile.allocate : {{.*}} [2, 4, 8, 16, 32, 64, 144, 288, 576, 1024, 2048]>
# COPIED: nereid.tile.copy %{{.*}} to %[[TILE]] if %{{.*}} bytes 16
# COPIED: %[[VIEW:.*]] = nereid.tile.view %[[TILE]] {{.*}} [144, 288, 576, 1024, 2048, 2, 4, 8, 16, 32, 64]>
# COPIED: nereid.tile.dot %[[TILE]], %[[VIEW]],
# WRITTEN: %[[X:.*]] = nereid.load
# WRITTEN: nereid.tile.write %[[X]]
@triton.jit
def loaded(a, c, stride, n, OTHER: tl.constexpr):
    x = tl.load(a + places(32, 64, stride), tl.arange(0, 64)[None, :] < n, OTHER)
    tl.store(c + places(32, 32, 32), tl.dot(x, x.T))


# REUSED: nereid.tile.copy %{{.*}} to %[[TILE:[0-9]+]] bytes 16
# REUSED: nereid.tile.read %[[TILE]] {{.*}} #nereid.layout<[1, 2, 6, 7, 8, 10, 5]>>
@triton.jit
def reused(a, c):
    x = tl.load(a + places(64, 64, 64))
    tl.store(c + places(64, 64, 64), tl.dot(x, x) * x)


# Each thread loads 16 bytes, and unpacks them itself.
# PACKED: nereid.load {{.*}} #nereid.layout<[4, 5, 6, 7, 8, 9, 10]>>
@triton.jit
def packed(a, c):
    pairs = tl.load(a + places(64, 32, 32))
    x = tl.interleave(pairs & 15, pairs >> 4).to(tl.float16)
    tl.store(c + places(64, 64, 64), tl.dot(x, x))


# UNITS: nereid.tile.dot {{.*}} on_units
# FMA: nereid.tile.dot
# FMA-NOT: on_units
@triton.jit
def small(a, K: tl.constexpr, PRECISION: tl.constexpr):
    x = tl.load(a + places(2, K, K))
    tl.store(a + places(2, 2, 2), tl.dot(x, x.T, input_precision=PRECISION))
