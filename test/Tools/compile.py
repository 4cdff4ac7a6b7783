# RUN: nereid compile %kernels/softmax.py softmax 'x=*bf16' 'out=*bf16' WIDTH=1000 BLOCK=1024 > %t.ptx
# RUN: FileCheck %s --check-prefix=PTX -DSM=sm_90 < %t.ptx
# RUN: ptxas -arch=sm_90 %t.ptx -o %t.cubin
# RUN: nereid compile %kernels/softmax.py softmax x=zeros:f32:4x8 out=zeros:f32:4x8 WIDTH=8 BLOCK=8 \
# RUN:   --target=sm_80 --threads 2 | FileCheck %s --check-prefix=PTX -DSM=sm_80
# PTX: .target [[SM]]
# PTX: .entry softmax

# DEFINE: %{copy} = nereid compile %inputs/kernels.py copy 'x=*f16' 'out=*f16' n=i64
# RUN: %{copy} --emit block | FileCheck %s --check-prefix=BLOCK
# RUN: %{copy} --emit layout | FileCheck %s --check-prefix=LAYOUT
# RUN: %{copy} --emit thread --threads 8 | FileCheck %s --check-prefix=THREAD
# RUN: %{copy} --emit llvm --target host | FileCheck %s --check-prefix=LLVM
# BLOCK: // Nereid block IR, version 1
# BLOCK: func.func @copy({{.*}}i64
# BLOCK: nereid.load {{.*}}tensor<64x
# LAYOUT: nereid.layout
# THREAD: vector<8xf16>
# LLVM: define

# Block IR is a source too.
# RUN: %{copy} --emit block > %t.mlir
# RUN: nereid compile %t.mlir copy 'x=*f16' 'out=*f16' n=i64 | FileCheck %s --check-prefix=AGAIN
# RUN: cp %t.mlir %t.MLIR
# RUN: nereid compile %t.MLIR copy 'x=*f16' 'out=*f16' n=i64 | FileCheck %s --check-prefix=AGAIN
# AGAIN: .entry copy

# A file's helpers may be in the files beside it.
# RUN: nereid compile %kernels/grouping.py make_entries 'entries=*u64' 'counts=*i32' 'ids=*i64' \
# RUN:   ids_stride=1 'zeros=*i32' zero_count=i64 zeros_each=i64 count=i32 first_row=i32 row_count=i32 total_rows=i32 padding=i32 'fault=*i64' \
# RUN:   BINS=16 TILE=1024 | FileCheck %s --check-prefix=IMPORTS
# IMPORTS: .entry

# What a kernel prints as it is compiled stays out of the listing.
# RUN: env NEREID_CACHE_DIR= nereid compile %s talkative 'out=*i32' > %t.ptx 2> %t.log
# RUN: ptxas -arch=sm_90 %t.ptx -o %t.cubin
# RUN: FileCheck %s --check-prefix=PRINTED < %t.log
# PRINTED: storing through pointer<int32>

# RUN: not nereid compile %s greedy 'x=*i32' --target sm_86 --threads 1024 2>&1 \
# RUN:   | FileCheck %s --check-prefix=GREEDY
# GREEDY: kernel 'greedy' needs 131072 bytes of shared memory with 1024 threads, and the limit is 101376

import triton
import triton.language as tl


@triton.jit
def talkative(out):
    tl.static_print("storing through", out.dtype)
    tl.store(out, 1)


@triton.jit
def greedy(x):
    i = tl.arange(0, 32768)
    tl.store(x + i, tl.histogram(tl.load(x + i), 32768))
