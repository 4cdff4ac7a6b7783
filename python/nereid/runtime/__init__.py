"""Decorators, launches and tuning, under the names of `triton.runtime`."""

import sys
from types import ModuleType

from .. import _frameworks
from .._absent import other_names
from ..errors import OutOfResources
from . import errors
from ._arguments import TensorWrapper, reinterpret
from ._interface import KernelInterface
from .autotuner import Autotuner, Config, Heuristics, autotune, heuristics
from .driver import driver
from .errors import InterpreterError as InterpreterError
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

__getattr__ = other_names(__name__, {"MockTensor": "._stand_ins:MockTensor", "cache": ".cache"})

# A pickle of release 0.1 names `synchronize` by this module.
sys.modules[f"{__name__}._frameworks"] = _frameworks


class _Package(ModuleType):
    def __setattr__(self, name: str, value: object) -> None:
        # Importing the module `driver` under Triton's name would put it in the object's place.
        if name != "driver" or not isinstance(value, ModuleType):
            super().__setattr__(name, value)


sys.modules[__name__].__class__ = _Package
