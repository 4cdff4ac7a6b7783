# DEFINE: %{args} = --emit block 'flag=*i32' 'out=*i32' n=i32
# RUN: nereid compile %s wait %{args} "HINT='.cg'" | FileCheck %s --check-prefix POLLS
# RUN: nereid compile %s wait %{args} "HINT='.cv'" | FileCheck %s --check-prefix POLLS
# RUN: nereid compile %s leave %{args} | FileCheck %s --check-prefix POLLS
# RUN: nereid compile %s retry %{args} | FileCheck %s --check-prefix POLLS
# RUN: nereid compile %s gate %{args} | FileCheck %s --check-prefix POLLS
# RUN: nereid compile %s stream %{args} | FileCheck %s --implicit-check-not volatile
# RUN: nereid compile %s stream 'flag=*i32' 'out=*i32' n=i32 | FileCheck %s --check-prefix PTX
# RUN: nereid compile %s all_of %{args} | FileCheck %s --check-prefix POLLS
# RUN: nereid compile %s ask 'flag=*i32' 'out=*i32' n=i32 --emit thread | FileCheck %s --check-prefix ASK

# POLLS: scf.{{while|for}}
# POLLS: nereid.load {{.*}}volatile

import triton
import triton.language as tl


@triton.jit
def wait(flag, out, n, HINT: tl.constexpr):
    while tl.load(flag, cache_modifier=HINT) == 0:
        pass


@triton.jit
def leave(flag, out, n):
    while n > 0:
        if tl.load(flag, cache_modifier=".cg") != 0:
            return
    tl.store(out, 1)


@triton.jit
def retry(flag, out, n):
    seen = 0
    for _ in range(n):
        seen |= tl.load(flag, cache_modifier=".cg")
    tl.store(out, seen)


@triton.jit
def all_of(flag, out, n):
    seen = 0
    for _ in range(n):
        seen |= tl.min(tl.load(flag + tl.arange(0, 8), cache_modifier=".cv"))
    tl.store(out, seen)


# ASK: nereid.thread.poll
@triton.jit
def ask(flag, out, n):
    seen = 0
    for _ in range(n):
        if seen == 0:
            seen = tl.atomic_add(flag, 0)
    tl.store(out, seen)


@triton.jit
def gate(flag, out, n):
    tl.atomic_add(flag, 1)
    while tl.load(flag) < n:
        pass


# CHECK-COUNT-2: nereid.load {{.*}}cache cg
# PTX-NOT: .nc
# PTX: ld.global.cg
# PTX-NOT: .nc
@triton.jit
def stream(flag, out, n):
    total, i = 0, 0
    while i < n:
        total += tl.load(flag + i, cache_modifier=".cg")
        i += 1
    for j in range(n):
        total += tl.load(flag + j, cache_modifier=".cg")
    tl.store(out, total)
