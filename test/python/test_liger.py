"""A Hugging Face model learns with Liger's kernels as it does on Triton, compiled or not."""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from pathlib import Path

import pytest

NEEDED = "torch", "triton", "transformers", "liger_kernel"
pytestmark = pytest.mark.skipif(not all(map(find_spec, NEEDED)), reason=f"needs {NEEDED}")

KERNELS = {
    "_rms_norm_forward_kernel",
    "_rms_norm_backward_kernel",
    "_swiglu_forward_kernel",
    "_swiglu_backward_kernel",
    "_triton_rope",
    "liger_cross_entropy_kernel",
}


def train(folder, is_nereid, *options):
    """Returns the script's report, with the kernels that Triton compiled."""
    caches = {f"{n}_CACHE_DIR": str(folder / n) for n in ("NEREID", "TRITON", "TORCHINDUCTOR")}
    script = Path(__file__).with_name("train_with_liger.py")
    command = [sys.executable, *["-m", "nereid"] * is_nereid, script, *options]
    folder.mkdir()
    with open(folder / "report", "w") as out, open(folder / "log", "w") as log:
        status = subprocess.call(command, stdout=out, stderr=log, env=os.environ | caches)
    assert status == 0, (folder / "log").read_text()
    report = json.loads((folder / "report").read_text().splitlines()[-1])
    return report | {"compiled_by_triton": {path.stem for path in folder.rglob("*.cubin")}}


def compare(tmp_path, runs):
    """The first run is the reference. Returns all reports, and prints them for `pytest -s`."""
    with ThreadPoolExecutor() as pool:
        started = {name: pool.submit(train, tmp_path / name, *run) for name, run in runs.items()}
    reports = {name: future.result() for name, future in started.items()}
    expected = next(iter(reports.values()))["losses"]
    for name, report in reports.items():
        losses = report["losses"]
        gap = max(abs(a - b) for a, b in zip(losses, expected, strict=True))
        print(
            f"{name}: loss {losses[0]:.5f} to {losses[-1]:.5f}, at most {gap:.1e} off; "
            f"{report['launches_in_graphs']} of Nereid's launches in graphs; "
            f"Nereid compiled {report['compiled_by_nereid']}, "
            f"and Triton {len(report['compiled_by_triton'])} kernels"
        )
    assert expected[-1] < expected[0] - 0.5
    # Triton's compiled run is only shown: with PyTorch 2.11 it strays from Triton's eager one.
    for name in "nereid", "nereid-compiled":
        assert reports[name]["losses"] == pytest.approx(expected, abs=1e-3)
        assert KERNELS <= set(reports[name]["compiled_by_nereid"])
        assert not KERNELS & reports[name]["compiled_by_triton"]
    assert reports["nereid-compiled"]["launches_in_graphs"] > 0
    return reports


def test_training_follows_tritons_loss(gpu, tmp_path):
    runs = {
        "triton": [False],
        "triton-compiled": [False, "--compile=inductor"],
        "nereid": [True],
        "nereid-compiled": [True, "--compile=inductor"],
    }
    reports = compare(tmp_path, runs)
    assert KERNELS <= reports["triton"]["compiled_by_triton"]
    assert not reports["nereid"]["compiled_by_triton"]
    assert reports["nereid-compiled"]["compiled_by_triton"]  # Inductor's own.


def test_training_on_the_cpu_follows_pytorchs_loss(tmp_path):
    options = "--device=cpu", "--steps=6"
    runs = {
        "pytorch": [False, "--unpatched", *options],
        "nereid": [True, *options],
        "nereid-compiled": [True, "--compile=aot_eager", *options],
    }
    compare(tmp_path, runs)
