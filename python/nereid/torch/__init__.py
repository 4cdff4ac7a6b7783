"""Softmax, embeddings, losses and sampling for PyTorch, with autograd and `torch.compile`.

import nereid.torch

table = nereid.torch.Embedding(50257, 768, device="cuda")
weights = nereid.torch.softmax(table(ids), dim=-1)
"""

from . import _version  # noqa: F401  # First, since it says why the others would fail.
from ._bags import EmbeddingBag, EmbeddingBags, embedding_bag, embedding_bag_step
from ._embedding import Embedding, embedding, embedding_backward
from ._faults import count_bad_ids, synchronize
from ._losses import cross_entropy, linear_cross_entropy
from ._sampling import sample
from ._softmax import log_softmax, log_softmax_backward, softmax, softmax_backward

__all__ = [
    "Embedding",
    "EmbeddingBag",
    "EmbeddingBags",
    "count_bad_ids",
    "cross_entropy",
    "embedding",
    "embedding_backward",
    "embedding_bag",
    "embedding_bag_step",
    "linear_cross_entropy",
    "log_softmax",
    "log_softmax_backward",
    "sample",
    "softmax",
    "softmax_backward",
    "synchronize",
]

# A saved model names these by their module, so that must be one which stays.
for _name in __all__:
    globals()[_name].__module__ = __name__
