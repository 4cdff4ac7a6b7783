"""Trains a small recommender twice, on Nereid's bags and on PyTorch's, and compares them.

A sample has a bag of ids for each of four features, and its click follows a hidden score of each
id. Nereid pools all tables in one launch, and applies row-wise Adagrad in its backward pass.
PyTorch makes each table's whole gradient. The two runs start alike and see the same batches.
"""

from collections.abc import Iterator

import nereid.torch
import torch
from loss_curves import compare, parse_arguments
from torch import Tensor, nn

SHAPES = [(2000, 32), (300, 16), (50, 8), (7, 4)]
BATCH, LONGEST, RATE = 256, 6, 0.1


class PlainTables(nn.Module):
    """What `EmbeddingBags` does with an optimizer, in PyTorch."""

    def __init__(self, tables: list[Tensor]) -> None:
        super().__init__()
        self.tables = [table.clone().requires_grad_() for table in tables]
        self.states = [table.new_zeros(len(table), 1) for table in tables]

    def forward(self, ids: Tensor, offsets: Tensor) -> Tensor:
        pooled = []
        for index, table in enumerate(self.tables):
            own = offsets[index * BATCH : (index + 1) * BATCH + 1]
            pooled.append(
                nn.functional.embedding_bag(ids[own[0] : own[-1]], table, own[:-1] - own[0])
            )
        return torch.cat(pooled, 1)

    @torch.no_grad()
    def step(self) -> None:
        for table, state in zip(self.tables, self.states, strict=True):
            state += table.grad.square().mean(1, keepdim=True)
            table -= RATE * table.grad / (state.sqrt() + 1e-10)
            table.grad = None


def draw_batches(device: str) -> Iterator[tuple[Tensor, Tensor, Tensor]]:
    """The ids and the offsets of all bags, table by table, and the clicks."""
    scores = [3 * torch.randn(rows, 1) for rows, _ in SHAPES]
    while True:
        lengths = torch.randint(LONGEST, (len(SHAPES), BATCH))
        ids, liking = [], torch.zeros(BATCH)
        for own, score in zip(lengths, scores, strict=True):
            ids.append((len(score) ** torch.rand(int(own.sum()))).long())  # A few are popular.
            liking += nn.functional.embedding_bag(ids[-1], score, own.cumsum(0) - own)[:, 0]
        offsets = nn.functional.pad(lengths.flatten().cumsum(0), (1, 0))
        yield torch.cat(ids).to(device), offsets.to(device), liking.sigmoid().bernoulli().to(device)


def train(steps: int, device: str, on_nereid: bool) -> list[float]:
    torch.manual_seed(0)
    fused = nereid.torch.EmbeddingBags(
        SHAPES, include_last_offset=True, optimizer="adagrad", lr=RATE
    ).to(device)
    fused.weight *= 0.1
    tables = fused if on_nereid else PlainTables(fused.tables())
    width = sum(width for _, width in SHAPES)
    head = nn.Sequential(nn.Linear(width, 32), nn.GELU(), nn.Linear(32, 1)).to(device)
    optimizer = torch.optim.Adam(head.parameters(), lr=1e-2)
    losses = []
    for _, (ids, offsets, clicks) in zip(range(steps), draw_batches(device), strict=False):
        logits = head(tables(ids, offsets))[:, 0]
        loss = nn.functional.binary_cross_entropy_with_logits(logits, clicks)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        if not on_nereid:
            tables.step()
        losses.append(loss.item())
    return losses


def main() -> None:
    steps, device = parse_arguments(__doc__)
    compare(train(steps, device, on_nereid=True), train(steps, device, on_nereid=False))


if __name__ == "__main__":
    main()
