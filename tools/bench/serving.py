#!/usr/bin/env python3
"""What reproducible bits cost, and what an operator that is prepared for a range of widths does.

It takes cases of run.py, checks each result against float64, and prints a table. The exit status
is 1 if a cell fails or is wrong.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import cells
from cases import CASES
from results import Cell
from runner import fork

# Each case's column, and the operators that a pack needs for it.
CHOSEN: dict[str, tuple[str, tuple[str, ...]]] = {
    **{
        f"softmax/{dtype}/{width}": ("operator", ("softmax",))
        for dtype, width in (("f32", 1000), ("bf16", 4096), ("bf16", 50257), ("bf16", 128256))
    },
    "widths/bf16/4105": ("operator", ("softmax",)),
    "few_rows/f32/1x128256": ("operator", ("softmax",)),
    "softmax_backward/bf16/4096": ("operator", ("softmax_backward",)),
    "lookup/uniform/bf16/50257x768": ("operator", ("embedding",)),
    "lookup/uniform/bf16/400000x300": ("operator", ("embedding",)),
    "gradient/uniform/bf16/50257x768": ("operator", ("embedding_backward",)),
    "bags/uniform/f32/4000000x128, 64": ("operator", ("embedding_bag",)),
    "loss/bf16/4096x128256": ("operator", ("cross_entropy", "cross_entropy_backward")),
    "loss/bf16/8192x50257": ("operator", ("cross_entropy", "cross_entropy_backward")),
    "linear_loss/bf16/8192x50257x768": ("operator", ()),
    "examples/layer_norm/bf16/4096": ("nereid", ()),
    "examples/rms_norm/bf16/65536": ("nereid", ()),
    "matmul/bf16/4096x4096x4096": ("nereid", ()),
    "attention/128 causal/bf16/4096": ("nereid", ()),
}


def write_pack(command: str, target: str, path: Path) -> None:
    texts = {
        f"--operator={operator}:{CASES[name].dtype}:{CASES[name].width - 1}-{CASES[name].width}"
        for name, (_, operators) in CHOSEN.items()
        for operator in operators
    }
    subprocess.run([command, "pack", "-o", path, "--target", target, *texts], check=True)


def find_target() -> str:
    major, minor = cells.torch.cuda.get_device_capability()
    return f"sm_{major}{minor}"


def measure(mode: str, pack: Path) -> dict[str, Cell]:
    """In a process of its own, since a pack stays loaded."""
    import nereid

    nereid.set_reproducible(mode == "reproducible")
    if mode == "prepared":
        nereid.load_pack(pack)
        nereid.configure_cache("", miss_is_error=True)
    return {
        name: cells.measure(name, column, 1.0)
        for name, (column, operators) in CHOSEN.items()
        if operators or mode != "prepared"
    }


def show(cell: Cell | None, usual: Cell) -> str:
    if cell is None or "error" in cell or not cell["is_right"]:
        return "" if cell is None else cell.get("error", "WRONG")
    time = cell["microseconds"]
    return f"{time:.1f}" if cell is usual else f"{time / usual.get('microseconds', time):.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nereid", default="build/bin/nereid", help="default: %(default)s")
    command = parser.parse_args().nereid
    columns = []
    with tempfile.TemporaryDirectory() as folder:
        os.environ["NEREID_CACHE_DIR"] = folder
        pack = Path(folder, "operators.pack")
        with fork() as child:
            write_pack(command, child.submit(find_target).result(), pack)
        for mode in "usual", "reproducible", "prepared":
            with fork() as child:
                columns.append(child.submit(measure, mode, pack).result())
    print("| case | microseconds | reproducible | prepared |\n| --- | --: | --: | --: |")
    for name, usual in columns[0].items():
        print(f"| {name} | {' | '.join(show(some.get(name), usual) for some in columns)} |")
    sys.exit(int(not all(cell.get("is_right") for some in columns for cell in some.values())))


if __name__ == "__main__":
    main()
