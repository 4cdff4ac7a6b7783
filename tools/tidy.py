"""usage: tidy.py BUILD [FILE...]

Runs clang-tidy on the units that BUILD compiles, or on those that hold one of the FILEs.

A unit only includes its sources, and clang-tidy is silent about included files that its filter
doesn't match. So a run on all units also plants a defect in one source, and must find it.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PLANTED_IN = ROOT / "lib/Support/Error.cpp"
DEFECT = "\nint *plantedDefect() { return 0; }\n"


def list_units(build: Path) -> dict[Path, list[Path]]:
    """Each unit with the project's sources in it."""
    units = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        unit = Path(entry["file"])
        included = re.findall(r'#include "(.*\.cpp)"', unit.read_text())
        sources = [Path(source) for source in included] or [unit]
        if own := [s for s in sources if s.is_relative_to(ROOT) and not s.is_relative_to(build)]:
            units[unit] = own
    return units


def tidy(build: Path, unit: Path, *flags: str) -> subprocess.CompletedProcess[str]:
    command = ["clang-tidy-22", f"-p={build}", f"--config-file={ROOT}/.clang-tidy", "--quiet"]
    return subprocess.run(
        [*command, *flags, unit], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )


def finds_planted_defect(build: Path, unit: Path) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        copy, overlay = Path(folder, "copy.cpp"), Path(folder, "overlay.json")
        copy.write_text(PLANTED_IN.read_text() + DEFECT)
        swap = {"type": "file", "name": str(PLANTED_IN), "external-contents": str(copy)}
        overlay.write_text(json.dumps({"version": 0, "use-external-names": False, "roots": [swap]}))
        result = tidy(build, unit, f"--vfsoverlay={overlay}")
    return result.returncode != 0 and "[modernize-use-nullptr" in result.stdout


def main(folder: str, *files: str) -> None:
    build, wanted = Path(folder).resolve(), {Path(file).resolve() for file in files}
    units = list_units(build)
    chosen = [unit for unit, sources in units.items() if not files or wanted.intersection(sources)]
    # The largest first, so that the cores finish together.
    chosen.sort(key=lambda unit: -sum(source.stat().st_size for source in units[unit]))
    failures = 0
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for result in pool.map(lambda unit: tidy(build, unit), chosen):
            if result.returncode != 0:
                print(result.stdout, flush=True)
                failures += 1
    if not files:
        (unit,) = (unit for unit, sources in units.items() if PLANTED_IN in sources)
        if not finds_planted_defect(build, unit):
            sys.exit("clang-tidy missed a planted defect: check HeaderFilterRegex in .clang-tidy")
    if failures:
        sys.exit(f"clang-tidy found defects in {failures} of {len(chosen)} units")


if __name__ == "__main__":
    main(*sys.argv[1:])
