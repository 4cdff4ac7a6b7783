# The answers are constants for the target and the team, and stored IR keeps to that team.
# DEFINE: %{block} = nereid compile %s ask 'out=*i64' --emit block
# RUN: %{block} --target sm_89 | FileCheck %s -DARCH=89 -DTHREADS=128
# RUN: %{block} --target host-sm_90 --threads 64 | FileCheck %s -DARCH=1090 -DTHREADS=64
# RUN: %{block} --target host --threads 8 > %t.mlir && FileCheck %s -DARCH=-1 -DTHREADS=8 < %t.mlir
# RUN: nereid compile %t.mlir ask 'out=*i64' --emit layout | FileCheck %s --check-prefix=STORED
# RUN: not nereid compile %t.mlir ask 'out=*i64' --threads 16 2>&1 \
# RUN:   | FileCheck %s --check-prefix=OTHER
import triton
import triton.language as tl
from triton.language.target_info import cuda_capability_geq


@triton.constexpr_function
def generation():
    if not tl.target_info.is_cuda():
        return -1
    return tl.target_info.current_target().arch + 1000 * cuda_capability_geq(9)


# CHECK: func.func @ask{{.*}}nereid.threads = [[THREADS]] :
# CHECK: arith.constant dense<[[ARCH]]> : tensor<[[THREADS]]xi64>
# CHECK: nereid.clock
# CHECK: nereid.multiprocessor
# STORED: nereid.mapping = array<i32: 8,
# OTHER: can't run with threads=16: the kernel is written for 8 threads
@triton.jit
def ask(out):
    tl.store(out + tl.arange(0, tl.extra.cuda.num_threads()), generation())
    tl.store(out, tl.extra.cuda.globaltimer() + tl.extra.cuda.smid())
