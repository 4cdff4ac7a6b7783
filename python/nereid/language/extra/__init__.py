"""Libraries beside the language itself."""

from . import cuda, libdevice

__all__ = ["cuda", "libdevice"]
