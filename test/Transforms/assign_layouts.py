# RUN: nereid compile %s copy 'x=*f32' 'y=*f32' SHIFT=0 --threads 32 --emit layout \
# RUN:   | FileCheck %s --check-prefix=WIDE
# RUN: nereid compile %s copy 'x=*f32' 'y=*f32' SHIFT=1 --threads 32 --emit layout \
# RUN:   | FileCheck %s --check-prefix=NARROW
# RUN: nereid compile %s copy 'x=*f32' 'y=*f32' SHIFT=0 --threads 512 --emit layout \
# RUN:   | FileCheck %s --check-prefix=COPIES
# RUN: nereid compile %s lookup 'table=*f32' 'ids=*i32' 'out=*f32' --threads 32 --emit layout \
# RUN:   | FileCheck %s --check-prefix=LOOKUP --implicit-check-not=convert_layout
# RUN: nereid compile %s transpose 'x=*f32' 'y=*f32' --threads 32 --emit layout \
# RUN:   | FileCheck %s --check-prefix=TURN --implicit-check-not=convert_layout
# RUN: nereid compile %s outer 'x=*f32' 'y=*f32' OWN=True --threads 32 --emit layout \
# RUN:   | FileCheck %s --check-prefix=OUTER
# RUN: nereid compile %s outer 'x=*f32' 'y=*f32' OWN=False --threads 32 --emit layout \
# RUN:   | FileCheck %s --check-prefix=RELOAD --implicit-check-not=convert_layout
# RUN: nereid compile %s across 'x=*f32' 'y=*f32' --threads 128 --emit layout \
# RUN:   | FileCheck %s --check-prefix=ACROSS
# RUN: nereid compile %s along 'x=*f32' 'y=*f32' --threads 128 --emit layout \
# RUN:   | FileCheck %s --check-prefix=ALONG
# RUN: nereid compile %s spread 'x=*bf16' 'y=*bf16' 'z=*f32' TIMES=1 --threads 32 --emit layout \
# RUN:   | FileCheck %s --check-prefix=WIDE
# RUN: nereid compile %s spread 'x=*bf16' 'y=*bf16' 'z=*f32' TIMES=3 --threads 32 --emit layout \
# RUN:   | FileCheck %s --check-prefix=MOST
# RUN: nereid compile %s order 'x=*i32' 'y=*i32' STORE=True --threads 32 --emit layout \
# RUN:   | FileCheck %s --check-prefix=SORT --implicit-check-not=convert_layout
# RUN: nereid compile %s order 'x=*i32' 'y=*i32' STORE=False --threads 32 --emit layout \
# RUN:   | FileCheck %s --check-prefix=SUM --implicit-check-not=convert_layout
# RUN: nereid compile %s moments 'x=*f32' 'y=*f32' --threads 32 --emit layout \
# RUN:   | FileCheck %s --check-prefix=MOMENTS
# RUN: nereid compile %s gather_many 'x=*bf16' 'y=*f32' TIMES=2 --threads 32 --emit layout \
# RUN:   | FileCheck %s --check-prefix=WIDE
# RUN: nereid compile %s gather_many 'x=*bf16' 'y=*f32' TIMES=6 --threads 32 --emit layout \
# RUN:   | FileCheck %s --check-prefix=READS
# RUN: nereid compile %s top 'x=*i32' 'y=*i32' --threads 32 --emit layout \
# RUN:   | FileCheck %s --check-prefix=TOP

import triton
import triton.language as tl


# A thread holds four neighbours if they are aligned, and spare threads hold copies.
# WIDE: nereid.store {{.*}}layout<[2, 3, 4, 5, 6]>
# NARROW: nereid.store {{.*}}layout<[0, 1, 2, 3, 4]>
# COPIES: nereid.store {{.*}}layout<[0, 1, 2, 3, 4, 5, 6, 7, -1]>
@triton.jit
def copy(x, y, SHIFT: tl.constexpr):
    i = tl.arange(0, 256)
    tl.store(y + SHIFT + i, tl.load(x + i))


# The ids are loaded where the rows need them.
# LOOKUP: nereid.load {{.*}}tensor<16x!nereid.ptr<i32>, #nereid.layout<[-1, -1, -1, 0, 1]>>
# LOOKUP: nereid.load {{.*}}tensor<16x32x!nereid.ptr<f32>, #nereid.layout<[2, 3, 4, 5, 6]>>
@triton.jit
def lookup(table, ids, out):
    rows, columns = tl.arange(0, 16), tl.arange(0, 32)[None, :]
    values = tl.load(table + tl.load(ids + rows)[:, None] * 32 + columns)
    tl.store(out + rows[:, None] * 32 + columns, values)


