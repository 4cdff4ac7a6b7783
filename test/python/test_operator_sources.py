"""The operators' kernels are valid Triton too, with their optional arguments given."""

import importlib
from pathlib import Path

import pytest

triton = pytest.importorskip("triton")

TYPES = {
    "*u8": "seen",
    "*i32": "zeros counts arrivals claims origins lengths owners sizes extras choices listed order",
    "*i64": "ids fault entry_rows entry_positions total positions",
    "*u64": "entries moved",
    "*fp32": "data grad out out_edges partials peaks source table target totals values state "
    "masses logits summaries merged losses sums loss divisor before stored_rate",
}
TYPES = {parameter: type for type, names in TYPES.items() for parameter in names.split()}
MATRIX = ("*fp16", "i32", "i32", "i32", "i32")
TUPLES = {
    "directory": ("*i64", "i32"),
    "batch": ("*i64", "i32", "*i64", "i32", "i32", "i32", "*fp32"),
    "gradient": ("*fp32", "i32", "i32", "*i32", "*fp32", "*i32", "*i32", "i32"),
    "runs": ("*u64", "i32", "i32", "*i32"),
    "labels": ("*i64", "*fp32", "i32", "i32", "i32"),
    "incoming": ("*fp32", "i32", "*fp32"),
    "random": ("*i64", "i32"),
    "top_k": ("*i64", "i32"),
    **dict.fromkeys(["temperature", "top_p", "min_p"], ("fp32", "i32")),
    **dict.fromkeys(["hidden", "weight", "slopes", "a", "b"], MATRIX),
}
STORED = {"table": ("*fp32", *["i32"] * 6)}
CONSTANTS = {
    "REAL": triton.language.float32,
    "KIND": 2,
    "WINDOW": 64,
    "SPANS": 4,
    "BATCH": 8,
    "BITS": 0,
    "PARTS": 2,
    "PACKED": False,
    "SHORT": None,
    "MODE": "max",
    "PRECISION": "ieee",
}
# Each file's kernels, and the types and constants that differ there.
KERNELS = [
    ("bag_gradient", "locate_ids differentiate_weights", STORED | {"rows": "*i32"}),
    ("bag_gradient", "spread", {}),
    ("bags", "pool", STORED),
    ("cross_entropy", "summarize_logits merge_summaries reduce_losses differentiate_logits", {}),
    ("embedding_gradient", "sum_rows", {}),
    ("embedding_lookup", "gather_rows check_ids renormalize", {"INDEX": triton.language.int32}),
    ("embedding_lookup", "convert_rows", STORED),
    ("embedding_sparse", "list_entries", {}),
    ("embedding_step", "update_rows", {"table": ("*bf16", *["i32"] * 6), "BATCH": 2}),
    ("grouping", "make_entries count_digits accumulate_counts move_entries", {}),
    ("grouping", "mark_rows measure_runs group_few", {}),
    ("linear_loss", "list_rows", {"count": "*i32"}),
    (
        "linear_loss",
        "summarize_tiles differentiate_tiles multiply",
        {"out": MATRIX, "scale": "fp32"},
    ),
    ("pack", "pack", {}),
    ("sampling", "summarize_chunks sample", {"out": "*i64"}),
    ("softmax_general", "softmax_rows summarize softmax_tiles", {}),
]


@pytest.mark.parametrize(
    "file, name, own", [(file, name, own) for file, names, own in KERNELS for name in names.split()]
)
def test_triton_compiles(file, name, own, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "kernels")
    kernel = getattr(importlib.import_module(file), name)
    types = TYPES | TUPLES | own
    signature = {p.name: p.annotation or types.get(p.name, "i32") for p in kernel.params}
    constants = {p.name: (CONSTANTS | own).get(p.name, 16) for p in kernel.params if p.is_constexpr}
    source = triton.compiler.ASTSource(kernel, signature, constants)
    target = triton.backends.compiler.GPUTarget("cuda", 90, 32)
    assert f".entry {name}" in triton.compile(source, target=target).asm["ptx"]
