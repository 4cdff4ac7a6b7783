# DEFINE: %{layout} = nereid compile %s steps 'a=*f16' 'c=*f32' n=i32 --emit layout
# DEFINE: %{persistent} = env NEREID_MECHANISMS=maps,persistent %{layout}
# RUN: %{persistent} WITH=nothing | FileCheck %s --check-prefix=PERSISTS
# RUN: env NEREID_MECHANISMS=maps,paired %{layout} WITH=nothing | FileCheck %s --check-prefix=PAIRED
# RUN: env NEREID_MECHANISMS=maps,paired %{layout} WITH=loaded | not grep cluster_wait
# RUN: %{persistent} WITH=assertion | not grep nereid.programs
# RUN: env NEREID_MECHANISMS=none %{layout} WITH=causal | FileCheck %s --check-prefix=ORDERED
# RUN: env NEREID_MECHANISMS=none %{layout} WITH=nothing | not grep math.ctlz
# RUN: nereid compile %s counted 'a=*f16' 'c=*f32' 'size=*i32' --emit layout \
# RUN:   | FileCheck %s --check-prefix=COUNTED

import triton
import triton.language as tl


@triton.jit
def places(ROWS: tl.constexpr, COLUMNS: tl.constexpr, stride):
    return tl.arange(0, ROWS)[:, None] * stride + tl.arange(0, COLUMNS)[None, :]


# The next program's tiles are asked for before this one's result is stored.
# PERSISTS-NOT: nereid.program_id
# PERSISTS: nereid.tile.dot
# PERSISTS: nereid.thread.finish but 0
# PERSISTS: nereid.tile.copy_box
# PERSISTS: nereid.store
# PERSISTS: } {nereid.programs}
# PAIRED: nereid.tile.dot
# PAIRED: nereid.thread.cluster_wait
# PAIRED: nereid.tile.copy_box {{.*}} shared
# ORDERED: nereid.num_programs 1
# ORDERED: math.ctlz
@triton.jit
def steps(a, c, n, WITH: tl.constexpr):
    own, total = tl.program_id(0), tl.zeros((64, 64), tl.float32)
    if WITH == "assertion":
        tl.device_assert(own < n)
    first = tl.load(c).to(tl.int32) if WITH == "loaded" else own // 2
    for step in range(own + 1 if WITH == "causal" else n):
        x = tl.load(a + (first + step) * 4096 + places(64, 64, 64))
        total = tl.dot(x, x, total)
    tl.store(c + own * 4096 + places(64, 64, 64), total)


# Sizes from memory, and programs with nothing to do, leave a product plain enough to persist.
# COUNTED: nereid.load %arg2
# COUNTED: scf.for
# COUNTED-NOT: nereid.load
# COUNTED: } {nereid.programs}
@triton.jit
def counted(a, c, size):
    own, total, n = tl.program_id(0), tl.zeros((64, 64), tl.float32), tl.load(size)
    for step in range(tl.where(own < n, n, 0)):
        x = tl.load(a + (own + step) * 4096 + places(64, 64, 64))
        total = tl.dot(x, x, total)
    tl.store(c + own * 4096 + places(64, 64, 64), total)
