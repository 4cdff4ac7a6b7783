"""The sections of a run, and the columns that each has."""

from typing import NamedTuple

COLUMNS = {
    "nereid": "Nereid, same source",
    "untuned": "Nereid, untuned",
    "operator": "Nereid's operator",
    "triton": "Triton",
    "torch": "PyTorch",
    "compile": "torch.compile",
}
PEERS = ("triton", "torch", "compile")


class Section(NamedTuple):
    title: str
    # What tells its cases apart, besides the dtype.
    heading: str
    columns: tuple[str, ...]
    # Whether the table has shares of copy bandwidth, or times.
    has_shares: bool = False
    # The columns whose times, the first over the second, are the section's result.
    ratio: tuple[str, str] | None = None


_ALL = ("nereid", "operator", *PEERS)
_OPERATORS = {"columns": ("operator", "torch"), "ratio": ("torch", "operator")}

SECTIONS = {
    "softmax": Section("Softmax", "width", _ALL, has_shares=True),
    "softmax_backward": Section("Softmax backward", "width", _ALL, has_shares=True),
    "few_rows": Section("Softmax of a few long rows", "shape", _ALL),
    "lookup": Section("Lookup", "ids, table", _ALL, has_shares=True),
    "gradient": Section("Dense gradient", "ids, table", _ALL, has_shares=True),
    "small_gradient": Section("Dense gradient of a 50257x768 table", "ids", **_OPERATORS),
    "shard": Section("One of 8 row shards of a 128256x4096 table", "16384 ids", **_OPERATORS),
    "examples": Section(
        "Example kernels", "kernel, width", ("nereid", *PEERS), True, ("triton", "nereid")
    ),
    "heuristic": Section("Heuristic", "width", ("nereid", "untuned"), ratio=("untuned", "nereid")),
    "host": Section("Host time of an eager call", "call", **_OPERATORS),
    "latency": Section(
        "Latency with empty caches", "step", ("nereid", "triton"), ratio=("triton", "nereid")
    ),
}
