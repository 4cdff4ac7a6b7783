"""Tells the hooks of `knobs.runtime` about kernels and launches."""

from __future__ import annotations

import json
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from .. import knobs
from .._grid import Grid
from ..compiler import CompiledKernel
from ..errors import InvalidValueError


class JitFunctionInfo(NamedTuple):
    module: str
    name: str
    jit_function: Any


def serialize_specialization_data(
    name: str, signature: Any, constants: dict[Any, Any], attrs: Any, options: Any, key: str
) -> str:
    """One compilation as JSON, for a log."""
    facts = {"name": name, "signature": signature, "options": options, "key": key}
    facts |= {"constant_keys": list(constants), "constant_vals": list(constants.values())}
    return json.dumps(facts, default=str)


def _call_jit_hook(hook: Callable[..., object], compiled: CompiledKernel, is_warmup: bool) -> Any:
    source, options = compiled.src, compiled._options
    jit = source.fn
    key = f"{source.signature}{source.constants}{compiled.mapping}"
    details = {
        **options,
        "key": key,
        "signature": source.signature,
        "constants": source.constants,
        "configs": [source.attrs],
        "num_ctas": compiled.metadata.num_ctas,
        "is_warmup": is_warmup,
        "specialization_data": serialize_specialization_data(
            jit._fn_name, source.signature, source.constants, source.attrs, options, key
        ),
    }
    types = ", ".join(f"{name}: {kind}" for name, kind in source.signature.items())
    return hook(
        key=key,
        repr=f"{jit.__qualname__}[{compiled.mapping}]({types})",
        fn=JitFunctionInfo(jit.__module__, jit.__qualname__, jit),
        compile=details,
        is_manual_warmup=is_warmup,
        already_compiled=False,
    )


def report_kernel(compiled: CompiledKernel, is_warmup: bool) -> None:
    """For code that its function hasn't had before, whether it was compiled or found on disk."""
    hooks = knobs.runtime
    if hooks.jit_cache_hook and _call_jit_hook(hooks.jit_cache_hook, compiled, is_warmup):
        raise InvalidValueError(
            f"{compiled.name}(): jit_cache_hook can't call off a compilation in Nereid. "
            "configure_cache(miss_is_error=True) forbids them"
        )
    if hooks.jit_post_compile_hook:
        _call_jit_hook(hooks.jit_post_compile_hook, compiled, is_warmup)
    for hook in hooks.kernel_load_start_hook, hooks.kernel_load_end_hook:
        if knobs._is_set(hook):
            hook(None, compiled.function, compiled.name, {}, compiled.hash)


def report_launch(
    compiled: CompiledKernel, values: dict[str, Any], grid: Grid, stream: int
) -> Callable[[], object] | None:
    """Returns what must follow the launch."""
    before, after = knobs.runtime.launch_enter_hook, knobs.runtime.launch_exit_hook
    if not any(map(knobs._is_set, (before, after))):
        return None
    args = map(values.get, compiled.src.fn.arg_names)
    facts = compiled.launch_metadata(grid(values) if callable(grid) else grid, stream, *args)
    if before is not None:
        before(facts)
    return None if after is None else partial(after, facts)
