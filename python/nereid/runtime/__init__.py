"""Decorators, launches and tuning, under the names of `triton.runtime`."""

from ..errors import OutOfResources
from . import errors
from ._arguments import TensorWrapper, reinterpret
from ._interface import KernelInterface
from .autotuner import Autotuner, Config, Heuristics, autotune, heuristics
from .driver import driver
from .jit import JITFunction, constexpr_function

__all__ = [
    "Autotuner",
    "Config",
    "Heuristics",
    "JITFunction",
    "KernelInterface",
    "OutOfResources",
    "TensorWrapper",
    "autotune",
    "constexpr_function",
    "driver",
    "errors",
    "heuristics",
    "reinterpret",
]
