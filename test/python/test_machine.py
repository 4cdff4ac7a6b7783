"""What a kernel can ask of its target, its team and its clock."""

import time

import nereid
import nereid.language as tl
import numpy as np
import pytest
from nereid.language.extra.cuda import globaltimer, num_threads, num_warps, smid
from nereid.language.target_info import cuda_capability_geq, is_cuda


@nereid.constexpr_function
def _architecture():
    target = tl.target_info.current_target()
    return -1 if target is None or target.backend == "hip" else target.arch


@nereid.jit
def _ask(out):
    info: tl.constexpr = tl.target_info
    tl.static_assert(not (info.is_hip() or info.is_hip_cdna3() or info.is_hip_cdna4()))
    tl.store(out, is_cuda())
    tl.store(out + 1, cuda_capability_geq(8))
    tl.store(out + 2, _architecture())


def test_a_kernel_knows_the_device_of_its_launch(launch, device):
    out = np.zeros(3, np.int32)
    launch(_ask, 1, out)
    if device == "cpu":
        assert list(out) == [0, 0, 0]
    else:
        assert list(out) == [1, 1, nereid.runtime.driver.active.get_current_target().arch]


def test_the_cache_keeps_targets_apart(run_python):
    # Whether the kernel writes to `other` is a trait, and the code is an artifact.
    script = """
        import nereid
        nereid.replace_triton()
        import numpy as np, triton, triton.language as tl
        from triton.language.target_info import cuda_capability_geq, current_target, is_cuda
        @triton.jit
        def ask(out, other):
            tl.store(out, current_target().arch + is_cuda())
            if cuda_capability_geq(8, 9):
                tl.store(other, 1)
        out, other = np.zeros(1, np.int32), np.zeros(1, np.int32)
        other.flags.writeable = False
        try:
            ask[(1,)](out, other)
        except nereid.InvalidValueError:
            ask[(1,)](out, other.copy())
            print("writes", end=" ")
        print(out[0], *current_target(), is_cuda(), cuda_capability_geq(8, minor=9))
    """
    for emulated, expected in 2 * [
        ("", "0 cpu 0 32 False False"),
        ("sm_90", "writes 91 cuda 90 32 True True"),
        ("sm_86", "87 cuda 86 32 True False"),
    ]:
        assert run_python(script, NEREID_EMULATE=emulated, CUDA_VISIBLE_DEVICES="") == expected


@nereid.jit
def _team(out):
    i = tl.arange(0, num_threads())
    tl.store(out + i, i + 10000 * num_warps())


@pytest.mark.parametrize(
    ("options", "threads"),
    [
        ({}, 128),
        ({"num_warps": 1}, 32),
        ({"num_warps": 16}, 512),
        ({"threads": 4}, 4),
        ({"threads": 64, "num_warps": 8}, 64),
    ],
)
def test_a_kernel_that_asks_gets_the_team_of_its_launch(launch, options, threads):
    out, i = np.zeros(1024, np.int32), np.arange(1024)
    assert launch(_team, 1, out, **options).threads == threads
    np.testing.assert_array_equal(out, np.where(i < threads, i + 10000 * max(threads // 32, 1), 0))


def test_a_team_that_no_device_has_is_refused():
    with pytest.raises(nereid.OutOfResources, match="threads=96"):
        _sized[(1,)](np.zeros(1, np.int32), 0, num_warps=3)


@nereid.jit
def _sized(out, REFUSED: tl.constexpr):
    tl.static_print("before")
    tl.static_assert(num_warps() != REFUSED)
    tl.store(out, num_threads())


def test_each_config_has_its_own_team(launch, capfd):
    configs = [nereid.Config({"REFUSED": 2}, num_warps=warps) for warps in (2, 4, 8)]
    kernel, out = nereid.autotune(configs, key=[])(_sized), np.zeros(1, np.int32)
    compiled = launch(kernel, 1, out)
    assert out[0] == compiled.threads == 32 * kernel.best_config.num_warps
    timed = {(trial.config, trial.threads) for trial in kernel.tuning.trials if not trial.failure}
    assert timed == {(1, 128), (2, 256)}
    assert capfd.readouterr().out.count("before") <= 1


def test_a_tuning_doesnt_outlive_the_team_that_a_heuristic_named():
    @nereid.autotune([nereid.Config({"REFUSED": n}) for n in (0, -1)], key=[])
    @nereid.heuristics({"num_warps": lambda arguments: arguments["warps"]})
    @nereid.jit
    def kernel(out, warps, REFUSED: tl.constexpr):
        tl.store(out, num_warps())

    out = np.zeros(1, np.int32)
    for warps in 2, 8, 2:
        assert kernel[(1,)](out, warps).threads == 32 * warps and out[0] == warps


def test_kernels_that_dont_ask_share_their_code_among_teams():
    @nereid.jit
    def kernel(out):
        tl.store(out, 271828)

    kernel[(1,)](np.zeros(1, np.int32), num_warps=1)
    before = nereid.counters()
    kernel[(1,)](np.zeros(1, np.int32), num_warps=8)
    after = nereid.counters()
    assert (after.analyses, after.compiles) == (before.analyses, before.compiles)


@nereid.jit
def _wait(times, places, nanoseconds):
    i = tl.program_id(0) * 512 + tl.arange(0, 512)
    start = globaltimer()
    while globaltimer() - start < nanoseconds:
        tl.debug_barrier()
    tl.store(times + i, globaltimer() - start)
    tl.store(places + i, smid())


@pytest.mark.parametrize("threads", [1, 8, 128, 512])
def test_a_team_agrees_on_the_time_and_the_place(launch, device, threads):
    times, places = np.zeros((3, 512), np.int64), np.full((3, 512), -1, np.int32)
    began = time.monotonic_ns()
    launch(_wait, 3, times, places, 2_000_000, threads=threads)
    assert (times >= 2_000_000).all() and (times <= time.monotonic_ns() - began).all()
    assert (times == times[:, :1]).all() and (places == places[:, :1]).all()
    count = nereid.runtime.driver.active.utils.get_device_properties(0)["multiprocessor_count"]
    assert ((places >= 0) & (places < count)).all()
