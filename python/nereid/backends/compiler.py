"""What a kernel is compiled for."""

from .._absent import other_names
from ..runtime._backend import BaseBackend as BaseBackend
from ..runtime.driver import GPUTarget as GPUTarget

__getattr__ = other_names(__name__)
