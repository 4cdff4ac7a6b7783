"""Ctrl-C ends work that would otherwise never end."""

import pytest

PROGRAM = """
    import os, signal, threading
    import nereid, nereid.language as tl
    import numpy as np

    @nereid.jit
    def spin(x, stuck, C: tl.constexpr):
        if tl.program_id(0) == stuck:
            while tl.load(x) >= 0:
                tl.store(x, tl.load(x) ^ 1)

    @nereid.jit
    def poll(x):
        while tl.atomic_add(x, 0) == 0:
            pass

    @nereid.jit
    def long(x, C: tl.constexpr):
        i, n = tl.arange(0, 1024), tl.load(x)
        for j in tl.static_range(6000):
            tl.store(x + i + j, C, i + j < n)

    def interrupt_compiling():
        configs = [nereid.Config(dict(C=c)) for c in range(3)]
        try:
            nereid.autotune(configs, [])(long)[(1,)](x)
        finally:
            assert nereid.counters().compiles == 0

    tuned = nereid.autotune([nereid.Config(dict(C=c)) for c in range(3)], [])(spin)
    x = np.zeros(1, np.int32)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
    try:
        {}
    except KeyboardInterrupt:
        spin[(4,)](x, -1, 0)
        print("interrupted")
"""


@pytest.mark.parametrize(
    "launch",
    [
        "spin[(1,)](x, 0, 0)",
        "spin[(4096,)](x, 3000, 0)",
        "spin[(2**31 - 1, 65535)](x, -1, 0)",
        "poll[(8,)](x)",
        "tuned[(1,)](x, 0)",
        "interrupt_compiling()",
    ],
)
def test_ctrl_c(run_python, launch):
    assert run_python(PROGRAM.format(launch)) == "interrupted"
