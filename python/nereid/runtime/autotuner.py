"""The `@autotune` and `@heuristics` decorators. The tuning itself is the C++ runtime's."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from copy import copy
from enum import Enum
from typing import Any, Generic, TypeVar, cast

from .. import _core
from ..compiler import Grid
from ..errors import ArgumentError, InvalidValueError, OutOfResources
from ..testing import do_bench
from ._arguments import holds_descriptor
from ._captures import Captures
from ._config import Config
from ._hooks import Hooks, NewConfigs, Rules, Values, apply_rules
from ._interface import IGNORED_OPTIONS, KernelInterface, LaunchedInterface
from .jit import JITFunction

__all__ = ["Autotuner", "Config", "Heuristics", "autotune", "heuristics"]

_T = TypeVar("_T")


def _require_kernel(fn: object, decorator: str) -> None:
    if not isinstance(fn, KernelInterface):
        raise ArgumentError(f"@{decorator} must be above @jit")


class Heuristics(KernelInterface):
    """A kernel some of whose arguments follow from the others."""

    def __init__(self, fn: KernelInterface, arg_names: object, values: Rules) -> None:
        _require_kernel(fn, "heuristics")
        super().__init__(fn)
        self.values, self.arg_names = values, self._jit.arg_names
        self._launch = self._derive_and_launch

    def _with_derived(self, args: tuple[Any, ...], kwargs: Values) -> Values:
        named = self._jit._defaults | dict(zip(self.arg_names, args, strict=False)) | kwargs
        return kwargs | apply_rules(self.values, named)

    def _derive_and_launch(self, grid: Grid, /, *args: Any, **kwargs: Any) -> Any:
        return self.fn[grid](*args, **self._with_derived(args, kwargs))

    def warmup(self, *args: Any, grid: Grid, **kwargs: Any) -> Any:
        return self.fn.warmup(*args, grid=grid, **self._with_derived(args, kwargs))


class _Overridable(Generic[_T]):
    """A property that gives way to a value that a subclass assigns."""

    def __init__(self, getter: Callable[[Any], _T]) -> None:
        self._getter, self.__doc__ = getter, getter.__doc__

    def __get__(self, instance: object, owner: object = None) -> _T:
        return cast(_T, self) if instance is None else self._getter(instance)


class Autotuner(LaunchedInterface):
    """A kernel that times its configs, under several mappings each, at its first launch."""

    def __init__(
        self,
        fn: KernelInterface,
        arg_names: object,
        configs: Iterable[Config],
        key: Iterable[str],
        reset_to_zero: Iterable[str] | None = None,
        restore_value: Iterable[str] | None = None,
        pre_hook: Callable[..., object] | None = None,
        post_hook: Callable[..., object] | None = None,
        prune_configs_by: dict[str, Any] | None = None,
        *ignored: object,
        **ignored_too: object,
    ) -> None:
        _require_kernel(fn, "autotune")
        super().__init__(fn)
        self.arg_names, self.base_fn = self._jit.arg_names, self._jit._source.fn
        self.configs, self.keys = list(configs or ()) or [Config({})], list(key)
        self.reset_to_zero = list(reset_to_zero or ())
        # Trials write to memory of their own, so these need nothing more.
        self.restore_value = list(restore_value or ())
        for name in (*self.reset_to_zero, *self.restore_value):
            if name not in self.arg_names:
                raise InvalidValueError(f"{self.__name__}() has no parameter '{name}' to reset")

        # Heuristics below this decorator see each config's values.
        rules: Rules = {}
        while isinstance(fn, Heuristics):
            rules |= fn.values
            fn = fn.fn
        if not isinstance(fn, JITFunction):
            raise InvalidValueError(f"{self.__name__}() has more than one @autotune")
        self._untuned = fn
        if "threads" in rules and "threads" not in self.arg_names:
            raise InvalidValueError(
                f"{self.__name__}(): a heuristic for `threads` must be above @autotune"
            )
        self._hook_options = rules, prune_configs_by or {}, pre_hook, post_hook
        self._made: list[Config] = []
        self.user_defined_pre_hook, self.user_defined_post_hook = bool(pre_hook), bool(post_hook)
        self.early_config_prune = (prune_configs_by or {}).get("early_config_prune")
        self.cache: dict[tuple[Any, ...], Config] = {}
        self._hooks = Hooks(self.configs, [], *self._hook_options)

    def _can_launch_directly(self) -> bool:
        return super()._can_launch_directly() and "early_config_prune" not in self._hooks.prune_by

    def _run(self, grid: Grid, args: tuple[Any, ...], kwargs: Values) -> Any:
        try:
            return super()._run(grid, args, kwargs)
        except NewConfigs as new:
            with self._lock:
                self._made += [c for c in dict.fromkeys(new.configs) if c not in self._made]
        try:
            return super()._run(grid, args, kwargs)
        except NewConfigs:
            raise InvalidValueError(
                f"{self.__name__}(): early_config_prune made other configs for the same arguments"
            ) from None

    def _make_launcher(self) -> _core.Launcher:
        captures = Captures()
        given = captures.guards.elements(captures.guards.item(vars(self), "configs", ()))
        self._hooks = Hooks(given, captures.guards.elements(self._made), *self._hook_options)
        configs = self._hooks.configs

        untuned = self._untuned._read(captures)
        run_time = {name for i, name in enumerate(self.arg_names) if not untuned.is_constexpr(i)}

        def constant(name: str, value: object) -> _core.Constant:
            # Only a constexpr remembers its enum.
            if name in run_time and isinstance(value, Enum):
                value = value.value
            return captures.constant(value)

        def constants(config: Config) -> dict[str, _core.Constant]:
            return {
                name: constant(name, value)
                for name, value in config.all_kwargs().items()
                if name in self.arg_names or name not in _core.obeyed_options + IGNORED_OPTIONS
            }

        kernel = untuned.with_autotune(
            [
                (constants(config), config.num_warps or 0, config.num_stages or 0)
                for config in configs
            ],
            [name for name in self.keys if name in self.arg_names],  # Triton ignores others.
            self.reset_to_zero,
        )
        hooks = self._hooks if self._hooks.are_needed() else None
        values = [config.all_kwargs() for config in configs]
        return _core.Launcher(
            kernel, captures.guards, self, hooks, self._jit._defaults, values, IGNORED_OPTIONS
        )

    def warmup(self, *args: Any, grid: Grid, **kwargs: Any) -> Any:
        """Compiles each config that pruning leaves, and returns the list of them."""
        self._current_launcher()  # It reads `configs` again.
        named = dict(zip(self.arg_names, args, strict=False))
        has_descriptors = holds_descriptor((*args, *kwargs.values()))

        def warm_up(config: Config) -> Any:
            if config.pre_hook and has_descriptors:  # It may set their block shapes.
                config.pre_hook(named | kwargs | config.all_kwargs())
            return self.fn.warmup(*args, grid=grid, **kwargs, **config.all_kwargs())

        return [warm_up(config) for config in self._hooks.pruned_configs(named, kwargs)]

    @property
    def tuning(self) -> _core.TuningResult:
        """The trials behind the latest launch, each with its mapping, registers and time."""
        result = self._launcher.kernel.last_tuning() if self._launcher else None
        if result is None:
            raise AttributeError(f"{self.__name__}() hasn't been tuned: launch it first")
        return result

    @_Overridable
    def best_config(self) -> Config:
        """The one of `configs` that the latest launch used. `tuning` has its mapping."""
        tuning = self.tuning
        return self._hooks.configs[tuning.trials[tuning.best].config]

    @_Overridable
    def configs_timings(self) -> dict[Config, list[float]]:
        """The milliseconds of each trial, thrice, since Triton has three quantiles here.

        A config stands for its fastest trial, and a copy with `mapping` set for each further one.
        """
        tuning = self.tuning
        trials = tuning.trials
        best = trials.pop(tuning.best)
        timings: dict[Config, list[float]] = {}
        for trial in [best, *sorted(trials, key=lambda t: t.microseconds or float("inf"))]:
            config = self._hooks.configs[trial.config]
            if config in timings:
                config = copy(config)
                config.mapping, config.num_warps = trial.mapping, max(trial.threads // 32, 1)
            timings[config] = [trial.microseconds / 1e3 or float("inf")] * 3
        return timings

    # The parts of Triton's tuner from which a subclass builds a `run` of its own. It sets `nargs`
    # to the positional arguments by name. The runtime's tuner isn't involved, so as in Triton only
    # `restore_value` is restored.

    nargs: Values

    def prune_configs(self, kwargs: Values) -> list[Config]:
        return self._hooks.pruned_configs(self.nargs, kwargs)

    def pre_hook(self, values: Values, reset_only: bool = False) -> None:
        for name in self.reset_to_zero:
            values[name].zero_()
        (self._hooks.after_tuning if reset_only else self._hooks.before_trial)(values)

    def _bench(self, *args: Any, config: Config, **kwargs: Any) -> Any:
        kwargs |= config.all_kwargs()
        values = self.nargs | kwargs
        saved = {name: values[name].clone() for name in self.restore_value}

        def trial() -> None:
            if config.pre_hook:
                config.pre_hook(values)
            self.pre_hook(values)
            try:
                self.fn.run(*args, **kwargs)
            finally:
                for name, original in saved.items():
                    values[name].copy_(original)
            self._hooks.after_trial(values)

        try:
            return do_bench(trial, warmup=1, rep=10, quantiles=(0.5, 0.2, 0.8))
        except OutOfResources:
            return [float("inf")] * 3


def autotune(
    configs: Iterable[Config],
    key: Iterable[str],
    prune_configs_by: dict[str, Any] | None = None,
    reset_to_zero: Iterable[str] | None = None,
    restore_value: Iterable[str] | None = None,
    pre_hook: Callable[..., object] | None = None,
    post_hook: Callable[..., object] | None = None,
    warmup: int | None = None,
    rep: int | None = None,
    use_cuda_graph: bool = False,
    do_bench: object = None,
    cache_results: bool = False,
) -> Callable[[KernelInterface], Autotuner]:
    """Times `configs` and the compiler's own mappings, for each value of the arguments in `key`.

    Trials don't write to the tensors, and the choice is kept on disk. `pre_hook` and
    `post_hook` surround each trial. The options from `warmup` on are Triton's, and are ignored.
    """
    return lambda fn: Autotuner(
        fn, None, configs, key, reset_to_zero, restore_value, pre_hook, post_hook, prune_configs_by
    )


def heuristics(values: Rules) -> Callable[[KernelInterface], Heuristics]:
    """Computes arguments at each launch. Each function gets the others, by name."""
    return lambda fn: Heuristics(fn, None, values)
