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
# BLOCK: func.func @copy({{.*}}i64
# BLOCK: nereid.load {{.*}}tensor<64x
# LAYOUT: nereid.layout
# THREAD: vector<8xf16>
# LLVM: define

# Block IR is a source too.
# RUN: %{copy} --emit block > %t.mlir
# RUN: nereid compile %t.mlir copy 'x=*f16' 'out=*f16' n=i64 | FileCheck %s --check-prefix=AGAIN
# AGAIN: .entry copy
