"""Measures nereid.torch beside PyTorch on a GPU: small gradients, host time, and one row shard.

Each line has both times in microseconds, and Nereid's as a multiple of PyTorch's. Results are
checked against float64 first; a wrong one ends the run with exit status 1.
"""

import argparse
import re
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from typing import NamedTuple

import nereid.torch as ops
import torch
import torch.nn.functional as F
from torch import Tensor

Run = Callable[[], Tensor]
dense_backward = torch.ops.aten.embedding_dense_backward


class Case(NamedTuple):
    name: str
    measure: Callable[[Run], float]
    ours: Run
    theirs: Run
    expected: Run


def device_time(run: Run) -> float:
    """The median of 25 runs. Clearing a buffer first empties the L2 and hides the host's time."""
    flush = torch.empty(1 << 29, dtype=torch.int8, device="cuda")
    spans = [[torch.cuda.Event(enable_timing=True) for _ in range(2)] for _ in range(25)]
    for start, end in spans:
        flush.zero_()
        start.record()
        run()
        end.record()
    torch.cuda.synchronize()
    return 1e3 * statistics.median(start.elapsed_time(end) for start, end in spans)


def host_time(run: Run) -> float:
    """The median over batches of calls that are too short to fill the GPU's queue."""
    batches = []
    for _ in range(25):
        torch.cuda.synchronize()
        start = time.perf_counter()
        for _ in range(100):
            run()
        batches.append((time.perf_counter() - start) / 100)
    return 1e6 * statistics.median(batches)


def summed(grad: Tensor, ids: Tensor, rows: int) -> Tensor:
    zeros = grad.new_zeros(rows, grad.shape[1], dtype=torch.float64)
    return zeros.index_add_(0, ids, grad.double())


def gradient_case(dtype: torch.dtype, count: int, kind: str) -> Case:
    rows, width = 50257, 768
    ids = torch.randint(rows if kind == "random" else 1, (count,), device="cuda")
    grad = torch.randn(count, width, device="cuda", dtype=dtype)
    return Case(
        f"gradient/{str(dtype).removeprefix('torch.')}/{count}/{kind}",
        device_time,
        lambda: ops.embedding_backward(grad, ids, rows),
        lambda: dense_backward(grad, ids, rows, -1, False),
        lambda: summed(grad, ids, rows),
    )


def host_cases(requires_grad: bool) -> Iterator[Case]:
    suffix = "/recorded" if requires_grad else ""
    x = torch.randn(64, 128, device="cuda", requires_grad=requires_grad)
    ids = torch.randint(64, (32,), device="cuda")
    yield Case(
        f"host/softmax{suffix}",
        host_time,
        lambda: ops.softmax(x, -1),
        lambda: torch.softmax(x, -1),
        lambda: x.double().softmax(-1),
    )
    yield Case(
        f"host/embedding{suffix}",
        host_time,
        lambda: ops.embedding(ids, x),
        lambda: F.embedding(ids, x),
        lambda: x.double()[ids],
    )
    if requires_grad:
        return
    p, grad = x.softmax(-1), torch.randn(32, 128, device="cuda")
    yield Case(
        "host/softmax_backward",
        host_time,
        lambda: ops.softmax_backward(p, x),
        lambda: torch._softmax_backward_data(x, p, -1, x.dtype),
        lambda: p.double() * (x - (p.double() * x).sum(-1, keepdim=True)),
    )
    yield Case(
        "host/embedding_backward",
        host_time,
        lambda: ops.embedding_backward(grad, ids, 64),
        lambda: dense_backward(grad, ids, 64, -1, False),
        lambda: summed(grad, ids, 64),
    )


def shard_cases() -> Iterator[Case]:
    """The fourth of 8 row shards. PyTorch's way is to shift, mask, look up and multiply."""
    total, width, count = 128256, 4096, 16384
    rows, first = total // 8, 3 * total // 8
    table = torch.randn(rows, width, device="cuda", dtype=torch.bfloat16)
    grad = torch.randn(count, width, device="cuda", dtype=torch.bfloat16)
    ids = torch.randint(total, (count,), device="cuda")

    def localize() -> tuple[Tensor, Tensor]:
        owned = (ids >= first) & (ids < first + rows)
        return (ids - first) * owned, owned[:, None]

    def lookup() -> Tensor:
        local, owned = localize()
        return F.embedding(local, table) * owned

    local, owned = localize()  # Autograd would have saved these.
    yield Case(
        "shard/lookup",
        device_time,
        lambda: ops.embedding(ids, table, first_row=first, total_rows=total),
        lookup,
        lambda: table[local].double() * owned,
    )
    yield Case(
        "shard/gradient",
        device_time,
        lambda: ops.embedding_backward(grad, ids, rows, first_row=first, total_rows=total),
        lambda: dense_backward(grad * owned, local, rows, -1, False),
        lambda: summed(grad * owned, local, rows),
    )


def all_cases() -> Iterator[Case]:
    for dtype in torch.float32, torch.bfloat16:
        for count in 512, 4096, 32768:
            for kind in "random", "equal":
                yield gradient_case(dtype, count, kind)
    yield from host_cases(False)
    yield from host_cases(True)
    yield from shard_cases()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="a regular expression over the cases' names")
    only = parser.parse_args().only
    if not torch.cuda.is_available():
        sys.exit("this benchmark needs a GPU")

    torch.manual_seed(0)
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}")
    print(f"{'':34}{'Nereid':>9}{'PyTorch':>9}{'ratio':>7}")
    for case in all_cases():
        if not re.search(only, case.name):
            continue
        result = case.ours()
        tolerance = 1e-2 if result.dtype is torch.bfloat16 else 1e-3
        if not torch.allclose(result.double(), case.expected(), rtol=tolerance, atol=tolerance):
            sys.exit(f"{case.name}: wrong result")
        case.theirs()
        ours, theirs = case.measure(case.ours), case.measure(case.theirs)
        print(f"{case.name:34}{ours:9.1f}{theirs:9.1f}{ours / theirs:7.2f}", flush=True)


if __name__ == "__main__":
    main()
