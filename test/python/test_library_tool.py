"""tools/libraries, on a small package that takes the place of one of its libraries."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

pytest.importorskip("torch")
TOOL = Path(__file__).parents[2] / "tools/libraries/run.py"

FUNCTIONS = """
import os, time
import triton
import triton.language as tl

IS_SPOILED = bool(os.environ.get("SPOILED"))

@triton.jit
def helper(x):
    return x * x

@triton.jit
def square(x, shift):
    tl.store(x, helper(tl.load(x)) + shift)

@triton.jit
def refused(x):
    tl.static_assert(False)

@triton.jit
def unused(x):
    pass

def liger_relu_squared(x):
    y = x.detach().float()
    square[(1,)](y, 1e3 * IS_SPOILED)
    return y

def liger_sparsemax(x):
    refused[(1,)](x)

def liger_geglu(a, b):
    if IS_SPOILED:
        time.sleep(100)
    return a * b

def liger_tvd(a, b):
    return a - b
"""


def test_each_outcome_is_told_apart(tmp_path):
    package = tmp_path / "liger_kernel"
    (package / "transformers").mkdir(parents=True)
    (package / "__init__.py").write_text("__version__ = '1.2'")
    (package / "transformers/functional.py").write_text(FUNCTIONS)

    def run(*options, **environment):
        command = [sys.executable, "-m", "nereid", TOOL, "liger_kernel", "--device=cpu", "--jobs=1"]
        command += ["--only=liger_(relu_squared|sparsemax|geglu|tvd)$", "--limit=8", *options]
        path = os.pathsep.join([str(tmp_path), *sys.path])
        environment = os.environ | environment | {"PYTHONPATH": path}
        return subprocess.run(command, capture_output=True, text=True, env=environment, timeout=200)

    assert "static assertion failed" in run("--save", tmp_path / "kept").stdout
    result = run("--against", tmp_path / "kept", "--json", tmp_path / "found", SPOILED="1")
    [found] = json.loads((tmp_path / "found").read_text())
    assert {case.rpartition("liger_")[2]: r["outcome"] for case, r in found["results"].items()} == {
        "geglu": "failed",
        "relu_squared": "wrong",
        "sparsemax": "failed under Triton too",
        "tvd": "right",
    }
    assert result.returncode == 1 and "more than 8 s" in result.stdout
    assert "| liger_kernel | 1.2 | 3 | 2 | 1 | 50.0% |" in result.stdout
