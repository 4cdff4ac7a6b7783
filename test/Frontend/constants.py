# RUN: %each %s | FileCheck %s
# What the top level of a file gives to its kernels, and Python's rules on constexprs.
from __future__ import annotations

import math
import os
import sys

import triton
import triton.language as tl
from triton.language import constexpr as known, float16 as half

try:
    from triton.language.extra.libdevice import tanh
except ImportError:
    from triton.language.math import tanh

SIZES = [2**i for i in range(8) if i % 2]
SIZES.append(0x1_00)
TABLE = {**dict(a=1), **{name: len(name) for name in ("a", "b" "c")}}
SCALE: tl.constexpr = tl.constexpr(math.log2(math.e))
TEXT = "tab\t" r"\n" """'\x41'""" f"{SIZES[0]:>4}{{}}" \
    "!"
WHERE = os.getcwd()


def largest(values):
    best = None
    for value in values:
        if best is not None and value < best:
            continue
        best = value
    return best


@triton.constexpr_function
def halvings(n):
    count = 0
    while n > 1:
        n, count = n // 2, count + 1
    return count


@tl.constexpr
def wider(type):
    return tl.float32 if type.is_fp16() else type


LARGEST = largest(SIZES)

if __name__ == "__main__":
    LARGEST = sys.exit(1)


# VALID: top_level p=*f32
# CHECK-LABEL: func.func @top_level(
@triton.jit
def top_level(p):
    tl.static_assert(SIZES == [2, 8, 32, 128, 256] and LARGEST == 256 and TABLE["bc"] == 2)
    tl.static_assert(TEXT == "tab\11\\n'A'2{}!" and 1.44 < SCALE.value < 1.45)
    size: known = halvings(LARGEST)
    tl.static_assert(size == 8 and wider(half) == tl.float32)
    # CHECK: nereid.libdevice "__nv_tanhf"
    tl.store(p, tanh(tl.load(p)))


# VALID: python_rules N=-7 MODE=fast TYPE=bf16 x=None
# CHECK-LABEL: func.func @python_rules(
@triton.jit
def python_rules(N: tl.constexpr, MODE: tl.constexpr, TYPE: tl.constexpr, x):
    tl.static_assert(N // 2 == -4 and N % 2 == 1 and N / 2 == -3.5 and -7.5 % 2 == 0.5)
    tl.static_assert(-(2**2) == -2**2 and 2**3**2 == 512 and 2**-1 == 0.5 and ~N == 6)
    tl.static_assert(1 + 2 * 3 << 1 | 1 == 15 and N >> 1 == -4 and (1 << 64) - 1 > 2**63)
    tl.static_assert((0 or "a") == "a" and (1 and 2) == 2 and not (False and undefined))
    tl.static_assert(MODE in ("fast", "slow") and x is None and TYPE.is_bf16())
    tl.static_assert(min(3, N, 0) == N and max([1, 2.5]) == 2.5 and abs(N) == 7 and int(2.9) == 2)
    tl.static_assert((1, 2, 3, 4)[::-2] == (4, 2) and [1] * 2 + [3] == [1, 1, 3])
    tl.static_assert(triton.cdiv(7, 2) == 4 and triton.next_power_of_2(1000) == 1024)
    tl.static_assert(isinstance(N, int) and not isinstance(N, (float, str)) and len(MODE) == 4)


# VALID: strings MODE=Fast
# CHECK-LABEL: func.func @strings(
@triton.jit
def strings(MODE: tl.constexpr):
    tl.static_assert(MODE.lower() == "fast" and MODE.upper() == "FAST" and len("é→") == 2)
    tl.static_assert(MODE.startswith("Fa") and not MODE.startswith("st") and MODE.startswith(""))
    tl.static_assert(MODE.endswith(("x", "st")) and not MODE.endswith(("Fa",)))


# VALID: attributes p=*f32 N=4 x=None
# CHECK-LABEL: func.func @attributes(
@triton.jit
def attributes(p, N: tl.constexpr, x):
    tl.static_assert(hasattr(tl, "gather") and hasattr(tl, "sigmoid") and not hasattr(tl, "nothing"))
    tl.static_assert(hasattr(p, "dtype") and not hasattr(N, "dtype") and not hasattr(x, "shape"))


# VALID: printing N=4
# CHECK-LABEL: func.func @printing(
# CHECK: N is 4 int32[4] fp16
# CHECK-NOT: N is
@triton.jit
def printing(N: tl.constexpr):
    tl.static_print("N is", N, tl.arange(0, N), tl.float16)
