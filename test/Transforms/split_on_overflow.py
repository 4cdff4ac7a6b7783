# RUN: nereid compile %s bias 'x=*f32' 'b=*f32' n=4096 --threads 256 --emit block \
# RUN:   | FileCheck %s --check-prefix=SPLIT
# RUN: nereid compile %s bias 'x=*f32' 'b=*f32' n=4096 --threads 256 | FileCheck %s
# RUN: nereid compile %s wide 'x=*f32' 'b=*f32' n=4096 --threads 256 --emit block \
# RUN:   | FileCheck %s --check-prefix=WIDE --implicit-check-not=scf.if

import triton
import triton.language as tl


# SPLIT: arith.constant 2097152
# SPLIT: scf.if
# SPLIT: arith.minsi
# SPLIT: else
# CHECK-DAG: ld.global.nc.v4.b32
# CHECK-DAG: ld.global.nc.b32
@triton.jit
def bias(x, b, n):
    at = tl.program_id(0) * 1024 + tl.arange(0, 1024)
    tl.store(x + at, tl.load(b + at % n))


# WIDE: arith.remsi
@triton.jit
def wide(x, b, n):
    at = tl.program_id(0).to(tl.int64) * 1024 + tl.arange(0, 1024)
    tl.store(x + at, tl.load(b + at % n))
