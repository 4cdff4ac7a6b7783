# DEFINE: %{layout} = nereid compile %s total 'x=*f32' 'y=*f32' n=i32 --threads 128 --emit layout
# RUN: %{layout} KIND=plain | FileCheck %s --check-prefix=AFTER
# RUN: %{layout} KIND=fading | FileCheck %s --check-prefix=AFTER
# RUN: %{layout} KIND=scaled | FileCheck %s --check-prefix=INSIDE
# RUN: %{layout} KIND=watched | FileCheck %s --check-prefix=INSIDE

import triton
import triton.language as tl


# AFTER: scf.yield {{.*}}tensor<128xf32
# AFTER: nereid.reduce {{.*}}tensor<128xf32
# INSIDE-NOT: tensor<128xf32
@triton.jit
def total(x, y, n, KIND: tl.constexpr):
    mass, top = 0.0, -float("inf")
    for start in range(0, n, 1024):
        v = tl.load(x + start + tl.arange(0, 1024))
        if KIND == "fading":
            new_top = tl.maximum(top, tl.max(v))
            mass = mass * tl.exp(top - new_top) + tl.sum(tl.exp(v - new_top))
            top = new_top
        elif KIND == "scaled":  # The factor may be infinite.
            mass = mass * tl.load(x) + tl.sum(v)
        else:
            mass += tl.sum(v)
        if KIND == "watched":
            tl.store(y + 1, mass)
    tl.store(y, mass)
