"""The matrix product and the attention of examples/kernels."""

import math
from dataclasses import replace

import torch
from example_work import Launch, example
from torch import Tensor
from torch.nn import attention as backends
from torch.nn import functional
from work import KERNELS, Config, Kernel, Outputs, Work, randn

PRODUCT_TILES = [
    Config({"ROWS": rows, "COLUMNS": columns, "STEP": 64}, warps, stages)
    for rows, columns, warps, stages in (
        (128, 256, 8, 3),
        (128, 256, 8, 4),
        (128, 128, 4, 4),
        (64, 128, 4, 5),
    )
]
CPU_TILES = [
    Config({"ROWS": size, "COLUMNS": size, "STEP": step}, 4, 1)
    for size, step in ((64, 64), (128, 64), (256, 64))
]
ATTENTION_TILES = [
    Config({"OWN": own, "STEP": step}, warps, stages)
    for own, step, warps, stages in ((128, 128, 8, 3), (128, 64, 8, 3), (64, 64, 4, 3))
]
# All attention cases have as many tokens, and as many elements for each.
TOKENS, MODEL_WIDTH = 16384, 2048


def matmul(dtype: torch.dtype, m: int, n: int, k: int, order: str = "transposed") -> Work:
    a = randn(dtype, m, k)
    b = randn(dtype, n, k).T if order == "transposed" else randn(dtype, k, n)
    tiles = CPU_TILES if a.is_cpu else PRODUCT_TILES

    def call(launch: Launch) -> Outputs:
        launch(a, b, out := a.new_empty(m, n), m, n, k, *a.stride(), *b.stride())
        return out

    def grid(meta: dict[str, int]) -> tuple[int, ...]:
        return (math.ceil(m / meta["ROWS"]) * math.ceil(n / meta["COLUMNS"]),)

    return Work(
        (a, b),
        a.nbytes + b.nbytes + m * n * dtype.itemsize,
        torch.matmul,
        kernel=replace(example("matmul", grid, 0, call), configs=tiles, key=("m", "n", "k")),
        terms=lambda a, b: a.new_tensor(math.sqrt(k) / 16),
        flops=2 * m * n * k,
    )


def matvec(dtype: torch.dtype, rows: int, width: int) -> Work:
    matrix, vector = randn(dtype, rows, width), randn(dtype, width)

    def call(launch: Launch) -> Outputs:
        launch(matrix, vector, out := matrix.new_empty(rows), width, 1024)
        return out

    return Work(
        (matrix, vector),
        matrix.nbytes,
        torch.mv,
        kernel=Kernel(KERNELS, "matvec", rows, 1024, call),
        terms=lambda matrix, _: matrix.new_tensor(math.sqrt(width) / 16),
    )


def attention(dtype: torch.dtype, width: int, length: int, mask: str) -> Work:
    heads, causal = TOKENS // length * MODEL_WIDTH // width, mask == "causal"
    q, k, v = (randn(dtype, 1, heads, length, width) for _ in range(3))

    def call(launch: Launch) -> Outputs:
        out, logs = torch.empty_like(q), q.new_empty(heads, length, dtype=torch.float32)
        launch(q, k, v, out, logs, length, width**-0.5, causal, width)
        return out

    def grid(meta: dict[str, int]) -> tuple[int, ...]:
        return math.ceil(length / meta["OWN"]), heads

    def formula(q: Tensor, k: Tensor, v: Tensor) -> Tensor:
        with backends.sdpa_kernel(backends.SDPBackend.CUDNN_ATTENTION):
            return functional.scaled_dot_product_attention(q, k, v, is_causal=causal)

    def exact(*inputs: Tensor) -> Tensor:
        """Head by head, since this way holds all scores."""
        each = zip(*(x.split(1, dim=1) for x in inputs), strict=True)
        attend = functional.scaled_dot_product_attention
        return torch.cat([attend(*head, is_causal=causal) for head in each], dim=1)

    return Work(
        (q, k, v),
        4 * q.nbytes,
        formula,
        kernel=replace(
            example("attention", grid, 0, call),
            configs=ATTENTION_TILES,
            key=("length", "CAUSAL", "WIDTH"),
        ),
        exact=exact,
        # The weights are rounded to the inputs' type before they meet the values.
        terms=lambda q, k, v: exact(q, k, v.abs()),
        flops=(2 if causal else 4) * heads * length * length * width,
    )
