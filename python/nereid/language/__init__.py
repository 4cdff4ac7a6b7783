"""The Triton language, as typed declarations. Kernels are compiled from their source text, so
none of these functions ever runs."""

import sys as _sys

from . import core as core
from . import extra as extra
from . import math as math
from . import random as random
from . import standard as standard
from . import target_info as target_info
from .core import *  # noqa: F403

# A pickle of release 0.1 names a function by one of these modules.
for _module in "blocks", "elementwise", "later", "memory", "program", "reductions":
    _sys.modules[f"{__name__}._{_module}"] = core
