"""Triton's settings and hooks. docs/host-api.md lists those that act; the rest change no result.

A setting with a variable is read from the environment and written to it, so that it also reaches
the library and child processes.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

from . import _core
from ._absent import other_names
from .errors import InvalidValueError

env = object()
"""Assigning this to a setting makes it follow its variable again."""


def _flag(text: str) -> bool:
    return text.lower() in ("1", "on", "true", "y", "yes")


def _class_named(text: str) -> Any:
    module, _, name = text.partition(":")
    return getattr(import_module(module), name)


class _Setting:
    """`default` may be a function that gives it. With a `refusal` it can't be turned on."""

    def __init__(
        self,
        variable: str | None = None,
        parse: Callable[[str], Any] = str,
        default: Any = None,
        refusal: str | None = None,
    ) -> None:
        self.variable, self._parse, self._refusal = variable, parse, refusal
        self._default = False if parse is _flag and default is None else default

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def _checked(self, value: Any) -> Any:
        if value and self._refusal:
            name = self.variable or self._name
            raise InvalidValueError(f"Nereid doesn't have {name}: {self._refusal}")
        return value

    def __get__(self, group: object, owner: object = None) -> Any:
        if group is None:
            return self
        if self._name in vars(group):
            return vars(group)[self._name]
        if self.variable and (text := os.environ.get(self.variable)):
            return self._checked(self._parse(text))
        return self._default() if callable(self._default) else self._default

    def __set__(self, group: object, value: Any) -> None:
        if value is env:
            return self.__delete__(group)
        vars(group)[self._name] = self._checked(value)
        if self.variable and value is None:
            os.environ.pop(self.variable, None)
        elif self.variable and isinstance(value, int | str):
            os.environ[self.variable] = value if isinstance(value, str) else str(int(value))

    def __delete__(self, group: object) -> None:
        vars(group).pop(self._name, None)


def _switch(variable: str, default: bool = False) -> _Setting:
    return _Setting(variable, _flag, default)


class base_knobs:
    """A group of settings. It keeps whatever is assigned, also for parts that Nereid lacks."""

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"Nereid doesn't have Triton's setting {name}")

    @property
    def knob_descriptors(self) -> dict[str, _Setting]:
        return {name: s for name, s in vars(type(self)).items() if isinstance(s, _Setting)}

    @property
    def knobs(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.knob_descriptors}

    def copy(self) -> base_knobs:
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        return twin

    def reset(self) -> base_knobs:
        for setting in self.knob_descriptors.values():
            setting.__delete__(self)
        return self

    @contextmanager
    def scope(self) -> Iterator[None]:
        """Undoes what is assigned within it, in the environment too."""
        assigned = dict(vars(self))
        variables = [s.variable for s in self.knob_descriptors.values() if s.variable]
        before = {name: os.environ[name] for name in variables if name in os.environ}
        try:
            yield
        finally:
            self.__dict__ = assigned
            for name in variables:
                os.environ.pop(name, None)
            os.environ.update(before)
            _watch_launches()


class HookChain:
    """Functions that are called one after the other."""

    def __init__(self, reversed: bool = False) -> None:
        self.calls: list[Callable[..., object]] = []
        self.reversed = reversed

    def add(self, func: Callable[..., object]) -> None:
        if func not in self.calls:
            self.calls.append(func)
        _watch_launches()

    def remove(self, func: Callable[..., object]) -> None:
        self.calls = [call for call in self.calls if call != func]
        _watch_launches()

    def __call__(self, *args: Any, **kwargs: Any) -> None:
        for call in self.calls[:: -1 if self.reversed else 1]:
            call(*args, **kwargs)


def _is_set(hook: object) -> bool:
    """A program may have put a function, or None, in a chain's place."""
    return bool(getattr(hook, "calls", hook))


def _watch_launches() -> None:
    """A cached launch comes back to Python only while there is a hook for it."""
    hooks = runtime.launch_enter_hook, runtime.launch_exit_hook
    _core.report_all_launches(any(map(_is_set, hooks)))


_NO_IR = "it doesn't read or make Triton's IR"


