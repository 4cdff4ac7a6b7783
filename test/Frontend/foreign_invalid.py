# RUN: %python %s %t
# Each mistake in foreign code is refused at its line, before LLVM can see it.
from generated import compile_source

SOURCE = """import triton
import triton.language as tl

ON_GPU = tl.target_info.is_cuda()

@triton.jit
def same(a): return a
@triton.jit
def nothing(a): pass
@triton.jit
def mixed(a, b): return a, b.to(tl.float32)
@triton.jit
def block(a): return a + tl.arange(0, 2)
@triton.jit
def prints(a):
    print("", a)
    return a

@triton.jit
def k(p, n):
    i = tl.arange(0, 8)
    tid = tl.inline_asm_elementwise("mov.u32 $0, %tid.x;", "=r", [], tl.int32, True, 1)
    {}
"""


def assembly(constraints, text="", arguments="[i]", dtype="tl.int32", pack=1):
    return f"tl.inline_asm_elementwise({text!r}, {constraints!r}, {arguments}, {dtype}, 0, {pack})"


for statement, cause in {
    assembly("r"): "the results take 1 output register, and the constraints have 0",
    assembly(""): "the results take 1 output register, and the constraints have 0",
    assembly("=r,r,r"): "the arguments take 1 input register, and the constraints have 2",
    assembly("=r,r", pack=2): "with pack=2 the results take 2 output registers",
    assembly("r,=r"): "'=r' follows an input, and outputs come first",
    assembly("=v,v"): "the constraint '=v' is unknown",
    assembly("+r,r"): "the constraint '+r' is unknown",
    assembly("=r,,r"): "the constraint '' is unknown",
    assembly("=n,r"): "the constraint '=n' is unknown",
    assembly("=r,1"): "'1' must be the number of an output",
    assembly("=r,0,0", arguments="[i, i]"): "an output that no other input has",
    assembly("=r,n"): "the argument for an immediate must be a constexpr",
    assembly("=r,n", arguments="[1.5]"): "$1 is an immediate, so it must be one integer",
    assembly("=b,r"): "$0 is a predicate, so it must be a bool",
    assembly("=h,r", dtype="tl.float32"): "$0 has 16 bits, and must hold 32",
    assembly("=r,r", arguments="[i < 2]", dtype="tl.int8", pack=4): "several bools",
    assembly("=r,r", "mov.b32 $0, $2;"): "uses $2, and the constraints end at $1",
    assembly("=r,r", "bra $L1;"): "a '$' in the assembly must start a register's number",
    assembly("=r,r", "mov.b32 $0, ${1:x};"): "a '$' in the assembly",
    assembly("=r,r", "mov.b32 $0, \0;"): "only printable ASCII",
    assembly("=r,r", pack=3): "pack must be a power of two, not 3",
    assembly("=r,r", pack=0): "'pack' of tl.inline_asm_elementwise must be from 1 to 256",
    assembly("r", dtype="()"): "at least one result",
    assembly("=r,r", dtype="4"): "must be a type, or a tuple of types",
    assembly("=r,r", arguments="[None]"): "must be numbers or tensors",
    assembly("=r,r,r", arguments="[i, tl.arange(0, 4)]"): "broadcast",
    "if tid < 4: print('', tl.sum(i))": "this needs all threads of the program",
    "tl.map_elementwise(same)": "must be at least one tensor",
    "tl.map_elementwise(same, i, pack=3)": "must be a divisor of the number of elements, 8",
    "tl.map_elementwise(nothing, i)": "must return a scalar for each result",
    "tl.map_elementwise(block, i)": "must return a scalar for each result",
    "tl.map_elementwise(mixed, i, pack=2)": "must return 2 scalars of one type for each result",
    "tl.map_elementwise(prints, i)": "no side effects but plain loads and assertions",
    "tl.static_assert(ON_GPU)": "tl.target_info.is_cuda has a value only in a kernel",
}.items():
    error = compile_source(SOURCE.format(statement), 1)
    assert cause in error and ".py:23:" in error, (statement, error)
