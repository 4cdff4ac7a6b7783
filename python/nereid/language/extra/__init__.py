"""Libraries beside the language itself."""

from . import cuda, hip, libdevice

__all__ = ["cuda", "hip", "libdevice"]
