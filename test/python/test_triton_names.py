"""Each public name of Triton's host API is served, or says that Nereid doesn't have it."""

import json
from importlib import metadata

import pytest
import triton_names

PROBE = """
    import json, sys
    from importlib import import_module
    from importlib.util import find_spec

    import triton
    import triton.language as tl
    from triton import knobs
    from triton.backends.compiler import BaseBackend
    from triton.runtime import driver
    from triton.runtime.cache import FileCacheManager
    from triton.tools.tensor_descriptor import TensorDescriptor

    @triton.jit
    def fill(x, N: tl.constexpr):
        tl.store(x + tl.arange(0, N), 1)

    class Tensor:
        memory = __import__("array").array("i", range(64))
        dtype, data, device, shape, stride, element_size = tl.int32, *[None] * 5

        def data_ptr(self):
            return self.memory.buffer_info()[0]

    tuned = triton.autotune([triton.Config({"N": 32})], [])(fill)
    target = driver.active.get_current_target()
    if target.backend == "cpu":
        compiled = tuned[(1,)](Tensor())
    else:
        compiled = tuned[(1,)](__import__("torch").zeros(32, device="cuda"))
    benchmark = triton.testing.Benchmark([], [], "", [], [], "", {})
    SAMPLES = {
        "JITFunction": fill,
        "Autotuner": tuned,
        "Heuristics": triton.heuristics({})(fill),
        "Config": tuned.configs[0],
        "KernelParam": fill.params[0],
        "MockTensor": triton.MockTensor(tl.int32),
        "TensorWrapper": triton.reinterpret(Tensor(), tl.float32),
        "CompiledKernel": compiled,
        "ASTSource": compiled.src,
        "LazyDict": compiled.launch_metadata((1,), 0),
        "TensorDescriptor": TensorDescriptor(Tensor(), [64], [1], [32]),
        "CudaDriver": driver.active,
        "CudaUtils": driver.active.utils,
        "DriverConfig": driver,
        "BaseBackend": BaseBackend(target),
        "GPUTarget": target,
        "FileCacheManager": FileCacheManager("names"),
        "Benchmark": benchmark,
        "Mark": triton.testing.perf_report(benchmark)(print),
        "OutOfResources": triton.OutOfResources(""),
        "CompilationError": triton.CompilationError(""),
        "HookChain": knobs.HookChain(),
    }

    outcomes = {}

    def attempt(name, action, expected):
        try:
            action()
        except expected as error:
            outcomes[name] = str(error)
        return name not in outcomes

    for line in open(sys.argv[1]):
        holder, names = line.split(":")
        if not holder.startswith("triton"):
            sample = SAMPLES.get(holder) or getattr(knobs, holder.removesuffix("_knobs"))
            for name in names.split():
                attempt(f"{holder}.{name}", lambda: getattr(sample, name), AttributeError)
        elif attempt(holder, lambda: exec(f"import {holder}", {}), ModuleNotFoundError):
            assert find_spec(holder)
            module = import_module(holder)
            for name in names.split():
                statement = f"from {holder} import {name}"
                is_read = attempt(f"{holder}.{name}", lambda: getattr(module, name), AttributeError)
                assert is_read == attempt(statement, lambda: exec(statement, {}), ImportError)
        elif holder.rpartition(".")[0] in sys.modules:
            assert find_spec(holder) is None
    print(json.dumps(outcomes))
"""

# What Nereid's promise of running Triton's programs rests on.
NEEDED = """
    triton.backends.backends triton.compile triton.compiler.ASTSource triton.knobs.runtime
    triton.compiler.errors.CompileTimeAssertionFailure triton.runtime.jit.TensorWrapper
    triton.runtime.cache.FileCacheManager triton.tools.ragged_tma Autotuner.cache
    Autotuner.user_defined_pre_hook CompiledKernel.run CudaDriver.get_benchmarker JITFunction.repr
""".split()


@pytest.mark.parametrize("site", [[], ["-S"]], ids=["as installed", "without packages"])
def test_each_name_is_served_or_refused_by_name(run_python, tmp_path, site):
    hidden = {"CUDA_VISIBLE_DEVICES": ""} if site else {}
    flags = [*site, "-m", "nereid"]
    printed = run_python(PROBE, triton_names.LIST, flags=flags, TRITON_HOME=str(tmp_path), **hidden)
    refused = json.loads(printed)
    assert {n: text for n, text in refused.items() if "Nereid doesn't have" not in text} == {}
    assert not refused.keys() & set(NEEDED)
    assert refused["triton.tools.disasm"] == "Nereid doesn't have triton.tools.disasm"
    assert refused["from triton.compiler import IRSource"].endswith("triton.compiler.IRSource")
    assert refused["JITFunction.preload"].endswith("JITFunction.preload")


def test_the_list_is_that_of_the_installed_triton():
    versions = [d.version for d in metadata.distributions(name="triton")]
    if not versions or not versions[0].startswith("3.6."):
        pytest.skip("needs Triton 3.6")
    assert triton_names.read_installed() == triton_names.LIST.read_text().splitlines()
