#!/usr/bin/env python3
"""Measures Nereid's kernels and operators beside Triton, PyTorch, cuBLAS and cuDNN.

Without a GPU it runs the section `cpu` alone. It checks each result against float64, and writes
results.json, results.md and plots. The exit status is 1 if a cell of Nereid's fails or is wrong.
"""

import argparse
import re
import sys
from importlib.util import find_spec
from pathlib import Path

import tables
from results import Results
from sections import COLUMNS, PEERS, SECTIONS


def pattern(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text)
    except re.error as error:
        raise argparse.ArgumentTypeError(f"'{text}' is no regular expression: {error}") from None


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, epilog=f"Sections: {', '.join(SECTIONS)}.", allow_abbrev=False
    )
    add = parser.add_argument
    add("--out", type=Path, default="build/bench", metavar="FOLDER", help="default: %(default)s")
    add(
        "--only",
        type=pattern,
        default="",
        metavar="REGEX",
        help="the cases to run, by names that start with their section, such as softmax/bf16/4096",
    )
    add(
        "--without",
        nargs="+",
        default=[],
        choices=[*COLUMNS, "peers"],
        metavar="COLUMN",
        help="leaves out some of: %(choices)s",
    )
    add(
        "--from",
        dest="files",
        nargs="+",
        type=Path,
        metavar="JSON",
        help="makes the table and the plots from earlier runs, without a GPU",
    )
    return parser.parse_args()


def measure(options: argparse.Namespace) -> Results:
    if missing := [name for name in ("nereid", "torch", "triton") if not find_spec(name)]:
        sys.exit(f"bench: can't import {', '.join(missing)}; ./dev bench installs what it needs")
    from runner import Runner

    without = options.without + list(PEERS if "peers" in options.without else ())
    return Runner(options.only, without, options.out / "results.json").run()


def report(results: Results, folder: Path) -> None:
    text = tables.markdown(results)
    (folder / "results.md").write_text(text)
    print(f"\n{text}")
    if find_spec("matplotlib"):
        import plots

        plots.write(results, folder)
    else:
        print("bench: no plots, since matplotlib isn't installed", file=sys.stderr)
    print(f"The results are in {folder}")


def main() -> None:
    options = parse_options()
    sys.stdout.reconfigure(line_buffering=True)
    try:
        options.out.mkdir(parents=True, exist_ok=True)
        earlier = options.files and Results.load(options.files)
    except (OSError, ValueError) as error:
        sys.exit(f"bench: {error}")
    results = earlier or measure(options)
    report(results, options.out)
    sys.exit(int(any(column not in PEERS for _, column, _ in results.faults())))


if __name__ == "__main__":
    main()
