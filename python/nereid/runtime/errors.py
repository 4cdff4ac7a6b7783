"""Where Triton programs look for these errors."""

from .._absent import other_names
from ..errors import InvalidValueError, OutOfResources, TritonError

__all__ = ["OutOfResources", "TritonError"]


class AutotunerError(InvalidValueError):
    """Pruning left no config."""


class PTXASError(TritonError):
    """For programs that catch it. What the driver can't assemble is Nereid's `InternalError`."""


class InterpreterError(TritonError):
    """For programs that catch it. Nereid has no interpreter."""


__getattr__ = other_names(__name__)
