"""Says plainly which of Triton's names Nereid doesn't have, in the ways that probes expect.

Reading one raises `AttributeError`, importing one raises `ImportError`, and `find_spec` finds none.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping
from importlib import import_module
from importlib.machinery import PathFinder
from opcode import opmap
from typing import Any, NoReturn


def _message(path: str) -> str:
    return f"Nereid doesn't have triton{path.removeprefix('nereid').removeprefix('triton')}"


def other_names(module: str, deferred: Mapping[str, str] | None = None) -> Callable[[str], Any]:
    """A module's `__getattr__`, which imports what is `deferred`, and refuses the rest.

    `{"knobs": ".knobs", "compile": ".compiler:compile"}` defers a module, and a name from one.
    """

    def look_up(name: str) -> Any:
        names = vars(sys.modules[module])
        if deferred and name in deferred:
            home, _, member = deferred[name].partition(":")
            value: Any = import_module(home, names["__package__"])
            return names.setdefault(name, getattr(value, member) if member else value)
        message = _message(f"{module}.{name}")
        # `from m import x` would put a message of its own in the place of an `AttributeError`'s.
        caller = sys._getframe(1)
        is_import = caller.f_code.co_code[caller.f_lasti] == opmap["IMPORT_FROM"]
        if is_import and f"{module}.{name}" not in sys.modules:
            raise ImportError(message, name=module)
        raise AttributeError(message)

    return look_up


class Absent:
    """An attribute that a class has in Triton. Unlike `__getattr__`, it slows no other one down."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._message = f"Nereid doesn't have Triton's {owner.__name__}.{name}"

    def __get__(self, instance: object, owner: object = None) -> NoReturn:
        raise AttributeError(self._message)


def lacks(names: str) -> Callable[[type[Any]], Any]:
    """Decorates a class with the attributes that it has only in Triton. Subclasses may set them."""

    def decorate(kind: type) -> type:
        for name in names.split():
            absent = Absent()
            absent.__set_name__(kind, name)
            setattr(kind, name, absent)
        return kind

    return decorate


class _MissingModules:
    """The last finder, which only words the error for a submodule that no other one has found."""

    @staticmethod
    def find_spec(name: str, path: Any, target: object = None) -> None:
        package = sys.modules.get(name.partition(".")[0])
        # `importlib.util.find_spec` asks too, and expects None.
        asker = sys._getframe(1).f_back
        is_import = asker and asker.f_code.co_name == "_find_and_load_unlocked"
        if path and is_import and package is sys.modules.get("nereid"):
            if not PathFinder.find_spec(name, path):
                raise ModuleNotFoundError(_message(name), name=name)


sys.meta_path.append(_MissingModules)
