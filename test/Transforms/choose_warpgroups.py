# DEFINE: %{layout} = nereid compile %s once 'c=*f32' --emit layout
# DEFINE: %{group} = FileCheck %s --check-prefix=GROUP
# DEFINE: %{warp} = FileCheck %s --check-prefix=WARP --implicit-check-not=in_warpgroups
# RUN: %{layout} 'a=*f16' | %{group}
# RUN: %{layout} 'a=*f16' WITH=rows_of_k | %{group}
# RUN: %{layout} 'a=*f32' | %{group}
# RUN: %{layout} 'a=*f32' WITH=rows_of_k | %{warp}
# RUN: %{layout} 'a=*f16' WITH=print | %{warp}
# RUN: %{layout} 'a=*f16' M=32 | %{warp}
# RUN: %{layout} 'a=*f16' --threads 64 | %{warp}
# RUN: %{layout} 'a=*f16' --target sm_100 | %{warp}

import triton
import triton.language as tl


@triton.jit
def places(ROWS: tl.constexpr, COLUMNS: tl.constexpr, stride):
    return tl.arange(0, ROWS)[:, None] * stride + tl.arange(0, COLUMNS)[None, :]


# Four warps have 16 rows each, and all columns.
# GROUP: nereid.thread.publish
# GROUP: in_warpgroups {{.*}} -> tensor<64x64xf32, #nereid.layout<[1, 2, 6, 7, 8, 10, 11]>>
# GROUP-NEXT: nereid.thread.finish but 0
# WARP: on_units
@triton.jit
def once(a, c, M: tl.constexpr = 64, WITH: tl.constexpr = ""):
    x, y = tl.load(a + places(M, 64, 64)), tl.load(a + 4096 + places(64, 64, 64))
    if WITH == "print":
        tl.device_print("here")
    tl.store(c + places(M, 64, 64), tl.dot(x, y if WITH == "rows_of_k" else y.T))
