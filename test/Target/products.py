# Each type gets its instruction, and the examples don't spill.
# DEFINE: %{linear} = nereid compile %examples/linear.py linear_silu 'bias=*f32' 'out=*bf16' \
# DEFINE:   rows=i32 outputs=4096 inputs=4096 ROWS=128 COLUMNS=128 STEP=32 --threads 256
# DEFINE: %{sm} = sm_80
# DEFINE: %{assemble} = --target %{sm} > %t.ptx \
# DEFINE:   && ptxas -c -v -arch=%{sm} %t.ptx -o %t.cubin 2>&1 | FileCheck %s --check-prefix=PTXAS \
# DEFINE:   && FileCheck %s < %t.ptx --check-prefixes
# RUN: %{linear} 'x=*bf16' 'weight=*bf16' %{assemble}=ALL,BF16
# RUN: %{linear} 'x=*f32' 'weight=*f32' %{assemble}=ALL,TF32
# RUN: %{linear} 'x=*f8e5m2' 'weight=*f8e4m3' %{assemble}=ALL,F16
# RUN: nereid compile %s square 'a=*i8' 'c=*i32' %{assemble}=I8
# RUN: nereid compile %s square 'a=*f64' 'c=*f64' %{assemble}=F64
# REDEFINE: %{sm} = sm_120
# RUN: %{linear} 'x=*f8e5m2' 'weight=*f8e4m3' %{assemble}=ALL,F16
# REDEFINE: %{sm} = sm_100
# RUN: nereid compile %examples/attention.py attention 'q=*f16' 'k=*f16' 'v=*f16' 'out=*f16' \
# RUN:   'logs=*f32' length=i32 scale=f32 CAUSAL=True WIDTH=128 OWN=128 STEP=64 --threads 256 \
# RUN:   %{assemble}=ALL,F16,TRANSPOSED
# Hopper keeps `mma.sync` for programs of fewer than 64 rows, and then needs no sm_90a.
# REDEFINE: %{sm} = sm_90
# RUN: env NEREID_MECHANISMS=none nereid compile %examples/attention.py attention 'q=*f16' 'k=*f16' \
# RUN:   'v=*f16' 'out=*f16' 'logs=*f32' length=i32 scale=f32 CAUSAL=True WIDTH=128 OWN=32 STEP=64 \
# RUN:   --threads 64 --stages 3 %{assemble}=ALL,F16,TRANSPOSED

# PTXAS: {{ }}0 bytes spill stores
# ALL-DAG: cp.async.cg.shared.global {{.*}}, 16
# ALL-DAG: cp.async.wait_group 1
# ALL-DAG: ldmatrix.sync.aligned.m8n8.x4.shared.b16
# BF16-DAG: mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32
# F16-DAG: mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32
# TF32-DAG: mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32
# TRANSPOSED-DAG: ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16
# I8: mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32
# F64: mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64

import triton
import triton.language as tl


@triton.jit
def square(a, c):
    i = tl.arange(0, 64)[:, None] * 64 + tl.arange(0, 64)[None, :]
    x = tl.load(a + i)
    tl.store(c + i, tl.dot(x, x.T))
