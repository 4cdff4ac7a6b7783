# RUN: nereid compile %s usual 'x=*f32' --emit block | FileCheck %s --check-prefix FUSES
# RUN: nereid compile %s exact 'x=*f32' --emit block | FileCheck %s --implicit-check-not contract
import triton
import triton.language as tl


# FUSES: arith.addf {{.*}}contract
@triton.jit
def usual(x):
    tl.store(x, tl.load(x) * 3.0 + 1.0)


# CHECK: arith.addf
@triton.heuristics({"enable_fp_fusion": lambda _: False})
@triton.jit
def exact(x):
    usual(x)
