# RUN: %python %s %t %fake-driver
# What the driver's assembler says of inline assembly leads back to the source.
import os
import sys
from pathlib import Path

from cli import nereid

os.environ |= {"LD_LIBRARY_PATH": sys.argv[2], "FLAW": "runs-nothing"}


def run(text, status=0, says=""):
    Path("foreign.py").write_text(f"""import triton
import triton.language as tl
@triton.jit
def kernel():
    tl.inline_asm_elementwise("mov.b32 $0, 1;", "=r", [], tl.int32, False, 1)
    tl.inline_asm_elementwise({text!r}, "=r", [], tl.int32, False, 1)
    tl.inline_asm_elementwise("mov.b32 $0, 2;", "=r", [], tl.int32, False, 1)
""")
    nereid("run foreign.py kernel --grid 1 --device cuda", status, says)
    return Path("linked.ptx").read_text()


assert ".target sm_90\n" in run("mov.b32 $0, 3;")
bad = "mov.b32 $0, 3;\nfrobnicate.b32 $0;"
run(bad, 1, "foreign.py:6:5: error: the assembler rejects this inline assembly\n    tl.inline_asm")
run(bad, 1, "ptxas: Not a name of any known instruction: 'frobnicate'\n    frobnicate.b32 %r")
run("mov.b32 $0 3;", 1, "foreign.py:6:5: error")
run("{ mov.b32 $0, 3;", 1, "the assembler rejects")

# Triton's kernels count on all that their GPU has.
assert ".target sm_90a\n" in run("wgmma.fence.sync.aligned;")
assert ".version 9.0\n.target sm_90a\n" in run("setmaxnreg.inc.sync.aligned.u32 232;")
os.environ["SM"] = "103"
assert ".target sm_103a\n" in run(".reg .b8 pair; cvt.rn.satfinite.e2m1x2.f32 pair, $0, $0;")
