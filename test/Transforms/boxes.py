# DEFINE: %{layout} = nereid compile %s steps 'a=*f16' 'ids=*i32' 'c=*f32' n=1000 --emit layout
# DEFINE: %{box} = FileCheck %s --check-prefix=BOX --implicit-check-not=thread.commit
# DEFINE: %{copy} = FileCheck %s --check-prefix=COPY --implicit-check-not=copy_box
# RUN: %{layout} WITH=nothing | %{box}
# RUN: %{layout} WITH=edges | %{box}
# RUN: %{layout} WITH=page | %{box}
# RUN: %{layout} WITH=gather | %{copy}
# RUN: %{layout} WITH=loaded_stride | %{copy}
# RUN: %{layout} WITH=triangle | %{copy}
# RUN: %{layout} WITH=earlier_store | %{copy}
# RUN: %{layout} WITH=nothing --target sm_80 | %{copy}

import triton
import triton.language as tl


@triton.jit
def places(ROWS: tl.constexpr, COLUMNS: tl.constexpr, stride):
    return tl.arange(0, ROWS)[:, None] * stride + tl.arange(0, COLUMNS)[None, :]


# A stride of 1000 halves is a multiple of 16 bytes.
# BOX-COUNT-3: nereid.thread.mbarrier_init
# BOX: scf.for
# BOX: nereid.tile.copy_box
# BOX: scf.for
# BOX: nereid.thread.mbarrier_wait
# BOX-NEXT: nereid.tile.dot
# BOX: nereid.tile.copy_box
# BOX-COUNT-3: nereid.thread.mbarrier_end
# COPY: nereid.tile.copy {{.*}} bytes 16
@triton.jit
def steps(a, ids, c, n, WITH: tl.constexpr):
    total, rows = tl.zeros((64, 64), tl.float32), tl.arange(0, 64)[:, None]
    stride = tl.load(ids) * 8 if WITH == "loaded_stride" else n
    if WITH == "earlier_store":
        tl.store(a + n, 0)
    for step in range(n):
        columns = (tl.load(ids + step) if WITH == "page" else step) * 64 + tl.arange(0, 64)[None, :]
        mask = (rows < n) & (columns < n) if WITH == "edges" else None
        if WITH == "triangle":
            mask = columns < rows * 8
        x = tl.load(a + (tl.load(ids + rows) if WITH == "gather" else rows) * stride + columns, mask)
        total = tl.dot(x, x.T, total)
    tl.store(c + places(64, 64, 64), total)
