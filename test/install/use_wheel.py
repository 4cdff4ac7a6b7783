"""Runs a softmax and an embedding with the installed wheel, from Python and from the command."""

import importlib.metadata
import subprocess
import sys

import nereid
import numpy as np
from embedding import lookup
from softmax import softmax

assert nereid.__file__.startswith(sys.prefix), nereid.__file__
assert nereid.__version__.endswith("+nereid." + importlib.metadata.version("nereid-jit"))

random = np.random.default_rng(0)
table = random.standard_normal((50, 100), np.float32)
ids = random.integers(50, size=20)
weights = np.exp(table) / np.exp(table).sum(axis=1, keepdims=True)

out = np.zeros_like(table)
softmax[(50,)](table, out, 100, 128)
np.testing.assert_allclose(out, weights, rtol=1e-5)
out = np.zeros((20, 100), np.float32)
lookup[(20,)](out, ids, table, 100, 128)
np.testing.assert_array_equal(out, table[ids])

np.save("table.npy", table)
np.save("ids.npy", ids)
subprocess.run("nereid softmax table.npy -o weights.npy".split(), check=True)
np.testing.assert_allclose(np.load("weights.npy"), weights, rtol=1e-5)
subprocess.run("nereid embedding table.npy ids.npy -o rows.npy".split(), check=True)
np.testing.assert_array_equal(np.load("rows.npy"), table[ids])
assert subprocess.run(["nereid", "no-such-command"], capture_output=True).returncode == 2
print("the wheel's softmax and embedding are right, from Python and from the command")
