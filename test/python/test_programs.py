"""Whole programs in the styles that Triton's users write, on each device."""

import re

import nereid
import nereid.language as tl
import pytest
from nereid.language.standard import _log2

torch = pytest.importorskip("torch")


@nereid.jit
def _normalize_rows(x, out, rows, width, BLOCK: tl.constexpr, num_stages: tl.constexpr):
    i = tl.arange(0, BLOCK)
    for row in tl.range(tl.program_id(0), rows, tl.num_programs(0), num_stages=num_stages):
        values = tl.load(x + row * width + i, i < width, -float("inf"))
        tl.store(out + row * width + i, tl.softmax(values), i < width)


def test_a_persistent_kernel_sized_by_its_resources(device):
    x = torch.randn(77, 781, device=device)
    out = torch.empty_like(x)
    arguments = x, out, *x.shape, 1024, 2
    compiled = _normalize_rows.warmup(*arguments, num_warps=8, maxnreg=128, grid=(1,))
    compiled._init_handles()
    limits = nereid.runtime.driver.active.utils.get_device_properties(x.device.index)
    resident = min(
        limits["max_num_regs"] // (max(compiled.n_regs, 1) * limits["warpSize"] * 8),
        limits["max_shared_mem"] // max(compiled.metadata.shared, 1),
    )
    compiled[min(resident * limits["multiprocessor_count"], 50), 1, 1](*arguments)
    torch.testing.assert_close(out, x.double().softmax(1).float())


@nereid.jit
def _sum_under_locks(x, sums, locks, width, GROUPS: tl.constexpr, BLOCK: tl.constexpr):
    i, group = tl.arange(0, BLOCK), tl.program_id(0) % GROUPS
    total = tl.load(x + tl.program_id(0) * width + i, i < width)
    lock, is_started = locks + group, locks + GROUPS + group
    while tl.atomic_cas(lock, 0, 1) == 1:
        pass
    if tl.load(is_started) == 0:
        tl.atomic_xchg(is_started, 1)
    else:
        total += tl.load(sums + group * width + i, i < width)
    tl.store(sums + group * width + i, total, i < width)
    tl.debug_barrier()
    tl.atomic_xchg(lock, 0)


@pytest.mark.parametrize("width", [3, 1000])
def test_programs_take_turns_under_a_spin_lock(device, width):
    x = torch.randint(-9, 9, (300, 2, width), device=device).float()
    sums = torch.full((2, width), torch.nan, device=device)
    locks = torch.zeros(4, dtype=torch.int32, device=device)
    _sum_under_locks[(600,)](x, sums, locks, width, 2, nereid.next_power_of_2(width))
    assert torch.equal(sums, x.sum(0)) and locks.tolist() == [0, 0, 1, 1]


@nereid.jit
def _is_floating(x):
    return (x + tl.zeros((1,), tl.int1)).dtype.is_floating()


@nereid.jit
def _greater_or_nan(a, b):
    wins = a > b
    if _is_floating(a):
        wins |= a != a
    return tl.where(wins, a, b)


def _unwrap(value):
    return _unwrap(value[0]) if isinstance(value, tuple) else value


@tl.constexpr
def _accumulator(dtype):
    dtype = _unwrap((dtype,))
    return tl.int64 if dtype.is_int() else tl.float32


@nereid.jit
def _running_maximum(x, N: tl.constexpr):
    tl.static_assert(1 << _log2(N) == N)
    values = tl.load(x + tl.arange(0, N)).to(_accumulator(x.dtype.element_ty))
    tl.store(x + tl.arange(0, N), tl.associative_scan(values, 0, _greater_or_nan))


def test_helpers_that_only_ask_about_types(device):
    x = torch.tensor([1, 3, 2, 5, 4, torch.nan, 9, 0], dtype=torch.float16, device=device)
    expected = x.cummax(0).values
    _running_maximum[(1,)](x, 8)
    torch.testing.assert_close(x, expected, equal_nan=True)
    assert _accumulator(tl.int8) == tl.int64


@nereid.jit(do_not_specialize=["n"])
def _increment(x, n, BLOCK: tl.constexpr, STEP: tl.constexpr = 1):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(x + i, tl.load(x + i, i < n) + STEP, i < n)


CONFIGS = [nereid.Config({"BLOCK": 64}), nereid.Config({"BLOCK": 32})]


def _cover(arguments):
    return (nereid.cdiv(100, arguments["BLOCK"]),)


def test_a_wrapper_that_keeps_the_compiled_kernel(device):
    class Keeper(nereid.KernelInterface):
        def __init__(self, fn):
            self.fn, self.compiled = fn, None

        def run(self, *args, **kwargs):
            self.compiled = self.fn.run(*args, **kwargs)

    keeper = Keeper(nereid.autotune(CONFIGS, ["n"])(_increment))
    x = torch.zeros(100, device=device)
    nereid.heuristics({"STEP": lambda _: 2})(keeper)[_cover](x, 100)
    chosen = keeper.fn.best_config.kwargs
    keeper.compiled[_cover(chosen)](x, 100, chosen["BLOCK"], 2)
    assert x.tolist() == [4] * 100


