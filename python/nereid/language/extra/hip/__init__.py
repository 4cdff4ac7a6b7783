"""Programs that serve AMD's GPUs too name this module. Its functions are the usual ones."""

from . import libdevice

__all__ = ["libdevice"]
