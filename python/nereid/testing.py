"""Timing and comparing, with the signatures of `triton.testing`."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterable, Sequence
from importlib import import_module
from time import perf_counter
from typing import Any

from . import _core
from ._absent import other_names
from ._frameworks import default_stream
from .errors import InvalidValueError

__all__ = ["Benchmark", "assert_close", "do_bench", "do_bench_cudagraph", "perf_report"]


def _quantile(ordered: list[float], fraction: float) -> float:
    if not 0 <= fraction <= 1:
        raise InvalidValueError(f"quantiles must be between 0 and 1, not {fraction}")
    index, rest = divmod(fraction * (len(ordered) - 1), 1)
    low, high = ordered[int(index)], ordered[min(int(index) + 1, len(ordered) - 1)]
    return low + rest * (high - low)


_SUMMARIES: dict[str, Callable[[list[float]], Any]] = {
    "min": min,
    "max": max,
    "mean": lambda times: sum(times) / len(times),
    "median": lambda times: _quantile(sorted(times), 0.5),
    "all": list,
}


def _summarizer(quantiles: Sequence[float] | None, mode: str) -> Callable[[list[float]], Any]:
    if mode not in _SUMMARIES:
        raise InvalidValueError(f"return_mode must be one of {', '.join(_SUMMARIES)}")
    if quantiles is None:
        return _SUMMARIES[mode]
    if len(quantiles) == 1:
        return lambda times: _quantile(sorted(times), quantiles[0])
    return lambda times: [_quantile(sorted(times), fraction) for fraction in quantiles]


def do_bench(
    fn: Callable[[], object],
    warmup: float = 25,
    rep: float = 100,
    grad_to_none: Iterable[Any] | None = None,
    quantiles: Sequence[float] | None = None,
    return_mode: str = "mean",
) -> Any:
    """The milliseconds that `fn` takes on the current stream, with a cold L2 cache.

    `warmup` and `rep` are how many milliseconds to spend before measuring, and on it. The result
    is the `quantiles`, or else the "min", "max", "mean", "median" or "all" of the times.
    """
    summarize = _summarizer(quantiles, return_mode)
    tensors = list(grad_to_none or ())
    fn()
    device, stream = default_stream()

    def measure_for(milliseconds: float) -> list[float]:
        times: list[float] = []
        deadline = perf_counter() + milliseconds / 1e3
        while not times or perf_counter() < deadline:
            for tensor in tensors:
                tensor.grad = None
            times.append(_core.milliseconds(fn, device, stream))
        return times

    measure_for(warmup)
    return summarize(measure_for(rep))


def do_bench_cudagraph(
    fn: Callable[[], object],
    rep: float = 20,
    grad_to_none: Iterable[Any] | None = None,
    quantiles: Sequence[float] | None = None,
    return_mode: str = "mean",
) -> Any:
    """Like `do_bench`, but without the host's time to launch, and with a warm L2 cache.

    PyTorch captures about `rep` milliseconds of calls in a graph, which is replayed ten times.
    The CPU device has no graphs, so there this is `do_bench`.
    """
    tensors = list(grad_to_none or ())
    device, _ = default_stream()
    if device == "cpu":
        return do_bench(fn, 0, rep, tensors, quantiles, return_mode)
    summarize = _summarizer(quantiles, return_mode)
    cuda = import_module("torch").cuda
    # The default stream can't be captured.
    stream, graph = cuda.Stream(), cuda.CUDAGraph()
    stream.wait_stream(cuda.current_stream())
    with cuda.stream(stream):
        calls = max(int(rep / max(do_bench(fn, 0, 1, tensors), 1e-3)), 1)
        with cuda.graph(graph, stream=stream):
            for _ in range(calls):
                for tensor in tensors:
                    tensor.grad = None
                fn()
        times = [_core.milliseconds(graph.replay, device, stream.cuda_stream) for _ in range(10)]
    return summarize([time / calls for time in times])


def _to_numpy(value: Any) -> Any:
    if (torch := sys.modules.get("torch")) and isinstance(value, torch.Tensor):
        is_narrow = value.is_floating_point() and value.element_size() < 4
        return (value.float() if is_narrow else value).detach().cpu().numpy()
    if (cupy := sys.modules.get("cupy")) and isinstance(value, cupy.ndarray):
        return value.get()
    return import_module("numpy").asarray(value)


_Tolerance = float | Callable[[Any], float] | None


def assert_close(
    x: Any, y: Any, atol: _Tolerance = None, rtol: _Tolerance = None, err_msg: str = ""
) -> None:
    """Raises `AssertionError` unless `|x - y| <= atol + rtol * |y|` everywhere, or both are NaN.

    `atol` is 0.01 and `rtol` is 0 by default. Either may be a function of `x`'s dtype.
    """
    actual, expected = _to_numpy(x), _to_numpy(y)

    def resolve(tolerance: _Tolerance, default: float) -> float:
        if callable(tolerance):
            return tolerance(getattr(x, "dtype", actual.dtype))
        return default if tolerance is None else tolerance

    import_module("numpy.testing").assert_allclose(
        actual, expected, resolve(rtol, 0), resolve(atol, 1e-2), equal_nan=True, err_msg=err_msg
    )


class Benchmark:
    """A table for `perf_report`: a row for each of `x_vals`, a column for each of `line_vals`."""

    def __init__(
        self,
        x_names: list[str],
        x_vals: list[Any],
        line_arg: str,
        line_vals: list[Any],
        line_names: list[str],
        plot_name: str,
        args: dict[str, Any],
        xlabel: str = "",
        ylabel: str = "",
        x_log: bool = False,
        y_log: bool = False,
        styles: object = None,
        **plot_options: Any,
    ) -> None:
        self.xlabel, self.ylabel, self.x_log, self.y_log = xlabel, ylabel, x_log, y_log
        self.styles = styles
        self.x_names, self.x_vals, self.args, self.plot_name = x_names, x_vals, args, plot_name
        self.line_arg, self.line_vals, self.line_names = line_arg, line_vals, line_names


class Mark:
    """A function under `perf_report`."""

    def __init__(self, fn: Callable[..., Any], benchmarks: Benchmark | list[Benchmark]) -> None:
        self.fn, self._is_single = fn, isinstance(benchmarks, Benchmark)
        self.benchmarks = [benchmarks] if isinstance(benchmarks, Benchmark) else benchmarks

    def _table(self, benchmark: Benchmark, extra: dict[str, Any]) -> list[list[Any]]:
        table: list[list[Any]] = [[*benchmark.x_names, *benchmark.line_names]]
        for x in benchmark.x_vals:
            values = x if isinstance(x, list | tuple) else [x] * len(benchmark.x_names)
            arguments = dict(zip(benchmark.x_names, values, strict=True)) | benchmark.args | extra
            table.append(list(values))
            for line in benchmark.line_vals:
                result = self.fn(**arguments, **{benchmark.line_arg: line})
                cell = result[0] if isinstance(result, Sequence) else result
                table[-1].append(float("nan") if cell is None else cell)
        return table

    def run(
        self,
        show_plots: bool = False,
        print_data: bool = False,
        save_path: str = "",
        return_df: bool = False,
        diff_col: bool = False,
        save_precision: int = 6,
        **extra: Any,
    ) -> Any:
        """Measures each table, then prints it or saves it as CSV. It draws no plots.

        With `return_df` it returns pandas' frame for a `Benchmark`, or a list for a list of them.
        `diff_col` adds the difference of two lines.
        """
        frames = []
        for benchmark in self.benchmarks:
            names, *rows = self._table(benchmark, extra)
            first = len(benchmark.x_names)
            if diff_col and len(benchmark.line_vals) == 2:
                names, rows = [*names, "Diff"], [[*row, row[-1] - row[-2]] for row in rows]
            if return_df:
                frames.append(import_module("pandas").DataFrame(rows, columns=names))
            table = [names] + [
                [*map(str, row[:first]), *(f"{y:.{save_precision}g}" for y in row[first:])]
                for row in rows
            ]
            if print_data or show_plots:
                widths = [max(map(len, column)) for column in zip(*table, strict=True)]
                print(f"{benchmark.plot_name}:")
                for row in table:
                    print("  ".join(map(str.rjust, row, widths)))
            if save_path:
                import csv

                os.makedirs(save_path, exist_ok=True)
                with open(f"{save_path}/{benchmark.plot_name}.csv", "w", newline="") as file:
                    csv.writer(file).writerows(table)
        return None if not return_df else frames[0] if self._is_single else frames


def perf_report(benchmarks: Benchmark | list[Benchmark]) -> Callable[[Callable[..., Any]], Mark]:
    """Decorates a function that measures one cell of each table. The result has `run`."""
    return lambda fn: Mark(fn, benchmarks)


_PEAKS = "get_dram_gbps", "get_max_simd_tflops", "get_max_tensorcore_tflops", "nvsmi"
__getattr__ = other_names(__name__, {name: f"._peaks:{name}" for name in _PEAKS})
