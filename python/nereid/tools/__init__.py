"""What Triton programs import from `triton.tools`."""

from .._absent import other_names

__getattr__ = other_names(__name__, {"ragged_tma": ".ragged_tma"})
