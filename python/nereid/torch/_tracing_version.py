"""Refuses a PyTorch that lacks what a launch is traced with. Dynamo then breaks its graph."""

import torch

from ._version import RELEASE

if RELEASE < (2, 11):
    raise ImportError(f"a launch is traced from PyTorch 2.11 on, and this is {torch.__version__}")
