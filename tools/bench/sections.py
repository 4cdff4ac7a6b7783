"""The sections of a run, and the columns that each has."""

from typing import NamedTuple

COLUMNS = {
    "nereid": "Nereid, same source",
    "untuned": "Nereid, untuned",
    "operator": "Nereid's operator",
    "triton": "Triton",
    "torch": "PyTorch",
    "compile": "torch.compile",
    "cublas": "cuBLAS",
    "cudnn": "cuDNN",
}
# These are a case's formula, as PyTorch runs it.
LIBRARIES = ("torch", "cublas", "cudnn")
PEERS = ("triton", "compile", *LIBRARIES)
UNITS = {"microseconds": "Microseconds", "share": "Percent of copy bandwidth", "tflops": "TFLOP/s"}


class Section(NamedTuple):
    title: str
    # What tells its cases apart, besides the dtype.
    heading: str
    columns: tuple[str, ...]
    # What its table shows of each cell: one of `UNITS`.
    quantity: str = "microseconds"
    # The columns whose times, the first over the second, are the section's result.
    ratio: tuple[str, str] | None = None
    # Its products reach the power limit, so the contenders are timed in turns.
    has_products: bool = False
    device: str = "cuda"


_PEERS = ("triton", "torch", "compile")
_ALL = ("nereid", "operator", *_PEERS)
_OPERATORS = {"columns": ("operator", "torch"), "ratio": ("torch", "operator")}
_COMPILED = {"columns": ("operator", "torch", "compile"), "ratio": ("compile", "operator")}

SECTIONS = {
    "softmax": Section("Softmax", "width", _ALL, "share"),
    "softmax_backward": Section("Softmax backward", "width", _ALL, "share"),
    "widths": Section("Softmax between the powers of two", "width", ("operator",), "share"),
    "few_rows": Section("Softmax of a few long rows", "shape", _ALL),
    "lookup": Section("Lookup", "ids, table", _ALL, "share"),
    "gradient": Section("Dense gradient", "ids, table", _ALL, "share"),
    "small_gradient": Section("Dense gradient of a 50257x768 table", "ids", **_OPERATORS),
    "shard": Section("One of 8 row shards of a 128256x4096 table", "16384 ids", **_OPERATORS),
    "bags": Section("Bags", "ids, table, mean length", **_OPERATORS),
    "step": Section("A step of SGD from bags", "ids, table, mean length", **_COMPILED),
    "loss": Section("Cross-entropy and its gradient", "logits", **_COMPILED),
    "linear_loss": Section(
        "The same through the projection", "rows, classes, width", **_COMPILED, has_products=True
    ),
    "sample": Section("Sampling", "settings, logits", **_OPERATORS),
    "examples": Section(
        "Example kernels", "kernel, width", ("nereid", *_PEERS), "share", ("triton", "nereid")
    ),
    "matmul": Section(
        "Matrix product",
        "shape",
        ("nereid", "triton", "cublas"),
        "tflops",
        ("cublas", "nereid"),
        has_products=True,
    ),
    "attention": Section(
        "Attention",
        "head, length",
        ("nereid", "triton", "cudnn"),
        "tflops",
        ("cudnn", "nereid"),
        has_products=True,
    ),
    "heuristic": Section("Heuristic", "width", ("nereid", "untuned"), ratio=("untuned", "nereid")),
    "host": Section("Host time of an eager call", "call", **_OPERATORS),
    "cpu": Section("On the CPU", "case", ("operator", "nereid", "torch"), device="cpu"),
    "latency": Section(
        "Latency with empty caches", "step", ("nereid", "triton"), ratio=("triton", "nereid")
    ),
}
