"""Compiles the kernels of a test file to block IR, and prints what FileCheck is to read.

A line `# VALID: kernel NAME=VALUE...` must compile, and a line `# INVALID: ...` must be refused as
bad input.
"""

import re
import subprocess
import sys
from pathlib import Path

path = Path(sys.argv[1])
cases = re.findall(r"^(?:#|//) (VALID|INVALID): (.*)$", path.read_text(), re.MULTILINE)
for kind, arguments in cases:
    command = ["nereid", "compile", path.name, *arguments.split(), "--emit", "block"]
    result = subprocess.run(command, cwd=path.parent, capture_output=True, text=True)
    print(result.stdout + result.stderr)
    if result.returncode != (kind == "INVALID") or "internal error" in result.stderr:
        sys.exit(f"{kind}: {arguments} exited with {result.returncode}\n{result.stderr}")
