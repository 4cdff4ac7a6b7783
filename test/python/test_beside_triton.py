"""Under `python -m nereid` the installed Triton serves PyTorch's compiler and Gluon alone."""

from importlib.util import find_spec
from textwrap import dedent

import pytest

pytestmark = pytest.mark.skipif(
    not (find_spec("triton") and find_spec("torch")), reason="needs PyTorch and Triton"
)
REPLACED = {"flags": ("-m", "nereid")}

WHO_GETS_WHAT = """
    import importlib, importlib.util, pickle, sys, threading
    import nereid, torch
    from torch._inductor.codecache import PyCodeCache
    from torch._inductor.runtime import compile_tasks, triton_compat, triton_helpers

    import triton, triton.language as tl, triton.language.extra.libdevice as libdevice
    from triton.runtime.jit import JITFunction

    assert triton is nereid is importlib.import_module("triton") is __import__("triton.language")
    assert tl is nereid.language is import_module("triton.language")
    assert tl is import_module(".language", "triton")
    assert libdevice is nereid.language.extra.libdevice and sys.modules["triton"] is nereid
    assert JITFunction is nereid.JITFunction is sys.modules["triton.runtime.jit"].JITFunction
    names = {}
    exec("from triton import jit", names)
    assert names["jit"] is nereid.jit
    assert PyCodeCache.load("import triton").triton is nereid
    assert importlib.util.find_spec("triton.experimental.gluon")
    assert importlib.util.find_spec("triton.experimental.absent") is None

    real = triton_compat.triton
    assert real.__version__ == "3.6.0" and real.jit is not nereid.jit
    assert type(triton_helpers.maximum) is real.JITFunction
    assert torch.utils._triton.has_triton_package()

    # As Inductor does: it runs generated text, and keeps Triton's objects in pickles.
    inductor = {"__name__": "torch._inductor.part", "PyCodeCache": PyCodeCache, "pickle": pickle}
    exec("def call(f, *arguments): return f(*arguments)", inductor)
    call = inductor["call"]
    assert call(PyCodeCache.load, "import triton.language as tl").tl is real.language
    kept = real.Config({"N": real.language.float16}), real.JITFunction
    config, kind = call(pickle.loads, call(pickle.dumps, kept))
    assert type(config) is real.Config and kind is real.JITFunction
    assert config.kwargs["N"] == real.language.float16
    print("done")
"""


@pytest.mark.parametrize("first", ["", "import torch._inductor.runtime.triton_helpers, triton"])
def test_who_gets_which_triton(run_python, tmp_path, first):
    start = f"from importlib import import_module\n{first}\nimport nereid\nnereid.replace_triton()"
    source = start + dedent(WHO_GETS_WHAT)
    assert run_python(source, TORCHINDUCTOR_CACHE_DIR=str(tmp_path)) == "done"


def test_a_compile_worker_returns_tritons_objects(run_python):
    source = """
        from torch._inductor.async_compile import AsyncCompile
        from torch._inductor.runtime.triton_compat import triton as real

        made = AsyncCompile.process_pool().submit(eval, "__import__('triton').Config({'N': 1})")
        print(type(made.result()) is real.Config)
    """
    assert run_python(source, **REPLACED, TORCHINDUCTOR_COMPILE_THREADS="2") == "True"


GLUON = """
    import triton, triton.language as tl
    import triton.experimental.gluon.language as gl
    from triton.experimental import gluon

    SCALE = tl.constexpr(3)

    @triton.jit
    def plus(x, y):
        return x + y

    @triton.constexpr_function
    def width(dtype):
        return 2 if dtype == tl.float16 else 1

    class Counting(triton.runtime.Autotuner):
        runs = 0

        def run(self, *args, **kwargs):
            self.runs += 1
            return super().run(*args, **kwargs)

    @gluon.jit
    def scale(x, n, EVEN: tl.constexpr, BLOCK: tl.constexpr, VIA: tl.constexpr = tl.float16):
        layout: gl.constexpr = gl.BlockedLayout([width(VIA)], [32], [4], [0])
        i = gl.program_id(0) * BLOCK + gl.arange(0, BLOCK, layout)
        values = gl.load(x + i, i < n).to(VIA).to(tl.float32)
        gl.store(x + i, plus(values * SCALE, triton.cdiv(BLOCK, BLOCK) + EVEN), i < n)

    configs = [triton.Config({"BLOCK": block}) for block in (256, 512)]
    derived = triton.heuristics({"EVEN": lambda a: a["n"] % 2 == 0})(scale)
    tuned = triton.autotune(configs, key=["n"], restore_value=["x"])(derived)
    counting = Counting(derived, scale.arg_names, configs, ["n"], None, ["x"])
"""


