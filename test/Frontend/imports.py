# RUN: rm -rf %t && %python %s %t
"""Helpers and constants that come from other files."""

import struct
import subprocess
import sys
from pathlib import Path

folder = Path(sys.argv[1])
PRELUDE = "import triton\nimport triton.language as tl\n"


def write(name, text):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).write_text(PRELUDE + text + "\n")


def helper(body, name="helper"):
    return f"@triton.jit\ndef {name}(x):\n    return {body}\n"


def run(imports, expression, parameters=""):
    """Stores an expression from app/ops/main.py. Returns its value, or else the error."""
    kernel = f"@triton.jit\ndef put(out, {parameters}):\n    tl.store(out, {expression})"
    write("app/ops/main.py", f"{imports}\n{kernel}")
    command = "nereid run ops/main.py put out=zeros:i32:1 --grid 1 --save out=out.npy --device cpu"
    result = subprocess.run(command.split(), cwd=folder / "app", capture_output=True, text=True)
    assert result.returncode in (0, 1) and "internal" not in result.stderr, result
    return result.stderr or struct.unpack("<i", (folder / "app/out.npy").read_bytes()[-4:])[0]


def gives(expected, *program):
    found = run(*program)
    assert found == expected if isinstance(expected, int) else expected in str(found), found


write("app/__init__.py", "from . import settings\nfrom .settings import SIZE as WIDTH")
write("app/settings.py", "SIZE = 5\n_HIDDEN = 1\n" + helper("x - SIZE"))
write("app/ops/utils.py", "from ..settings import SIZE as K\nSIZE = 2 * K\n" + helper("x + SIZE"))
write("app/ops/compat.py", "import torch\nif not torch.has_triton():\n    tl = None")

gives(11, "from utils import helper", "helper(1)")
gives(11, "from .utils import helper as other\nSIZE = 0", "other(1 + SIZE)")
gives(20, "import utils", "utils.helper(utils.SIZE)")
gives(20, "from . import utils as u\nTWICE = 2 * u.SIZE", "TWICE")
gives(15, "import app.ops.utils", "app.ops.utils.SIZE + app.WIDTH")
gives(-4, "import app.settings as s", "s.helper(1)")
gives(5, "from .. import settings", "settings.SIZE")
gives(5, "from app import WIDTH", "WIDTH")
gives(10, "SIZE = 1\nfrom utils import *", "SIZE")
gives(3, "from compat import tl", "tl.maximum(2, 3)")
gives(11, "try:\n from gone import helper\nexcept ImportError:\n from utils import helper", "helper(1)")
# A function that is a constexpr keeps its identity, beside another of its name.
gives(-4, "from utils import helper\nimport app", "F(1)", "F: tl.constexpr = app.settings.helper")

# The cache sees a change in a file that the kernel reaches only through another.
write("app/settings.py", "SIZE = 50\n_HIDDEN = 1")
gives(101, "from utils import helper", "helper(1)")
gives(200, "import utils", "utils.helper(utils.SIZE)")

write("app/ops/cycle.py", "from main import BASE, LOOP\nNEXT = BASE + 1")
gives(8, "BASE = 7\nfrom cycle import NEXT", "NEXT")
gives("levels of imports", "BASE = 7\nfrom cycle import LOOP", "LOOP")

write("app/ops/wrong.py", helper("x + missing"))
gives("ops/wrong.py:5:16: error: name 'missing'", "from wrong import helper", "helper(1)")
gives("'absent' is imported from has no such name", "from utils import absent", "absent")
gives("'nowhere.X' is outside the language", "from nowhere import X", "X")
gives("name '_HIDDEN' is not defined", "from app.settings import *", "_HIDDEN")
gives("another file assigns it", "import utils\nutils.SIZE = 1", "utils.helper(0)")
gives("getattr isn't supported", "import utils", "getattr(utils, 'SI' + 'ZE')")
gives("which arm", "try:\n from utils import SIZE\nexcept ImportError:\n SIZE = 1", "SIZE")

# A file of the user's may have the name of one of the language's modules.
write("app/ops/libdevice.py", "X = 3")
gives(3, "import libdevice", "libdevice.X")

# A kernel never sees a value that Python would have changed.
UNKNOWN = "isn't known at compile time"
for change in [
    "def setup():\n global B\n B = [8]\nsetup()",
    "def grow():\n B.append(8)\ndef setup():\n grow()\nsetup()",
    "def grow(items):\n items.append(8)\nresult = grow(B)",
    "A = B\nA.append(8)",
    "B = [B]\nB[0][0] = 8",
    "del B[0]",
    "last = B.pop()",
    "with open('x') as file:\n A, B = 1, [8]",
    "with open('x'): B: list = [8]",
    "import functools\n@functools.singledispatch\ndef make():\n return [8]\nB = make()",
]:
    gives(UNKNOWN, f"B = [4]\n{change}", "B[0]")
gives(4, "B = [4]\ndef show(x):\n B = []\n B.append(x)\nshow(B)\nprint(B)", "B[0]")
gives(9, "B = [4, 4]\nB[-1] += 1\nD = {}\nD['n'] = B[0]", "B[1] + D['n']")
gives(96, "S = sum({min(b, 64) for b in (32, 64, 128)})", "S")
gives(4, "N = 4\n@triton.jit\ndef first(n=N):\n return n\nN = 8", "first()")
# Only the default differs, and the cache must tell.
gives(5, "N = 5\n@triton.jit\ndef first(n=N):\n return n\nN = 8", "first()")
gives(4, "N = 4\n@triton.jit\ndef early(n=N):\n return n\nN = 8", "early(N) - early()")
aliasing = "@triton.constexpr_function\ndef f():\n a = [1]\n b = a\n b.append(2)\n return len(a)"
gives("change a copy", aliasing, "f()")

switch = "import os\nif os.environ.get('A'):\n op = {}\nelse:\n op = {}"
gives("which arm", switch.format("tl.minimum", "tl.maximum"), "op(1, 2)")
gives("which arm", helper("x") + switch.format("helper", "tl.abs"), "op(1)")
gives(2, switch.format("tl.extra.libdevice.floor", "tl.math.floor"), "op(2.5)")

gives(-4, "from typing import Optional", "B // 2", "B: Optional[tl.constexpr] = -7")
gives(-4, "", "B // 2", "B: tl.constexpr | None = -7")
gives(6, "import math", "math.gcd(12, 18) + isinstance(B, tl.constexpr)", "B: tl.constexpr = 1")
once = "@triton.jit\ndef f():\n t = None\n for _ in range(3):\n  if t is None:\n   t = tl.int8\n return 1"
gives("'t' is None before the loop", once, "f()")
finals = "".join(f"{' ' * i}try: pass\n{' ' * i}finally:\n" for i in range(40))
gives("steps", f"{finals}{' ' * 40}print()", "1")
