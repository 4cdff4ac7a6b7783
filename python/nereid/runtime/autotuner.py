"""The `@autotune` and `@heuristics` decorators. The tuning itself is the C++ runtime's."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from copy import copy
from enum import Enum
from typing import Any, Generic, TypeVar, cast

from .. import _core
from .._absent import lacks, other_names
from .._grid import Grid
from .._types import dtype
from ..compiler import CompiledKernel
from ..errors import ArgumentError, CompileTimeAssertionFailure, InvalidValueError
from ..errors import OutOfResources as OutOfResources
from ._arguments import holds_descriptor
from ._captures import Captures
from ._compiling import Compiling
from ._config import Config
from ._hooks import Hooks, NewConfigs, Rules, Values, apply_rules
from ._interface import IGNORED_OPTIONS, KernelInterface
from ._patches import Patchable, has_own_run
from ._steps import Key, Steps
from .jit import JITFunction

__all__ = ["Autotuner", "Config", "Heuristics", "autotune", "heuristics"]

_T = TypeVar("_T")


def _require_kernel(fn: object, decorator: str) -> None:
    if not isinstance(fn, KernelInterface):
        raise ArgumentError(f"@{decorator} must be above @jit")


class Heuristics(Patchable):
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

    def _for_empty_grid(self, grid: Grid, args: tuple[Any, ...], kwargs: Values) -> Any:
        return self.fn._for_empty_grid(grid, args, self._with_derived(args, kwargs))


class _Overridable(Generic[_T]):
    """A property that gives way to a value that a subclass assigns."""

    def __init__(self, getter: Callable[[Any], _T]) -> None:
        self._getter, self.__doc__ = getter, getter.__doc__

    def __get__(self, instance: object, owner: object = None) -> _T:
        return cast(_T, self) if instance is None else self._getter(instance)


def _is_plain(key: object) -> bool:
    """Whether it can stay in a table. A tensor mustn't, and other objects may have no hash."""
    if isinstance(key, tuple):
        return all(map(_is_plain, key))
    return isinstance(key, int | float | str | Enum | dtype | None)


# Assigning one of these changes what the launcher must do.
_SETTINGS = {"pre_hook", "post_hook", "early_config_prune", "perf_model", "configs_top_k", "keys"}
_SETTINGS |= {"reset_to_zero", "fn", "_bench", "prune_configs"}


