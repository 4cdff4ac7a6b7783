# DEFINE: %{layout} = nereid compile %s --threads 128 --emit layout
# RUN: %{layout} --stages 2 rows 'x=*f32' 'y=*f32' n=i32 | FileCheck %s --check-prefix=ROWS
# RUN: %{layout} --stages 3 rows 'x=*f32' 'y=*f32' n=i32 | FileCheck %s --check-prefix=EARLY
# RUN: %{layout} rows 'x=*f32' 'y=*f32' n=i32 | FileCheck %s --check-prefix=NONE
# RUN: %{layout} --stages 2 some 'x=*f32' 'y=*f32' n=i32 | FileCheck %s --check-prefix=SOME
# RUN: %{layout} --stages 2 late 'x=*f32' 'y=*f32' | FileCheck %s --check-prefix=LATE
# RUN: %{layout} --stages 2 paged 'x=*f32' 'pages=*i32' 'y=*f32' n=i32 CHECKS=False \
# RUN:   | FileCheck %s --check-prefix=PAGED
# RUN: %{layout} --stages 2 paged 'x=*f32' 'pages=*i32' 'y=*f32' n=i32 CHECKS=True \
# RUN:   | FileCheck %s --check-prefix=NONE
# RUN: nereid compile %s --threads 128 --stages 2 rows 'x=*f32' 'y=*f32' n=i32 \
# RUN:   | FileCheck %s --check-prefix=PTX

import triton
import triton.language as tl


# Each thread asks for one sector of eight floats.
# ROWS: nereid.prefetch {{.*}}layout<[3, 4, 5, 6, 7, 8, 9]>
# ROWS: scf.for
# ROWS-NEXT: scf.if
# ROWS: nereid.prefetch
# ROWS: nereid.load
# EARLY: nereid.load
# EARLY: scf.for {{.*}}tensor<1024xf32
# EARLY: nereid.load
# EARLY-NOT: nereid.load
# NONE-NOT: nereid.prefetch {{.*}}f32
# PTX: prefetch.global.L2
@triton.jit
def rows(x, y, n):
    for row in range(n):
        tl.store(y + row, tl.sum(tl.load(x + row * 1024 + tl.arange(0, 1024))))


# A branch becomes the mask.
# SOME: nereid.prefetch %{{.*}} if
@triton.jit
def some(x, y, n):
    for row in range(n):
        if row % 3 == 0:
            tl.store(y + row, tl.sum(tl.load(x + row * 1024 + tl.arange(0, 1024))))


# The second load's address is known before the reduction.
# LATE: nereid.prefetch
# LATE: nereid.reduce
# LATE-NOT: nereid.prefetch
@triton.jit
def late(x, y):
    i = tl.arange(0, 1024)
    total = tl.sum(tl.load(x + i))
    tl.store(y + i, tl.load(y + i) / total)


# An index is loaded early too, unless an assertion may be what guards that load.
# PAGED: nereid.load {{.*}}ptr<i32>
# PAGED: nereid.prefetch {{.*}}ptr<f32>
@triton.jit
def paged(x, pages, y, n, CHECKS: tl.constexpr):
    for row in range(n):
        if CHECKS:
            tl.device_assert(row < 100)
        page = tl.load(pages + row)
        tl.store(y + row, tl.sum(tl.load(x + page * 1024 + tl.arange(0, 1024))))
