"""What libraries of Triton kernels do around them: subclass, wrap, patch, relaunch and watch."""

import abc
import json
from types import SimpleNamespace

import nereid
import nereid.language as tl
import numpy as np
import pytest
from nereid import knobs
from nereid.backends.compiler import GPUTarget
from nereid.compiler import ASTSource
from nereid.compiler.errors import CompileTimeAssertionFailure
from nereid.runtime import Autotuner, JITFunction

torch = pytest.importorskip("torch")

CONFIGS = [nereid.Config({"BLOCK": size}) for size in (32, 64, 128)]


def make_add(**options):
    @nereid.jit(**options)
    def add(x, n, step, BLOCK: tl.constexpr):
        tl.static_assert(BLOCK < 128)
        i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
        tl.store(x + i, tl.load(x + i, i < n) + step, i < n)

    return add


@nereid.jit
def note_block(x, n, BLOCK: tl.constexpr):
    tl.store(x, BLOCK)


def cover(values):
    return (nereid.cdiv(values["n"], values["BLOCK"]),)


class Tuner(Autotuner):
    """Has a table and a policy of its own, and launches the kernel below it."""

    def run(self, *args, **kwargs):
        self.nargs = dict(zip(self.arg_names, args, strict=False))
        if (key := self.nargs["n"]) not in self.cache:
            times = {c: self._bench(*args, config=c, **kwargs) for c in self.prune_configs(kwargs)}
            self.configs_timings, self.cache[key] = times, min(times, key=times.get)
            self.pre_hook(self.nargs, reset_only=True)
        self.best_config = self.cache[key]
        return self.fn.run(*args, **kwargs, **self.best_config.all_kwargs())


class Keeper(nereid.KernelInterface):
    """Launches what its first launch returned."""

    def __init__(self, fn):
        self.fn, self.compiled = fn, None

    def run(self, *args, grid, **kwargs):
        if self.compiled is None:
            self.compiled = self.fn.run(*args, grid=grid, **kwargs)
        else:
            constants = self.fn.best_config.kwargs
            self.compiled[grid({"n": args[1]} | constants)](*args, *constants.values())
        return self.compiled


def test_a_subclass_gets_its_times_from_the_runtime(device):
    tuner = Tuner(make_add(), None, CONFIGS, ["n"], None, None)
    x = torch.zeros(300, device=device)
    tuner[cover](x, 300, 1.0)
    assert x.tolist() == [1] * 300  # Although nothing is restored.
    times = [tuner.configs_timings[config][0] for config in CONFIGS]
    assert 0 < min(times[:2]) < times[2] == float("inf")
    assert tuner.fn._launcher.kernel.last_tuning().trials  # Its mapping is tuned too.
    tunings = nereid.counters().tunings
    tuner[cover](x, 300, 1.0)
    assert x.tolist() == [2] * 300 and nereid.counters().tunings == tunings


def test_a_subclass_times_in_place_what_has_no_stand_in(device):
    x = torch.ones(100, device=device)
    address = SimpleNamespace(dtype=x.dtype, device=x.device, data_ptr=x.data_ptr, zero_=x.zero_)
    tuner = Tuner(make_add(), None, CONFIGS, ["n"], ["x"], None)
    tuner[cover](address, 100, 3.0)
    assert x.tolist() == [3] * 100
    assert [times[0] < 1e3 for times in tuner.configs_timings.values()] == [True, True, False]


@pytest.mark.parametrize("kind", [Autotuner, Tuner])
@pytest.mark.parametrize("first", [0, 100])
def test_a_kept_kernel_is_launched_again(device, kind, first):
    keeper = Keeper(kind(make_add(), None, CONFIGS[:2], ["n"], None, None))
    x = torch.zeros(100, device=device)
    for n in first, 100, 0:
        keeper[cover](x, n, 1.0)
    assert x.tolist() == [1 + (first > 0)] * 100