class runtime_knobs(base_knobs):
    interpret = _switch("TRITON_INTERPRET")
    debug = _switch("TRITON_DEBUG")
    override_arch = _Setting("TRITON_OVERRIDE_ARCH")
    jit_cache_hook = _Setting()
    jit_post_compile_hook = _Setting()
    add_stages_inspection_hook = _Setting(refusal=_NO_IR)

    def __init__(self) -> None:
        self.__dict__ = {
            "launch_enter_hook": HookChain(),
            "launch_exit_hook": HookChain(reversed=True),
            "kernel_load_start_hook": HookChain(),
            "kernel_load_end_hook": HookChain(reversed=True),
        }

    launch_enter_hook: HookChain
    launch_exit_hook: HookChain
    kernel_load_start_hook: HookChain
    kernel_load_end_hook: HookChain

    def __setattr__(self, name: str, value: object) -> None:
        super().__setattr__(name, value)
        if name.startswith("launch_"):
            _watch_launches()


class language_knobs(base_knobs):
    fp32_default = _Setting("TRITON_F32_DEFAULT")
    default_fp_fusion = _switch("TRITON_DEFAULT_FP_FUSION", default=True)


class autotuning_knobs(base_knobs):
    cache = _switch("TRITON_CACHE_AUTOTUNING")
    print = _switch("TRITON_PRINT_AUTOTUNING")


class compilation_knobs(base_knobs):
    override = _Setting("TRITON_KERNEL_OVERRIDE", _flag, refusal=_NO_IR)
    listener = _Setting(refusal="use knobs.runtime.jit_post_compile_hook or nereid.set_logger")
    allow_non_constexpr_globals = _switch("TRITON_ALLOW_NON_CONSTEXPR_GLOBALS")
    always_compile = _switch("TRITON_ALWAYS_COMPILE")
    disable_line_info = _switch("TRITON_DISABLE_LINE_INFO")
    dump_ir = _switch("TRITON_KERNEL_DUMP")
    dump_ir_extract_di_local_variables = _switch("LLVM_EXTRACT_DI_LOCAL_VARIABLES")
    enable_asan = _switch("TRITON_ENABLE_ASAN")
    front_end_debugging = _switch("TRITON_FRONT_END_DEBUGGING")
    instrumentation_mode = _Setting("TRITON_INSTRUMENTATION_MODE", default="")
    store_binary_only = _switch("TRITON_STORE_BINARY_ONLY")
    use_ir_loc = _Setting("USE_IR_LOC")


def _folder(variable: str, name: str) -> _Setting:
    return _Setting(variable, default=lambda: cache.get_triton_dir(name))


class cache_knobs(base_knobs):
    home_dir = _Setting("TRITON_HOME", default=lambda: os.path.expanduser("~"))
    dir = _folder("TRITON_CACHE_DIR", "cache")
    dump_dir = _folder("TRITON_DUMP_DIR", "dump")
    override_dir = _folder("TRITON_OVERRIDE_DIR", "override")
    manager_class = _Setting("TRITON_CACHE_MANAGER", _class_named)
    remote_manager_class = _Setting("TRITON_REMOTE_CACHE_BACKEND", _class_named)

    def get_triton_dir(self, dirname: str) -> str:
        return os.path.join(self.home_dir, ".triton", dirname)


class nvidia_knobs(base_knobs):
    ptxas_options = _Setting("PTXAS_OPTIONS")
    disable_ptxas_opt = _switch("DISABLE_PTXAS_OPT")
    dump_nvptx = _switch("NVPTX_ENABLE_DUMP")
    dump_ptxas_log = _switch("TRITON_DUMP_PTXAS_LOG")
    libcuda_path = _Setting("TRITON_LIBCUDA_PATH")
    libdevice_path = _Setting("TRITON_LIBDEVICE_PATH")
    mock_ptx_version = _Setting("TRITON_MOCK_PTX_VERSION")


autotuning = autotuning_knobs()
cache = cache_knobs()
compilation = compilation_knobs()
language = language_knobs()
nvidia = nvidia_knobs()
runtime = runtime_knobs()
amd, build, proton, redis = (base_knobs() for _ in range(4))


def refresh_knobs() -> None:
    """Nothing is left to do: each setting reads the environment whenever it is asked."""


__getattr__ = other_names(__name__)
