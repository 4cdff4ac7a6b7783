"""A JIT compiler for kernels in the Triton language. The whole port is:

import nereid as triton
import nereid.language as tl
"""

from . import _core, _pytorch, compiler, language, runtime, testing
from ._absent import other_names
from ._core import counters, is_reproducible
from ._frameworks import synchronize
from ._replace import replace_triton
from ._settings import configure_cache, load_pack, set_logger, set_reproducible, set_thread_limit
from .errors import (
    ArgumentError,
    CompilationError,
    DeviceAssertionError,
    DeviceError,
    Error,
    FileError,
    InternalError,
    InvalidValueError,
    OutOfRangeError,
    OutOfResources,
    TritonError,
)
from .language._host import cdiv, next_power_of_2
from .runtime import (
    Config,
    JITFunction,
    KernelInterface,
    TensorWrapper,
    autotune,
    constexpr_function,
    heuristics,
    reinterpret,
)
from .runtime.jit import jit

__version__: str = _core.version

__getattr__ = other_names(
    __name__,
    {
        "InterpreterError": ".runtime:InterpreterError",
        "MockTensor": ".runtime:MockTensor",
        "backends": ".backends",
        "compile": ".compiler:compile",
        "knobs": ".knobs",
    },
)


def set_allocator(allocator: object) -> None:
    """Accepted, and never called: tensor descriptors need no memory here."""
    from . import _installed

    _installed.set_allocator(allocator)  # Gluon's kernels may need it.


_pytorch.trace_as(set_allocator, lambda allocator: None)
_pytorch.attach()


def must_use_result(x: object, s: object = True) -> object:
    """A decorator, alone or with a message. Nereid doesn't complain of results that go unused."""
    return must_use_result if isinstance(x, str) else x


__all__ = [
    "ArgumentError",
    "CompilationError",
    "Config",
    "DeviceAssertionError",
    "DeviceError",
    "Error",
    "FileError",
    "InternalError",
    "InvalidValueError",
    "JITFunction",
    "KernelInterface",
    "OutOfRangeError",
    "OutOfResources",
    "TensorWrapper",
    "TritonError",
    "autotune",
    "cdiv",
    "compiler",
    "configure_cache",
    "constexpr_function",
    "counters",
    "heuristics",
    "is_reproducible",
    "jit",
    "language",
    "load_pack",
    "next_power_of_2",
    "reinterpret",
    "replace_triton",
    "runtime",
    "set_allocator",
    "set_logger",
    "set_reproducible",
    "set_thread_limit",
    "synchronize",
    "testing",
]

# A pickle names a function by its module, so that must be one which stays.
for _function in (
    cdiv,
    configure_cache,
    load_pack,
    next_power_of_2,
    reinterpret,
    replace_triton,
    set_logger,
    set_reproducible,
    set_thread_limit,
    synchronize,
):
    _function.__module__ = __name__
