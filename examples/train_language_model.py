"""Trains a small language model twice, on Nereid's operators and on PyTorch's, and compares them.

The model is one layer of causal attention over characters, and its text is Python's own `this`.
The two runs start from the same weights and see the same batches, so their losses must agree.
"""

import argparse
import codecs
import contextlib
import importlib
import sys
from typing import Any

import nereid.torch
import torch
from torch import Tensor, nn

CONTEXT, WIDTH, BATCH = 32, 48, 16


class Model(nn.Module):
    def __init__(self, symbols: int, embedding: type[nn.Embedding], functions: Any) -> None:
        super().__init__()
        self.functions = functions
        self.tokens = embedding(symbols, WIDTH)
        self.positions = embedding(CONTEXT, WIDTH)
        self.attention = nn.Linear(WIDTH, 3 * WIDTH)
        self.head = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, symbols))

    def forward(self, ids: Tensor, targets: Tensor) -> Tensor:
        places = torch.arange(CONTEXT, device=ids.device)
        x = self.tokens(ids) + self.positions(places)
        query, key, value = self.attention(x).chunk(3, dim=-1)
        scores = (query @ key.mT / WIDTH**0.5).masked_fill(places > places[:, None], -torch.inf)
        x = x + self.functions.softmax(scores, -1) @ value
        log_p: Tensor = self.functions.log_softmax(self.head(x), -1)
        return -log_p.gather(-1, targets[..., None]).mean()


def read_text() -> Tensor:
    with contextlib.redirect_stdout(None):
        text = codecs.decode(importlib.import_module("this").s, "rot13")
    return torch.tensor(list(text.encode())).unique(return_inverse=True)[1]


def train(text: Tensor, steps: int, embedding: type[nn.Embedding], functions: Any) -> list[float]:
    torch.manual_seed(0)
    model = Model(int(text.max()) + 1, embedding, functions).to(text.device)
    optimizer = torch.optim.Adam(model.parameters(), lr=1e-2)
    windows = text.unfold(0, CONTEXT + 1, 1)
    losses = []
    for _ in range(steps):
        batch = windows[torch.randint(len(windows), (BATCH,))]
        loss = model(batch[:, :-1], batch[:, 1:])
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
    return losses


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=100)
    parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
    arguments = parser.parse_args()
    if arguments.steps < 1:
        parser.error("--steps must be positive")

    text = read_text().to(arguments.device)
    ours = train(text, arguments.steps, nereid.torch.Embedding, nereid.torch)
    theirs = train(text, arguments.steps, nn.Embedding, torch)

    print(f"{'step':>6}{'Nereid':>10}{'PyTorch':>10}")
    for step in [*range(0, len(ours) - 1, max(len(ours) // 10, 1)), len(ours) - 1]:
        print(f"{step:6}{ours[step]:10.4f}{theirs[step]:10.4f}")
    gap = (torch.tensor(ours) - torch.tensor(theirs)).abs().max().item()
    print(f"largest difference: {gap:.1e}")
    sys.exit(0 if gap < 0.01 else 1)


if __name__ == "__main__":
    main()
