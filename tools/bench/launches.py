"""Records and times the launches of a library's call, in a process that has one compiler."""

import os
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

# PyTorch and Triton are imported late, so that Nereid can take Triton's place first.

_recorded: dict[str, Callable[[], Any]] = {}
_counts: Counter[str] = Counter()
_is_nested = False


def start(compiler: str, only_compiles: bool) -> None:
    os.environ["TRITON_CACHE_AUTOTUNING"] = os.environ["FLA_CACHE_RESULTS"] = "0"
    if compiler == "nereid":
        import nereid

        nereid.replace_triton()
    else:
        _hasten_tuning(only_compiles)


def _hasten_tuning(only_compiles: bool) -> None:
    """Triton compiles a kernel's configs one by one, and times each for 125 ms."""
    import triton

    prune = triton.runtime.Autotuner.prune_configs

    def compile_all(tuner: Any, kwargs: dict[str, Any]) -> Any:
        configs = prune(tuner, kwargs)
        with triton.AsyncCompileMode(ThreadPoolExecutor(4), ignore_errors=True):
            for config in configs:
                tuner.fn.run(*tuner.nargs.values(), **kwargs | config.all_kwargs() | {"warmup": 1})
        return configs

    if only_compiles:
        triton.runtime.Autotuner.prune_configs = compile_all
    hasty = partial(triton.testing.do_bench, warmup=0, rep=0 if only_compiles else 3)
    triton.runtime.Autotuner.do_bench = staticmethod(hasty)


def _family(kind: type) -> Iterator[type]:
    yield kind
    for derived in kind.__subclasses__():
        yield from _family(derived)


def _record(kernel: Any, launch: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    global _is_nested
    if _is_nested:  # A decorator launches what it decorates.
        return launch(*args, **kwargs)
    while hasattr(kernel, "fn"):
        kernel = kernel.fn
    name = kernel.__name__
    _counts[name] += 1

    def again() -> Any:
        global _is_nested
        _is_nested = True
        try:
            return launch(*args, **kwargs)
        finally:
            _is_nested = False

    if _counts[name] <= 2:  # Further ones are a loop's.
        _recorded[name if _counts[name] == 1 else f"{name} #2"] = again
    return again()


def _watch_launches() -> None:
    import triton

    def watched(bind: Callable[..., Any]) -> Callable[..., Any]:
        def replacement(kernel: Any, grid: Any) -> Any:
            return partial(_record, kernel, bind(kernel, grid))

        replacement.is_watched = True
        return replacement

    for kind in _family(triton.KernelInterface):
        if (bind := vars(kind).get("__getitem__")) and not hasattr(bind, "is_watched"):
            kind.__getitem__ = watched(bind)


def run_case(name: str) -> tuple[list[str], list[Any]]:
    """The names of the case's launches, and a sample of each of its results."""
    import torch
    from library_work import CASES

    # The first call imports the library, with its kinds of kernels, and tunes.
    for _ in range(2):
        _recorded.clear()
        _counts.clear()
        torch.cuda.empty_cache()
        torch.manual_seed(0)
        results = [result.detach().flatten() for result in CASES[name]()]
        _watch_launches()
    samples = [each[:: (each.numel() >> 16) | 1].double().cpu().numpy() for each in results]
    return list(_recorded), samples


def time_launch(name: str) -> float:
    import torch
    from timing import device_time

    torch.cuda._sleep(5_000_000)  # The host gets ahead, for libraries whose Python is slow.
    return device_time(_recorded[name], repeats=15)
