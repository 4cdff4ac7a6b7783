"""Triton's class for the compiler of one target."""

from __future__ import annotations

from types import SimpleNamespace
from typing import Any

from .. import _core
from .._absent import lacks
from .driver import GPUTarget

_DEFAULT_OPTIONS = {"num_warps": 4, "num_stages": 3, "num_ctas": 1}


@lacks(
    "add_stages get_int_specialization get_module_map get_tensor_specialization load_dialects "
    "parse_attr supports_native_tensor_specialization"
)
class BaseBackend:
    """Nereid's compiler for one target, as far as programs ask about it."""

    def __init__(self, target: GPUTarget) -> None:
        self.target = target

    @staticmethod
    def supports_target(target: GPUTarget) -> bool:
        return target.backend in ("cuda", "cpu")

    def hash(self) -> str:
        """Names the release and the target, for a program's own caches."""
        return f"nereid-{_core.version}-{self.target.backend}-{self.target.arch}"

    def parse_options(self, options: dict[str, Any]) -> SimpleNamespace:
        """The launch options as attributes, in the form that `compile` takes with `vars`."""
        return SimpleNamespace(**_DEFAULT_OPTIONS | options)
