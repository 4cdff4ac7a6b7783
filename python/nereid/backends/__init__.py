"""The table in which Triton programs look for a usable driver. Exactly one is active."""

from typing import NamedTuple

from .._absent import other_names
from ..runtime.driver import _CPUDriver
from .compiler import BaseBackend
from .driver import DriverBase, GPUDriver


class Backend(NamedTuple):
    compiler: type[BaseBackend]
    driver: type[DriverBase]


backends = {"nvidia": Backend(BaseBackend, GPUDriver), "cpu": Backend(BaseBackend, _CPUDriver)}

__getattr__ = other_names(__name__, {"nvidia": ".nvidia"})
