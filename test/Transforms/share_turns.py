# DEFINE: %{layout} = env NEREID_MECHANISMS=cluster=4 nereid compile %s steps 'a=*f16' 'c=*f32' \
# DEFINE:   n=i32 --emit layout
# RUN: %{layout} WITH=sum | FileCheck %s --check-prefix=SUM
# RUN: %{layout} WITH=softmax | FileCheck %s --check-prefixes=MAX,SUM
# RUN: %{layout} WITH=decay | not grep nereid.merge
# RUN: %{layout} WITH=unfaded | not grep nereid.merge
# RUN: %{layout} WITH=added_before_fade | not grep nereid.merge
# RUN: %{layout} WITH=own_bound | not grep nereid.merge
# RUN: %{layout} WITH=store | not grep nereid.merge

import triton
import triton.language as tl


@triton.jit
def places(ROWS: tl.constexpr, COLUMNS: tl.constexpr, stride):
    return tl.arange(0, ROWS)[:, None] * stride + tl.arange(0, COLUMNS)[None, :]


# SUM: nereid.tile.dot
# MAX: nereid.merge max
# MAX: math.exp
# SUM: nereid.merge add
# SUM: scf.if
# SUM: nereid.store
@triton.jit
def steps(a, c, n, WITH: tl.constexpr):
    total, top = tl.zeros((16, 32), tl.float32), tl.full((16,), -float("inf"), tl.float32)
    for step in range(tl.load(c).to(tl.int32) if WITH == "own_bound" else n):
        x, y = tl.load(a + places(16, 32, 32)), tl.load(a + step * 1024 + places(32, 32, 32))
        term = tl.dot(x, y)
        if WITH in ("softmax", "unfaded", "added_before_fade"):
            higher = tl.maximum(top, tl.max(term, 1))
            if WITH == "added_before_fade":
                total += term
            if WITH != "unfaded":
                total *= tl.exp(top - higher)[:, None]
            term, top = tl.exp(term - higher[:, None]), higher
        if WITH == "store":
            tl.store(c + step, 0.0)
        total = (total * 0.5 if WITH == "decay" else total) + term
    tl.store(c + places(16, 32, 32), total)
