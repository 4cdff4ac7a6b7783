"""Takes the chosen cases through compilation and measurement.

This process never touches the GPU and imports no compiler. So it can fork children, which spares
each the import of PyTorch, and can replace a child that a cell has crashed.
"""

import multiprocessing
import os
import re
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor, as_completed
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path

import cells
import latency
from cases import CASES, Case
from results import Cell, Results, Row, failure
from sections import LIBRARIES, SECTIONS

BYTES_A_WORKER = 5 << 30


def fork(workers: int = 1) -> ProcessPoolExecutor:
    return ProcessPoolExecutor(workers, multiprocessing.get_context("fork"))


def summarize(cell: Cell) -> str:
    if "error" in cell:
        return "FAILED"
    return f"{cell['microseconds']:.1f}" + ("" if cell["is_right"] else " WRONG")


class Runner:
    def __init__(self, only: re.Pattern[str], without: list[str], file: Path) -> None:
        self.file = file
        self.columns = {
            name: [column for column in section.columns if column not in without]
            for name, section in SECTIONS.items()
        }
        self.cases = [c for c in CASES.values() if only.search(c.name) and self.columns[c.section]]
        self.steps = [step for step in latency.STEPS if only.search(f"latency/{step}")]
        if not self.cases and not (self.steps and self.columns["latency"]):
            sys.exit(f"bench: no case matches '{only.pattern}'")
        self.child = fork()

    def run(self) -> Results:
        with tempfile.TemporaryDirectory() as cache:
            os.environ["NEREID_CACHE_DIR"] = cache
            machine = self.child.submit(cells.describe_machine).result()
            self.results = Results(machine)
            if machine["gpu"]:
                self.prepare_gpu(Path(cache))
            else:
                self.leave_out_gpu()
            print(f"{self.results.title()}. Times in us:")
            for section, cases in groupby(self.cases, lambda case: case.section):
                with self.part(section):
                    for case in cases:
                        self.measure(case)
            self.child.shutdown()
        if self.steps:
            with self.part("latency"):
                self.measure_latency()
        return self.results

    def prepare_gpu(self, cache: Path) -> None:
        if any(case.device == "cuda" for case in self.cases):
            with self.part("compilation"):
                self.rehearse()
            # The rehearsals tuned on a busy GPU.
            for tuning in cache.glob("*.tuning"):
                tuning.unlink()
        self.results.copy_bandwidth = self.child.submit(cells.measure_copy).result()

    def leave_out_gpu(self) -> None:
        self.cases, self.steps = [case for case in self.cases if case.device == "cpu"], []
        if not self.cases:
            # Left to the interpreter's exit, a pool can write to a pipe that it has closed.
            self.child.shutdown()
            sys.exit("bench: these cases need an NVIDIA GPU, and PyTorch finds none")
        print("PyTorch finds no NVIDIA GPU, so all sections but `cpu` are skipped")

    @contextmanager
    def part(self, name: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.results.seconds[name] = seconds = round(time.perf_counter() - start, 1)
        self.results.save(self.file)
        print(f"== {name} took {seconds} s")

    def rehearse(self) -> None:
        """Fills the caches on all cores, starting with the widest rows, which take longest."""
        tasks = {}
        for case in sorted(self.cases, key=lambda case: -case.width):
            # The kind of ids changes no code.
            sizes = tuple(size for size in case.shape if size not in ("uniform", "zipf", "equal"))
            for column in self.columns[case.section]:
                if column not in LIBRARIES and case.device == "cuda":
                    tasks.setdefault((case.work, case.dtype, sizes, column), (case.name, column))
        warming = self.child.submit(cells.warm_up, {column for _, column in tasks.values()})
        room = self.results.machine["memory"] // BYTES_A_WORKER
        workers = max(1, min(len(os.sched_getaffinity(0)), room, len(tasks)))
        print(f"Compiling {len(tasks)} cells in {workers} processes")
        with fork(workers) as pool:
            jobs = {pool.submit(cells.rehearse, *task): task for task in tasks.values()}
            for done, job in enumerate(as_completed(jobs), 1):
                # The measurement will try again, and record what fails.
                if error := job.exception():
                    print(*jobs[job], failure(error)["error"][:200])
                if done % 25 == 0:
                    print(f"[{done}/{len(jobs)}] compiled")
        if warming.exception():
            self.replace_child()

    def replace_child(self) -> None:
        self.child.shutdown()
        self.child = fork()

    def measure(self, case: Case) -> None:
        row = Row(case.section, case.group, case.dtype, case.size, case.width)
        for column in self.columns[case.section]:
            if column in case.without:
                continue
            try:
                job = self.child.submit(
                    cells.measure, case.name, column, self.results.copy_bandwidth
                )
                row.cells[column] = job.result()
            except Exception as error:
                row.cells[column] = failure(error)
                self.replace_child()
        if SECTIONS[case.section].has_products:
            self.measure_in_turns(case, row)
        self.record(case.name, row)

    def measure_in_turns(self, case: Case, row: Row) -> None:
        """Products reach the power limit, so a time would depend on what ran just before."""
        working = [column for column, cell in row.cells.items() if "error" not in cell]
        job = self.child.submit(
            cells.measure_in_turns, case.name, working, self.results.copy_bandwidth
        )
        if error := job.exception():
            row.cells |= dict.fromkeys(working, failure(error))
            self.replace_child()
            return
        for column, speed in zip(working, job.result(), strict=True):
            row.cells[column] |= speed

    def measure_latency(self) -> None:
        rows = {step: Row("latency", step) for step in self.steps}
        for compiler in self.columns["latency"]:
            with fork() as child:
                job = child.submit(latency.measure, compiler)
                error = job.exception()
            for step, row in rows.items():
                row.cells[compiler] = failure(error) if error else job.result()[step]
        for step, row in rows.items():
            self.record(f"latency/{step}", row)

    def record(self, name: str, row: Row) -> None:
        self.results.rows[name] = row
        self.results.save(self.file)
        times = "  ".join(f"{column} {summarize(cell)}" for column, cell in row.cells.items())
        print(f"[{len(self.results.rows)}/{len(self.cases) + len(self.steps)}] {name}: {times}")
        for column, cell in row.cells.items():
            if "error" in cell:
                print(f"    {column}: {cell['error']}")
