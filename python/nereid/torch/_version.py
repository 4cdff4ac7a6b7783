"""Refuses a PyTorch that lacks what the operators are registered with."""

import torch

# Without the rest, since a build such as "2.4.0a0" would count as older than its release.
RELEASE = tuple(int(number) for number in torch.__version__.split(".")[:2])

if RELEASE < (2, 4):
    raise ImportError(
        f"nereid.torch needs PyTorch 2.4 or later, and this is {torch.__version__}. "
        "Kernels can be launched on its tensors without nereid.torch"
    )
