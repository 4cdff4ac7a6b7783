# RUN: %python %s %t %kernels
import sys

import numpy as np
from cli import nereid

kernels = sys.argv[2]
random = np.random.default_rng(0)

x = random.normal(size=(5, 100)).astype(np.float32)
np.save("x.npy", x)
weights = np.exp(x.astype(np.float64))
for options in ("", "--threads 4", "--threads 64 --device cpu"):
    nereid(
        f"run {kernels}/softmax.py softmax x=x.npy out=zeros:f32:5x100 WIDTH=100 BLOCK=128 "
        f"--grid 5 --save out=out.npy {options}"
    )
    np.testing.assert_allclose(np.load("out.npy"), weights / weights.sum(1)[:, None], rtol=1e-5)

ids = random.integers(5, size=7)
np.save("ids.npy", ids)
nereid(
    f"run {kernels}/embedding.py lookup out=zeros:f32:7x100 ids=ids.npy table=x.npy WIDTH=100 "
    "BLOCK=128 --grid 7,1,1 --save out=out.npy"
)
np.testing.assert_array_equal(np.load("out.npy"), x[ids])

nereid(
    "run kernels.py literals out=zeros:f64:3 a=-2.75 b=-inf TYPE=i32 MODE=second 'PAIR=(1, 0x10)' "
    "--grid 1 --save out=out.npy"
)
assert list(np.load("out.npy")) == [-2, -np.inf, 16]

# Random arrays are the same on each run, and differ from each other.
for name in "ab":
    nereid(
        "run kernels.py copy x=randn:f32:100x100 out=randn:f32:100x100 n=0 --grid 0 "
        f"--save x={name}.npy --save out=other.npy"
    )
a, b, other = map(np.load, ("a.npy", "b.npy", "other.npy"))
assert (a == b).all() and (a != other).any() and abs(a.mean()) < 0.05 and abs(a.std() - 1) < 0.05
