"""Compiles and measures a cell: one case in one column. All of this runs in child processes."""

import gc
import importlib
import importlib.metadata
import os
import signal
import time
import warnings
from collections.abc import Callable
from functools import cache, lru_cache, partial
from typing import Any, NamedTuple
from unittest import mock

import compilers
import torch
from cases import CASES
from results import Cell, Machine, failure
from sections import LIBRARIES
from timing import DEVICE, Run, device_time, device_times
from work import Outputs, Work

PATIENCE_SECONDS = 60
# A check in float64 takes the GPU to its power limit, and its clock needs a while to recover.
REST_SECONDS = 0.5


class Contender(NamedTuple):
    run: Callable[[], Outputs]
    # What its compiler chose, once it has run.
    choice: Callable[[], Cell] = dict


def describe_tuning(kernel: Any) -> Cell:
    tuning = kernel.tuning
    if tuning.why_untuned:
        raise RuntimeError(f"it wasn't tuned: {tuning.why_untuned}")

    def name(trial: Any) -> str:
        return ", ".join([*map(str, kernel.configs[trial.config].kwargs.values()), trial.mapping])

    trials = {name(t): round(t.microseconds, 2) for t in tuning.trials if not t.failure}
    return {"mapping": name(tuning.trials[tuning.best]), "trials": trials}


def enter_kernel(column: str, work: Work, clock: Callable[[Run], float]) -> Contender:
    source, compiler = work.kernel, "triton" if column == "triton" else "nereid"
    assert source
    kernel = compilers.load(compiler, source.file, source.name)
    if column != "untuned":
        kernel = compilers.autotune(
            compiler, kernel, source.block, clock, source.configs, source.key
        )
    grid = source.programs if callable(source.programs) else (source.programs,)
    launched = None

    def launch(*arguments: object) -> None:
        nonlocal launched
        launched = kernel[grid](*arguments)

    choices = {
        "nereid": lambda: describe_tuning(kernel),
        "untuned": lambda: {"mapping": launched.mapping},
        "triton": lambda: {"mapping": f"{kernel.best_config.num_warps} warps"},
    }
    return Contender(partial(source.call, launch), choices[column])


def compile_with_torch(formula: Callable[..., Outputs]) -> Callable[..., Outputs]:
    warnings.filterwarnings("ignore", module="torch._inductor")
    importlib.import_module("torch._dynamo.config").recompile_limit = len(CASES)
    config = importlib.import_module("torch._inductor.config")
    config.compile_threads = 1  # The cores have a process each already.
    config.autotune_local_cache = False  # A rehearsal's choices mean nothing.
    return torch.compile(formula, dynamic=False, fullgraph=True)


def enter(column: str, work: Work, triton_clock: Callable[[Run], float]) -> Contender:
    if column == "operator":
        operators = importlib.import_module("nereid.torch")
        return Contender(work.bind(partial(work.operator, operators)))
    if column in LIBRARIES:
        return Contender(work.bind(work.formula))
    if column == "compile":
        return Contender(work.bind(compile_with_torch(work.formula)))
    return enter_kernel(column, work, triton_clock)


def release_memory(above: int) -> None:
    """Other processes and Nereid's tuner need memory that PyTorch doesn't hold."""
    if torch.cuda.memory_allocated() > above:
        gc.collect()
    if torch.cuda.memory_reserved() > above:
        torch.cuda.empty_cache()


def rehearse(name: str, column: str) -> None:
    """Fills the column's cache on disk. Other processes share the GPU, so peers time nothing."""

    def run_once(run: Run) -> float:
        run()
        return 1.0

    release_memory(above=1 << 30)
    run = enter(column, CASES[name].make(), run_once).run
    if column == "compile":
        tuner = "torch._inductor.runtime.triton_heuristics.CachingAutotuner.bench"
        run = mock.patch(tuner, lambda *args, **kwargs: 1.0)(run)
    run()


def describe_machine() -> Machine:
    versions = {
        "Nereid": importlib.import_module("nereid").__version__,
        "PyTorch": str(torch.__version__),
        "Triton": importlib.metadata.version("triton"),
    }
    cores = len(os.sched_getaffinity(0))
    cpu = f"{torch.cpu.get_capabilities()['cpu_name']}, {cores} cores"
    if not torch.cuda.is_available():
        return {"gpu": None, "cpu": cpu, "versions": versions}
    gpu = torch.cuda.get_device_properties(0)
    return {"gpu": gpu.name, "memory": gpu.total_memory, "cpu": cpu, "versions": versions}


def warm_up(columns: set[str]) -> None:
    """Pays what a process pays once, for which the time of the rehearsals is free."""
    x = torch.ones(8, 8, device=DEVICE)
    importlib.import_module("nereid.torch")
    if "compile" in columns:
        compile_with_torch(lambda x: x.softmax(-1))(x)


def measure_copy() -> float:
    """The bytes that a copy reads and writes in a second."""
    source = torch.randn(1 << 28, device=DEVICE)
    copy = partial(torch.empty_like(source).copy_, source)
    return 2e6 * source.nbytes / device_time(copy)


@lru_cache(maxsize=1)
def work_of(name: str) -> Work:
    contender_of.cache_clear()
    if CASES[name].device == "cpu":
        torch.set_num_threads(len(os.sched_getaffinity(0)))
    else:
        release_memory(above=torch.cuda.get_device_properties(0).total_memory // 2)
    return CASES[name].make()


@cache
def contender_of(name: str, column: str) -> Contender:
    """One that has run once, and so is compiled and tuned."""
    contender = enter(column, work_of(name), partial(device_time, repeats=9))
    contender.run()
    return contender


def speed_of(work: Work, microseconds: float, copy_bandwidth: float | None) -> Cell:
    speed = {
        "microseconds": round(microseconds, 3),
        "tflops": round(work.flops / microseconds / 1e6, 1),
    }
    if copy_bandwidth:
        speed["share"] = round(1e6 * work.least_bytes / microseconds / copy_bandwidth, 5)
    return speed


def measure(name: str, column: str, copy_bandwidth: float) -> Cell:
    """Raises only if the process is of no more use, and ends the process if the cell hangs."""
    signal.alarm(PATIENCE_SECONDS)
    try:
        work, (run, choice) = work_of(name), contender_of(name, column)
        case = CASES[name]
        speed = speed_of(work, case.clock(run), copy_bandwidth if case.device == "cuda" else None)
        return choice() | speed | {"is_right": work.is_done_by(run)}
    except Exception as error:
        if CASES[name].device == "cuda":
            torch.cuda.synchronize()
        return failure(error)
    finally:
        signal.alarm(0)


def measure_in_turns(name: str, columns: list[str], copy_bandwidth: float) -> list[Cell]:
    """The speeds of cells that `measure` has found to work."""
    work, runs = work_of(name), [contender_of(name, column).run for column in columns]
    time.sleep(REST_SECONDS)
    return [speed_of(work, each, copy_bandwidth) for each in device_times(runs)]
