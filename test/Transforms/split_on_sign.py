# DEFINE: %{layout} = nereid compile %s wrapped 'a=*f16' 'c=*f32' start=i32 --emit layout
# RUN: %{layout} n=64 ALONG_ROWS=True | FileCheck %s --check-prefix=SPLIT
# RUN: %{layout} n=64 ALONG_ROWS=False | FileCheck %s --check-prefix=WHOLE
# RUN: %{layout} n=i32 ALONG_ROWS=True | FileCheck %s --check-prefix=WHOLE
# RUN: env NEREID_CHECK=1 %{layout} n=64 ALONG_ROWS=True | not grep 'bytes 16'

import triton
import triton.language as tl


# SPLIT: arith.cmpi ult, %{{.*}}, %c1073741824_i32
# SPLIT: scf.if
# SPLIT: nereid.tile.copy {{.*}} bytes 16
# SPLIT: } else {
# SPLIT: nereid.load
# No branch pays if the load is wide anyway, or narrow anyway.
# WHOLE-NOT: scf.if
# WHOLE: nereid.tile.dot
@triton.jit
def wrapped(a, c, start, n, ALONG_ROWS: tl.constexpr):
    i = tl.arange(0, 32)
    j = (start * 32 + i) % n
    x = tl.load(a + (i[:, None] * n + j[None, :] if ALONG_ROWS else j[:, None] * n + i[None, :]))
    tl.store(c + i[:, None] * 32 + i[None, :], tl.dot(x, x))
