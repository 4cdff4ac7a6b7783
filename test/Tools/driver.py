# RUN: %python %s %t %fake-driver
# A driver or a GPU that can't be used is an error that says what to do.
import os
import sys
from pathlib import Path

from cli import nereid

os.environ["LD_LIBRARY_PATH"] = sys.argv[2]
Path("put.py").write_text("import triton\n@triton.jit\ndef put(n): pass\n")
run = "run put.py put n=1 --grid 1"

for flaw, advice in {
    "stub": "take the toolkit's stubs off the library path",
    "old-driver": "supports CUDA 11.8 and Nereid needs 12.1; update it",
    "null-function": "the driver has no cuLinkCreate; reinstall",
    "no-device": "check CUDA_VISIBLE_DEVICES",
    "mismatch": "cuInit failed with CUDA_ERROR_FAKE; libcuda.so.1 doesn't match the kernel module",
    "old-gpu": "Fake is an sm_70 GPU and Nereid needs sm_80",
    "busy": "another process may hold the GPU",
    "no-memory": "free some of the GPU's memory",
}.items():
    os.environ["FLAW"] = flaw
    nereid(f"{run} --device cuda", 1, advice)
    nereid(f"{run} --device cpu")
    # A GPU that the driver knows of is never silently replaced by the CPU.
    if flaw in ("mismatch", "old-gpu", "busy", "no-memory"):
        nereid(run, 1, advice)

# A GPU gets the newest target that it can run.
del os.environ["FLAW"]
for own, target in {80: 80, 88: 87, 90: 90, 100: 100, 103: 100, 120: 120, 121: 120}.items():
    os.environ["SM"] = str(own)
    assert f"Fake, target sm_{target}," in nereid("info")

# Or an older one that is asked for, whose code the cache keeps apart.
os.environ.update(SM="90", FLAW="runs-nothing")
for setting, target in (("", "sm_90"), ("sm_80", "sm_80")):
    os.environ["NEREID_CUDA_TARGET"] = setting
    assert f"Fake, target {target}," in nereid("info")
    nereid(f"{run} --device cuda")
    assert f".target {target}" in Path("linked.ptx").read_text()
for setting in ("sm_100", "ampere", "host", "host-sm_80"):
    os.environ["NEREID_CUDA_TARGET"] = setting
    cause = f"'{setting}', but the targets that Fake runs are sm_80, sm_86, sm_87, sm_89, sm_90"
    nereid(run, 1, f"NEREID_CUDA_TARGET is {cause}\n")
