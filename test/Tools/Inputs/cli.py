"""Runs `nereid` in an empty folder, the test's first argument, with an empty cache."""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

shutil.rmtree(sys.argv[1], ignore_errors=True)
os.makedirs(sys.argv[1])
os.chdir(sys.argv[1])
os.environ["NEREID_CACHE_DIR"] = os.path.abspath("cache")
shutil.copy(Path(__file__).with_name("kernels.py"), ".")


def nereid(line, status=0, says=""):
    """Checks the exit status and the error's text, and returns the standard output."""
    result = subprocess.run(["nereid", *shlex.split(line)], capture_output=True, text=True)
    assert result.returncode == status and says in result.stderr, (line, result)
    assert "internal" not in result.stderr.lower(), (line, result)
    return result.stdout
