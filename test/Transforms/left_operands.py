# DEFINE: %{arguments} = 'a=*bf16' 'b=*bf16' 'c=*f32' n=i32 --threads 128 --stages 2
# RUN: nereid compile %s decayed %{arguments} --emit layout \
# RUN:   | FileCheck %s --implicit-check-not=tile.write
# RUN: nereid compile %s wrapped %{arguments} > %t.ptx
# RUN: FileCheck %s --check-prefix=PTX --implicit-check-not='{{(div|rem).[su]64}}' < %t.ptx

import triton
import triton.language as tl


# The operand is read from its ring as fragments, and stays in registers.
# CHECK: nereid.tile.read
# CHECK: nereid.tile.dot {{.*}} : tensor<64x64xbf16
@triton.jit
def decayed(a, b, c, n):
    i = tl.arange(0, 64)
    at, total = i[:, None] * 64 + i[None, :], tl.zeros((64, 64), tl.float32)
    for k in range(n):
        left = tl.trans(tl.load(a + k * 4096 + at)) * tl.exp(-0.1 * i)[None, :]
        total = tl.dot(left.to(tl.bfloat16), tl.load(b + k * 4096 + at), total)
    tl.store(c + at, total)


# The assembler would call a routine for the remainder, and then wait for each product.
# PTX: wgmma
@triton.jit
def wrapped(a, b, c, n):
    i = tl.arange(0, 64)
    at = (tl.program_id(0).to(tl.int64) * 64 + i)[:, None] % n * 64 + i[None, :]
    tl.store(c + at, tl.dot(tl.load(a + at), tl.load(b + at)))
