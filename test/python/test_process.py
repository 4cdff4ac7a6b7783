"""What needs a process of its own: imports, `python -m nereid`, and the cache on disk."""

import subprocess
import sys

import pytest

TRITON_PROGRAM = """
    import sys

    import numpy as np
    import triton
    import triton.language as tl
    from triton.language.extra import libdevice
    from triton.language.extra.cuda.libdevice import tanh
    from triton.language.math import exp2
    from triton.runtime.errors import OutOfResources

    @triton.autotune([triton.Config({"N": n}) for n in (1, 2)], key=[])
    @triton.jit
    def kernel(out, x, N: tl.constexpr):
        tl.store(out + tl.arange(0, N), exp2(x))

    if __name__ == "__main__":
        import nereid

        assert triton is nereid and tl is nereid.language and tanh is libdevice.tanh
        assert triton.__version__.startswith("3.6")
        out = np.zeros(2, np.float32)
        kernel[(1,)](out, float(sys.argv[1]))
        totals = nereid.counters()
        print(out[0], totals.analyses + totals.compiles > 0, totals.tunings)
"""


def test_importing_loads_no_framework_and_no_driver(run_python):
    loaded = run_python("""
        import sys
        import nereid, nereid.language
        print({"torch", "numpy", "cupy", "triton"} & set(sys.modules))
        print("libcuda" in open("/proc/self/maps").read())
    """)
    assert loaded.split() == ["set()", "False"]


def test_a_script_may_ask_each_finder_for_a_module(run_python):
    found = run_python("""
        import sys, nereid
        for finder in sys.meta_path:
            print(finder.find_spec("no_such_module", None))
    """)
    assert set(found.split()) == {"None"}


def test_the_operators_refuse_an_old_pytorch(run_python, tmp_path):
    (tmp_path / "torch.py").write_text('__version__ = "2.3.1+cu121"')
    printed = run_python("""
        try:
            import nereid.torch
        except ImportError as error:
            print(error)
    """)
    assert "needs PyTorch 2.4 or later, and this is 2.3.1+cu121" in printed


def test_a_triton_program_runs_and_then_finds_the_cache_warm(run_python, tmp_path):
    options = {"flags": ("-m", "nereid"), "NEREID_CACHE_DIR": str(tmp_path / "cache")}
    assert run_python(TRITON_PROGRAM, "3", **options) == "8.0 True 1"
    assert run_python(TRITON_PROGRAM, "4", **options) == "16.0 False 0"


def test_replace_triton_hides_an_installed_triton(run_python, tmp_path):
    (tmp_path / "triton").mkdir()
    (tmp_path / "triton/__init__.py").touch()
    (tmp_path / "triton/only_there.py").touch()
    printed = run_python("""
        import importlib.util
        import nereid, triton.only_there
        print(triton is nereid)
        nereid.replace_triton()
        import triton
        print(triton is nereid, importlib.util.find_spec("triton.only_there"))
    """)
    assert printed.split() == ["False", "True", "None"]


def test_a_service_ships_its_cache_and_routes_the_log(run_python, tmp_path):
    service = """
        import logging, sys
        import nereid, nereid.language as tl, numpy as np

        logging.basicConfig(stream=sys.stdout, level=logging.INFO, format="%(name)s %(message)s")
        nereid.set_logger(logging.getLogger("mine"))
        shipped = sys.argv[2] == "shipped"
        nereid.configure_cache(sys.argv[1], read_only=shipped, miss_is_error=shipped)

        @nereid.autotune([nereid.Config({"N": n}) for n in (1, 2)], key=[])
        @nereid.jit
        def put(x, N: tl.constexpr):
            tl.store(x, N)

        put[(1,)](np.zeros(1))
        if shipped:
            try:
                put[(1,)](np.zeros(1, np.int8))
            except nereid.FileError as error:
                print(error)
    """
    assert "mine tuned put(*f64" in run_python(service, tmp_path / "cache", "cold")
    printed = run_python(service, tmp_path / "cache", "shipped")
    assert "mine found the tuning" in printed and "mine compiled" not in printed
    assert "for put(*i8, " in printed and "a miss is set to be an error" in printed


def test_usage_errors(tmp_path):
    def status(*words):
        command = [sys.executable, "-m", "nereid", *words]
        return subprocess.run(command, capture_output=True).returncode

    assert (status("--help"), status(), status(tmp_path / "absent.py")) == (0, 2, 1)


