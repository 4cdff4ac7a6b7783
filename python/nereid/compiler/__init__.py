"""What a launch and `warmup` return, and compiling ahead of a launch."""

from .._absent import other_names
from ..errors import CompilationError
from .compiler import _AHEAD, CompiledKernel
from .compiler import LazyDict as LazyDict

__all__ = ["CompilationError", "CompiledKernel"]

__getattr__ = other_names(__name__, _AHEAD | {"errors": ".errors"})
