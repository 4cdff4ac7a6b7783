"""What a launch and `warmup` return, and compiling ahead of a launch."""

from .._absent import other_names
from ..errors import CompilationError
from .compiler import CompiledKernel
from .compiler import Grid as Grid

__all__ = ["CompilationError", "CompiledKernel"]

__getattr__ = other_names(__name__, {"errors": ".errors"})
