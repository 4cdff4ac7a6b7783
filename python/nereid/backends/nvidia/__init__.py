"""What Triton programs import from `triton.backends.nvidia`."""

from ..._absent import other_names

__getattr__ = other_names(__name__, {"driver": ".driver"})
