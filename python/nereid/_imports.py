"""Serves Nereid's modules under Triton's names, to all but PyTorch and the installed Triton."""

import builtins
import importlib
import importlib.util
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from . import _installed
from ._installed import counterpart, is_within


def _is_gluon(name: str) -> bool:
    return is_within(name, "triton.experimental") and _installed.is_present()


def _load(name: str, fromlist: Sequence[str] = ()) -> ModuleType:
    """The module that a user's code gets. Gluon is another language, and stays Triton's."""
    if _is_gluon(name):
        from . import _gluon

        _gluon.connect()
        return _installed.load(name, fromlist)
    if name == "triton" and "experimental" in fromlist and _installed.is_present():
        _load("triton.experimental")
    try:
        module = importlib.import_module(counterpart(name))
    except ModuleNotFoundError as error:
        if error.name and is_within(error.name, "nereid"):
            error.name = "triton" + error.name.removeprefix("nereid")
        raise
    if fromlist:
        builtins.__import__(counterpart(name), {}, {}, fromlist, 0)
    # As after any import, the module and its parents are there under the names that were used.
    while name and name not in sys.modules and not _installed.is_in_place():
        sys.modules[name] = sys.modules[counterpart(name)]
        name = name.rpartition(".")[0]
    return module


class _Importer:
    """Answers `find_spec`, and the imports of compiled modules, which go round `__import__`."""

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        if not is_within(name, "triton") or _installed.is_importing():
            return None
        if _is_gluon(name):
            spec = _installed.call_in_place(importlib.util.find_spec, name)
        else:
            spec = importlib.util.find_spec(counterpart(name))
        return spec and ModuleSpec(name, self, origin=spec.origin)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        # Importing returns whatever is in sys.modules afterwards.
        sys.modules.pop(module.__name__, None)
        sys.modules.setdefault(module.__name__, _load(module.__name__))


_importer = _Importer()


def _route_statements() -> None:
    original = builtins.__import__

    def routed(
        name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
    ) -> ModuleType:
        package = name if level == 0 else (globals or {}).get("__package__") or ""
        if not is_within(package, "triton") or _installed.is_importing():
            return original(name, globals, locals, fromlist, level)
        if level > 0:
            absolute = importlib.util.resolve_name("." * level + name, package)
            return _installed.load(absolute, fromlist or ())
        # Dynamo imports on behalf of the function that it traces, and passes that one's globals.
        frame = sys._getframe().f_back
        if globals and frame and globals is not frame.f_globals:
            importer = str(globals.get("__name__"))
            is_served = is_within(importer, "torch") or is_within(importer, "triton")
        else:
            is_served = _installed.serves(frame)
        load = _installed.load if is_served else _load
        module = load(name, fromlist or ())
        return module if fromlist else load("triton")

    builtins.__import__ = routed


def _route_importlib() -> None:
    """`import_module` looks this function up at each call, however it was itself imported."""
    machinery = vars(importlib)["_bootstrap"]
    original = machinery._gcd_import

    def routed(name: str, package: str | None = None, level: int = 0) -> Any:
        if is_within(str(package if level else name), "triton") and not _installed.is_importing():
            name = importlib.util.resolve_name("." * level + name, package)
            # PyTorch comes this way only for a module that a user's code has named.
            is_served = _installed.serves(sys._getframe().f_back, ["triton"])
            return _installed.load(name) if is_served else _load(name)
        return original(name, package, level)

    machinery._gcd_import = routed


def route() -> None:
    if _importer not in sys.meta_path:
        _installed.set_aside()
        sys.meta_path.insert(0, _importer)
        _route_statements()
        _route_importlib()
