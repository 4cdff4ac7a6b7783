# RUN: %each %s | FileCheck %s
import triton
import triton.language as tl
from somewhere import rules_for


def block_for(args):
    return triton.next_power_of_2(args["n"] // args["SPLIT"])


# Each rule sees the config and the results before it, and overrides a default.
# VALID: derived p=*i32 bias=None n=60
# CHECK-LABEL: func.func @derived(
# CHECK: arith.constant dense<30> : tensor<32xi32>
# VALID: derived p=*i32 bias=*f32 n=128
# CHECK-LABEL: func.func @derived(
# CHECK: arith.constant dense<41> : tensor<64xi32>
# VALID: derived p=*i32 bias=None n=i32 BLOCK=8 EVEN=True
# CHECK-LABEL: func.func @derived(
# CHECK: arith.constant dense<31> : tensor<8xi32>
# INVALID: derived p=*i32 bias=None n=i32 BLOCK=8
# CHECK: :[[@LINE+7]]:{{[0-9]+}}: error: a kernel can't use 'n', which is only a type here
# CHECK: note: without Python, @heuristics can't tell the value of 'EVEN'; pass it as an argument
@triton.heuristics({"BIASED": lambda args: args["bias"] is not None, "num_warps": lambda _: 2})
@triton.autotune([triton.Config({"SPLIT": 2})], key=["n"])
@triton.heuristics(
    values={
        "BLOCK": block_for,
        "EVEN": lambda args: args["n"] == 2 * args["BLOCK"],
    }
)
@triton.jit
def derived(
    p,
    bias,
    n,
    SPLIT: tl.constexpr,
    BLOCK: tl.constexpr,
    BIASED: tl.constexpr = True,
    EVEN: tl.constexpr = True,
):
    tl.store(p + tl.arange(0, BLOCK), 30 + 10 * BIASED + EVEN)


# INVALID: of_a_tensor p=*i32
# CHECK: :[[@LINE+2]]:{{[0-9]+}}: error: a host object has no attribute 'shape'
# CHECK: note: {{.*}} the value of 'N'
@triton.heuristics({"N": lambda args: args["p"].shape[0]})
@triton.jit
def of_a_tensor(p, N: tl.constexpr = 1):
    pass


# Rules that only Python could make may override any default.
# INVALID: of_the_host p=*i32
# CHECK: error: 'somewhere.rules_for' is outside the language
# CHECK: note: {{.*}} the value of 'N'
# VALID: of_the_host p=*i32 N=2
# CHECK-LABEL: func.func @of_the_host(
@triton.heuristics(rules_for("kernel"))
@triton.jit
def of_the_host(p, N: tl.constexpr = 1):
    pass


size = 1


# VALID: of_a_closure p=*i32
# CHECK-LABEL: func.func @of_a_closure(
@triton.heuristics({name: lambda args: size for name, size in [("N", 2)]})  # noqa: B023
@triton.jit
def of_a_closure(p, N: tl.constexpr = 1):
    tl.static_assert(N == 2)