def test_a_tuner_with_a_policy_of_its_own(device):
    class Smallest(nereid.runtime.Autotuner):
        def run(self, *args, **kwargs):
            self.nargs = dict(zip(self.arg_names, args, strict=False))
            configs = self.prune_configs(kwargs)
            self.configs_timings = {c: self._bench(*args, config=c, **kwargs) for c in configs}
            self.best_config = min(configs, key=lambda config: config.kwargs["BLOCK"])
            return self.fn.run(*args, **kwargs, **self.best_config.all_kwargs())

    tuner = Smallest(_increment, _increment.arg_names, CONFIGS, ["n"], None, ["x"])
    x = torch.zeros(100, device=device)
    tuner[_cover](x, 100)
    assert x.tolist() == [1] * 100 and tuner.best_config is CONFIGS[1]
    assert [len(times) for times in tuner.configs_timings.values()] == [3, 3]


class Tail:
    """A tensor from its 28th element on."""

    def __init__(self, base, attributes):
        self.data_ptr = lambda: base.data_ptr() + 28 * base.itemsize
        vars(self).update({name: getattr(base, name) for name in attributes})


def test_an_object_with_an_address_is_a_pointer(device):
    x = torch.zeros(128, dtype=torch.int16, device=device)
    _increment[(1,)](Tail(x, ["dtype", "device"]), 100, 128)
    tuned = nereid.autotune(CONFIGS, ["n"])(_increment)
    tuned[_cover](Tail(x, ["dtype", "device", "untyped_storage"]), 100)
    assert x.tolist() == [0] * 28 + [2] * 100
    with pytest.raises(TypeError, match="'x'"):
        _increment[(1,)](Tail(x, ["device"]), 100, 128)


def test_what_wrappers_ask_of_a_kernel():
    assert [p.name for p in _increment.params if p.is_constexpr] == ["BLOCK", "STEP"]
    assert [p.num for p in _increment.params if p.do_not_specialize] == [1]
    assert _increment.params[3].default == 1 and _increment.__globals__ is globals()
    assert _increment.cache_key != _running_maximum.cache_key


@nereid.jit
def _move_window(x, out, rows, columns, top, left, PADDING: tl.constexpr):
    """Reads a window of the transpose, and writes those of its rows that `out` has."""
    source = tl.make_block_ptr(x, (columns, rows), (1, columns), (0, 0), (8, 16), (0, 1))
    window = tl.load(source.advance((left, top)), boundary_check=(0, 1), padding_option=PADDING)
    target = tl.make_block_ptr(out, (7, 16), (16, 1), (0, 0), (8, 16), (1, 0))
    tl.store(target, window, boundary_check=(0,))


@pytest.mark.parametrize("padding, filler", [("zero", 0), ("nan", torch.nan)])
def test_block_pointers_pad_on_every_side(device, padding, filler):
    x = torch.randn(11, 6, device=device).half()
    padded = torch.nn.functional.pad(x.T, (32, 32, 32, 32), value=filler)
    for top, left in [(0, 0), (-3, -2), (9, 5), (-16, 0), (16, 16)]:
        out = torch.ones(8, 16, dtype=x.dtype, device=device)
        _move_window[(1,)](x, out, *x.shape, top, left, padding)
        expected = padded[32 + left :, 32 + top :][:7, :16]
        torch.testing.assert_close(out[:7], expected, rtol=0, atol=0, equal_nan=True)
        assert (out[7] == 1).all()


DEBUGGING = """
    import sys, nereid.torch, nereid.language as tl, torch

    @nereid.jit
    def inspect(x, y):
        i = 4 * tl.program_id(0) + tl.arange(0, 4)
        values = tl.load(x + i)
        tl.device_assert(values != 5, "found a five")
        if tl.program_id(0) == 1:
            tl.device_print("top", tl.max(values))
        tl.store(y + i, values)

    def run(x, size):
        x = torch.tensor(x, dtype=torch.int32, device=sys.argv[1])
        try:
            inspect[(2,)](x, x.new_empty(size))
            nereid.torch.synchronize(x.device)
        except nereid.Error as error:
            print(type(error).__name__, error)

    run([7] * 8, 8), run([5, 0, 0, 0] + [1] * 4, 8), run([1] * 8, 7)
"""


def test_printing_asserting_and_checking(device, run_python):
    printed = run_python(DEBUGGING, device, NEREID_CHECK="1")
    assert printed.count("pid (1, 0, 0) idx () top: 7") == 1
    assert re.search(r"DeviceAssertionError .*script.py:8:.*a five in program \(0, 0, 0", printed)
    assert re.search(r"OutOfRangeError .*script.py:11:.*of 'y' in program \(1, 0, 0", printed)
