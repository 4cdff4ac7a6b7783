"""Launches each tuned kernel with its first config that can run, which takes one compilation."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any
from unittest import mock

import triton
from triton.compiler.errors import CompileTimeAssertionFailure


def _run(tuner: Any, *args: Any, **kwargs: Any) -> Any:
    named = tuner.nargs = dict(zip(tuner.arg_names, args, strict=False))
    configs = tuner.prune_configs(kwargs) if len(tuner.configs) > 1 else tuner.configs
    for config in configs:
        tuner.best_config = config
        if config.pre_hook:
            config.pre_hook(named | kwargs | config.all_kwargs())
        try:
            return tuner.fn.run(*args, **kwargs, **config.all_kwargs())
        except (triton.OutOfResources, CompileTimeAssertionFailure):
            if config is configs[-1]:
                raise


def _family(kind: type) -> Iterator[type]:
    yield kind
    for child in kind.__subclasses__():
        yield from _family(child)


@contextmanager
def first_configs() -> Iterator[None]:
    with ExitStack() as stack:
        for kind in list(_family(triton.runtime.Autotuner)):
            if kind is triton.runtime.Autotuner or "run" in vars(kind):
                stack.enter_context(mock.patch.object(kind, "run", _run))
        # Nereid would still time the mappings of a kernel that is below a library's own tuner.
        never = property(lambda _: False, lambda *_: None)
        stack.enter_context(
            mock.patch.object(triton.JITFunction, "_tunes_mappings", never, create=True)
        )
        yield