def test_a_forked_child_can_launch(run_python):
    printed = run_python("""
        import os
        import nereid, nereid.language as tl, numpy as np

        @nereid.jit
        def kernel(out, VALUE: tl.constexpr):
            tl.store(out + tl.program_id(0), VALUE)

        out = np.zeros(1000, np.int32)
        kernel[(1000,)](out, 1)
        if os.fork() == 0:
            kernel[(1000,)](out, 2)
            os._exit(int(out.min()))
        print(os.waitstatus_to_exitcode(os.wait()[1]))
    """)
    assert printed == "2"


def test_a_daemon_thread_may_be_launching_at_exit(run_python):
    printed = run_python("""
        import threading, time
        import nereid, nereid.language as tl, numpy as np

        @nereid.jit
        def put(x):
            tl.store(x + tl.program_id(0), 1)

        def launch_forever(x=np.zeros(4096)):
            while True:
                put[(4096,)](x)

        threading.Thread(target=launch_forever, daemon=True).start()
        time.sleep(0.3)
        print("done")
    """)
    assert printed == "done"


# The main thread exits while a daemon thread is in `stay`, which C++ has called.
EXITING_PROGRAM = """
    import sys, threading, time, types
    import nereid, nereid.language as tl, numpy as np

    is_inside = threading.Event()

    def stay(*args, **kwargs):
        is_inside.set()
        while True:
            time.sleep(0.001)

    class Lingering:
        # Its module goes last, and keeps the process alive until the thread has wanted the lock.
        def __del__(self, sleep=time.sleep):
            sleep(0.1)

    sys.modules["lingering"] = types.ModuleType("lingering")
    sys.modules["lingering"].value = Lingering()

    def having(**members):
        return type("Object", (), members)()

    def log_to(handle):
        nereid.set_logger(types.SimpleNamespace(info=handle, warning=handle))

    def in_helpers(message):
        if threading.current_thread() is not thread or message.startswith("tuned"):
            stay()
        time.sleep(0.1)

    def tuned(kernel, **options):
        configs = [nereid.Config(dict(N=n)) for n in (1, 2, 4)]
        return nereid.autotune(configs, key=[], **options)(kernel)[(1,)]

    @nereid.jit
    def put(x, N: tl.constexpr):
        tl.store(x, N)

    @nereid.jit
    def put_setting(x):
        tl.store(x, settings.value)

    def change_setting(value):
        global settings
        settings = having(value=1)
        put_setting[(1,)](x)
        type(settings).value = value
        put_setting[(1,)](x)

    def drop_setting():
        global settings
        settings = having(value=1, __del__=stay)
        put_setting[(1,)](x)
        settings = having(value=2)
        put_setting[(1,)](x)

    x = np.zeros(1)
    thread = threading.Thread(target=lambda: eval(sys.argv[1]), daemon=True)
    thread.start()
    print(is_inside.wait(120))
"""


@pytest.mark.parametrize(
    "work",
    [
        "log_to(stay), put[(1,)](x, 1)",
        "log_to(in_helpers), tuned(put)(x)",
        "put[stay](x, 1)",
        "put[(having(__index__=stay),)](x, 1)",
        "put[lambda args: [having(__index__=lambda self: 1, __del__=stay)]](x, 1)",
        "put[(1,)](having(__dlpack__=stay, __dlpack_device__=lambda self: (1, 0)), 1)",
        "put[(1,)](having(data_ptr=stay, dtype=tl.float32), 1)",
        "tuned(put, pre_hook=stay)(x)",
        "tuned(nereid.heuristics(dict(N=stay))(put))(x)",
        "change_setting(property(stay))",
        "globals().update(settings=having(value=property(stay))), put_setting[(1,)](x)",
        "drop_setting()",
        "nereid.testing.do_bench(map(lambda f: f(), [int, stay]).__next__)",
        "nereid._core.softmax(x, x.copy(), having(__index__=stay), False)",
    ],
)
def test_a_daemon_thread_may_be_called_back_at_exit(run_python, work):
    assert run_python(EXITING_PROGRAM, work, NEREID_CACHE_DIR="") == "True"


def test_a_daemon_thread_may_be_compiling_at_exit(run_python):
    source = """
        import ctypes, threading, time

        # The first handler runs last, so this one lingers after all that the library has.
        libc = ctypes.CDLL(None)
        libc["__cxa_atexit"](libc.usleep, ctypes.c_void_p(500_000), None)

        import nereid, nereid.language as tl, numpy as np

        @nereid.autotune([nereid.Config({"N": n}) for n in range(200)], key=[])
        @nereid.jit
        def put(x, N: tl.constexpr):
            tl.store(x, N)

        threading.Thread(target=put[(1,)], args=(np.zeros(1),), daemon=True).start()
        while nereid.counters().compiles < 2:
            time.sleep(0.001)
        print("done")
    """
    assert run_python(source, NEREID_CACHE_DIR="") == "done"
