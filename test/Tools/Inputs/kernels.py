import triton
import triton.language as tl


@triton.jit
def copy(x, out, n, BLOCK: tl.constexpr = 64):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out + i, tl.load(x + i, i < n), i < n)


@triton.autotune([triton.Config({"BLOCK": 16}), triton.Config({"BLOCK": 64})], key=["n"])
@triton.jit
def increment(x, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(x + i, tl.load(x + i, i < n) + 1, i < n)


@triton.jit
def literals(out, a, b, TYPE: tl.constexpr, MODE: tl.constexpr, PAIR: tl.constexpr):
    tl.store(out, a.to(TYPE))
    tl.store(out + 1, b)
    tl.store(out + 2, PAIR[1] if MODE == "second" else PAIR[0])


@triton.jit
def mistake(out):
    tl.store(out, undefined)
