"""Sharded operators: real processes on loopback, and shards run in turn on one device."""

import itertools
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest

torch = pytest.importorskip("torch")
ops = pytest.importorskip("nereid.torch")

HERE = Path(__file__).parent
LOOPBACK = {"GLOO_SOCKET_IFNAME": "lo", "NCCL_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": "1"}

needs_dtensors = pytest.mark.skipif(torch.__version__ < "2.5", reason="needs PyTorch 2.5")


def run_ranks(device, size, folder):
    worker = [sys.executable, HERE / "sharding_worker.py", device, folder / "store"]
    ranks = [
        subprocess.Popen([*worker, str(rank), str(size)], env=os.environ | LOOPBACK)
        for rank in range(size)
    ]
    try:
        assert [rank.wait(timeout=300) for rank in ranks] == [0] * size
    finally:
        for rank in ranks:
            rank.kill()


@needs_dtensors
@pytest.mark.parametrize("size", [2, 4])
def test_gloo(size, tmp_path):
    run_ranks("cpu", size, tmp_path)


@needs_dtensors
def test_nccl_with_one_rank(gpu, tmp_path):
    run_ranks(gpu, 1, tmp_path)


@needs_dtensors
def test_the_torchrun_example():
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    torchrun = f"-m torch.distributed.run --master-addr=127.0.0.1 --master-port={port}".split()
    script = HERE.parents[1] / "examples" / "sharded_embedding.py"
    command = [sys.executable, *torchrun, "--nproc-per-node=2", script]
    output = subprocess.check_output(command, text=True, env=os.environ | LOOPBACK, timeout=300)
    assert "match the unsharded table" in output


@pytest.mark.parametrize("heights", [(4, 4, 2), (4, 3, 3), (0, 10, 0)])
@pytest.mark.parametrize("sparse", [False, True])
def test_row_shards_in_turn(device, heights, sparse):
    torch.manual_seed(0)
    exact = torch.randn(10, 8, device=device).double().requires_grad_()
    ids = torch.randint(10, (3, 20), device=device)
    grad = torch.randn(3, 20, 8, device=device)
    expected = torch.nn.functional.embedding(ids, exact, padding_idx=1)
    expected.backward(grad.double())

    shards = [shard.detach().float().requires_grad_() for shard in exact.split(heights)]
    found = sum(
        ops.embedding(ids, shard, -9, sparse=sparse, first_row=first, total_rows=10)
        for shard, first in zip(shards, itertools.accumulate(heights, initial=0), strict=False)
    )
    assert torch.equal(found, expected.float())
    found.backward(grad)
    torch.testing.assert_close(torch.cat([s.grad.to_dense() for s in shards]), exact.grad.float())
