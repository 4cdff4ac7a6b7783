"""The same functions as `extra.libdevice`."""

from ..libdevice import *  # noqa: F403
