# DEFINE: %{layout} = nereid compile %s --threads 128 --emit layout
# DEFINE: %{check} = FileCheck %s --implicit-check-not=nereid.barrier --check-prefix
# RUN: %{layout} in_place 'x=*f32' n=i32 | %{check}=SAME
# RUN: %{layout} shifted 'x=*f32' 'y=*f32' | %{check}=SHIFTED
# RUN: %{layout} halves 'x=*f32' SHIFT=64 | %{check}=SAME
# RUN: %{layout} halves 'x=*f32' SHIFT=65 | %{check}=OVERLAP
# RUN: %{layout} from_anywhere 'x=*f32' first=i32 n=i32 STEP=1024 | %{check}=SAME
# RUN: %{layout} from_anywhere 'x=*f32' first=i32 n=i32 STEP=512 | %{check}=TURNS
# RUN: %{layout} peek_first 'x=*f32' n=i32 | %{check}=PEEK
# RUN: %{layout} counter 'x=*i32' | %{check}=COUNTER
# RUN: %{layout} publish 'x=*f32' 'flag=*i32' | %{check}=PUBLISH
# RUN: %{layout} accumulate 'x=*f32' 'y=*f32' | %{check}=ACCUMULATE
# RUN: %{layout} await_flag 'x=*f32' 'y=*f32' 'flag=*i32' SEM=acquire \
# RUN:   | FileCheck %s --check-prefix=AWAIT
# RUN: %{layout} await_flag 'x=*f32' 'y=*f32' 'flag=*i32' SEM=acq_rel \
# RUN:   | FileCheck %s --check-prefix=AWAIT
# RUN: %{layout} hand_back 'x=*f32' 'y=*f32' 'flag=*i32' SEM=release SCOPE=gpu | %{check}=BACK
# RUN: %{layout} hand_back 'x=*f32' 'y=*f32' 'flag=*i32' SEM=acq_rel SCOPE=sys | FileCheck %s \
# RUN:   --check-prefix=BACK

import triton
import triton.language as tl


# An address always has the same thread, in any iteration.
# SAME: nereid.store
@triton.jit
def in_place(x, n):
    for start in range(0, n, 1024):
        p = x + start + tl.arange(0, 1024)
        tl.store(p, 2 * tl.load(p))


# The layouts agree, but each thread reads what its neighbour wrote.
# SHIFTED: nereid.store
# SHIFTED: nereid.barrier
# SHIFTED-NEXT: nereid.load
@triton.jit
def shifted(x, y):
    i = tl.arange(0, 1024)
    tl.store(x + i, 1.0)
    tl.store(y + i, tl.load(x + i + 4))


# All threads read the scalar, and one writes it.
# COUNTER: nereid.barrier
# COUNTER-NEXT: nereid.store
@triton.jit
def counter(x):
    tl.store(x, tl.load(x) + 1)


# One thread's release covers the whole team's stores.
# PUBLISH: nereid.barrier
# PUBLISH-NEXT: nereid.atomic exchange release
@triton.jit
def publish(x, flag):
    tl.store(x + tl.arange(0, 1024), 1.0)
    tl.atomic_xchg(flag, 1)


# Nothing before it needs releasing, and nothing after it acquiring.
# ACCUMULATE: nereid.atomic add relaxed
@triton.jit
def accumulate(x, y):
    i = tl.arange(0, 1024)
    tl.atomic_add(y + i, tl.load(x + i))


# After a spin, an atomic acquires although nothing uses its result.
# AWAIT: nereid.atomic add acq
# AWAIT: nereid.barrier
# AWAIT: nereid.load
@triton.jit
def await_flag(x, y, flag, SEM: tl.constexpr):
    while tl.load(flag, volatile=True) == 0:
        pass
    tl.atomic_add(flag, 0, sem=SEM)
    tl.store(y + tl.arange(0, 128), tl.load(x + tl.arange(0, 128)))


# A signal that `x` may be overwritten comes after the whole team has read it.
# BACK: nereid.load
# BACK: nereid.barrier
# BACK-NEXT: nereid.atomic add {{release|acq_rel}}
@triton.jit
def hand_back(x, y, flag, SEM: tl.constexpr, SCOPE: tl.constexpr):
    values = tl.load(x + tl.arange(0, 128))
    tl.atomic_add(flag, 1, sem=SEM, scope=SCOPE)
    tl.store(y + tl.arange(0, 128), values)


# Rows of 64 that lie between each other's never meet, until they are shifted by one more.
# OVERLAP: nereid.load
# OVERLAP: nereid.barrier
@triton.jit
def halves(x, SHIFT: tl.constexpr):
    p = x + tl.arange(0, 32)[:, None] * 128 + tl.arange(0, 64)[None, :]
    tl.store(p + SHIFT, tl.load(p))


# One barrier before the loop serves all of its turns.
# PEEK: nereid.barrier
# PEEK-NEXT: scf.for
@triton.jit
def peek_first(x, n):
    first = tl.load(x)
    for start in range(0, n, 1024):
        tl.store(x + start + tl.arange(0, 1024), first)


# Turns that are a whole block apart never meet, wherever the first one starts.
# TURNS: nereid.barrier
@triton.jit
def from_anywhere(x, first, n, STEP: tl.constexpr):
    for start in range(first, n, STEP):
        tl.store(x + start + tl.arange(0, 1024), start)