def test_a_wrapper_warms_up_through_its_run():
    keeper = Keeper(make_add())
    assert keeper.warmup(torch.float32, 100, 1.0, 32, grid=(4,)) is keeper.compiled is not None


def test_the_cache_shows_choices_and_takes_them(device):
    tuned = nereid.autotune(CONFIGS, ["n"])(note_block)
    x = torch.zeros(1, dtype=torch.int32, device=device)
    tuned[(1,)](x, 5)
    assert tuned.cache == {(5, "torch.int32"): tuned.best_config}
    tuned.cache[6, "torch.int32"] = nereid.Config({"BLOCK": 7})
    tuned[(1,)](x, 6)
    assert x.item() == tuned.best_config.kwargs["BLOCK"] == 7
    tuned.cache.clear()
    tuned[(1,)](x, 5)
    assert (
        x.item()
        == tuned.best_config.kwargs["BLOCK"]
        == tuned.cache[5, "torch.int32"].kwargs["BLOCK"]
    )


def test_settings_that_are_assigned_later(device):
    tuned = nereid.autotune(CONFIGS, ["n"], restore_value=["x"])(note_block)
    assert not (tuned.user_defined_pre_hook or tuned.user_defined_post_hook)
    x, seen = torch.zeros(1, dtype=torch.int32, device=device), set()
    tuned[(1,)](x, 20)
    tuned.early_config_prune = lambda configs, named: configs[1:]
    tuned.post_hook = lambda values, exception: seen.add(values["x"].item())
    tuned[(1,)](x, 21)
    assert seen == {64, 128}


def test_a_subclass_that_replaces_one_step(device):
    class Largest(Autotuner, abc.ABC):
        def _bench(self, *args, config, **kwargs):
            return [-config.kwargs["BLOCK"]]

    class Middle(Autotuner):
        def prune_configs(self, kwargs):
            return self.configs[1:2]

    x = torch.zeros(1, dtype=torch.int32, device=device)
    for kind, block in (Largest, 128), (Middle, 64):
        kind(note_block, None, CONFIGS, ["n"], None, None)[(1,)](x, 1)
        assert x.item() == block


def test_a_wrapper_below_the_tuner(device):
    class Doubling(nereid.KernelInterface):
        def run(self, x, n, step, **kwargs):
            return self.fn.run(x, n, 2 * step, **kwargs)

    tuned = nereid.autotune(CONFIGS, ["n"], restore_value=["x"])(Doubling(make_add()))
    x = torch.zeros(100, device=device)
    tuned[cover](x, 100, 1.0)
    assert x.tolist() == [2] * 100


@pytest.mark.parametrize("place", ["Autotuner", "JITFunction", "tuner", "function"])
def test_a_replaced_run_sees_each_launch(device, monkeypatch, place):
    tuned = nereid.autotune(CONFIGS, ["n"])(make_add())
    x, grids = torch.zeros(100, device=device), []
    tuned[cover](x, 100, 1.0)
    holder = {"tuner": tuned, "function": tuned.fn}.get(place) or globals()[place]
    original = holder.run

    def run(*args, **kwargs):
        grids.append(kwargs["grid"])
        return original(*args, **kwargs)

    with monkeypatch.context() as patch:
        patch.setattr(holder, "run", run)
        tuned[cover](x, 100, 1.0)
    tuned[cover](x, 100, 1.0)
    assert x.tolist() == [3] * 100 and grids == [cover]
    assert Autotuner.__getitem__ is JITFunction.__getitem__ is nereid.KernelInterface.__getitem__


@nereid.jit
def square_less_one(x):
    tl.store(x, tl.load(x) * tl.load(x) - 1)


def is_fused(launch, device):
    x = torch.tensor([1 + 2**-13], device=device)
    launch(x)
    return x.item() != 2**-12


