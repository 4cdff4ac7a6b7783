# DEFINE: %{args} = --threads 128 --emit layout 'x=*i32' 'y=*i32'
# RUN: nereid compile %s branch %{args} | FileCheck %s --check-prefix AGREES
# RUN: nereid compile %s spread %{args} | FileCheck %s --check-prefix AGREES
# RUN: nereid compile %s hinted %{args} | FileCheck %s --check-prefix AGREES
# RUN: nereid compile %s stop %{args} | FileCheck %s --check-prefix AGREES
# RUN: nereid compile %s count %{args} | FileCheck %s --implicit-check-not nereid.agree
# RUN: nereid compile %s length %{args} | FileCheck %s --implicit-check-not nereid.agree
# RUN: nereid compile %s in_place %{args} | FileCheck %s --implicit-check-not nereid.agree
# RUN: nereid compile %s late %{args} | FileCheck %s --check-prefix LATE

# AGREES: %[[SEEN:.*]] = nereid.load
# AGREES: nereid.agree %[[SEEN]]
# CHECK: nereid.store

import triton
import triton.language as tl


@triton.jit
def branch(x, y):
    if tl.load(x) < 5:
        tl.atomic_max(x, 5)


@triton.jit
def spread(x, y):
    tl.store(y + tl.arange(0, 256), tl.load(x))
    tl.atomic_add(x, 1)


@triton.jit
def hinted(x, y):
    if tl.load(x, cache_modifier=".cv"):
        tl.store(y, 1)


# Another stream may write `x`.
@triton.jit
def stop(x, y):
    if tl.load(x):
        tl.store(y, tl.sum(tl.arange(0, 256)))


# The first thread alone stores.
@triton.jit
def count(x, y):
    tl.store(x, tl.load(x) + 1)


# The kernel doesn't write `x`, and its threads never meet.
@triton.jit
def length(x, y):
    for i in range(tl.load(x)):
        tl.store(y + i, 0)


# No element has copies.
@triton.jit
def in_place(x, y):
    row = tl.load(x + tl.arange(0, 256))
    tl.store(x + tl.arange(0, 256), row - tl.max(row))


# LATE-COUNT-2: nereid.load
# LATE: nereid.agree
@triton.jit
def late(x, y):
    first = tl.load(x)
    row = tl.load(y + tl.arange(0, 256))
    tl.store(x + tl.arange(0, 256), row + first)