@lacks("check_disk_cache restore_copies")
class Autotuner(Compiling, Steps):
    """A kernel that times its configs, under several mappings each, at its first launch.

    One call of the runtime does all of that, unless the program has replaced one of the `Steps`,
    or the `run` of a kernel below.
    """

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
        warmup: int | None = None,
        rep: int | None = None,
        use_cuda_graph: bool = False,
        do_bench: object = None,
        cache_results: bool = False,
        *ignored: object,
        **ignored_too: object,
    ) -> None:
        _require_kernel(fn, "autotune")
        super().__init__(fn)
        self.arg_names, self.base_fn = self._jit.arg_names, self._jit.fn
        self.configs, self.keys = list(configs or ()) or [Config({})], list(key)
        self.reset_to_zero = list(reset_to_zero or ())
        # Trials write to memory of their own, so these need nothing more.
        self.restore_value = list(restore_value or ())
        for name in (*self.reset_to_zero, *self.restore_value):
            if name not in self.arg_names:
                raise InvalidValueError(f"{self.__name__}() has no parameter '{name}' to reset")
        below = self._below()
        if any(isinstance(kernel, Autotuner) for kernel in below):
            raise InvalidValueError(f"{self.__name__}() has more than one @autotune")
        if "threads" in self._rules() and "threads" not in self.arg_names:
            raise InvalidValueError(
                f"{self.__name__}(): a heuristic for `threads` must be above @autotune"
            )

        self.user_defined_pre_hook, self.user_defined_post_hook = bool(pre_hook), bool(post_hook)
        hooks = {"pre_hook": pre_hook, "post_hook": post_hook}
        vars(self).update({name: hook for name, hook in hooks.items() if hook})
        pruning = prune_configs_by or {}
        self.early_config_prune = pruning.get("early_config_prune")
        self.perf_model, self.configs_top_k = pruning.get("perf_model"), pruning.get("top_k", 1.0)
        self.num_warmups, self.num_reps = warmup, rep
        self.use_cuda_graph, self.cache_results = use_cuda_graph, cache_results

        self._made: list[Config] = []  # Those that `early_config_prune` has made or edited.
        self._hooks = self._hooks_for(self.configs, [])
        self._chosen: dict[Key, Config] = {}  # The runtime's choices, by Triton's keys.
        self._cache: Any = None  # The table `cache`, once the program has asked for it.
        self._untimed: Config | None = None  # Stands for `best_config` until a tuning.
        self._takes_steps = False
        if type(self).run is not Autotuner.run:
            self._jit._tune_mappings()

    def __setattr__(self, name: str, value: object) -> None:
        super().__setattr__(name, value)
        if name == "nargs":
            vars(self).pop("_round", None)
        elif name in _SETTINGS and "_launcher" in vars(self):
            self._forget_launcher()

    def _below(self) -> list[Any]:
        """The kernels from `fn` down to the `@jit` function."""
        kernels = [self.fn]
        while not isinstance(kernels[-1], JITFunction):
            kernels.append(kernels[-1].fn)
        return kernels

    def _rules(self) -> Rules:
        """Heuristics below this decorator see each config's values."""
        layers = [kernel.values for kernel in self._below() if isinstance(kernel, Heuristics)]
        return {name: rule for layer in layers for name, rule in layer.items()}

    def _hooks_for(self, given: list[Config], made: list[Config]) -> Hooks:
        pruning = {"early_config_prune": self.early_config_prune, "perf_model": self.perf_model}
        pruning = {name: function for name, function in pruning.items() if function}
        if pruning:
            pruning["top_k"] = self.configs_top_k
        hooks = vars(self).get("pre_hook"), vars(self).get("post_hook")
        return Hooks(given, made, self._rules(), pruning, *hooks)

    @property
    def cache(self) -> Any:
        """The config for each key so far. One that the program enters is used without a tuning."""
        if self._cache is None:
            self.cache = dict(self._chosen)
        return self._cache

    @cache.setter
    def cache(self, table: Any) -> None:
        self._cache, self._launch = table, self._relaunch

    def _can_launch_directly(self) -> bool:
        """It is asked for each new launcher, so it also settles `_takes_steps`."""
        steps = {"_bench": Steps._bench, "prune_configs": Steps.prune_configs}
        self._takes_steps = any(has_own_run(kernel) for kernel in self._below()) or any(
            getattr(getattr(self, name), "__func__", None) is not ours
            for name, ours in steps.items()
        )
        is_watched = self._takes_steps or self._cache is not None or self.early_config_prune
        return super()._can_launch_directly() and not is_watched

    def _relaunch(self, grid: Grid, /, *args: Any, **kwargs: Any) -> Any:
        self._current_launcher()
        key = None
        if self._cache is not None and len(self.configs) > 1 and not self._takes_steps:
            key = self._key_of(dict(zip(self.arg_names, args, strict=False)) | kwargs)
            key = key if all(isinstance(value, Hashable) for value in key) else None
        is_entered = key is not None and key in self._cache
        if self._takes_steps or (is_entered and self._cache[key] != self._chosen.get(key or ())):
            self._jit._tune_mappings()
            return self._launch_in_steps(grid, args, kwargs)

        for name in "best_config", "configs_timings":  # The steps have assigned them.
            vars(self).pop(name, None)
        compiled = super()._relaunch(grid, *args, **kwargs)
        if key is not None and not is_entered and compiled:
            self._cache[key] = self._chosen[key] = self.best_config
        return compiled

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

    def _report(self, compiled: CompiledKernel, config: int, given: Values, *rest: Any) -> Any:
        key, self._untimed = self._key_of(given), self._hooks.configs[config]
        # There is no tuning yet if the runtime has put it off, as it does in a graph's capture.
        if len(self.configs) > 1 and _is_plain(key) and (tuning := getattr(self, "tuning", None)):
            self._note_choice(key, self._untimed, tuning)
        return super()._report(compiled, config, given, *rest)

    def _note_choice(self, key: Key, config: Config, tuning: _core.TuningResult) -> None:
        from .. import knobs

        former, self._chosen[key] = self._chosen.get(key), config
        if former and self._cache is not None and key in self._cache and self._cache[key] == former:
            self._cache[key] = config
        self.bench_time = 0.0 if tuning.from_cache else tuning.milliseconds / 1e3
        if not former and self.bench_time and knobs.autotuning.print:
            print(f"Tuned {self.__name__} for {key} in {self.bench_time:.2f} s: {config}")

    def _relauncher(self, compiled: CompiledKernel) -> Any:
        """The caller passes the config's values, so only the mapping is left to choose."""
        self._jit._tune_mappings()
        return self._jit._relauncher(compiled)

    def _pruned(self, named: Values, keywords: Values) -> list[Config]:
        return self._hooks_for(self.configs, []).pruned_configs(named, keywords)

    def _time_together(
        self, configs: list[Config], args: tuple[Any, ...], kwargs: Values
    ) -> dict[Config, float]:
        if not all(isinstance(kernel, Heuristics | JITFunction) for kernel in self._below()):
            return {}  # A wrapper may change the arguments.
        keywords = dict(kwargs)
        grid, _ = keywords.pop("grid"), keywords.pop("warmup", None)
        hooks = self._hooks_for(configs, [])
        hooks.prune_by = {}
        times = dict.fromkeys(configs, float("inf"))
        try:
            tuning = self._launcher_of(hooks, Captures()).tune(grid, *args, **keywords)
        except (OutOfResources, CompileTimeAssertionFailure):
            return times
        except InvalidValueError:  # The grid may be empty. If it is more, the launch says so.
            return {}
        if tuning.why_untuned:
            return {}
        for trial in tuning.trials:
            if trial.microseconds:
                config = configs[trial.config]
                times[config] = min(times[config], trial.microseconds / 1e3)
        return times

    def _make_launcher(self) -> _core.Launcher:
        captures = Captures()
        given = captures.guards.elements(captures.guards.item(vars(self), "configs", ()))
        self._hooks = self._hooks_for(given, captures.guards.elements(self._made))
        return self._launcher_of(self._hooks, captures)

    def _launcher_of(self, hooks: Hooks, captures: Captures) -> _core.Launcher:
        configs = hooks.configs
        untuned = self._jit._read(captures)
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
        values = [config.all_kwargs() for config in configs]
        return self._launcher_for(kernel, captures, hooks if hooks.are_needed() else None, values)

    def warmup(self, *args: Any, grid: Grid, **kwargs: Any) -> Any:
        """Compiles each config that pruning leaves, and returns the list of them."""
        named = dict(zip(self.arg_names, args, strict=False))
        has_descriptors = holds_descriptor((*args, *kwargs.values()))

        def warm_up(config: Config) -> Any:
            if config.pre_hook and has_descriptors:  # It may set their block shapes.
                config.pre_hook(named | kwargs | config.all_kwargs())
            return self.fn.warmup(*args, grid=grid, **kwargs, **config.all_kwargs())

        return [warm_up(config) for config in self._pruned(named, kwargs)]

    def _for_empty_grid(self, grid: Grid, args: tuple[Any, ...], kwargs: Values) -> Any:
        self._untimed = self._pruned(dict(zip(self.arg_names, args, strict=False)), kwargs)[0]
        return self.fn._for_empty_grid(grid, args, kwargs | self._untimed.all_kwargs())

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
        if self._untimed and not hasattr(self, "tuning"):
            return self._untimed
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
    options = reset_to_zero, restore_value, pre_hook, post_hook, prune_configs_by
    ignored = warmup, rep, use_cuda_graph, do_bench, cache_results
    return lambda fn: Autotuner(fn, None, configs, key, *options, *ignored)


def heuristics(values: Rules) -> Callable[[KernelInterface], Heuristics]:
    """Computes arguments at each launch. Each function gets the others, by name."""
    return lambda fn: Heuristics(fn, None, values)


__getattr__ = other_names(__name__)
