"""The installed Triton, kept aside for PyTorch and Gluon while Nereid has its name.

Its modules keep their own names, which its compiler tests and Inductor's pickles hold. They are in
`sys.modules` only while one of them is being imported, and in `modules` otherwise.
"""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from threading import RLock, get_ident
from types import FrameType, ModuleType
from typing import Any

modules: dict[str, ModuleType] = {}
allocator: object = None

_import = __import__
_lock = RLock()
_importing_thread: int | None = None
_is_present: bool | None = None

# These run the text that they are given, whoever wrote it.
_LOADERS = {
    ("torch._inductor.runtime.compile_tasks", "_reload_python_module"),
    ("torch._inductor.codecache", "load_by_key_path"),
    ("torch._inductor.codecache", "load"),
}


def is_within(name: str, package: str) -> bool:
    return name.startswith(package) and name[len(package) : len(package) + 1] in ("", ".")


def counterpart(name: str) -> str:
    return "nereid" + name.removeprefix("triton")


def _module_of(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__"))


def serves(frame: FrameType | None, packages: Sequence[str] = ("torch", "triton")) -> bool:
    """Whether the code in `frame` belongs to one of the packages that get the installed Triton.

    The standard library acts for its caller. Where it has none, it is a pool of processes that
    unpickles a result, and only the installed Triton's objects are pickled under that name.
    """
    while frame and _module_of(frame).partition(".")[0] in sys.stdlib_module_names:
        frame = frame.f_back
    if frame is None:
        return "torch" in packages
    if frame.f_code.co_name == "<module>" and frame.f_globals.get("__spec__") is None:
        # Generated code has any name or none, and belongs to whoever runs it.
        frame = frame.f_back
        while frame and (_module_of(frame), frame.f_code.co_name) in _LOADERS:
            frame = frame.f_back
        return bool(frame and is_within(_module_of(frame), "torch"))
    if "__name__" not in frame.f_globals and frame.f_back:
        # Triton and Inductor generate the functions that call Triton's C code, which imports.
        return any(is_within(_module_of(frame.f_back), p) for p in ("triton", "torch._inductor"))
    return any(is_within(_module_of(frame), package) for package in packages)


class _EitherModule(ModuleType):
    """What `sys.modules` holds for a name that both have, since pickle and C code look there."""

    def _choose(self) -> ModuleType:
        name = ModuleType.__getattribute__(self, "__name__")
        ours = sys.modules.get(counterpart(name))
        return modules[name] if ours is None or serves(sys._getframe(2)) else ours

    def __getattribute__(self, name: str) -> Any:
        return getattr(_EitherModule._choose(self), name)

    def __setattr__(self, name: str, value: object) -> None:
        setattr(_EitherModule._choose(self), name, value)

    def __delattr__(self, name: str) -> None:
        delattr(_EitherModule._choose(self), name)


def _take_names() -> dict[str, ModuleType]:
    return {n: sys.modules.pop(n) for n in list(sys.modules) if is_within(n, "triton")}


def set_aside() -> None:
    """Moves what has been imported of the installed Triton out of `sys.modules`."""
    modules.update(_take_names())


def is_in_place() -> bool:
    return _importing_thread is not None


def is_importing() -> bool:
    return _importing_thread == get_ident()


@contextmanager
def _in_place() -> Iterator[None]:
    """Gives the installed Triton its names back. Other threads' imports don't look at them."""
    global _importing_thread
    with _lock:
        if is_importing():
            yield
            return
        ours = _take_names()
        sys.modules.update(modules)
        _importing_thread = get_ident()
        try:
            yield
        finally:
            _importing_thread = None
            set_aside()
            sys.modules.update(ours | {name: _EitherModule(name) for name in modules})
            sys.modules["triton"] = sys.modules["nereid"]


def call_in_place(function: Callable[..., Any], *arguments: object) -> Any:
    with _in_place():
        return function(*arguments)


def is_present() -> bool:
    global _is_present
    if _is_present is None:
        _is_present = call_in_place(find_spec, "triton") is not None
    return _is_present


def load(name: str, fromlist: Sequence[str] = ()) -> ModuleType:
    """Imports a module of the installed Triton, and those of its submodules that are listed."""
    module = modules.get(name)
    is_listed = name == "triton" or type(sys.modules.get(name)) is _EitherModule
    if module is not None and is_listed and all(hasattr(module, item) for item in fromlist):
        return module
    if not is_present():
        raise ModuleNotFoundError("Nereid stands in for Triton, which isn't installed", name=name)
    with _in_place():
        _import(name, {}, {}, fromlist, 0)
        return sys.modules[name]


def set_allocator(given: object) -> None:
    """Keeps a program's allocator for Gluon's kernels, which may be imported later."""
    global allocator
    allocator = given
    if "triton" in modules:
        modules["triton"].set_allocator(given)
