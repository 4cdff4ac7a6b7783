"""The operators' kernels are valid Triton too."""

import importlib
from pathlib import Path

import pytest

triton = pytest.importorskip("triton")

POINTERS = {
    "*u8": "seen",
    "*i32": "zeros counts starts ends arrivals claims",
    "*i64": "ids fault entry_rows entry_positions total",
    "*u64": "entries moved",
    "*fp32": "data grad out partials peaks source table target totals",
}
CONSTANTS = {
    "REAL": triton.language.float32,
    "KIND": 2,
    "ALL_RUNS": False,
    "WINDOW": 64,
    "SPANS": 4,
    "BATCH": 8,
}
KERNELS = {
    "embedding_gradient": "sum_rows",
    "embedding_lookup": "gather_rows check_ids renormalize",
    "embedding_sparse": "list_entries",
    "grouping": "make_entries count_digits accumulate_counts move_entries mark_runs group_few",
    "pack": "pack",
    "softmax_general": "softmax_rows summarize softmax_tiles",
}


@pytest.mark.parametrize("file, name", [(f, n) for f in KERNELS for n in KERNELS[f].split()])
def test_triton_compiles(file, name, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "kernels")
    kernel = getattr(importlib.import_module(file), name)
    types = {parameter: type for type, names in POINTERS.items() for parameter in names.split()}
    signature = {p.name: p.annotation or types.get(p.name, "i32") for p in kernel.params}
    constants = {p.name: CONSTANTS.get(p.name, 16) for p in kernel.params if p.is_constexpr}
    source = triton.compiler.ASTSource(kernel, signature, constants)
    target = triton.backends.compiler.GPUTarget("cuda", 90, 32)
    assert f".entry {name}" in triton.compile(source, target=target).asm["ptx"]