def test_a_relaunch_keeps_the_options(device):
    compiled = square_less_one.warmup(
        torch.zeros(1, device=device), grid=(1,), enable_fp_fusion=False
    )
    assert not is_fused(compiled[(1,)], device) and not compiled.metadata.enable_fp_fusion
    assert is_fused(square_less_one[(1,)], device)


@pytest.mark.parametrize("setting", ["TRITON_DEFAULT_FP_FUSION=0", "PTXAS_OPTIONS=--fmad=false"])
def test_the_environment_turns_fusion_off(device, monkeypatch, setting):
    monkeypatch.setenv(*setting.split("=", 1))
    assert not is_fused(nereid.jit(square_less_one.fn)[(1,)], device)


def test_the_lowest_way_to_launch(device):
    x = torch.zeros(100, device=device)
    compiled = make_add()[(4,)](x, 100, 1.0, 32)
    stream = nereid.runtime.driver.active.get_current_stream(0)
    handles = compiled.function, compiled.packed_metadata, None, None, None
    compiled.run(4, 1, 1, stream, *handles, x, 100, 2.0, 32)
    assert x.tolist() == [3] * 100
    if device == nereid.runtime.driver.active.get_active_torch_device().type:
        compiled[(4, 1, 1, 1)](x.data_ptr(), 100, 4.0, 32, stream=stream)
        assert x.tolist() == [7] * 100
    with pytest.raises(nereid.ArgumentError, match="handle"):
        compiled[(4,)](x, 100, 1.0, 32, stream="mine")


def test_a_relaunch_on_another_stream(gpu):
    x, side = torch.zeros(100, device=gpu), torch.cuda.Stream()
    compiled = make_add()[(4,)](x, 100, 1.0, 32)
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        torch.cuda._sleep(10**7)
        x.mul_(5)
    compiled[(4,)](x, 100, 1.0, 32, stream=side.cuda_stream)
    torch.cuda.synchronize()
    assert x.tolist() == [6] * 100


def test_occupancy_is_at_least_one(device):
    compiled = make_add().warmup(torch.zeros(9, device=device), 9, 1.0, 32, grid=(1,), num_warps=32)
    limits = nereid.runtime.driver.active.utils.get_device_properties(0)
    assert limits["max_num_regs"] // (compiled.n_regs * 32 * 32) > 0
    assert limits["max_shared_mem"] // compiled.metadata.shared > 0


def test_compile_gives_each_argument_its_type(device):
    @nereid.jit
    def shift(out, value, scale, SHIFT, unused: tl.constexpr = 0):
        tl.store(out, (value << SHIFT) + (scale / 2 * 4).to(tl.int64))

    types = {"out": "*i64", "value": "i64", "scale": "fp32"}
    out = torch.zeros(2, dtype=torch.int64, device=device)
    compiled = nereid.compile(ASTSource(shift, types, {"SHIFT": 40}), options={"other": 1})
    compiled[(1, 1, 1)](out.view(torch.uint8), 1, 3)
    with_constants = ASTSource(shift, types | {"SHIFT": "constexpr"}, {(3,): 33})
    nereid.compile(with_constants)[(1,)](out[1:], 1, 1.0, None)
    assert out.tolist() == [2**40 + 6, 2**33 + 2]
    with pytest.raises(nereid.ArgumentError, match="one argument for each"):
        compiled[(1,)](out, 1)


def test_compile_for_a_gpu_that_is_elsewhere():
    @nereid.jit
    def copy(pair, tiles, N: tl.constexpr):
        i = tl.arange(0, N)
        tl.store(pair[0] + i, tl.load(pair[0] + N + i) * pair[1])
        tiles.store([0, 0], tl.zeros([8, 16], tl.float16))

    types = {"pair": ("*fp32", "fp32"), "tiles": "tensordesc<fp16[8, 16]>", "N": "constexpr"}
    compiled = nereid.compile(ASTSource(copy, types, {"N": 4096}), GPUTarget("cuda", 80, 32))
    assert ".target sm_80" in compiled.asm["ptx"] and compiled.src.signature == types


