# DEFINE: %{assemble} = > %t.ptx && ptxas -c -arch=sm_90 %t.ptx -o %t.o && FileCheck %s < %t.ptx
# RUN: nereid compile %s widen 'x=*i8' 'y=*f16' --threads 32 %{assemble} --check-prefix=PACKED
# RUN: nereid compile %s widen 'x=*f8e5m2' 'y=*bf16' --threads 2048 %{assemble} --check-prefix=SPREAD
# RUN: nereid compile %s kinds 'x=*i32' --threads 64 %{assemble} --check-prefix=KINDS
# RUN: nereid compile %s carried 'x=*i32' n=i32 --emit llvm | FileCheck %s --check-prefix=CARRIED
# RUN: nereid compile %s meets 'x=*i64' %{assemble} --check-prefix=MEETS
# RUN: nereid compile %s meets 'x=*i64' --threads 8 | FileCheck %s --check-prefix=UNPACKED
# RUN: not nereid compile %s meets 'x=*i64' --threads 2048 2>&1 | FileCheck %s --check-prefix=CLUSTER
# RUN: not nereid compile %s meets 'x=*i64' --target host-sm_90 2>&1 | FileCheck %s --check-prefix=CPU
import triton
import triton.language as tl


# A pack that one thread has loaded goes straight from the load to the store.
# PACKED: ld.global.nc.b32 [[BYTES:%r[0-9]+]],
# PACKED: prmt.b32 [[LOW:%r[0-9]+]], [[BYTES]], 0, 0x4140; prmt.b32 [[HIGH:%r[0-9]+]], [[BYTES]],
# PACKED: st.global.v2.b32 {{.*}}{[[LOW]], [[HIGH]]}
# SPREAD-COUNT-3: shfl.sync.bfly
# SPREAD: 0x4140
@triton.jit
def widen(x, y):
    i = tl.arange(0, 128)
    text: tl.constexpr = "prmt.b32 $0, $2, 0, 0x4140; prmt.b32 $1, $2, 0, 0x4342;"
    dtype: tl.constexpr = y.dtype.element_ty
    tl.store(y + i, tl.inline_asm_elementwise(text, "=r,=r,r", [tl.load(x + i)], dtype, True, 4))


# KINDS: @%p{{[0-9]+}} add.s64 %rd{{[0-9]+}}, %rd{{[0-9]+}}, -12; setp.ne.b32 %p{{[0-9]+}}, %r
@triton.jit
def kinds(x):
    i = tl.arange(0, 16)
    moved, flags = tl.inline_asm_elementwise(
        "@$3 add.s64 $0, $0, ${4}; setp.ne.b32 $1, $5, 0; // é $9",
        "=&l, =b, 0, b, n, r, ~{memory}",
        [x + i, i > 3, -12, i < 9],
        (x.dtype, tl.int1),
        is_pure=False,
        pack=1,
    )
    tl.store(moved, i, flags)


# In a loop LLVM would give the input and the output one register.
# CARRIED: call i32 asm "{{.*}}", "=&r,r"
@triton.jit
def carried(x, n):
    value = tl.load(x)
    for _ in range(n):
        text: tl.constexpr = "mov.b32 $0, 3; mul.lo.s32 $0, $0, $1;"
        value = tl.inline_asm_elementwise(text, "=r,r", [value], tl.int32, True, 1)
    tl.store(x, value)


# MEETS: .reqntid 128
# MEETS-NOT: bra
# MEETS: bar.sync 1;
# MEETS-DAG: %globaltimer
# MEETS-DAG: %smid
# UNPACKED: .reqntid 8{{$}}
# CLUSTER: inline assembly that knows of threads needs one thread block for each program
@triton.jit
def meets(x):
    # CPU: assembly.py:[[@LINE+1]]:5: error: tl.inline_asm_elementwise needs a GPU
    tl.inline_asm_elementwise("bar.sync 1;", "=r", [], tl.int32, False, 1)
    tl.store(x, tl.extra.cuda.globaltimer() + tl.extra.cuda.smid())
