"""What a service sets once, at its start."""

from __future__ import annotations

import atexit
import operator
import os
from typing import TYPE_CHECKING

from . import _core
from .errors import InvalidValueError

if TYPE_CHECKING:
    from logging import Logger


def configure_cache(
    directory: str | os.PathLike[str] | None = None,
    *,
    max_bytes: int | None = None,
    read_only: bool | None = None,
    miss_is_error: bool | None = None,
) -> None:
    """Changes those settings of the cache on disk that are given. An empty `directory` is none.

    With `miss_is_error`, a launch raises `FileError` rather than compile or tune.
    """
    options = _core.cache_options()
    if directory is not None:
        options.directory = os.fspath(directory)
    if max_bytes is not None:
        if not 0 <= max_bytes < 2**64:
            raise InvalidValueError(f"max_bytes must be a size in bytes, not {max_bytes}")
        options.max_bytes = int(max_bytes)
    if read_only is not None:
        options.read_only = bool(read_only)
    if miss_is_error is not None:
        options.miss_is_error = bool(miss_is_error)
    _core.configure_cache(options)


def load_pack(path: str | os.PathLike[str]) -> None:
    """Lets the operators, and the kernels that were recorded, take their code from a pack."""
    _core.load_pack(os.fspath(path))


def set_thread_limit(n: int) -> None:
    """Lets Nereid start at most `n - 1` threads at a time, for all its callers. 0 is no limit."""
    if not 0 <= operator.index(n) < 2**31:
        raise InvalidValueError(f"the limit on threads is a number of them, or 0 for none, not {n}")
    _core.set_thread_limit(operator.index(n))


def set_reproducible(flag: bool) -> None:
    """If true, a row's bits depend neither on its batch nor on a tuning, in later calls."""
    _core.set_reproducible(bool(flag))


def set_logger(logger: Logger | None) -> None:
    """Sends warnings, and notes on compilations and tunings, to `logger`. None undoes that."""
    if logger is None:
        return _core.route_log(None)

    def log(is_warning: bool, message: bytes) -> None:
        (logger.warning if is_warning else logger.info)(message.decode(errors="replace"))

    _core.route_log(log)
    # Threads that outlive the interpreter mustn't call into it.
    atexit.register(_core.route_log, None)
