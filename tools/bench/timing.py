"""The clocks. Each returns microseconds."""

import statistics
import time
import timeit
from collections.abc import Callable, Sequence
from functools import partial

import torch

DEVICE = "cuda"
Run = Callable[[], object]


def device_times(runs: Sequence[Run], repeats: int = 25) -> list[float]:
    """The median times on the device. Filling a buffer evicts the L2 and hides the host's time.

    The runs take turns, so a GPU that lowers its clock at its power limit slows them all alike.
    """
    filler = torch.empty(1 << 29, dtype=torch.int8, device=DEVICE)
    event = partial(torch.cuda.Event, enable_timing=True)
    rounds = [[(event(), event()) for _ in runs] for _ in range(repeats)]
    for spans in rounds:
        for run, (start, end) in zip(runs, spans, strict=True):
            filler.zero_()
            start.record()
            run()
            end.record()
    torch.cuda.synchronize()
    times = ([start.elapsed_time(end) for start, end in spans] for spans in rounds)
    return [1e3 * statistics.median(each) for each in zip(*times, strict=True)]


def device_time(run: Run, repeats: int = 25) -> float:
    return device_times([run], repeats)[0]


def host_time(run: Run) -> float:
    """The time of a call, in batches that are too short to fill the GPU's queue.

    It is the first decile of the batches, since a shared host stalls for many of them at a time.
    """
    batches, calls = [], 100
    for _ in range(100):
        torch.cuda.synchronize()
        start = time.perf_counter()
        for _ in range(calls):
            run()
        batches.append((time.perf_counter() - start) / calls)
    return 1e6 * statistics.quantiles(batches, n=10)[0]


def cpu_time(run: Run) -> float:
    """The median time of a call that works on the CPU, with its data as warm as it gets."""
    # The threads of PyTorch spin for a while after their work, on the cores of the next contender.
    time.sleep(0.05)
    times: list[float] = []
    while len(times) < 9 or sum(times) < 0.25:
        times.append(timeit.timeit(run, number=1))
    return 1e6 * statistics.median(times)


def wall_time(run: Run) -> float:
    """The time of one call, until the device has finished it."""
    torch.cuda.synchronize()
    start = time.perf_counter()
    run()
    torch.cuda.synchronize()
    return 1e6 * (time.perf_counter() - start)
