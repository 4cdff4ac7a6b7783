"""Which kernels a library defines, and which of them are launched and run.

A kernel is a `@jit` function that no other one calls, or that is launched. It is named by its file
and its name. One that a library generates counts for the functions that it was generated from.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import triton
from triton import knobs


def defined_kernels(root: Path, elsewhere: str) -> list[str]:
    """`elsewhere` matches the files that are for other vendors' devices."""
    functions, called, indexed = [], set(), set()
    for file in sorted(root.rglob("*.py")):
        path = str(file.relative_to(root))
        if re.search(elsewhere, path) or "triton.jit" not in (source := file.read_text()):
            continue
        indexed |= {f"{path}:{name}" for name in re.findall(r"(\w+)\[", source)}
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.FunctionDef):
                if any("triton.jit" in ast.unparse(above) for above in node.decorator_list):
                    functions.append((path, node.name))
                    called |= {n.id for n in ast.walk(node) if isinstance(n, ast.Name)}
                    called |= {n.attr for n in ast.walk(node) if isinstance(n, ast.Attribute)}
    kernels = {
        f"{p}:{name}" for p, name in functions if name not in called or f"{p}:{name}" in indexed
    }
    return sorted(kernels)


class Census:
    """Make it before the library is imported. `tell` gets "launched" or "ran", and a kernel."""

    def __init__(
        self, root: Path, tell: Callable[[str, str], None], wait: Callable[[], None]
    ) -> None:
        self.defined: list[str] = []
        self._root, self._tell, self._wait = root, tell, wait
        self._told: set[tuple[str, str]] = set()
        self._pending: list[str] = []
        initialize = triton.JITFunction.__init__

        def watched(kernel: Any, *args: Any, **kwargs: Any) -> None:
            initialize(kernel, *args, **kwargs)
            kernel.add_pre_run_hook(lambda *_, **__: self._before(kernel.fn))

        watched.__wrapped__ = initialize  # type: ignore[attr-defined]
        triton.JITFunction.__init__ = watched
        knobs.runtime.launch_exit_hook.add(self._after)

    def _names_of(self, function: Any) -> list[str]:
        file = Path(function.__code__.co_filename)
        if file.is_relative_to(self._root):
            name = f"{file.relative_to(self._root)}:{function.__code__.co_name}"
            return [name] if name in self.defined else []
        used = {*function.__code__.co_names} & function.__globals__.keys()
        sources = [name for name in self.defined if name.partition(":")[2] in used]
        return sources if len(sources) == 1 else []

    def _note(self, step: str, names: list[str]) -> None:
        for name in names:
            if (step, name) not in self._told:
                self._told.add((step, name))
                self._tell(step, name)

    def _before(self, function: Any) -> None:
        self._pending = self._names_of(function)
        self._note("launched", self._pending)

    def _after(self, facts: object) -> None:
        names, self._pending = self._pending, []
        if any(("ran", name) not in self._told for name in names):
            self._wait()  # A fault is raised here.
            self._note("ran", names)

    def forget_launch(self) -> None:
        """For one that has failed, so that it doesn't get the credit for the next."""
        self._pending = []
