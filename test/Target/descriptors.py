# RUN: nereid compile %s sum_tiles 'x=*f16' 'out=*f16' rows=1000 columns=4096 stride=4096 one=1 \
# RUN:   --target sm_90 --threads 128 --emit ptx | FileCheck %s
# RUN: nereid compile %s sum_tiles 'x=*f16' 'out=*f16' rows=1000 columns=4096 stride=4097 one=1 \
# RUN:   --target sm_90 --threads 128 --emit ptx | FileCheck %s --check-prefix=ODD
# RUN: nereid compile %s extremes 'x=*bf16' n=i32 --target sm_80 --emit ptx > %t.ptx
# RUN: ptxas -arch=sm_80 %t.ptx -o %t.cubin && FileCheck %s --check-prefix=EXTREMES < %t.ptx
import triton
import triton.language as tl


# The alignment survives a last stride that is an argument, and a loop that carries the descriptor.
# CHECK-NOT: ld.global{{.*}}.b16
# CHECK: ld.global{{.*}}.v4.b32
# CHECK-NOT: ld.global{{.*}}.b16
# CHECK: st.global{{.*}}.v4.b32
# ODD-NOT: ld.global{{.*}}.v4
# ODD: ld.global{{.*}}.b16
@triton.jit
def sum_tiles(x, out, rows, columns, stride, one):
    tiles = tl.make_tensor_descriptor(x, [rows, columns], [stride, one], [32, 64])
    total = tl.zeros([32, 64], tl.float16)
    for left in range(0, columns, 64):
        total += tiles.load([tl.program_id(0) * 32, left])
        tiles = tl.make_tensor_descriptor(x + left, tiles.shape, tiles.strides, tiles.block_shape)
    tl.make_tensor_descriptor(out, [rows, 64], [64, 1], [32, 64]).store([0, 0], total)


# No instruction takes the extreme of 16 bits.
# EXTREMES: atom.relaxed.gpu.global.cas.b16
@triton.jit
def extremes(x, n):
    row = tl.make_tensor_descriptor(x, [n], [1], [64])
    row.atomic_max([64], row.load([0]))
    row.atomic_min([128], row.load([0]))
