"""Compiles sources that a test builds."""

import subprocess
import sys
from pathlib import Path

HEADER = "import triton\nimport triton.language as tl\n"


def kernel(*body: str, before: str = "") -> str:
    """A file with the kernel `k(p, n)`."""
    return f"{HEADER}{before}\n@triton.jit\ndef k(p, n):\n" + "".join(f"    {x}\n" for x in body)


def compile_source(source: str | bytes, status: int = 0, suffix: str = ".py") -> str:
    """Checks the exit status, and returns the block IR or the error."""
    path = Path(sys.argv[1] + suffix)
    path.write_bytes(source if isinstance(source, bytes) else source.encode())
    command = ["nereid", "compile", path, "k", "p=*i32", "n=i32", "--emit", "block"]
    result = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert result.returncode == status and "internal error" not in result.stderr, result.stderr
    return result.stdout + result.stderr
