"""Folders of files by key, which programs use for data of their own. Nereid's cache isn't here."""

from __future__ import annotations

import json
import os
import tempfile
from pathlib import Path

from .. import _core, knobs
from .._absent import other_names


class CacheManager:
    """The base of a class that `knobs.cache.manager_class` may name."""

    def __init__(self, key: str) -> None:
        self.key = key


class FileCacheManager(CacheManager):
    """The folder `key` within `knobs.cache.dir`."""

    def __init__(self, key: str, override: bool = False, dump: bool = False) -> None:
        super().__init__(key)
        folders = knobs.cache
        root = folders.dump_dir if dump else folders.override_dir if override else folders.dir
        self.cache_dir = os.path.join(root, key)
        self.lock_path = self._make_path("lock")
        os.makedirs(self.cache_dir, exist_ok=True)

    def _make_path(self, filename: str) -> str:
        return os.path.join(self.cache_dir, filename)

    def has_file(self, filename: str) -> bool:
        return os.path.exists(self._make_path(filename))

    def get_file(self, filename: str) -> str | None:
        return self._make_path(filename) if self.has_file(filename) else None

    def put(self, data: object, filename: str, binary: bool = True) -> str:
        """Writes bytes, or else the text of `data`. Readers see all of the file or none of it."""
        with tempfile.TemporaryDirectory(dir=self.cache_dir) as scratch:
            draft = Path(scratch, "draft")
            draft.write_bytes(data if isinstance(data, bytes) else str(data).encode())
            return str(draft.replace(self._make_path(filename)))

    def put_group(self, filename: str, group: dict[str, str]) -> str:
        """Saves a table from names to paths."""
        return self.put(json.dumps(group), f"{filename}.group")

    def get_group(self, filename: str) -> dict[str, str] | None:
        """The table, without the files that have gone since."""
        saved = self.get_file(f"{filename}.group")
        if saved is None:
            return None
        group = json.loads(Path(saved).read_text())
        return {name: path for name, path in group.items() if os.path.exists(path)}


def get_cache_manager(key: str) -> CacheManager:
    manager: CacheManager = (knobs.cache.manager_class or FileCacheManager)(key)
    return manager


def triton_key() -> str:
    """Names the compiler, so that no key of a program's is shared with the real Triton."""
    return f"nereid-{_core.version}"


__getattr__ = other_names(__name__)
