"""Empty modules in place of the missing ones that a library imports, and its kernels don't need."""

from __future__ import annotations

import sys
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any


class _Anything(type):
    """A class whose attributes and subscripts are such classes, for annotations and bases."""

    def __getattr__(cls, name: str) -> Any:
        if name.startswith(("_", "model_")):
            raise AttributeError(name)
        return _class_named(name)

    def __getitem__(cls, key: object) -> Any:
        return cls


def _class_named(name: str) -> type:
    def schema(*_: object) -> dict[str, str]:
        return {"type": "any"}

    members = {"__init__": lambda *_, **__: None, "__get_pydantic_core_schema__": schema}
    return _Anything(name, (), members)


class _Module(ModuleType):
    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return vars(self).setdefault(name, _class_named(name))


class _Finder:
    def __init__(self, names: tuple[str, ...]) -> None:
        self._prefixes = tuple(f"{name}." for name in names)

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        is_ours = f"{name}.".startswith(self._prefixes)
        return ModuleSpec(name, self, is_package=True) if is_ours else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return _Module(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        pass


def stand_in_for(*names: str) -> None:
    """Only for those that no other finder has."""
    import importlib.util

    missing = tuple(name for name in names if "." in name or not importlib.util.find_spec(name))
    sys.meta_path.append(_Finder(missing))
