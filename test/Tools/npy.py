# RUN: %python %s %t
import os
from pathlib import Path

import numpy as np
from cli import nereid


def load_and_save(value="in.npy", output="out.npy", **expectation):
    line = f"run kernels.py copy x={value} out=zeros:f32:1 n=0 --grid 0 --save x={output}"
    nereid(line, **expectation)


def round_trip(array, version=None, prefix=""):
    with open("in.npy", "wb") as file:
        np.lib.format.write_array(file, array, version)
    load_and_save(prefix + "in.npy")
    return np.load("out.npy")


cube = np.arange(24).reshape(2, 3, 4)
arrays = [cube.astype(code) for code in "? i1 i2 i4 i8 u1 u2 u4 u8 f2 f4 f8 >f2 >i4 >f8".split()]
arrays += [np.asfortranarray(cube), np.asfortranarray(cube, ">f4"), np.array(1.5), np.ones((3, 0))]
for array, version in [(a, None) for a in arrays] + [(cube, (2, 0)), (cube, (3, 0))]:
    expected = array.astype(array.dtype.newbyteorder("="))
    np.testing.assert_array_equal(round_trip(array, version), expected, strict=True)

# Conversions round to the nearest, ties to even. bf16 and fp8 come back as f32.
halves = np.arange(1 << 16, dtype=np.uint16).view(np.float16)
np.testing.assert_array_equal(round_trip(halves, prefix="f64:"), halves.astype(np.float64))
finite = np.sort(halves[np.isfinite(halves)].astype(np.float64))
between = np.append((finite[1:] + finite[:-1]) / 2, [65519.9, 65520, -1e300, 1e-300])
with np.errstate(over="ignore"):
    np.testing.assert_array_equal(round_trip(between, prefix="f16:"), between.astype(np.float16))
rounded = round_trip(np.array([257, 259, 2.0**-133, 1e39]), prefix="bf16:")
assert rounded.dtype == np.float32 and list(rounded) == [256, 260, 2.0**-133, np.inf]
rounded = round_trip(np.array([448, 17, 2.0**-9, 500]), prefix="f8e4m3:")
np.testing.assert_array_equal(rounded, [448, 16, 2.0**-9, np.nan])
load_and_save("i8:in.npy", status=1, says="i8 can't hold 448")

np.save("in.npy", cube)
good = Path("in.npy").read_bytes()
for contents, message in [
    (b"", "isn't a .npy file"),
    (b"PK\x03\x04", ".npz archive"),
    (good[:7], "ends inside its header"),
    (good[:50], "ends inside its header"),
    (good[:-1], "needs 192 bytes of data, and it has 191"),
    (good.replace(b"NUMPY\x01", b"NUMPY\x04"), "version 4"),
    (good.replace(b"<i8", b"<c8"), "'<c8' isn't supported"),
    (good.replace(b"'<i8'", b"[   ]"), "records"),
    (good.replace(b"shape", b"shope"), "header is damaged"),
    (good.replace(b"(2, 3", b"(2,-3"), "shape is invalid"),
    (good.replace(b"4), }" + b" " * 18, b"9" * 18 + b"), } "), "more than 2^63 bytes"),
]:
    Path("bad.npy").write_bytes(contents)
    load_and_save("bad.npy", status=1, says=message)

# A failed run leaves the old output, and a finished one keeps its link and its permissions.
Path("kept.npy").write_text("old")
os.chmod("kept.npy", 0o600)
os.symlink("kept.npy", "link.npy")
nereid("run kernels.py mistake out=in.npy --grid 1 --save out=link.npy", 1, "undefined")
assert Path("kept.npy").read_text() == "old"
load_and_save(output="link.npy")
os.symlink("later.npy", "dangling.npy")
load_and_save(output="dangling.npy")
assert os.path.islink("dangling.npy") and os.path.isfile("later.npy")
assert (np.load("kept.npy") == cube).all() and os.stat("kept.npy").st_mode & 0o777 == 0o600
load_and_save(output="absent/out.npy", status=1, says="can't write absent/out.npy")
assert not list(Path().glob(".nereid*"))
