import itertools

import nereid
import nereid.language as tl
import numpy as np
import pytest

BLOCKS = (16, 64)
_salts = itertools.count()


def configs(**options):
    return [nereid.Config({"BLOCK": block}, **options) for block in BLOCKS]


def grid(arguments):
    return (nereid.cdiv(arguments["n"], arguments["BLOCK"]),)


@pytest.fixture
def increment():
    """A kernel that adds one in place, and that no earlier test has tuned."""
    salt = next(_salts)

    @nereid.jit
    def increment(x, n, BLOCK: tl.constexpr, EVEN: tl.constexpr = False):
        tl.static_assert(BLOCK <= 64 + salt, "too large")
        i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
        if EVEN:
            tl.store(x + i, tl.load(x + i) + 1)
        else:
            tl.store(x + i, tl.load(x + i, i < n) + 1, i < n)

    return increment


def check(kernel, n=100):
    x = np.arange(200, dtype=np.int32)
    compiled = kernel[grid](x, n)
    np.testing.assert_array_equal(x, np.arange(200) + (np.arange(200) < n))
    return compiled


def test_tuning_leaves_no_trace_and_reports_its_trials(increment):
    kernel = nereid.autotune(configs(), key=["n"])(increment)
    assert kernel.fn is increment and not hasattr(kernel, "best_config")
    compiled = check(kernel)
    timings = kernel.configs_timings
    assert kernel.best_config in kernel.configs
    assert min(timings, key=timings.get) is kernel.best_config
    assert len(timings) == len(kernel.tuning.trials) and set(kernel.configs) <= set(timings)
    assert compiled.mapping == kernel.tuning.trials[kernel.tuning.best].mapping
    assert f"<{kernel.best_config.kwargs['BLOCK']}x" in compiled.asm["block"]


def test_each_value_of_the_key_is_tuned_once(increment):
    kernel = nereid.autotune(configs(), key=["n"])(increment)
    before = nereid.counters().tunings
    for n in (100, 101, 100, 101):
        check(kernel, n)
    assert nereid.counters().tunings == before + 2


def test_reset_to_zero_and_restore_value(increment):
    x, seen = np.full(16, 5, np.int32), []
    kernel = nereid.autotune(
        configs(),
        key=[],
        reset_to_zero=["x"],
        restore_value=["x"],
        post_hook=lambda arguments, exception: seen.append(arguments["x"][0]),
    )(increment)
    kernel[grid](x, 16)
    assert set(seen) == {1} and list(x) == [6] * 16


def test_hooks(increment):
    events = []
    kernel = nereid.autotune(
        configs(pre_hook=lambda arguments: events.append("config")),
        key=[],
        pre_hook=lambda arguments, reset_only=False: events.append(
            "reset" if reset_only else "pre"
        ),
        post_hook=lambda arguments, exception: events.append("post"),
    )(increment)
    check(kernel)
    check(kernel)
    trials = len(events) // 3 - 1
    assert trials >= 2
    assert events == ["config", "pre", "post"] * trials + ["reset", "config", "config"]


def test_a_failing_hook_loses_no_data(increment):
    def fail(arguments, exception):
        raise ZeroDivisionError

    x = np.zeros(16, np.int32)
    with pytest.raises(ZeroDivisionError):
        nereid.autotune(configs(), key=[], post_hook=fail)(increment)[grid](x, 16)
    assert not x.any()


