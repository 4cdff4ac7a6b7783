# `nereid pack` writes kernels and operators for named targets, and needs no GPU.
# RUN: %python %s %t %kernels %examples
import os
import shutil
import sys

import numpy as np
from cli import nereid

kernels, examples = sys.argv[2:]
softmax = f"{kernels}/softmax.py softmax x=*f32 out=*f32 WIDTH=100 BLOCK=128"
swiglu = f"{examples}/swiglu.py swiglu gate=*bf16 up=*bf16 out=*bf16 stride=64 width=i32 BLOCK=64"
nereid(f"pack -o a.pack {softmax} {swiglu} --target sm_80,sm_90 --target x86-64")
listing = nereid("pack --list a.pack")
for target in "sm_80", "sm_90", "x86-64":
    assert f"softmax.py: softmax(*f32:16, *f32:16, 100, 128) for {target}, with" in listing
    assert f"swiglu(*bf16~1, *bf16~1, *bf16~1, i32, i32, 64) for {target}, with" in listing
# The same sources in another folder give the same bytes.
shutil.copytree(kernels, "moved")
for folder, name in (kernels, "here"), ("moved", "there"):
    nereid(f"pack -o {name}.pack {softmax.replace(kernels, folder)} --target sm_90,x86-64")
    nereid("cache clear")
assert open("here.pack", "rb").read() == open("there.pack", "rb").read()

shutil.copy(f"{kernels}/softmax.py", "SOFTMAX.PY")
nereid(f"pack -o A.PACK {softmax.replace(kernels + '/softmax.py', 'SOFTMAX.PY')} --target host")
nereid("run A.PACK softmax x=randn:f32:3x100 out=zeros:f32:3x100 WIDTH=100 BLOCK=128 --grid 3"
       " --save out=out.npy")
np.testing.assert_allclose(np.load("out.npy").sum(1), 1, rtol=1e-5)

# Each operator has the same few variants for all widths of an octave.
names = nereid("pack --help").split("Operators: ")[1].split("\n")[0].split(", ")
assert len(names) > 10
nereid("pack -o b.pack --add a.pack " + " ".join(f"--operator {n}:f16:33-64" for n in names))
merged = nereid("pack --list b.pack").splitlines()
assert set(listing.splitlines()) < set(merged)
assert 2 <= sum("gather_rows" in line for line in merged) < 32

before = open("b.pack", "rb").read()
open("cut.pack", "wb").write(before[:1000])
os.makedirs("empty", exist_ok=True)
for words, status, cause in [
    ("--add cut.pack", 1, "cut.pack is cut short"),
    ("--add empty", 1, "has no packs"),
    (f"{softmax} --target sm_70", 1, "unknown target 'sm_70'"),
    (f"{kernels}/softmax.py softmax x=*f32", 1, "'out' is missing"),
    (f"{softmax} --grid 0", 1, "would be empty"),
    ("--operator softmax:i32:4", 1, "must be f16, bf16, f32 or f64"),
    ("--operator softmax:f32:9-4", 1, "from 9 to 4"),
    ("--operator softmax:4", 2, "NAME:TYPE:WIDTHS"),
    ("--operator relu:f32:4", 2, "unknown operator 'relu'"),
    ("a.pack", 2, "takes --add"),
    ("", 2, "expected a kernel"),
]:
    nereid(f"pack -o b.pack {words}", status, cause)
assert open("b.pack", "rb").read() == before
