"""Where older Triton programs look for `libdevice`."""

from . import libdevice

__all__ = ["libdevice"]
