"""What a service sets once, at its start."""

from __future__ import annotations

import atexit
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


def set_logger(logger: Logger | None) -> None:
    """Sends warnings, and notes on compilations and tunings, to `logger`. None undoes that."""
    if logger is None:
        return _core.route_log(None)

    def log(is_warning: bool, message: bytes) -> None:
        (logger.warning if is_warning else logger.info)(message.decode(errors="replace"))

    _core.route_log(log)
    # Threads that outlive the interpreter mustn't call into it.
    atexit.register(_core.route_log, None)
