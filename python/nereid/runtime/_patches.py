"""Obeys a program that replaces a kernel's `run`, as Triton does, at no cost to those that don't.

Every launch in Triton passes through `run`, so programs wrap it to lock, record or redirect them.
Here `kernel[grid]` goes straight to the launcher, until `run` is assigned.
"""

from __future__ import annotations

from abc import ABCMeta
from functools import cache
from types import GenericAlias
from typing import Any
from weakref import WeakSet

from ._interface import KernelInterface

#: The kernels that have a launcher.
launched: WeakSet[Any] = WeakSet()


def has_own_run(kernel: KernelInterface) -> bool:
    return getattr(kernel.run, "__func__", None) is not KernelInterface.run


def forget_launchers(only_above_others: bool) -> None:
    for kernel in list(launched):
        if kernel._jit is not kernel or not only_above_others:
            kernel._forget_launcher()


class _Watching(ABCMeta):
    """It derives from `ABCMeta` only so that a subclass may derive from `ABC` as well."""

    __instancecheck__ = type.__instancecheck__
    __subclasscheck__ = type.__subclasscheck__

    def __init__(cls, name: str, bases: tuple[type, ...], names: dict[str, Any], **_: Any) -> None:
        if not any(type(base) is ABCMeta for base in cls.__mro__):
            cls.__abstractmethods__ = frozenset()

    def __setattr__(cls, name: str, value: object) -> None:
        super().__setattr__(name, value)
        if name == "run":
            _reroute(cls)

    def __delattr__(cls, name: str) -> None:
        super().__delattr__(name)
        if name == "run":
            _reroute(cls)


def _reroute(kind: Any) -> None:
    if kind.run is not KernelInterface.run:
        if "__getitem__" not in vars(kind):
            kind.__getitem__ = KernelInterface._bind_run
    elif vars(kind).get("__getitem__") is KernelInterface._bind_run:
        del kind.__getitem__
    # A tuner's launcher goes round the kernels below it.
    forget_launchers(only_above_others=True)


@cache
def _with_detour(kind: type) -> type:
    names = {"__getitem__": KernelInterface._bind_run, "__module__": kind.__module__}
    return type(kind)(kind.__name__, (kind,), names)


class Patchable(KernelInterface, metaclass=_Watching):
    __class_getitem__: Any = classmethod(GenericAlias)

    def __setattr__(self, name: str, value: object) -> None:
        object.__setattr__(self, name, value)
        if name == "run" and type(self).__getitem__ is not KernelInterface._bind_run:
            self.__class__ = _with_detour(type(self))
            forget_launchers(only_above_others=True)
