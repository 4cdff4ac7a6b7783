# DEFINE: %{layout} = nereid compile %s halves 'a=*f16' 'c=*f32' n=i32 --emit layout
# RUN: %{layout} WITH=mask | FileCheck %s --check-prefix=ONE
# RUN: %{layout} WITH=other_load | FileCheck %s --check-prefix=TWO
# RUN: %{layout} WITH=store | FileCheck %s --check-prefix=TWO
# RUN: %{layout} WITH=odd_edge | FileCheck %s --check-prefix=TWO

import triton
import triton.language as tl


@triton.jit
def places(ROWS: tl.constexpr, COLUMNS: tl.constexpr, stride):
    return tl.arange(0, ROWS)[:, None] * stride + tl.arange(0, COLUMNS)[None, :]


@triton.jit
def turns(total, a, c, start, end, WITH: tl.constexpr):
    for at in range(start, end, 32):
        x = tl.load(a + at * (64 if WITH == "other_load" else 32) + places(32, 32, 32))
        scores = tl.dot(x, x) * 2
        if WITH == "mask":
            scores = tl.where(at + tl.arange(0, 32)[None, :] < end, scores, 0.0)
        if WITH == "store":
            tl.store(c + at, 0.0)
        total += tl.exp(scores)
    return total


# ONE: nereid.tile.dot
# ONE: scf.if
# ONE: arith.select
# ONE: math.exp
# ONE-NOT: nereid.tile.dot
# TWO-COUNT-2: nereid.tile.dot
@triton.jit
def halves(a, c, n, WITH: tl.constexpr):
    edge = n if WITH == "odd_edge" else n * 32
    total = turns(tl.zeros((32, 32), tl.float32), a, c, 0, edge, "")
    tl.store(c + places(32, 32, 32), turns(total, a, c, edge, edge + 50, WITH))
