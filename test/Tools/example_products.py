# RUN: %python %s %t %examples
# On Hopper the examples multiply in warpgroups, and ptxas neither spills nor has a word to say of
# that. Each C75xx message means that it waits where the kernel doesn't.
import os
import re
import subprocess
import sys
from pathlib import Path

from cli import nereid


def pointers(names, dtype="bf16"):
    return " ".join(f"{name}=*{dtype}" for name in names.split())


HEADS = "logs=*f32 length=i32 scale=f32 CAUSAL=True WIDTH=128 OWN=128 --threads 256 --stages 3"
GRADIENT = f"{pointers('q k v grad_out')} shifts=*f32 STEP=64 {HEADS}"
LINEAR = (
    f"linear.py linear_silu {pointers('x weight bias out')} rows=i32 outputs=4096 inputs=4096 "
    "ROWS=128 STEP=64"
)
KERNELS = [
    f"matmul.py matmul {pointers('a b out')} m=i32 n=3000 k=3000 a_rows=3000 a_inner=1 "
    "b_inner=3000 b_columns=1 ROWS=128 COLUMNS=256 STEP=64 --threads 256",
    f"{LINEAR} COLUMNS=128",
    f"{LINEAR} COLUMNS=256",
    f"attention.py attention {pointers('q k v out')} STEP=128 {HEADS}",
    f"attention.py query_gradient {pointers('out grad_q')} {GRADIENT}",
    f"attention.py key_value_gradients {pointers('grad_k grad_v')} {GRADIENT}",
]

for kernel in KERNELS:
    for os.environ["NEREID_MECHANISMS"] in ("", "maps,staggered", "maps,persistent,staggered", "maps,paired"):
        ptx = nereid(f"compile {sys.argv[2]}/{kernel}")
        assert "wgmma" in ptx and "cp.async.bulk.tensor" in ptx and "mma.sync" not in ptx, kernel
        Path("kernel.ptx").write_text(ptx)
        command = ["ptxas", "-c", "-v", "-arch=sm_90a", "kernel.ptx"]
        said = subprocess.run(command, capture_output=True, text=True, check=True).stderr
        # These pairs put one word of predicates aside, once in each program.
        is_tight = kernel == f"{LINEAR} COLUMNS=256" and "paired" in os.environ["NEREID_MECHANISMS"]
        spilled = int(re.search(r"(\d+) bytes spill stores", said)[1])
        assert spilled <= 4 * is_tight and not re.search(r"C75\d\d", said), (kernel, said)
