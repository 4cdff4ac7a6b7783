# Where barriers go around foreign code, and which threads run it.
# DEFINE: %{compile} = nereid compile %s --threads 128
# DEFINE: %{check} = FileCheck %s --implicit-check-not=barrier --check-prefix
# RUN: %{compile} between 'x=*i32' "TEXT='red.add.u32 [$1], 1;'" --emit layout | %{check}=ORDERED
# RUN: %{compile} between 'x=*i32' "TEXT='membar.gl;'" --emit layout | %{check}=ORDERED
# RUN: %{compile} between 'x=*i32' "TEXT='prefetch.L2 [$1]; // st [$1]'" --emit layout \
# RUN:   | %{check}=FREE
# RUN: %{compile} by_thread 'x=*i32' --emit layout | %{check}=APART
# RUN: %{compile} by_thread 'x=*i32' --emit thread | FileCheck %s --check-prefix=EACH
# RUN: %{compile} mapped 'x=*i32' --emit layout | %{check}=MAPPED
# RUN: %{compile} once 'x=*i32' 'y=*i32' --emit thread \
# RUN:   | FileCheck %s --check-prefix=ONCE --implicit-check-not=invariant
import triton
import triton.language as tl


@triton.jit
def run(TEXT: tl.constexpr, pointers):
    return tl.inline_asm_elementwise(TEXT, "=r,l", [pointers], tl.int32, False, 1)


# ORDERED: nereid.load
# ORDERED: nereid.barrier
# ORDERED-NEXT: nereid.assembly
# ORDERED-NEXT: nereid.barrier
# ORDERED-NEXT: nereid.store
# FREE: nereid.assembly
@triton.jit
def between(x, TEXT: tl.constexpr):
    pointers = x + tl.arange(0, 128)
    values = tl.load(pointers)
    run(TEXT, pointers)
    tl.store(pointers, values)


# APART: nereid.store
# APART: nereid.barrier
# APART-NEXT: scf.if
# APART: nereid.load {{.*}}nereid.divergent
# APART: nereid.assembly {{.*}}nereid.divergent
# APART: } {nereid.divergent}
# APART-NEXT: nereid.barrier
# APART-NEXT: nereid.store
# EACH: scf.if
# EACH-NOT: {{scf.if|shuffle}}
# EACH: nereid.thread.assembly "red
@triton.jit
def by_thread(x):
    tid = tl.inline_asm_elementwise("mov.u32 $0, %tid.x;", "=r", [], tl.int32, True, 1)
    tl.store(x, 1)
    if tid >= 64:
        run("red.add.u32 [$1], 1;", x + tl.load(x + tid, volatile=True))
    tl.store(x, 2)


@triton.jit
def follow(x, i):
    while i > 0:
        i = tl.load(x + i)
    return i


# MAPPED: nereid.store
# MAPPED: nereid.barrier
# MAPPED-NEXT: nereid.map
# MAPPED-NOT: nereid.agree
# MAPPED: nereid.barrier
# MAPPED-NEXT: nereid.store
@triton.jit
def mapped(x):
    i = tl.arange(0, 128)
    tl.store(x + i, i - 1)
    tl.store(x + i, tl.map_elementwise(follow, x, i))


# The first copy runs it and shares the result, and it may have written anywhere.
# ONCE: scf.if
# ONCE: nereid.thread.assembly "atom
# ONCE: } else {
# ONCE: nereid.thread.store shared
# ONCE: nereid.thread.load global
@triton.jit
def once(x, y):
    ticket = run("atom.add.u32 $0, [$1], 1;", x)
    i = tl.arange(0, 128)
    tl.store(x + i, ticket + tl.load(y + i))