@pytest.mark.parametrize(
    "pruning",
    [
        {"early_config_prune": lambda all, named, **_: [all[named["n"] // 100]]},
        {"perf_model": lambda BLOCK, n, **_: n / BLOCK, "top_k": 1},
    ],
)
def test_pruning(increment, pruning):
    kernel = nereid.autotune(configs(), key=[], prune_configs_by=pruning)(increment)
    check(kernel)
    assert {config.kwargs["BLOCK"] for config in kernel.configs_timings} == {64}


@pytest.mark.parametrize("edits", [False, True])
def test_pruning_may_make_or_edit_configs(increment, edits):
    def prune(given, named, **_):
        if not edits:
            return [nereid.Config({"BLOCK": named["n"] // 4})]
        given[0].kwargs["BLOCK"] = named["n"] // 4
        return given[:1]

    kernel = nereid.autotune(configs(), ["n"], {"early_config_prune": prune})(increment)
    for n in (32, 128, 32, 8):
        x = np.zeros(n)
        kernel[grid](x, n)
        assert (x == 1).all() and kernel.best_config.kwargs["BLOCK"] == n // 4
    assert kernel.configs == configs()


def test_pruning_that_never_settles_is_refused(increment):
    blocks = (2**i for i in itertools.count())
    pruning = {"early_config_prune": lambda *_: [nereid.Config({"BLOCK": next(blocks)})]}
    with pytest.raises(ValueError, match="other configs for the same arguments"):
        check(nereid.autotune(configs(), [], pruning)(increment))


def test_a_config_that_fails_a_static_assert_is_skipped(increment):
    kernel = nereid.autotune([nereid.Config({"BLOCK": 1024}), *configs()], key=[])(increment)
    check(kernel)
    assert kernel.best_config.kwargs["BLOCK"] in BLOCKS


def test_heuristics_below_autotune_see_each_config(increment):
    seen = set()

    def is_even(arguments):
        seen.add(arguments["BLOCK"])
        return arguments["n"] % arguments["BLOCK"] == 0

    kernel = nereid.autotune(configs(), key=[])(nereid.heuristics({"EVEN": is_even})(increment))
    for n in (128, 112, 100):
        check(kernel, n)
    assert seen == set(BLOCKS)


def test_heuristics_above_autotune_and_alone(increment):
    tuned = nereid.autotune(configs(), key=["EVEN"])(increment)
    check(nereid.heuristics({"EVEN": lambda a: a["n"] % 64 == 0})(tuned), 128)
    rules = {
        "BLOCK": lambda a: nereid.next_power_of_2(a["n"]),
        "EVEN": lambda a: a["n"] == a["BLOCK"],
        "num_warps": lambda a: 2,
    }
    for n in (32, 33):
        check(nereid.heuristics(rules)(increment), n)


def test_changed_configs_take_effect(increment):
    kernel = nereid.autotune(configs(), key=[])(increment)
    check(kernel)
    kernel.configs = [nereid.Config({"BLOCK": 8})]
    check(kernel)
    assert kernel.best_config.kwargs == {"BLOCK": 8}


def test_warmup_compiles_each_config(increment):
    kernel = nereid.autotune(configs(), key=[])(increment)
    compiled = kernel.warmup(np.zeros(1, np.int32), 1, grid=grid)
    assert [f"<{b}x" in c.asm["block"] for b, c in zip(BLOCKS, compiled, strict=True)] == [True] * 2


def test_errors_name_their_cause(increment):
    x = np.zeros(1, np.int32)
    with pytest.raises(nereid.ArgumentError, match="'BLOCK' comes from the autotuner"):
        nereid.autotune(configs(), key=[])(increment)[(1,)](x, 1, BLOCK=16)
    with pytest.raises(nereid.Error, match="BLOK"):
        nereid.autotune([nereid.Config({"BLOK": 1})], key=[])(increment)[(1,)](x, 1)
    with pytest.raises(ValueError, match="no parameter 'y'"):
        nereid.autotune(configs(), key=[], restore_value=["y"])(increment)
    with pytest.raises(TypeError, match="above @jit"):
        nereid.autotune(configs(), key=[])(increment.fn)


def test_a_heuristic_that_replaces_its_input_runs_once(increment):
    halved = nereid.heuristics({"n": lambda arguments: arguments["n"] // 2})(increment)
    x = np.zeros(200, np.int32)
    nereid.autotune(configs(), key=[])(halved)[grid](x, n=128)
    assert x.tolist() == [1] * 64 + [0] * 136


def test_a_heuristic_cannot_fix_the_team_of_a_tuning(increment):
    with pytest.raises(ValueError, match="must be above @autotune"):
        nereid.autotune(configs(), key=[])(nereid.heuristics({"threads": lambda _: 8})(increment))


def test_warmup_sees_new_configs(increment):
    kernel = nereid.autotune(configs(), key=[])(increment)
    kernel.configs = kernel.configs[:1]
    assert len(kernel.warmup(tl.int32, 100, grid=grid)) == 1


def test_reset_to_zero_spares_an_argument_in_the_gaps():
    state, seen = np.ones((8, 2), np.int32), []

    @nereid.autotune(
        configs(), [], reset_to_zero=["out"], post_hook=lambda *_, **__: seen.append(state[0, 1])
    )
    @nereid.jit
    def accumulate(out, step, BLOCK: tl.constexpr):
        tl.atomic_add(out, tl.load(step))

    accumulate[(1,)](state[:, 0], state[:, 1])
    assert set(seen) == {1} and state[0, 0] == 2


@pytest.mark.parametrize("is_tuned", [False, True])
def test_a_read_only_array_is_never_written(increment, is_tuned):
    kernel = nereid.autotune(configs(), key=[])(increment) if is_tuned else increment
    frozen, block = np.frombuffer(bytes(400), np.int32), () if is_tuned else (64,)
    for array in frozen, nereid.reinterpret(frozen, tl.uint32), frozen:
        with pytest.raises(ValueError, match="'x' is read-only"):
            kernel[grid](array, 100, *block)
        kernel[grid](frozen.copy(), 100, *block)
    assert not frozen.any()


@pytest.mark.parametrize("reset", [[], ["x"]])
def test_a_post_hook_sees_a_trial_and_keeps_what_others_write(increment, reset):
    x, seen = np.zeros(32, np.int32), []

    def inspect(arguments, exception):
        seen.append(x[:16].tolist())
        x[16:] += 1

    nereid.autotune(configs(), key=[], reset_to_zero=reset, post_hook=inspect)(increment)[grid](
        x, 16
    )
    assert seen and all(values == [1] * 16 for values in seen)
    assert x.tolist() == [1] * 16 + [len(seen)] * 16


@pytest.mark.parametrize("size", [16, 1 << 28])
def test_a_post_hook_may_undo_a_trial(increment, size):
    x = np.zeros(size, np.int32)

    def undo(arguments, exception):
        x[:16] -= 1

    kernel = nereid.autotune(configs(), key=[], post_hook=undo)(increment)
    kernel[grid](x, 16)
    assert x[:16].tolist() == [1] * 16
    assert ("a hook looks" in kernel.tuning.why_untuned) == (size > 16)


def test_a_pre_hook_prepares_each_trial():
    @nereid.autotune(configs(pre_hook=lambda arguments: arguments["gate"].fill(0)), key=[])
    @nereid.jit
    def take(gate, BLOCK: tl.constexpr):
        while tl.atomic_cas(gate, 0, 1) != 0:
            pass

    take[(1,)](np.ones(1, np.int32))
    assert take.tuning.why_untuned == ""


SERVICE = """
    import sys
    import nereid, nereid.language as tl
    import numpy as np

    shipped = sys.argv[1] == "shipped"
    nereid.configure_cache(read_only=shipped, miss_is_error=shipped)

    def prune(given, named, **_):
        return [nereid.Config({"B": b * named["scale"]}) for b in (16, 64)]

    @nereid.autotune([nereid.Config({"B": 1})], ["scale"], {"early_config_prune": prune})
    @nereid.jit
    def fill(x, n, scale, B: tl.constexpr):
        i = tl.program_id(0) * B + tl.arange(0, B)
        tl.store(x + i, B, i < n)

    def launch(n, scale, length=None):
        x = np.zeros(n, np.int32)
        fill[lambda a: (nereid.cdiv(n, a["B"]),)](x[:length], n, scale)
        return int(x[-1])

    # The first one leaves its view, so it can't be tuned.
    cases = [(2001, 2, 9)] + [(n, scale) for scale in (1, 2) for n in (250, 256, 300, 1, 70000)]
    chosen = {case: launch(*case) for case in (cases[::-1] if shipped else cases)}
    print(sorted({(case[1:], block) for case, block in chosen.items()}), nereid.counters().tunings)
"""


def test_a_shipped_cache_serves_its_launches_in_any_order(run_python, tmp_path):
    settings = {"NEREID_CACHE_DIR": str(tmp_path / "cache")}
    choices, tunings = run_python(SERVICE, "filling", **settings).rsplit(" ", 1)
    assert choices.count("((") == 3 and tunings == "2"
    assert run_python(SERVICE, "shipped", **settings) == choices + " 0"


def test_tuning_many_keys_keeps_memory_flat(run_python):
    growth = run_python(
        """
        import resource
        import nereid, nereid.language as tl
        import numpy as np

        @nereid.autotune([nereid.Config({"B": b}) for b in (8, 16)], ["n"])
        @nereid.jit
        def count(x, n, B: tl.constexpr):
            tl.store(x + n, tl.load(x + n) + B)

        x, peaks = np.zeros(1 << 18, np.int32), []
        for n in range(400):
            count[(1,)](x, n)
            peaks.append(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10)
        print(peaks[-1] - peaks[20])
        """,
        NEREID_CACHE_DIR="",
    )
    assert int(growth) < 16
