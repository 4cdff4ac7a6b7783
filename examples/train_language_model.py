"""Trains a small language model twice, on Nereid's operators and on PyTorch's, and compares them.

The model is one layer of causal attention over characters, and its text is Python's own `this`.
Nereid fuses its output projection with the loss, so the logits are never in memory.
The two runs start from the same weights and see the same batches, so their losses must agree.
"""

import codecs
import contextlib
import importlib
from typing import Any

import nereid.torch
import torch
from loss_curves import compare, parse_arguments
from torch import Tensor, nn

CONTEXT, WIDTH, BATCH = 32, 48, 16


class Model(nn.Module):
    def __init__(self, symbols: int, embedding: type[nn.Embedding], functions: Any) -> None:
        super().__init__()
        self.functions = functions
        self.tokens = embedding(symbols, WIDTH)
        self.positions = embedding(CONTEXT, WIDTH)
        self.attention = nn.Linear(WIDTH, 3 * WIDTH)
        self.norm = nn.LayerNorm(WIDTH)
        self.head = nn.Linear(WIDTH, symbols, bias=False)

    def forward(self, ids: Tensor, targets: Tensor) -> Tensor:
        places = torch.arange(CONTEXT, device=ids.device)
        x = self.tokens(ids) + self.positions(places)
        query, key, value = self.attention(x).chunk(3, dim=-1)
        scores = (query @ key.mT / WIDTH**0.5).masked_fill(places > places[:, None], -torch.inf)
        x = self.norm(x + self.functions.softmax(scores, -1) @ value)
        if self.functions is torch:
            return nn.functional.cross_entropy(self.head(x).flatten(0, 1), targets.flatten())
        return nereid.torch.linear_cross_entropy(x, self.head.weight, targets)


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
    steps, device = parse_arguments(__doc__)
    text = read_text().to(device)
    ours = train(text, steps, nereid.torch.Embedding, nereid.torch)
    compare(ours, train(text, steps, nn.Embedding, torch))


if __name__ == "__main__":
    main()
