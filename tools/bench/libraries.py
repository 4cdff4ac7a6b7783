#!/usr/bin/env python3
"""Times the launches of Liger-Kernel, flash-linear-attention, mamba and vLLM, beside Triton.

The libraries must be installed. Each compiler has a process, and the two take turns on the GPU.
The exit status is 1 if a case fails, or if its results differ from Triton's.
"""

import argparse
import json
import os
import statistics
import sys
from concurrent.futures import ProcessPoolExecutor, wait
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import launches
import numpy as np

COMPILERS = ("triton", "nereid")
#: Of a result's norm. Both compilers round to bf16, at different places.
TOLERANCE = 0.02


def processes(compiler: str, count: int = 1, only_compiles: bool = False) -> ProcessPoolExecutor:
    spawn = get_context("spawn")
    return ProcessPoolExecutor(count, spawn, launches.start, (compiler, only_compiles))


def fill_caches(cases: list[str], cache: Path) -> None:
    """Compiles on all cores. What is tuned meanwhile shares the GPU, so it is forgotten."""
    count = max(len(os.sched_getaffinity(0)) // 2, 1)
    pools = [processes(each, count, only_compiles=True) for each in COMPILERS]
    wait([pool.submit(launches.run_case, case) for case in cases for pool in pools])
    for pool in pools:
        pool.shutdown()
    for tuning in cache.glob("*.tuning"):
        tuning.unlink()


def difference(expected: list[Any], actual: list[Any]) -> float:
    pairs = zip(expected, actual, strict=True)
    return float(np.max([np.linalg.norm(a - b) / np.linalg.norm(a) for a, b in pairs]))


def measure(case: str, workers: list[ProcessPoolExecutor]) -> list[dict[str, Any]]:
    (names, expected), (_, actual) = (w.submit(launches.run_case, case).result() for w in workers)
    rows, error = [], difference(expected, actual)
    for name in names:
        times = [w.submit(launches.time_launch, name).result() for w in 2 * workers]
        best = {compiler: min(times[i::2]) for i, compiler in enumerate(COMPILERS)}
        rows.append({"case": case, "kernel": name, "error": error, **best})
    return rows


def summary(rows: list[dict[str, Any]]) -> str:
    """How many times as fast as Triton Nereid is, for each library and for all."""
    lines = ["| library | launches | geometric mean | median | least | over 5% slower |"]
    lines.append("| --- |" + " --: |" * 5)
    for library in [*dict.fromkeys(row["case"].split("/")[0] for row in rows), ""]:
        ratios = [row["triton"] / row["nereid"] for row in rows if row["case"].startswith(library)]
        figures = statistics.geometric_mean(ratios), statistics.median(ratios), min(ratios)
        slower = sum(1 / ratio > 1.05 for ratio in ratios)
        cells = library or "all", len(ratios), *(f"{figure:.2f}" for figure in figures), slower
        lines.append(f"| {' | '.join(map(str, cells))} |")
    return "\n".join(lines)


def main() -> int:
    from library_work import CASES
    from run import pattern

    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--out", type=Path, default="build/bench", metavar="FOLDER")
    parser.add_argument("--only", type=pattern, default="", metavar="REGEX", help="such as ^fla/")
    options = parser.parse_args()
    cases = list(filter(options.only.search, CASES))
    options.out.mkdir(parents=True, exist_ok=True)
    os.environ["NEREID_CACHE_DIR"] = str(options.out / "cache")
    fill_caches(cases, options.out / "cache")

    rows, failed = [], False
    workers = [processes(compiler) for compiler in COMPILERS]
    for case in cases:
        try:
            new = measure(case, workers)
        except Exception as error:
            print(f"{case} failed: {error!r}", flush=True)
            # A fault on the GPU spoils its process.
            failed, workers = True, [processes(compiler) for compiler in COMPILERS]
            continue
        for row in new:
            is_wrong = not row["error"] < TOLERANCE
            failed |= is_wrong
            print(
                f"{case:32} {row['kernel']:48} {row['triton']:7.1f} us {row['nereid']:7.1f} us"
                f" {row['triton'] / row['nereid']:5.2f}{'  DIFFERS' * is_wrong}",
                flush=True,
            )
        rows += new
        (options.out / "libraries.json").write_text(json.dumps(rows, indent=1))
    if rows:
        print(summary(rows))
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
