# The heuristic's mappings for long rows, and the registers that each thread may use.
# RUN: nereid compile %s project 'x=*f32' 'y=*f32' BLOCK=16384 | FileCheck %s --check-prefix=F32
# RUN: nereid compile %s project 'x=*bf16' 'y=*bf16' BLOCK=262144 | FileCheck %s --check-prefix=BF16
# RUN: nereid compile %s copy 'x=*f32' 'y=*f32' BLOCK=32768 | FileCheck %s --check-prefix=COPY

import triton
import triton.language as tl


# A thread holds 32 elements of each of two rows. Their product takes no room.
# F32-DAG: .reqntid 128
# F32-DAG: .reqnctapercluster 4
# F32-DAG: .maxnreg 80
# BF16-DAG: .reqntid 256
# BF16-DAG: .reqnctapercluster 16
# BF16-DAG: .maxnreg 128
@triton.jit
def project(x, y, BLOCK: tl.constexpr):
    i = tl.program_id(0).to(tl.int64) * BLOCK + tl.arange(0, BLOCK)
    a, b = tl.load(x + i).to(tl.float32), tl.load(y + i).to(tl.float32)
    tl.store(y + i, b - a * tl.sum(a * b))


# COPY-DAG: .reqntid 256
# COPY-DAG: .reqnctapercluster 8
@triton.jit
def copy(x, y, BLOCK: tl.constexpr):
    i = tl.program_id(0).to(tl.int64) * BLOCK + tl.arange(0, BLOCK)
    tl.store(y + i, tl.load(x + i))
