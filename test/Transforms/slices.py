# A slice moves elements only as far as it must.
# RUN: nereid compile %s in_registers 'x=*f32' 'out=*f32' --threads 64 --emit thread | FileCheck %s --check-prefix REGISTERS --implicit-check-not thread.shuffle --implicit-check-not barrier
# RUN: nereid compile %s in_lanes 'x=*f32' 'out=*f32' --threads 32 --emit thread | FileCheck %s --check-prefix LANES --implicit-check-not thread.shuffle --implicit-check-not barrier
# RUN: nereid compile %s in_warps 'x=*f32' 'out=*f32' --threads 64 --emit thread | FileCheck %s --check-prefix WARPS
# RUN: nereid compile %s of_pointers 'x=*f32' 'out=*f32' --threads 64 --emit thread | FileCheck %s --check-prefix POINTERS --implicit-check-not thread.shuffle --implicit-check-not barrier
import triton
import triton.language as tl


# REGISTERS: nereid.thread.store global
@triton.jit
def in_registers(x, out):
    values = tl.load(x + tl.arange(0, 512))
    tl.store(out + tl.arange(0, 256), values[:256] * values[256:])


# LANES-COUNT-1: nereid.thread.shuffle {{.*}} xor 31 lowest plus
@triton.jit
def in_lanes(x, out):
    values = tl.load(x + tl.arange(0, 512))
    tl.store(out + tl.arange(0, 512), values - values[77])


# Each thread stores the one register that may be the element.
# WARPS: nereid.thread.store shared {{.*}} vector<1xf32>
# WARPS: nereid.thread.barrier
@triton.jit
def in_warps(x, out):
    values = tl.load(x + tl.arange(0, 512))
    tl.store(out + tl.arange(0, 512), values - values[77])


# A formula is computed anew, and its accesses stay wide.
# POINTERS: nereid.thread.load global {{.*}} vector<1xi64>, vector<4xf32>
@triton.jit
def of_pointers(x, out):
    places = x + tl.arange(0, 16)[:, None] * 64 + tl.arange(0, 64)
    tl.store(out + tl.arange(0, 256).reshape(8, 32), tl.load(places[4:12, 32:]))
