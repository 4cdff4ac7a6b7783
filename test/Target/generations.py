# What differs between GPU generations. ptxas assembles it for each.
# DEFINE: %{sm} =
# DEFINE: %{run} = nereid compile %s mixed 'x=*bf16' 'sums=*f32' 'small=*f8e4m3' n=i32 \
# DEFINE:   --threads 64 --target %{sm} > %t.ptx && ptxas -arch=%{sm} %t.ptx -o %t.cubin \
# DEFINE:   && FileCheck %s < %t.ptx --check-prefixes
# REDEFINE: %{sm} = sm_80
# RUN: %{run}=ALL,BEFORE89,BEFORE90
# REDEFINE: %{sm} = sm_86
# RUN: %{run}=ALL,BEFORE89,BEFORE90
# REDEFINE: %{sm} = sm_89
# RUN: %{run}=ALL,FROM89,BEFORE90
# REDEFINE: %{sm} = sm_90
# RUN: %{run}=ALL,FROM89,FROM90
# REDEFINE: %{sm} = sm_100
# RUN: %{run}=ALL,FROM89,FROM90
# REDEFINE: %{sm} = sm_120
# RUN: %{run}=ALL,FROM89,FROM90

import triton
import triton.language as tl


@triton.jit
def mixed(x, sums, small, n):
    i = tl.arange(0, 512)
    # The mask may change within a vector: the wide load comes first, and the rest is a cold branch.
    # ALL: @%p{{[0-9]+}} ld.global.v{{[24]}}.b32
    # ALL: bra
    # ALL: @%p{{[0-9]+}} ld.global.b16
    values = tl.load(x + i, mask=i < n)
    # FROM90: mul.bf16x2
    squares = (values * values).to(tl.float32)
    # BEFORE90: red.relaxed.gpu.global.add.f32
    # FROM90: red.relaxed.gpu.global.add.v4.f32
    tl.atomic_add(sums + i, squares, sem="relaxed")
    # BEFORE89-NOT: e4m3
    # FROM89: cvt.rn.satfinite.e4m3x2.f32
    tl.store(small + i, squares.to(tl.float8e4nv))
    # BEFORE90: atom.relaxed.gpu.global.cas.b16
    # FROM90: red.relaxed.gpu.global.add.noftz.v2.bf16x2
    tl.atomic_add(x + i, values, sem="relaxed")
