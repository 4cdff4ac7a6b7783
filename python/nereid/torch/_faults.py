"""How a program learns of the bad ids that operators have met."""

import torch
from torch import Tensor

from .. import _core

_counter: Tensor | None = None  # Keeps alive what the library points to.


def synchronize(device: torch.device | str | int | None = None) -> None:
    """Waits for a GPU, by default the current one. A bad id in any of its streams is raised."""
    if device is None:
        if not torch.cuda.is_initialized():
            return
        device = torch.cuda.current_device()
    if isinstance(device, int) or torch.device(device).type == "cuda":
        torch.cuda.synchronize(device)
        _core.raise_any_fault(str(torch.cuda.current_stream(device).device))


def count_bad_ids(counter: Tensor | None) -> None:
    """Makes operators on its device add their bad ids to `counter`, one int64, and raise none.

    It holds for all threads, until it is called with None.
    """
    global _counter
    _core.count_bad_ids(counter)
    _counter = counter