@pytest.mark.parametrize("attrs", [{}, {(0,): [["tt.divisibility", 16]]}])
def test_compile_specializes_as_it_is_told(attrs):
    @nereid.jit
    def fill(x):
        tl.store(x + tl.arange(0, 4096), 1.0)

    compiled = nereid.compile(ASTSource(fill, {"x": "*fp32"}, {}, attrs), GPUTarget("cuda", 90, 32))
    assert (".v4." in compiled.asm["ptx"]) == bool(attrs)


@pytest.mark.parametrize(
    ("source", "target", "cause"),
    [
        ("kernel.ttgir", None, "only an ASTSource"),
        (({"x": "*f33", "n": "i32"}, {"BLOCK": 1}), None, r"no type '\*f33'"),
        (({"x": "*i32", "m": "i32"}, {"BLOCK": 1}), None, "no parameter 'm'"),
        (({"x": "*i32", "n": "i32"}, {}), None, "'BLOCK' has neither"),
        (({"x": "*i32", "n": "i32"}, {"BLOCK": 1}), GPUTarget("hip", "gfx942", 64), "'hip'"),
    ],
)
def test_what_compile_refuses(source, target, cause):
    with pytest.raises(nereid.Error, match=cause):
        nereid.compile(
            source if isinstance(source, str) else ASTSource(note_block, *source), target
        )


def test_a_static_assertion_has_its_own_class():
    with pytest.raises(CompileTimeAssertionFailure):
        make_add()[(1,)](np.zeros(1), 1, 1.0, 128)


def test_a_monitor_hears_of_each_new_kernel_once(device, capsys):
    add, heard = make_add(repr=lambda s: f"add_{s.signature['x'][1:]}_{s.constants['BLOCK']}"), []
    x = torch.zeros(101, device=device)
    with knobs.runtime.scope(), knobs.autotuning.scope():
        knobs.runtime.jit_post_compile_hook = lambda **facts: heard.append(facts)
        knobs.autotuning.print = True
        if device == nereid.runtime.driver.active.get_active_torch_device().type:
            add.warmup(SimpleNamespace(dtype=x.dtype, data_ptr=lambda: 1), 100, 1.0, 32, grid=(4,))
        for _ in range(2):
            assert add[(4,)](x[1:], 100, 1.0, 32).name == "add_fp32_32"
        [facts] = heard
        nereid.autotune(CONFIGS, ["n", "step"])(add)[cover](x, 99, 1.5)
    assert facts["fn"].jit_function is add and facts["compile"]["constants"] == {(3,): 32}
    assert json.loads(facts["compile"]["specialization_data"])["signature"]["n"] == "i32"
    assert capsys.readouterr().out.startswith("Tuned add for (99, 1.5, 'torch.float32')")
    assert knobs.runtime.jit_post_compile_hook is None and not knobs.autotuning.print


def test_launch_hooks_surround_cached_launches():
    add = make_add(launch_metadata=lambda grid, metadata, values: {"n": values["n"], "grid": grid})
    x, seen = np.zeros(100), []
    add[cover](x, 100, 1.0, 32)

    def note(facts):
        seen.append((x[0], facts.get()["n"], facts.get()["grid"]))

    chains = knobs.runtime.launch_enter_hook, knobs.runtime.launch_exit_hook
    for change in "add", "remove":
        for chain in chains:
            getattr(chain, change)(note)
        add[cover](x, 100, 1.0, 32)
    assert seen == [(1, 100, (4,)), (2, 100, (4,))]


def test_settings_that_cannot_be_obeyed(monkeypatch):
    with pytest.raises(ValueError, match="add_stages_inspection_hook"):
        knobs.runtime.add_stages_inspection_hook = print
    with knobs.runtime.scope(), pytest.raises(ValueError, match="can't call off"):
        knobs.runtime.jit_cache_hook = lambda **facts: True
        make_add()[(1,)](np.zeros(1), 1, 1.0, 32)
    monkeypatch.setenv("TRITON_KERNEL_OVERRIDE", "1")
    with pytest.raises(ValueError, match="TRITON_KERNEL_OVERRIDE"):
        make_add()[(1,)](np.zeros(1), 1, 1.0, 32)


