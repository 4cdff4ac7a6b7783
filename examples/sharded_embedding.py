"""Trains an embedding whose rows are spread over all ranks, beside an unsharded copy.

    torchrun --standalone --nproc-per-node 2 examples/sharded_embedding.py

It uses NCCL if each rank has a GPU, and else gloo on the CPU.
"""

import os
import sys

import nereid.torch
import torch
import torch.distributed as dist
from torch.distributed.device_mesh import init_device_mesh
from torch.distributed.tensor import Replicate, Shard, distribute_tensor

ROWS, WIDTH, IDS = 1001, 32, 256


def main() -> None:
    device = "cuda" if torch.cuda.device_count() >= int(os.environ["LOCAL_WORLD_SIZE"]) else "cpu"
    if device == "cuda":
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
    dist.init_process_group("nccl" if device == "cuda" else "gloo")
    mesh = init_device_mesh(device, (dist.get_world_size(),))

    torch.manual_seed(0)  # All ranks make the same table and ids.
    whole = torch.nn.Embedding(ROWS, WIDTH, padding_idx=0).to(device)
    sharded = nereid.torch.Embedding.from_pretrained(
        distribute_tensor(whole.weight.detach().clone(), mesh, [Shard(0)]),
        freeze=False,
        padding_idx=0,
    )
    optimizers = [torch.optim.SGD(model.parameters(), lr=0.25) for model in (whole, sharded)]

    for step in range(5):
        ids = torch.randint(ROWS, (IDS,)).to(device)
        # Each rank has the rows that it owns, and zeros for the others: the result is Partial.
        partial = sharded(distribute_tensor(ids, mesh, [Replicate()]))
        vectors = partial.full_tensor()  # The one collective: an all-reduce.
        losses = [(found - 1).square().sum() for found in (whole(ids), vectors)]
        for optimizer, loss in zip(optimizers, losses, strict=True):
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        if dist.get_rank() == 0:
            print(f"step {step}: loss {losses[1].item():.2f}, unsharded {losses[0].item():.2f}")

    torch.testing.assert_close(sharded.weight.full_tensor(), whole.weight)
    if dist.get_rank() == 0:
        print(f"{mesh.size()} shards on {device} match the unsharded table")
    dist.destroy_process_group()


if __name__ == "__main__":
    main()
    # The mesh keeps gloo's threads alive, and one that frees a tensor while Python shuts down
    # aborts the process. So leave without shutting down.
    sys.stdout.flush()
    os._exit(0)
