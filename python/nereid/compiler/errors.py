"""Where Triton programs look for the errors in a kernel's source."""

from .._absent import other_names
from ..errors import CompilationError as CompilationError
from ..errors import CompileTimeAssertionFailure as CompileTimeAssertionFailure


class UnsupportedLanguageConstruct(CompilationError):
    """For programs that catch it. Nereid raises its base."""


__getattr__ = other_names(__name__)
