"""What is measured: every case's section, shape and clock."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from typing import NamedTuple

import bag_work as bags
import example_work as examples
import matrix_work as matrices
import operator_work as operators
import token_work as tokens
import torch
from sections import SECTIONS
from timing import Run, cpu_time, device_time, host_time
from work import Work

TYPES = {"f32": torch.float32, "bf16": torch.bfloat16, "f16": torch.float16}
DTYPES = ("f32", "bf16")
INPUT_BYTES = 256 << 20
SOFTMAX_WIDTHS = (32, 128, 1000, 4096, 8192, 32000, 50257, 128256, 262144)
# The heuristic must never be fitted to these.
UNSEEN_WIDTHS = (24, 96, 360, 896, 2560, 5120, 11008, 28672, 49152, 92544, 151936)
# Odd ones, and those just past a power of two, are the hardest.
BETWEEN_WIDTHS = (33, 37, 43, 49, 63, 65, 100, 129, 513, 1031, 4105, 16393, 65537, 131081, 262143)
# Rows, columns, bags, their mean length, and the kind of ids.
BAGS = (
    (8_000_000, 32, 1 << 18, 8, "uniform"),
    (4_000_000, 128, 1 << 14, 64, "uniform"),
    (4_000_000, 64, 1 << 16, 20, "zipf"),
    (1_000_000, 256, 1 << 17, 3, "zipf"),
)
# Rows, columns, and the number of ids.
TABLES = (
    (4_000_000, 16, 1 << 21),
    (1_000_000, 64, 1 << 20),
    (400_000, 300, 1 << 17),
    (50_257, 768, 1 << 16),
    (128_256, 4096, 1 << 14),
)
EXAMPLE_ELEMENTS = 1 << 26
# Narrow, usual and very wide rows.
EXAMPLE_WIDTHS = {
    examples.layer_norm: (128, 4096, 65536),
    examples.rms_norm: (128, 4096, 65536),
    examples.cross_entropy: (128, 32000, 128256),
    examples.rotary: (128, 4096, 32768),
    examples.swiglu: (128, 14336, 53248),
}
# M, N and K: squares, a transformer's layers, and sizes that no tile divides.
PRODUCTS = (
    *((size, size, size) for size in (1024, 2048, 4096, 8192)),
    (4096, 6144, 4096),
    (4096, 4096, 14336),
    (16384, 3072, 768),
    (3000, 6008, 2504),
)
# On the CPU: narrow, usual and wide rows.
CPU_ELEMENTS = 1 << 22
CPU_WIDTHS = (32, 1000, 4096, 50257)
CPU_TABLES = ((250_000, 16), (50_000, 128), (8_000, 768), (1_500, 4096))


class Case(NamedTuple):
    """`shape` is the rows, the width and whatever else `work` takes after the dtype."""

    section: str
    group: str
    dtype: str
    size: str
    work: Callable[..., Work]
    shape: tuple[int | str, ...]
    clock: Callable[[Run], float] = device_time
    # The columns of its section that it lacks.
    without: tuple[str, ...] = ()

    @property
    def device(self) -> str:
        return SECTIONS[self.section].device

    @property
    def name(self) -> str:
        return "/".join(filter(None, (self.section, self.group, self.dtype, self.size)))

    @property
    def width(self) -> int:
        return int(self.shape[1])

    def make(self) -> Work:
        torch.manual_seed(0)
        with torch.device(self.device):
            return self.work(TYPES[self.dtype], *self.shape)


def count_rows(dtype: str, width: int) -> int:
    return INPUT_BYTES // TYPES[dtype].itemsize // width


def softmax_cases() -> Iterator[Case]:
    works = operators.softmax, operators.softmax_backward
    for work, dtype, width in product(works, DTYPES, SOFTMAX_WIDTHS):
        yield Case(work.__name__, "", dtype, str(width), work, (count_rows(dtype, width), width))
    for width in BETWEEN_WIDTHS:
        shape = count_rows("bf16", width), width
        yield Case("widths", "", "bf16", str(width), operators.softmax, shape)
    for dtype, rows in product(DTYPES, (1, 32)):
        yield Case("few_rows", "", dtype, f"{rows}x128256", operators.softmax, (rows, 128256))


def embedding_cases() -> Iterator[Case]:
    works = operators.lookup, operators.gradient
    for work, kind, dtype, table in product(works, ("uniform", "zipf"), DTYPES, TABLES):
        yield Case(work.__name__, kind, dtype, f"{table[0]}x{table[1]}", work, (*table, kind))
    for kind, dtype, count in product(("uniform", "equal"), DTYPES, (512, 4096, 32768)):
        shape = 50257, 768, count, kind
        yield Case("small_gradient", kind, dtype, str(count), operators.gradient, shape)
    for name, work in ("lookup", operators.shard_lookup), ("gradient", operators.shard_gradient):
        yield Case("shard", name, "bf16", "", work, (128256, 4096, 16384))


def bag_cases() -> Iterator[Case]:
    for section, work, dtypes in ("bags", bags.pooling, DTYPES), ("step", bags.step, ["f32"]):
        for dtype, shape in product(dtypes, BAGS):
            yield Case(section, shape[4], dtype, f"{shape[0]}x{shape[1]}, {shape[3]}", work, shape)


def token_cases() -> Iterator[Case]:
    for shape in (8192, 32000), (8192, 50257), (4096, 128256), (2048, 262144):
        yield Case("loss", "", "bf16", "x".join(map(str, shape)), tokens.loss, shape)
    clock = partial(device_time, repeats=9)
    for sizes in (8192, 50257, 768), (4096, 128256, 4096):
        yield Case("linear_loss", "", "bf16", "x".join(map(str, sizes)), tokens.loss, sizes, clock)
    for settings, rows in product(tokens.SETTINGS, (1, 64)):
        yield Case(
            "sample", settings, "f32", f"{rows}x128256", tokens.sample, (rows, 128256, settings)
        )


def example_cases() -> Iterator[Case]:
    # Differences of a few percent matter here.
    clock = partial(device_time, repeats=41)
    for work, widths in EXAMPLE_WIDTHS.items():
        for width in widths:
            shape = EXAMPLE_ELEMENTS // width, width
            yield Case("examples", work.__name__, "bf16", str(width), work, shape, clock)


def matrix_cases() -> Iterator[Case]:
    for shape in PRODUCTS:
        yield Case("matmul", "", "bf16", "x".join(map(str, shape)), matrices.matmul, shape)
    for (width, mask), length in product(
        ((128, "full"), (128, "causal"), (64, "causal")), (1024, 4096, 16384)
    ):
        shape = width, length, mask
        yield Case("attention", f"{width} {mask}", "bf16", str(length), matrices.attention, shape)


def heuristic_cases() -> Iterator[Case]:
    works = operators.softmax, operators.softmax_backward, operators.lookup
    for work, dtype, width in product(works, DTYPES, UNSEEN_WIDTHS):
        rows = count_rows(dtype, width)
        shape = (rows, width, rows) if work is operators.lookup else (rows, width)
        yield Case("heuristic", work.__name__, dtype, str(width), work, shape)


def host_cases() -> Iterator[Case]:
    matrix, table = (64, 128), (64, 128, 32)
    for name, work, shape in (
        ("softmax", operators.softmax, matrix),
        ("softmax_recorded", lambda *sizes: operators.recorded(operators.softmax(*sizes)), matrix),
        ("softmax_backward", operators.softmax_backward, matrix),
        ("embedding", operators.lookup, table),
        ("embedding_recorded", lambda *sizes: operators.recorded(operators.lookup(*sizes)), table),
        ("embedding_backward", operators.gradient, table),
    ):
        yield Case("host", name, "f32", "", work, shape, host_time)


def cpu_cases() -> Iterator[Case]:
    case = partial(Case, "cpu", clock=cpu_time)
    works = operators.softmax, operators.softmax_backward
    for work, dtype, width in product(works, DTYPES, CPU_WIDTHS):
        yield case(work.__name__, dtype, str(width), work, (CPU_ELEMENTS // width, width))
    for work, dtype, (rows, width) in product(
        (operators.lookup, operators.gradient), DTYPES, CPU_TABLES
    ):
        shape = rows, width, CPU_ELEMENTS // width
        yield case(work.__name__, dtype, f"{rows}x{width}", work, shape)
    for dtype, (rows, width) in product(DTYPES, CPU_TABLES):
        shape = rows, width, CPU_ELEMENTS // width // 8, 20, "uniform"
        yield case("bags", dtype, f"{rows}x{width}", bags.pooling, shape, without=("nereid",))
    case = partial(case, without=("operator",))
    for order in "plain", "transposed":
        yield case("matmul", "f32", order, matrices.matmul, (1024, 1024, 1024, order))
    for dtype in "f32", "f16":
        yield case("matvec", dtype, "4096x4096", matrices.matvec, (4096, 4096))


FAMILIES = (
    softmax_cases,
    embedding_cases,
    bag_cases,
    token_cases,
    example_cases,
    matrix_cases,
    heuristic_cases,
    host_cases,
    cpu_cases,
)
CASES = {case.name: case for family in FAMILIES for case in family()}
