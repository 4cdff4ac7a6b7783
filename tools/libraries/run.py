"""Runs the operators of libraries of Triton kernels, and tells which of their kernels ran.

    python tools/libraries/run.py --save FOLDER               # under Triton, for reference
    python -m nereid tools/libraries/run.py --against FOLDER

It takes the libraries that can be imported. A result counts as right if it agrees with Triton's
or with PyTorch's. The exit status is 1 if a case fails that doesn't fail under Triton.
"""

from __future__ import annotations

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import report
import triton

# Each library's rough share of the work.
SHARES = {"fla": 6, "flag_gems": 5, "vllm": 2, "liger_kernel": 2, "mamba_ssm": 1}
IS_NEREID = "nereid" in triton.__version__


class Worker:
    """A process that takes cases of one library until none is left, and logs each step."""

    def __init__(self, library: str, folder: Path, options: argparse.Namespace) -> None:
        self.library, self.case, self.since = library, "", time.monotonic()
        self.folder = Path(tempfile.mkdtemp(dir=folder))
        (self.folder / "log").touch()
        self._read = 0
        settings = vars(options) | {"library": library, "claims": str(folder / library)}
        command = [sys.executable, *["-m", "nereid"] * IS_NEREID]
        command += [str(Path(__file__).with_name("worker.py")), json.dumps(settings)]
        with open(self.folder / "output", "w") as output:
            self.process = subprocess.Popen(
                [*command, str(self.folder)],
                stdout=output,
                stderr=subprocess.STDOUT,
                env={"OMP_NUM_THREADS": "1", "TORCH_COMPILE_DISABLE": "1", **os.environ},
            )

    def news(self) -> list[dict[str, Any]]:
        lines = (self.folder / "log").read_text().split("\n")[self._read : -1]
        self._read += len(lines)
        return [json.loads(line) for line in lines]

    def last_words(self) -> str:
        output = (self.folder / "output").read_text(errors="replace")[-1500:]
        return f"the process ended with status {self.process.returncode}:\n{output}"


def follow(worker: Worker, found: report.Library, limit: float, is_late: bool) -> bool:
    """Takes in what the worker has done, and returns whether it goes on."""
    is_stuck = bool(worker.case) and time.monotonic() - worker.since > limit
    if is_stuck or is_late:
        worker.process.kill()
        worker.process.wait()
    has_ended = worker.process.poll() is not None
    for entry in worker.news():
        found.note(entry)
        if "started" in entry or "case" in entry:
            worker.case, worker.since = entry.get("started", ""), time.monotonic()
    if has_ended and worker.case and not is_late:
        cause = f"it took more than {limit:g} s" if is_stuck else worker.last_words()
        found.note({"case": worker.case, "outcome": "failed", "detail": cause})
    elif has_ended and found.cases is None and not is_late:
        found.cases, found.trouble = [], worker.last_words()
    return not has_ended


def run(options: argparse.Namespace, folder: Path) -> dict[str, report.Library]:
    libraries = {name: report.Library(name) for name in options.libraries}
    workers: list[Worker] = []
    deadline = time.monotonic() + options.seconds

    def need(name: str) -> float:
        """The library's remaining work for each of its workers, or 0 if it can't use another."""
        busy = sum(worker.library == name for worker in workers)
        waiting = libraries[name].waiting()
        share = SHARES[name] * (waiting / len(libraries[name].cases or [0]) if waiting else 0)
        return 0 if libraries[name].cases is not None and waiting <= busy else share / (busy + 0.5)

    try:
        while True:
            is_late = time.monotonic() > deadline
            workers = [
                w for w in workers if follow(w, libraries[w.library], options.limit, is_late)
            ]
            while not is_late and len(workers) < options.jobs and max(map(need, libraries)) > 0:
                workers.append(Worker(max(libraries, key=need), folder, options))
            if not workers:
                return libraries
            time.sleep(0.2)
    finally:
        for worker in workers:
            worker.process.kill()


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("libraries", nargs="*", help=f"some of {', '.join(SHARES)}")
    add("--only", default="", metavar="REGEX", help="the cases whose names match")
    add("--save", metavar="FOLDER", help="keep each case's results there")
    add("--against", metavar="FOLDER", help="compare with the results that were kept there")
    add("--json", metavar="FILE", help="also write every case and kernel there")
    add("--jobs", type=int, default=len(os.sched_getaffinity(0)), help="processes")
    add("--seconds", type=float, default=85, help="after which the remaining cases are left out")
    add("--limit", type=float, default=60, help="the seconds that one case may take")
    add("--tune", action="store_true", help="tune in all cases; most take a kernel's first config")
    add("--device", default="cuda", help="most libraries insist on a GPU")
    options = parser.parse_args()
    if unknown := set(options.libraries) - set(SHARES):
        parser.error(f"there are no cases for {', '.join(sorted(unknown))}")
    if options.against and not os.path.isdir(options.against):
        parser.error(f"there is no folder {options.against}")
    options.libraries = options.libraries or [name for name in SHARES if find_spec(name)]
    if not options.libraries:
        parser.error(f"none of {', '.join(SHARES)} can be imported")

    with tempfile.TemporaryDirectory() as folder:
        libraries = list(run(options, Path(folder)).values())
    print(f"{'Nereid' if IS_NEREID else 'Triton'} {triton.__version__}\n")
    print(report.text(libraries))
    if options.json:
        Path(options.json).write_text(json.dumps([each.facts() for each in libraries], indent=1))
    return int(any(each.has_failed() for each in libraries))


if __name__ == "__main__":
    sys.exit(main())
