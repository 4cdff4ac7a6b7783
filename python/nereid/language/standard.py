"""Triton keeps part of the language in a module of this name."""

from ._types import builtin
from .core import *  # noqa: F403


@builtin
def _log2(n: int) -> int:
    """The exponent of a power of two."""
    raise NotImplementedError
