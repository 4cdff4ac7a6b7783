"""Triton keeps part of the language in a module of this name."""

from .core import *  # noqa: F403
from .core import _log2 as _log2