def test_warm_ups_that_are_alike_have_one_key():
    from nereid.runtime.jit import compute_cache_key

    _, keys, _, _, bind = make_add().device_caches[0]

    def key(n, dtype=torch.float16):
        return compute_cache_key(keys, *bind(nereid.MockTensor(dtype), n, 1.0, BLOCK=32)[1:])

    assert key(32) == key(64) and len({key(32), key(33), key(1), key(32, torch.int8)}) == 4


@nereid.jit
def _one():
    return 1


def test_new_source_reaches_the_callers():
    @nereid.jit
    def store(x):
        tl.store(x, _one())

    x = np.zeros(2)
    store[(1,)](x)
    _one._unsafe_update_src(_one.src.replace("return 1", "return 2"))
    store[(1,)](x)
    assert x[0] == 2
    store._unsafe_update_src("def other(x, N: tl.constexpr = 5):\n    tl.store(x + 1, N)\n")
    store[(1,)](x)
    assert list(x) == [2, 5] and store.constexprs == [1]


def test_copies_of_a_reinterpreted_tensor_keep_its_type():
    wrapper = nereid.runtime.jit.reinterpret(torch.ones(4, dtype=torch.int8), tl.float8e5)
    copies = wrapper.clone(), wrapper.cpu(), wrapper.new_empty([4]).copy_(wrapper)
    assert [(copy.dtype, copy.base.tolist()) for copy in copies] == [(tl.float8e5, [1] * 4)] * 3


def test_ragged_batches(device):
    from nereid.tools import ragged_tma

    @nereid.jit
    def double(source, target, sums, start, size):
        block = ragged_tma.load_ragged(source, start, size, [2, 0])
        tl.store(sums, tl.sum(block))
        ragged_tma.store_ragged(target, start, size, [2, 0], block)
        ragged_tma.atomic_add_ragged(target, start, size, [2, 0], block)

    x = torch.arange(20.0 * 8, device=device).reshape(20, 8)
    y, total = torch.zeros_like(x), x.new_zeros(1)
    double[(1,)](*(ragged_tma.create_ragged_descriptor(t, [8, 8]) for t in (x, y)), total, 7, 5)
    assert total == x[9:12].sum() == y.sum() / 2 and torch.equal(y[9:12], 2 * x[9:12])


def test_what_a_library_does_while_it_is_imported(run_python, tmp_path):
    source = """
        import triton
        from triton.backends import backends
        from triton.runtime.cache import get_cache_manager
        from triton.runtime.driver import driver

        assert triton.runtime.driver is driver and triton.JITFunction[int]
        assert sum(backend.driver.is_active() for backend in backends.values()) == 1
        assert driver.active.get_benchmarker()(lambda: None, rep=1, quantiles=[0.5]) >= 0
        manager = get_cache_manager("key")
        manager.put_group("all", {"a": manager.put("text", "a"), "b": "gone"})
        print(*manager.get_group("all").values())
    """
    path = run_python(source, flags=["-m", "nereid"], TRITON_CACHE_DIR=str(tmp_path))
    assert path == str(tmp_path / "key/a") and (tmp_path / "key/a").read_text() == "text"


def test_a_choice_that_is_put_off_is_no_entry_of_the_program(launch):
    @nereid.autotune(CONFIGS, [])
    @nereid.jit
    def check(x, BLOCK: tl.constexpr):
        tl.device_assert(tl.load(x) > 0)

    assert check.cache == {}
    with pytest.raises(nereid.DeviceAssertionError):
        launch(check, 1, np.zeros(1))
    launch(check, 1, np.ones(1))
    assert list(check.cache.values()) == [check.best_config] and check.tuning.trials