# A 4 x 4 patch in each thread makes both sides wide.
# TURN: nereid.store {{.*}}layout<[2, 7, 3, 8, 4]>
@triton.jit
def transpose(x, y):
    i, j = tl.arange(0, 32)[:, None], tl.arange(0, 32)[None, :]
    tl.store(y + j * 32 + i, tl.load(x + i * 32 + j))


# The data is needed along both axes, so it moves once. The indices are recomputed, and so is a load
# of memory that doesn't change.
# RELOAD-COUNT-2: nereid.load
# OUTER: nereid.convert_layout {{.*}}xf32
# OUTER-NOT: nereid.convert_layout
@triton.jit
def outer(x, y, OWN: tl.constexpr):
    i = tl.arange(0, 32)
    v = tl.load((y if OWN else x) + i)
    tl.store(y + i[:, None] * 32 + i[None, :], v[:, None] * v[None, :])


# Four f32 fill an access. A thread holds eight neighbours only if most bytes are of bf16.
# MOST: nereid.store {{.*}}layout<[3, 4, 5, 6, 7]>
@triton.jit
def spread(x, y, z, TIMES: tl.constexpr):
    i = tl.arange(0, 256)
    v = tl.load(x + i)
    for k in tl.static_range(TIMES):
        tl.store(y + 256 * k + i, v)
    tl.store(z + i, v)


# A sort keeps its low bits in registers. Its result moves once, and only if an access gains by it.
# SORT: nereid.reduce {{.*}}layout<[4, 5, 6, 7, 8]>
# SORT: nereid.convert_layout
# SORT: nereid.store {{.*}}layout<[2, 3, 4, 5, 6]>
# SUM: nereid.reduce {{.*}}layout<[4, 5, 6, 7, 8]>
@triton.jit
def order(x, y, STORE: tl.constexpr):
    i = tl.arange(0, 512)
    ordered = tl.sort(tl.load(x + i))
    if STORE:
        tl.store(y + i, ordered)
    else:
        tl.store(y, tl.sum(ordered * i))


# Many reductions along one axis are no sort: the accesses still decide, as far as a line goes.
# MOMENTS: nereid.store {{.*}}layout<[2, 3, 4, 5, 9]>
@triton.jit
def moments(x, y):
    at = tl.arange(0, 2)[:, None] * 512 + tl.arange(0, 512)[None, :]
    v = tl.load(x + at)
    for _ in tl.static_range(5):
        v *= tl.sum(v, 1, keep_dims=True)
    tl.store(y + at, v)


# Lanes cover a line, and then registers take the first rows of a scan.
# ACROSS: nereid.scan {{.*}}layout<[2, 3, 4, 7, 8, 9, 10]>
@triton.jit
def across(x, y):
    at = tl.arange(0, 64)[:, None] * 32 + tl.arange(0, 32)[None, :]
    tl.store(y + at, tl.cumsum(tl.load(x + at), 0))


# Warps take different rows, and so needn't meet.
# ALONG: nereid.reduce {{.*}}layout<[2, 3, 4, 5, 6, 9, 10]>
@triton.jit
def along(x, y):
    rows = tl.arange(0, 4)
    tl.store(y + rows, tl.sum(tl.load(x + rows[:, None] * 512 + tl.arange(0, 512)[None, :]), 1))


# A wider write doesn't narrow many reads.
# READS: nereid.store {{.*}}layout<[3, 4, 5, 6, 7]>
@triton.jit
def gather_many(x, y, TIMES: tl.constexpr):
    i = tl.arange(0, 256)
    total = tl.zeros((256,), tl.float32)
    for k in tl.static_range(TIMES):
        total += tl.load(x + 256 * k + i)
    tl.store(y + i, total)


# Each half that `topk` keeps is spread over all threads again, while they have several keys.
# TOP: nereid.convert_layout {{.*}}<[-1, 4, 5, 6, 7]>> to tensor<16x16xi32, {{.*}}<[3, 4, 5, 6, 7]>>
@triton.jit
def top(x, y):
    tl.store(y + tl.arange(0, 16), tl.topk(tl.load(x + tl.arange(0, 1024)), 16))
