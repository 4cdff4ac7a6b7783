# A kernel that calls `gdc_wait` anywhere waits first of all, where the GPU can overlap launches.
# DEFINE: %{compile} = nereid compile %s copy 'x=*f32' 'y=*f32' n=i32 --threads 32
# RUN: %{compile} WAITS=True --emit block | FileCheck %s --check-prefix=BLOCK
# RUN: %{compile} WAITS=True --target sm_90 > %t.ptx && ptxas -arch=sm_90 %t.ptx -o %t.cubin
# RUN: FileCheck %s --check-prefix=EARLY --implicit-check-not=ld.global < %t.ptx
# RUN: %{compile} WAITS=True --target sm_89 | FileCheck %s --implicit-check-not=griddepcontrol
# RUN: %{compile} WAITS=False --target sm_90 | FileCheck %s --implicit-check-not=griddepcontrol

import triton
import triton.language as tl


# BLOCK: func.func @copy{{.*}}nereid.overlaps
# EARLY: griddepcontrol.wait
# EARLY: ld.global.v4
# CHECK: ld.global.nc.v4
@triton.jit
def copy(x, y, n, WAITS: tl.constexpr):
    i = tl.arange(0, 128)
    values = tl.load(x + i)
    if WAITS and n > 0:
        tl.extra.cuda.gdc_wait()
    tl.store(y + i, values)
