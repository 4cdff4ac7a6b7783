# DEFINE: %{layout} = nereid compile %s --threads 256 --emit layout
# DEFINE: %{values} = 'a=*f16' 'c=*f32' n=i32
# RUN: %{layout} plain %{values} | FileCheck %s --check-prefix=PLAIN
# RUN: %{layout} plain %{values} --stages 1 | FileCheck %s --check-prefix=RINGLESS
# RUN: %{layout} chained %{values} | FileCheck %s --check-prefix=CHAINED
# RUN: env NEREID_MECHANISMS=maps,staggered %{layout} chained %{values} | FileCheck %s --check-prefix=STAGGERED
# RUN: env NEREID_MECHANISMS=staggered %{layout} chained %{values} | not grep thread.meet

import triton
import triton.language as tl


@triton.jit
def places(ROWS: tl.constexpr, COLUMNS: tl.constexpr, stride):
    return tl.arange(0, ROWS)[:, None] * stride + tl.arange(0, COLUMNS)[None, :]


# A turn waits for the product of the turn before, whose tile is then free.
# PLAIN: nereid.tile.dot
# PLAIN-NEXT: nereid.thread.finish but 1
# PLAIN-NEXT: nereid.barrier
# PLAIN: nereid.tile.copy_box
# PLAIN: nereid.thread.finish but 0
# RINGLESS: nereid.tile.dot
# RINGLESS-NEXT: nereid.thread.finish but 0
@triton.jit
def plain(a, c, n):
    total = tl.zeros((128, 128), tl.float32)
    for step in range(n):
        x = tl.load(a + step * 8192 + places(128, 64, 64))
        total = tl.dot(x, x.T, total)
    tl.store(c + places(128, 128, 128), total)


# The second product needs nothing from the first, and runs under the exponentials.
# CHAINED-COUNT-2: nereid.tile.dot
# CHAINED: nereid.thread.finish but 1
# CHAINED: math.exp
# CHAINED: nereid.thread.finish but 0
# CHAINED: nereid.tile.dot
# CHAINED: scf.yield
# CHAINED: nereid.thread.finish but 0
# STAGGERED-COUNT-2: nereid.tile.dot
# STAGGERED: nereid.thread.meet {{.*}} passing
# STAGGERED-NOT: nereid.barrier
# STAGGERED: math.exp
# STAGGERED: nereid.thread.meet %{{.*}} among 256{{$}}
# STAGGERED-NEXT: nereid.tile.dot
@triton.jit
def chained(a, c, n):
    q, g = tl.load(a + places(128, 64, 64)), tl.load(a + places(128, 64, 128))
    total = tl.zeros((128, 64), tl.float32)
    for step in range(n):
        k = tl.load(a + step * 4096 + places(64, 64, 64))
        weights = tl.exp(tl.dot(q, k.T))
        total = tl.dot((weights * tl.dot(g, k.T)).to(tl.float16), k, total)
    tl.store(c + places(128, 64, 64), total)
