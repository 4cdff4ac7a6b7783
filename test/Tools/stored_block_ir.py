# RUN: %python %s %t
"""Block IR that a user has stored or written runs right, or is refused with the cause."""

from pathlib import Path

import numpy as np
from cli import nereid

Path("fill.py").write_text("""
import triton
import triton.language as tl

@triton.jit
def fill(x, n, step, value: tl.uint32, B: tl.constexpr):
    i = tl.arange(0, B)
    tl.store(x + i * step, value, i < n)
""")
stored = nereid("compile fill.py fill 'x=*u32' n=32 step=1 value=u32 B=64 --emit block")
Path("fill.mlir").write_text(stored)

run = "run fill.mlir fill x=zeros:u32:64 value=3000000000 --grid 1 --save x=x.npy"
nereid(f"{run} n=48 step=1")
assert np.load("x.npy").tolist() == [3000000000] * 48 + [0] * 16
nereid(f"{run} n=5 step=1", 1, "'n' must be a multiple of 16")
nereid(f"{run} n=16 step=2", 1, "'step' must be 1")

Path("later.mlir").write_text("// A licence.\n" + stored.replace("version 1", "version 2"))
nereid("compile later.mlir fill", 1, "later.mlir:2:1: error: this is block IR of version 2")

# A grid may divide by a constexpr of the command line.
nereid("run fill.py fill x=zeros:u32:64 n=64 step=1 value=7 B=0x40 --grid 64/B")


def kernel(body, name="k"):
    return f"func.func @{name}(%p: !nereid.ptr<i8>) {{ {body} return }}"


Path("module.mlir").write_text(f"module attributes {{llvm.target_triple = 3}} {{ {kernel('')} }}")
nereid("compile module.mlir k 'arg0=*i8'", 1, 'unknown attribute "llvm.target_triple"')

store = "%c = arith.constant 1 : i8 nereid.store %p, %c : !nereid.ptr<i8>"
Path("located.mlir").write_text(kernel(f'{store} loc(callsite(unknown at "a":1:1))', "A7"))
assert ".entry kernel_A7" in nereid("compile located.mlir A7 'arg0=*i8'")
assert "define" in nereid("compile located.mlir A7 'arg0=*i8' --target host")

Path("loop.mlir").write_text(
    kernel("""
    %zero = arith.constant 0 : i8 %end = arith.constant 250 : i8 %step = arith.constant 200 : i8
    scf.for unsigned %i = %zero to %end step %step : i8 { nereid.store %p, %i : !nereid.ptr<i8> }
    """)
)
nereid("run loop.mlir k arg0=zeros:u8:1 --grid 1 --save arg0=last.npy")
assert np.load("last.npy")[0] == 200

np.save("x.npy", np.arange(8, dtype=np.float32))
nereid(
    f"run {Path(__file__).with_name('Inputs')}/version1.mlir all_ops x=x.npy out=zeros:f32:8 "
    "counts=zeros:i64:4 n=7 --grid 1 --save out=out.npy --save counts=counts.npy"
)
v = 4 * (np.array([3, 1, 2, 6, 1, 5, 0, 4]) + 7.0)
expected = v.cumsum() + np.sqrt(np.outer(v, v)).sum(1) + np.tanh(v)
np.testing.assert_allclose(np.load("out.npy"), expected, rtol=1e-5)
assert np.load("counts.npy").view(np.int32).tolist() == [3, 3, 2, 0, 0, 0, 0, 0]
