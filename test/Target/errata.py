# RUN: nereid compile %s least 'x=*i32' | FileCheck %s
# DEFINE: %{narrow} = > %t.ptx && ptxas -c -arch=sm_90 %t.ptx -o %t.cubin \
# DEFINE:   && not grep -E '(neg|abs|sub).s16' %t.ptx
# RUN: nereid compile %s narrow 'x=*i16' 'out=*i32' %{narrow}
# RUN: FileCheck %s < %t.ptx --check-prefix=NARROW
# RUN: nereid compile %s narrow 'x=*i8' 'out=*i32' %{narrow}
# RUN: nereid compile %s twice 'a=*f16' 'out=*i32' --threads 128 | FileCheck %s --check-prefix=ROLLED
import triton
import triton.language as tl


# ptxas would drop the negation.
# CHECK: neg.s32 [[NEGATED:%r[0-9]+]]
# CHECK: prmt.b32 [[HIDDEN:%r[0-9]+]], [[NEGATED]], [[NEGATED]], 0x3210
# CHECK: min.s32 {{.*}}[[HIDDEN]]
@triton.jit
def least(x):
    tl.store(x, tl.minimum(tl.minimum(tl.load(x), -tl.load(x + 1)), tl.load(x + 2)))


# ptxas would make 32768 of each, and 128 of an i8.
# NARROW-DAG: mul.lo.s16 {{.*}}, -1;
# NARROW-DAG: abs.s32
# NARROW-DAG: mad.lo.s16 {{.*}}, -1, %rs
@triton.jit
def narrow(x, out):
    tl.store(out, -tl.load(x))
    tl.store(out + 1, tl.abs(tl.load(x + 1)))
    tl.store(out + 2, tl.load(x + 2) - tl.load(x + 3))


# ptxas would unroll the loop, and add the second turn's sums twice.
# ROLLED: .pragma "nounroll";
@triton.jit
def twice(a, out):
    i = tl.arange(0, 64)
    total = tl.zeros((64,), tl.int32)
    for turn in range(2):
        x = tl.load(a + turn * 4096 + i[:, None] * 64 + i[None, :])
        total += tl.sum(tl.dot(x + 1, x), 1).to(tl.int32)
    tl.store(out + i, total)
