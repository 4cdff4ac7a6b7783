"""Where Triton programs look for these errors."""

from ..errors import OutOfResources, TritonError

__all__ = ["OutOfResources", "TritonError"]
