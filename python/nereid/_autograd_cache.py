"""Keeps AOTAutograd's cache on disk right.

Its key is Dynamo's graph, which doesn't show the launches inside a `triton_op`. So an entry that
has such a launch isn't saved. And each key gets a suffix, so that no entry is found which a process
saved whose kernels were Triton's.
"""

from types import ModuleType
from typing import Any

_latest_key = ""
_unsaved: set[str] = set()


def note_hidden_launch() -> None:
    _unsaved.add(_latest_key)


def guard(module: ModuleType) -> None:
    cache = vars(module).get("AOTAutogradCache")
    if cache is None or not hasattr(cache, "save"):
        return
    make_key, save = module.autograd_cache_key, cache.save

    def make_own_key(*args: Any, **kwargs: Any) -> tuple[str, Any]:
        global _latest_key
        key, details = make_key(*args, **kwargs)
        _latest_key = f"{key}nereid"
        return _latest_key, details

    def save_if_complete(key: str, *args: Any, **kwargs: Any) -> None:
        if key not in _unsaved:
            save(key, *args, **kwargs)

    vars(module)["autograd_cache_key"] = make_own_key
    cache.save = staticmethod(save_if_complete)
