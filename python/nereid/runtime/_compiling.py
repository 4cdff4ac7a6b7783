"""What a plain kernel and a tuned one do around their C++ launchers."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from .. import _core
from .._grid import Grid
from ..compiler import CompiledKernel
from ._captures import Captures
from ._interface import IGNORED_OPTIONS, LaunchedInterface
from ._patches import Patchable, launched


class Compiling(Patchable, LaunchedInterface):
    _jit: Any

    def _launcher_for(
        self, kernel: _core.Kernel, captures: Captures, hooks: object, configs: list[dict[str, Any]]
    ) -> _core.Launcher:
        from .. import knobs

        _ = knobs.compilation.override  # Raises if its variable is set.
        launcher = _core.Launcher(
            kernel, captures.guards, self, hooks, self._jit._defaults, configs, IGNORED_OPTIONS
        )
        flags = (knobs.nvidia.ptxas_options or "").replace("=", " ")
        launcher.fuses = bool(knobs.language.default_fp_fusion) and "fmad false" not in flags
        launched.add(self)
        return launcher

    def _forget_launcher(self) -> None:
        with self._lock:
            self._launcher, self._launch = None, self._relaunch

    def _report(
        self,
        compiled: CompiledKernel,
        config: int,
        given: dict[str, Any],
        values: dict[str, Any],
        grid: Grid,
        stream: int | None,
    ) -> Callable[[], object] | None:
        """The extension calls this before a launch that is the first of its kind, and before every
        one while there are launch hooks. A warm-up has no stream. The result follows the launch.
        """
        from . import _reports, _signatures

        jit = self._jit
        if compiled._identity not in jit._sources:
            jit._sources[compiled._identity] = _signatures.source_of(jit, values)
            _reports.report_kernel(compiled, is_warmup=stream is None)
        return None if stream is None else _reports.report_launch(compiled, values, grid, stream)
