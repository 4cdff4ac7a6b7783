# DEFINE: %{layout} = nereid compile %s steps 'a=*f16' 'ids=*i32' 'c=*f32' --emit layout --stages 4 \
# DEFINE:   --target sm_80
# RUN: %{layout} n=i32 WITH=nothing | FileCheck %s --check-prefix=RING
# RUN: %{layout} n=i32 WITH=store_elsewhere | FileCheck %s --check-prefix=RING
# RUN: %{layout} n=i32 WITH=gather | FileCheck %s --check-prefixes=RING,GATHER
# RUN: env NEREID_CHECK=1 %{layout} n=i32 WITH=nothing | FileCheck %s --check-prefix=RING
# RUN: %{layout} n=i32 WITH=store_there | FileCheck %s --check-prefix=STAYS
# RUN: %{layout} n=i32 WITH=assertion | FileCheck %s --check-prefix=STAYS
# RUN: %{layout} n=i32 WITH=signal | FileCheck %s --check-prefix=STAYS
# RUN: %{layout} n=i32 WITH=feedback | FileCheck %s --check-prefix=STAYS
# RUN: %{layout} n=i32 WITH=two_turns | FileCheck %s --check-prefix=SHORT
# The same holds of boxes.
# DEFINE: %{boxes} = nereid compile %s steps 'a=*f16' 'ids=*i32' 'c=*f32' --emit layout --stages 4 \
# DEFINE:   --target sm_90 n=i32
# RUN: %{boxes} WITH=nothing | FileCheck %s --check-prefix=BOXES
# RUN: %{boxes} WITH=store_elsewhere | FileCheck %s --check-prefix=BOXES
# RUN: %{boxes} WITH=gather | FileCheck %s --check-prefix=BOXES
# RUN: %{boxes} WITH=store_there | FileCheck %s --check-prefix=STAYS
# RUN: %{boxes} WITH=assertion | FileCheck %s --check-prefix=STAYS
# RUN: %{boxes} WITH=signal | FileCheck %s --check-prefix=STAYS
# RUN: %{boxes} WITH=feedback | FileCheck %s --check-prefix=STAYS

import triton
import triton.language as tl


@triton.jit
def places(ROWS: tl.constexpr, COLUMNS: tl.constexpr, stride):
    return tl.arange(0, ROWS)[:, None] * stride + tl.arange(0, COLUMNS)[None, :]


# RING: %[[RING:.*]] = nereid.tile.allocate stages 4
# An index is loaded a turn before the copy that needs it.
# GATHER: nereid.load
# RING: scf.for %{{.*}} = %c0{{.*}} to %c3
# RING: scf.if
# RING-NOT: nereid.load
# RING: nereid.tile.copy
# GATHER: nereid.load
# RING: nereid.thread.commit
# RING: scf.for
# RING-NEXT: nereid.thread.await but 2
# RING-NEXT: nereid.barrier
# RING-NOT: nereid.
# RING: scf.if
# RING-NOT: nereid.load
# RING: nereid.tile.copy
# GATHER: nereid.load
# RING: nereid.thread.commit
# RING: %[[TILE:.*]] = nereid.tile.stage %[[RING]]
# RING-NOT: {{nereid.barrier|nereid.load}}
# RING: nereid.tile.dot %[[TILE]], %[[TILE]]
# BOXES: nereid.tile.allocate stages {{[45]}}
# BOXES: scf.for
# BOXES: nereid.tile.copy_box
# BOXES: scf.for
# BOXES-NEXT: nereid.barrier
# BOXES: nereid.tile.copy_box
# BOXES: nereid.thread.mbarrier_wait
# BOXES-NEXT: nereid.tile.dot
# STAYS-NOT: stages
# STAYS: nereid.thread.await but 0
# SHORT: nereid.tile.allocate stages 2
@triton.jit
def steps(a, ids, c, n, WITH: tl.constexpr):
    total, at = tl.zeros((32, 32), tl.float32), 0
    for step in range(2 if WITH == "two_turns" else n):
        if WITH == "gather":
            at = tl.load(ids + step)
        if WITH == "assertion":
            tl.device_assert(step < 100)
        x = tl.load(a + (step + at) * 1024 + places(32, 32, 32))
        total = tl.dot(x, x, total)
        if WITH == "store_elsewhere":
            tl.store(ids + step, step)
        if WITH == "store_there":
            tl.store(a, 0)
        if WITH == "signal":
            tl.atomic_add(ids, 1, sem="acq_rel")
        if WITH == "feedback":
            at = tl.max(total).to(tl.int32)
    tl.store(c + places(32, 32, 32), total)
