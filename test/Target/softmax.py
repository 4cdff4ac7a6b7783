# The PTX of a softmax under each kind of team. ptxas assembles all of it.
# RUN: nereid compile %s softmax 'x=*bf16' 'y=*bf16' n=32 BLOCK=32 --threads 2 > %t.ptx
# RUN: ptxas -arch=sm_90 %t.ptx -o %t.cubin
# RUN: FileCheck %s --check-prefix=PACKED --implicit-check-not=bar. < %t.ptx
# RUN: nereid compile %s softmax 'x=*f32' 'y=*f32' n=3000 BLOCK=4096 --threads 256 > %t.ptx
# RUN: ptxas -arch=sm_90 %t.ptx -o %t.cubin
# RUN: FileCheck %s --check-prefix=WARPS --implicit-check-not=ld.global \
# RUN:   --implicit-check-not=div. < %t.ptx
# RUN: nereid compile %s softmax 'x=*f32' 'y=*f32' n=131072 BLOCK=131072 --threads 4096 > %t.ptx
# RUN: ptxas -arch=sm_90 %t.ptx -o %t.cubin
# RUN: FileCheck %s --check-prefix=CLUSTER --implicit-check-not=barrier.cluster < %t.ptx
# RUN: not nereid compile %s softmax 'x=*f32' 'y=*f32' n=8 BLOCK=8 --threads 4096 \
# RUN:   --target sm_80 2>&1 | FileCheck %s --check-prefix=OLD

import triton
import triton.language as tl

# PACKED: .reqntid 128
# PACKED-COUNT-2: ld.global.nc.v4.b32
# PACKED-COUNT-2: shfl.sync.bfly
# PACKED: cvt.rn.bf16x2.f32
# PACKED: st.global.v4.b32

# Two accesses are always on, the third is predicated, and the fourth is gone.
# WARPS-COUNT-2: {{^[^@]*}}ld.global.nc.v4.b32
# WARPS: @%p{{[0-9]+}} ld.global.nc.v4.b32
# WARPS: bar.sync
# WARPS: ex2.approx.ftz.f32
# WARPS: bar.sync
# WARPS: rcp.approx
# WARPS-NOT: rcp.approx

# CLUSTER: .reqnctapercluster 16
# CLUSTER: barrier.cluster.arrive.relaxed
# CLUSTER-COUNT-8: ld.global.nc.v4.b32
# CLUSTER: barrier.cluster.wait
# CLUSTER: st.async
# CLUSTER: mbarrier.try_wait
# CLUSTER: st.async
# CLUSTER: mbarrier.try_wait

# OLD: needs sm_90 or later


@triton.jit
def softmax(x, y, n: tl.constexpr, BLOCK: tl.constexpr):
    i = tl.arange(0, BLOCK)
    at = tl.program_id(0).to(tl.int64) * n + i
    values = tl.load(x + at, mask=i < n, other=float("-inf")).to(tl.float32)
    weights = tl.exp(values - tl.max(values))
    tl.store(y + at, weights / tl.sum(weights), mask=i < n)
