# Each target has its own limits on shared memory and on clusters.
# DEFINE: %{bins} = nereid compile %s bins 'x=*i32' --threads 1024
# RUN: %{bins} BINS=32768 --target sm_100 | FileCheck %s --check-prefix=PTX -DSM=100 -DVERSION=8.6
# RUN: not %{bins} BINS=32768 --target sm_120 2>&1 | FileCheck %s --check-prefix=SHARED
# RUN: %{bins} BINS=16384 --target sm_120 | FileCheck %s --check-prefix=PTX -DSM=120 -DVERSION=8.7
# PTX: .version [[VERSION]]
# PTX-NEXT: .target sm_[[SM]]
# SHARED: needs 131072 bytes of shared memory with 1024 threads, and the limit is 101376

# DEFINE: %{softmax} = nereid compile %kernels/softmax.py softmax 'x=*f32' 'out=*f32' \
# DEFINE:   WIDTH=131072 BLOCK=131072
# RUN: %{softmax} --target sm_100 > %t.ptx && ptxas -arch=sm_100 %t.ptx -o %t.cubin
# RUN: FileCheck %s --check-prefix=CLUSTER -DSIZE=16 < %t.ptx
# RUN: %{softmax} --target sm_120 > %t.ptx && ptxas -arch=sm_120 %t.ptx -o %t.cubin
# RUN: FileCheck %s --check-prefix=CLUSTER -DSIZE=8 < %t.ptx
# RUN: not %{softmax} --target sm_120 --threads 16384 2>&1 | FileCheck %s --check-prefix=TEAM
# CLUSTER: .reqnctapercluster [[SIZE]], 1, 1
# TEAM: a cluster of 16 thread blocks, and sm_120 allows 8

import triton
import triton.language as tl


@triton.jit
def bins(x, BINS: tl.constexpr):
    tl.store(x + tl.arange(0, BINS), tl.histogram(tl.load(x + tl.arange(0, 1024)), BINS))
