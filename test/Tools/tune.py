# RUN: %python %s %t
import os
import pty
import re
import subprocess
from pathlib import Path

import numpy as np
from cli import nereid

line = "tune kernels.py increment x=zeros:i32:1000 n=1000 --grid 1000/BLOCK"
table = nereid(line + " --save x=x.npy")
assert re.match(r" +warps +mapping +registers +time\n", table), table
assert len(re.findall(r"^\* .* us  BLOCK=(16|64)$", table, re.M)) == 1 and "Tuned in" in table
assert (np.load("x.npy") == 1).all()
assert "Cache hit" in nereid(line)

# Progress goes to a terminal.
reader, terminal = pty.openpty()
subprocess.run(["nereid", *line.split(), "--fresh"], stderr=terminal, check=True)
os.close(terminal)
assert b"] compiling 0/" in os.read(reader, 4096)

assert re.search(r"^tuning .*increment", nereid("cache ls"), re.M)
Path("cache/notes.txt").write_text("not Nereid's")
assert re.match(r"Removed [1-9]", nereid("cache clear"))
assert nereid("cache ls").startswith("0 entries") and Path("cache/notes.txt").exists()
assert "Tuned in" in nereid(line)
