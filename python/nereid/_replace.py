"""Serves Nereid's modules under Triton's names."""

import builtins
import importlib
import importlib.util
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from ._core import version

TRITON_VERSION = "3.6.0"


def _is_triton(name: str) -> bool:
    return name.partition(".")[0] == "triton"


def _counterpart(name: str) -> str:
    return "nereid" + name.removeprefix("triton")


class _Importer:
    """Finds and loads `triton.x.y` as the very module `nereid.x.y`."""

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        spec = importlib.util.find_spec(_counterpart(name)) if _is_triton(name) else None
        if spec is None:
            return None
        return ModuleSpec(name, self, origin=spec.origin)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        # Importing returns whatever is in sys.modules afterwards.
        sys.modules[module.__name__] = importlib.import_module(_counterpart(module.__name__))


_importer = _Importer()


def _hide_from_pytorch() -> None:
    """PyTorch imports Triton's internals as soon as it finds Triton, even to make an optimizer.
    So its own modules must find none."""
    original = builtins.__import__

    def guarded(
        name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
    ) -> ModuleType:
        if level == 0 and _is_triton(name):
            if (globals or {}).get("__name__", "").startswith("torch."):
                raise ModuleNotFoundError("Nereid has replaced Triton in this process", name=name)
        return original(name, globals, locals, fromlist, level)

    builtins.__import__ = guarded


def replace_triton() -> None:
    """Makes `import triton` and its usual submodules give Nereid from now on.

    Modules that have imported the real Triton already keep it, so call this first.
    """
    if _importer in sys.meta_path:
        return
    for name in [name for name in sys.modules if _is_triton(name)]:
        del sys.modules[name]
    sys.meta_path.insert(0, _importer)
    _hide_from_pytorch()
    # Programs choose their code by `triton.__version__`.
    vars(sys.modules["nereid"])["__version__"] = f"{TRITON_VERSION}+nereid.{version}"
