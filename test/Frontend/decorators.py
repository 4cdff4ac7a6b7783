# RUN: %each %s | FileCheck %s
import itertools

import nereid as jit_package
import triton
import triton.language as tl
from somewhere import configs_for, libentry
from triton import jit


# VALID: unspecialized p=*i32 a=16 b=16 c=5
# CHECK-LABEL: func.func @unspecialized(
# CHECK-SAME: i32 {nereid.name = "a"}
# CHECK-SAME: i32 {nereid.divisibility = 16 : i32, nereid.name = "b"}
# CHECK-SAME: i64 {nereid.name = "c"}
# CHECK: arith.constant 7 : i32
@libentry()
@jit(do_not_specialize=["a", "renamed_long_ago"])
def unspecialized(p, a, b, c: tl.int64, N: "tl.constexpr" = 3 + 4):
    tl.store(p, N)


def configs():
    result = []
    for size, warps in itertools.product([32], [1]):
        result.append(triton.Config({"N": size}, num_warps=warps, pre_hook=lambda args: None))
    return result


# VALID: tuned p=*i32
# CHECK-LABEL: func.func @tuned(
# CHECK: tensor<32xi32>
@triton.autotune(configs(), key=[], prune_configs_by={"early_config_prune": configs_for})
@jit_package.jit
def tuned(p, N: tl.constexpr):
    tl.store(p + tl.arange(0, N), 0)


# What only Python could supply becomes an argument.
# VALID: tuned_by_the_host p=*i32 N=8 M=2
# CHECK-LABEL: func.func @tuned_by_the_host(
@triton.autotune(configs=configs_for("kernel"), key=[])
@triton.jit
def tuned_by_the_host(p, N: tl.constexpr, M: tl.constexpr):
    pass


# INVALID: misspelled p=*i32
# CHECK: :[[@LINE+1]]:2: error: 'misspelled' has no parameter 'BLOCK'
@triton.autotune([triton.Config({"BLOCK": 8})], key=[])
@triton.jit
def misspelled(p, N: tl.constexpr):
    pass


# A wrapper may take a kernel's name, and keep the kernel under another.
@triton.jit
def wrapped(p):
    pass


kept = wrapped


def wrapped(tensor):  # noqa: F811
    kept[(1,)](tensor)


# VALID: kept p=*i32
# CHECK-LABEL: func.func @wrapped(
# INVALID: configs
# CHECK: decorators.py has no kernel 'configs'; its kernels are unspecialized, tuned, tuned_by_the_host, misspelled, kept
