"""Runs those cases of one library that no other process has claimed. run.py starts it."""

from __future__ import annotations

import json
import os
import re
import sys
import time
import traceback
import warnings
from contextlib import nullcontext, suppress
from importlib import import_module, metadata
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import cases
import torch
import triton
from census import Census, defined_kernels
from first_configs import first_configs


def difference(actual: torch.Tensor, expected: torch.Tensor, tolerance: float) -> str:
    if actual.shape != expected.shape:
        return f"has the shape {list(actual.shape)}, and not {list(expected.shape)}"
    # Quantized bytes may be rounded the other way.
    is_exact = not actual.is_floating_point() and actual.dtype not in (torch.int8, torch.uint8)
    tolerance = 0.1 if actual.element_size() == 1 else tolerance
    a, b = actual.double(), expected.double()
    if is_exact:
        count = int((actual != expected).sum())
        return f"differs in {count} of {a.numel()} elements" if count else ""
    finite = b.isfinite()
    if not torch.equal(a.isfinite(), finite):
        return "is finite in other places"
    error = float((a - b)[finite].norm() / (b[finite].norm() + 1e-4))
    return f"is off by {error:.2g} of its norm" if error > tolerance else ""


def compare(actual: list[torch.Tensor], expected: list[torch.Tensor]) -> str:
    if len(actual) != len(expected):
        return f"there are {len(actual)} results, and not {len(expected)}"
    # Products of f32 have the precision of tf32.
    is_narrow = any(t.is_floating_point() and t.element_size() < 4 for t in actual)
    found = (
        difference(*pair, 4e-2 if is_narrow else 5e-3)
        for pair in zip(actual, expected, strict=True)
    )
    return "; ".join([f"result {i} {text}" for i, text in enumerate(found) if text][:4])


def describe_error() -> str:
    """The exception, after the last few places that lie outside PyTorch and the compiler."""
    frames = traceback.extract_tb(sys.exc_info()[2])
    own = [
        f for f in frames if not re.search(r"/(torch|triton|nereid)/(?!ops|mamba3)|^<", f.filename)
    ]
    places = [f"{frame.filename}:{frame.lineno}" for frame in own[-2:]]
    error = "".join(traceback.format_exception_only(sys.exc_info()[1])).strip()
    return "\n".join([*places, error if len(error) < 1200 else f"{error[:800]} ... {error[-400:]}"])


def judge(name: str, case: cases.Case, settings: dict[str, Any]) -> tuple[str, str]:
    """An outcome of report.py's, and what there is to say about it."""
    file = f"{settings['library']}-{re.sub(r'[^A-Za-z0-9_.]', '-', name)}.pt"
    kept = Path(settings["against"] or "", file)
    reference = torch.load(kept) if settings["against"] and kept.exists() else None
    torch.manual_seed(0)
    result: Any
    try:
        with nullcontext() if settings["tune"] or name.endswith("tuned") else first_configs():
            result, expected = case()
        wait()
    except Exception:
        result = describe_error()
    if settings["save"]:
        os.makedirs(settings["save"], exist_ok=True)
        torch.save(result, draft := Path(settings["save"], f"{file}.part"))
        draft.replace(Path(settings["save"], file))
    if isinstance(result, str):
        is_shared = isinstance(reference, str)
        return ("failed under Triton too", result[-300:]) if is_shared else ("failed", result)
    references = {"Triton": reference, "PyTorch": expected}
    verdicts = {who: compare(result, r) for who, r in references.items() if isinstance(r, list)}
    if not verdicts or not all(verdicts.values()):
        return "right" if verdicts else "unchecked", ""
    return "wrong", "\n".join(f"against {who}: {text}" for who, text in verdicts.items())


def wait() -> None:
    if cases.DEVICE != "cpu":
        torch.cuda.synchronize()
    if hasattr(triton, "synchronize"):  # Nereid's, which raises what kernels have reported.
        triton.synchronize()


def claim(folder: Path, index: int) -> bool:
    with suppress(FileExistsError):
        (folder / str(index)).touch(exist_ok=False)
        return True
    return False


def main(settings: dict[str, Any], folder: Path) -> None:
    def log(entry: dict[str, Any]) -> None:
        with open(folder / "log", "a") as file:
            file.write(json.dumps(entry) + "\n")

    warnings.simplefilter("ignore")
    library, claims = settings["library"], Path(settings["claims"])
    cases.DEVICE = settings["device"]
    claims.mkdir(exist_ok=True)
    spec = find_spec(library)
    if spec is None or spec.origin is None:
        sys.exit(f"there is no package {library}")
    root = Path(spec.origin).parent
    census = Census(root, lambda step, kernel: log({step: kernel}), wait)
    suite = import_module(f"suite_{library}")
    table = {n: case for n, case in suite.load(folder).items() if re.search(settings["only"], n)}
    census.defined = defined_kernels(root, suite.ELSEWHERE)
    version = getattr(import_module(library), "__version__", None) or metadata.version(library)
    log({"cases": list(table), "version": version, "defined": census.defined})

    for index, (name, case) in enumerate(table.items()):
        if claim(claims, index):
            log({"started": name})
            start = time.monotonic()
            outcome, detail = judge(name, case, settings)
            seconds = round(time.monotonic() - start, 2)
            log({"case": name, "outcome": outcome, "detail": detail, "seconds": seconds})
            census.forget_launch()
            wait()  # After a fault on the GPU this ends the process, and another takes over.


if __name__ == "__main__":
    main(json.loads(sys.argv[1]), Path(sys.argv[2]))
