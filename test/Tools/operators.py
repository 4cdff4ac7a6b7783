# RUN: %python %s %t
import os

import numpy as np
from cli import nereid

random = np.random.default_rng(0)

x = random.normal(size=(3, 5, 70)).astype(np.float32)
np.save("x.npy", np.asfortranarray(x))
weights = np.exp(x.astype(np.float64))
nereid("softmax x.npy -o out.npy")
np.testing.assert_allclose(np.load("out.npy"), weights / weights.sum(-1, keepdims=True), rtol=1e-5)
nereid("softmax x.npy -o out.npy --dim -2 --log --device cpu")
expected = np.log(weights / weights.sum(1, keepdims=True))
np.testing.assert_allclose(np.load("out.npy"), expected, atol=1e-5)

table = random.normal(size=(9, 5)).astype(np.float16)
ids = random.integers(9, size=(2, 4), dtype=np.int32)
np.save("table.npy", table)
np.save("ids.npy", ids)
nereid("embedding table.npy ids.npy -o out.npy")
assert np.load("out.npy").dtype == np.float16
np.testing.assert_array_equal(np.load("out.npy"), table[ids])

np.save("bad.npy", np.array([3, 12]))
for line, status, message in [
    ("softmax x.npy", 2, "expected -o"),
    ("softmax -o new.npy", 2, "expected in.npy"),
    ("softmax x.npy -o new.npy --dim last", 2, "--dim takes an integer"),
    ("embedding table.npy -o new.npy", 2, "ids.npy"),
    ("softmax x.npy -o new.npy --dim 3", 1, "dim 3 is outside [-3, 2]"),
    ("softmax ids.npy -o new.npy", 1, "not i32"),
    ("embedding x.npy ids.npy -o new.npy", 1, "must be 2-D"),
    ("embedding table.npy x.npy -o new.npy", 1, "ids must be i32 or i64"),
    ("embedding table.npy bad.npy -o new.npy", 1, "id 12 is outside a table of 9 rows"),
]:
    nereid(line, status, message)
assert not os.path.exists("new.npy")
