"""The limit on threads, and the switch for reproducible results."""

import os
import subprocess
import sys

import nereid
import pytest

LAUNCH = """
import nereid
import numpy as np
from sample_kernels import add

x = np.ones(4, np.float32)
try:
    add[(1,)](x, x, x, 4)
except nereid.InvalidValueError as error:
    print(error)
    nereid.set_thread_limit(1)
    add[(1,)](x, x, x, 4)
print(x.sum())
"""


@pytest.mark.parametrize("value", ["", "0", "1", "3", "-1", "2x", "9" * 20])
def test_the_environment_limits_the_threads(value):
    output = subprocess.check_output(
        [sys.executable, "-c", f"import sys; sys.path[:] = {sys.path}\n{LAUNCH}"],
        env=os.environ | {"NEREID_THREADS": value},
        text=True,
    )
    assert (f"NEREID_THREADS is '{value}'" in output) == (len(value) > 1)
    assert output.endswith("8.0\n")


@pytest.mark.parametrize("limit", [-1, 2**40])
def test_a_bad_limit_is_refused(limit):
    with pytest.raises(nereid.InvalidValueError, match=str(limit)):
        nereid.set_thread_limit(limit)


def test_reproducibility_is_switched():
    before = nereid.is_reproducible()
    for flag in not before, before:
        nereid.set_reproducible(flag)
        assert nereid.is_reproducible() is flag
