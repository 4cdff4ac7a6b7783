"""Triton's tuner step by step, for programs that take part in it: a table of choices by key, a
pruning, a time for each config, and a launch of the kernel below with the config's values."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, partial
from threading import RLock
from time import perf_counter
from typing import Any

from .. import _core, testing
from .._grid import Grid
from ..errors import CompileTimeAssertionFailure, OutOfResources
from ._config import Config
from ._hooks import Values

Key = tuple[Any, ...]
_NEVER = float("inf")


def _zero(tensor: Any) -> None:
    tensor.zero_() if hasattr(tensor, "zero_") else tensor.fill(0)


def _restorer(tensor: Any) -> Callable[[], object]:
    if hasattr(tensor, "clone"):
        return partial(tensor.copy_, tensor.clone())
    return partial(tensor.__setitem__, ..., tensor.copy())


class Steps:
    """The part of `Autotuner` from which a subclass builds a `run` of its own.

    That sets `nargs` to the positional arguments by name, and then calls `prune_configs`, and
    `_bench` for each config. The first `_bench` has the runtime's tuner time all of them at once,
    so they are compiled on all cores and touch none of the program's tensors.
    """

    fn: Any
    arg_names: list[str]
    configs: list[Config]
    keys: list[str]
    reset_to_zero: list[str]
    restore_value: list[str]
    cache: Any
    best_config: Any
    configs_timings: Any
    nargs: Any = None
    bench_time = 0.0
    _lock: RLock
    # What `prune_configs` has given for these `nargs`, with the times once `_bench` has asked.
    _round: tuple[list[Config], dict[Config, float] | None] = ([], None)

    def _pruned(self, named: Values, keywords: Values) -> list[Config]:
        raise NotImplementedError

    def _time_together(
        self, configs: list[Config], args: tuple[Any, ...], kwargs: Values
    ) -> dict[Config, float]:
        """Each config's milliseconds, or nothing if the runtime's tuner can't time this launch."""
        raise NotImplementedError

    def _key_of(self, values: Values) -> Key:
        """As in Triton: the values that `keys` names, and then each argument's dtype."""
        given = {name: value for name, value in values.items() if name in self.arg_names}
        dtypes = [str(value.dtype) for value in given.values() if hasattr(value, "dtype")]
        return (*(given[name] for name in self.keys if name in given), *dtypes)

    def prune_configs(self, kwargs: Values) -> list[Config]:
        configs = self._pruned(self.nargs, kwargs)
        self._round = list(configs), None
        return configs

    def pre_hook(self, values: Values, reset_only: bool = False) -> None:
        """The `pre_hook` that is passed or assigned takes this one's place."""
        for name in self.reset_to_zero:
            if values.get(name) is not None:
                _zero(values[name])

    def post_hook(self, values: Values, exception: BaseException | None) -> None:
        """Does nothing unless it is replaced: a trial itself restores `restore_value`."""

    @cached_property
    def do_bench(self) -> Callable[..., Any]:
        return partial(testing.do_bench, warmup=1, rep=10)

    def _bench(self, *args: Any, config: Config, **kwargs: Any) -> Any:
        """The config's milliseconds, thrice, since Triton has three quantiles here."""
        configs, times = self._round
        if config not in configs:
            times = self._time_together([config], args, kwargs)
        elif times is None:
            times = self._time_together(configs, args, kwargs)
            self._round = configs, times
        return [times[config]] * 3 if config in times else self._time_in_place(config, args, kwargs)

    def _time_in_place(self, config: Config, args: tuple[Any, ...], kwargs: Values) -> Any:
        """Triton's way, which runs on the program's tensors and restores only `restore_value`."""
        kwargs = kwargs | config.all_kwargs()
        values = self.nargs | kwargs
        kept = [values.get(name) for name in self.restore_value]
        restorers = [_restorer(tensor) for tensor in kept if tensor is not None]

        def trial() -> None:
            if config.pre_hook:
                config.pre_hook(values)
            self.pre_hook(values)
            try:
                self.fn.run(*args, **kwargs)
                self.post_hook(values, exception=None)
            finally:
                for restore in restorers:
                    restore()

        try:
            return self.do_bench(trial, quantiles=(0.5, 0.2, 0.8))
        except (OutOfResources, CompileTimeAssertionFailure):
            return [_NEVER] * 3

    def _choose(self, named: Values, grid: Grid, args: tuple[Any, ...], kwargs: Values) -> Config:
        start, launch = perf_counter(), kwargs | {"grid": grid, "warmup": False}
        self.nargs = named
        configs = self.prune_configs(launch)
        times = self.configs_timings = {c: self._bench(*args, config=c, **launch) for c in configs}
        config: Config = min(times, key=times.__getitem__)
        self.pre_hook(named | kwargs | config.all_kwargs(), reset_only=True)
        self.nargs, self.bench_time = None, perf_counter() - start
        return config

    def _launch_in_steps(self, grid: Grid, args: tuple[Any, ...], kwargs: Values) -> Any:
        named = dict(zip(self.arg_names, args, strict=False))
        config = self.configs[0]
        if len(self.configs) > 1 and _core.is_reproducible():
            *earlier, config = self._pruned(named, kwargs | {"grid": grid, "warmup": False})
            for some in earlier:
                with suppress(OutOfResources, CompileTimeAssertionFailure):
                    return self._launch_under(some, named, grid, args, kwargs)
        elif len(self.configs) > 1:
            key = self._key_of(named | kwargs)
            with self._lock:
                if key not in self.cache:
                    self.cache[key] = self._choose(named, grid, args, kwargs)
                config = self.cache[key]
        return self._launch_under(config, named, grid, args, kwargs)

    def _launch_under(
        self, config: Config, named: Values, grid: Grid, args: tuple[Any, ...], kwargs: Values
    ) -> Any:
        self.best_config = config
        if config.pre_hook:
            config.pre_hook(named | kwargs | config.all_kwargs())
        return self.fn.run(*args, grid=grid, warmup=False, **kwargs, **config.all_kwargs())