def test_gluon_compiles_with_nereids_names(run_python, tmp_path):
    source = """
        import nereid, torch

        assert type(plus) is nereid.JITFunction and isinstance(counting, Counting)
        assert isinstance(tuned, triton.runtime.Autotuner)
        assert tuned.arg_names == derived.arg_names == scale.arg_names

        # Triton's own code gets a driver that needs no GPU.
        exec('''def pretend():
            from types import SimpleNamespace
            from triton.backends.compiler import GPUTarget
            from triton.runtime import driver
            driver.set_active(SimpleNamespace(
                get_current_device=lambda: 0,
                get_current_stream=lambda device: 0,
                get_current_target=lambda: GPUTarget("cuda", 90, 32),
            ))
        ''', inside := {"__name__": "triton.part"})
        inside["pretend"]()
        for kernel in tuned.warmup(torch.float32, 1000, grid=(1,), VIA=tl.float16):
            print(kernel.asm["ttgir"])
    """
    printed = run_python(dedent(GLUON) + dedent(source), **REPLACED, TRITON_CACHE_DIR=str(tmp_path))
    assert "sizePerThread = [2]" in printed and "3.000000e+00" in printed and "xf16" in printed


def test_gluon_runs_and_is_tuned(run_python, gpu):
    source = """
        import nereid, torch

        x = torch.ones(1000, device="cuda")
        for kernel in (tuned, counting):
            kernel[lambda a: (triton.cdiv(1000, a["BLOCK"]),)](x, 1000, VIA=tl.bfloat16)
        print(x.unique().tolist(), counting.runs, tuned.best_config in configs)
        print(nereid.counters().compiles)
    """
    printed = run_python(dedent(GLUON) + dedent(source), **REPLACED)
    assert printed.split() == ["[17.0]", "1", "True", "0"]


INDUCTOR = """
    import sys, torch
    from torch._dynamo.utils import counters
    from torch._inductor.async_compile import AsyncCompile
    from torch.nn.attention.flex_attention import flex_attention

    if torch._inductor.config.compile_threads > 1:
        AsyncCompile.wait_pool_ready()
    torch.manual_seed(0)
    q = torch.randn(1, 2, 128, 64, device="cuda", dtype=torch.float16)
    function, mode = {
        "pointwise": (lambda q: q.sin().softmax(-1), None),
        "product": (lambda q: (q[0, 0] @ q[0, 1].T).relu(), "max-autotune"),
        "attention": (lambda q: flex_attention(q, q, q, lambda s, b, h, i, j: s + (i > j)), None),
    }[sys.argv[1]]
    result = torch.compile(function, mode=mode, fullgraph=True)(q)
    torch.testing.assert_close(result, function(q), atol=2e-2, rtol=2e-2)
    print(counters["inductor"]["fxgraph_cache_hit"])
"""


@pytest.mark.parametrize(
    ("case", "workers"),
    [("pointwise", "subprocess"), ("pointwise", "fork"), ("product", ""), ("attention", "")],
)
def test_inductor_compiles_and_finds_its_cache(run_python, gpu, tmp_path, case, workers):
    environment = {
        "TORCHINDUCTOR_CACHE_DIR": str(tmp_path / "cache"),
        "TORCHINDUCTOR_COMPILE_THREADS": "2" if workers else "1",
        "TORCHINDUCTOR_WORKER_START": workers or "subprocess",
    }
    hits = [run_python(INDUCTOR, case, **REPLACED, **environment).split()[-1] for _ in range(2)]
    assert hits == ["0", "1"]
