"""Where Triton programs look for the classes of `runtime.driver.active`."""

from .._absent import other_names
from ..runtime.driver import DriverBase as DriverBase
from ..runtime.driver import GPUDriver as GPUDriver

__getattr__ = other_names(__name__)
