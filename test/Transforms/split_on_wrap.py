# DEFINE: %{layout} = nereid compile %s wrapped 'a=*f16' 'c=*f32' start=i32 m=i32 --emit layout
# RUN: env NEREID_MECHANISMS=maps %{layout} | FileCheck %s --check-prefix=SPLIT
# RUN: env NEREID_MECHANISMS=none %{layout} | FileCheck %s --check-prefix=WHOLE
# RUN: env NEREID_MECHANISMS=maps %{layout} SHORT=True | FileCheck %s --check-prefix=WHOLE

import triton
import triton.language as tl


@triton.jit
def places(ROWS: tl.constexpr, COLUMNS: tl.constexpr, stride):
    return tl.arange(0, ROWS)[:, None] * stride + tl.arange(0, COLUMNS)[None, :]


# SPLIT: scf.if
# SPLIT-NOT: arith.rem
# SPLIT: nereid.tile.copy_box
# SPLIT: nereid.store
# SPLIT-NEXT: } else {
# SPLIT: arith.remsi
# SPLIT: nereid.tile.copy {{.*}} bytes 16
# WHOLE: nereid.tile.dot
# WHOLE-NOT: nereid.tile.dot
@triton.jit
def wrapped(a, c, start, m, SHORT: tl.constexpr = False):
    rows, total = (start + tl.arange(0, 64)) % (24 if SHORT else m), tl.zeros((64, 64), tl.float32)
    for step in range(16):
        x = tl.load(a + rows[:, None] * 1024 + step * 64 + tl.arange(0, 64)[None, :])
        total = tl.dot(x, x.T, total)
    tl.store(c + places(64, 64, 64), total)
