"""The type of a launch's grid: up to three sizes, or a function from the arguments to them."""

from collections.abc import Callable, Sequence
from typing import Any

Grid = Sequence[int] | Callable[[dict[str, Any]], Sequence[int]]
