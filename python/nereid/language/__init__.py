"""The Triton language, as typed declarations. Kernels are compiled from their source text, so
none of these functions ever runs."""

from . import core as core
from . import extra as extra
from . import math as math
from . import random as random
from . import standard as standard
from .core import *  # noqa: F403
