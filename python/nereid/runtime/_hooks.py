"""The user's Python code that takes part in a tuned launch. The extension calls these methods."""

from __future__ import annotations

from collections.abc import Callable
from copy import copy
from typing import Any

from .. import _core
from ..errors import ArgumentError
from ._config import Config
from .errors import AutotunerError

Values = dict[str, Any]
Rules = dict[str, Callable[[Values], Any]]


def apply_rules(rules: Rules, values: Values) -> Values:
    """Runs heuristics in order, each seeing the results before it, and returns their results."""
    for name, rule in rules.items():
        values[name] = rule(values)
    return {name: values[name] for name in rules}


class NewConfigs(Exception):
    """Pruning has made configs that the launcher doesn't have, so the launch must start again."""

    def __init__(self, configs: list[Config]) -> None:
        self.configs = configs


class Hooks:
    """`configs` are the user's, followed by those that earlier pruning has `made`."""

    def __init__(
        self,
        given: list[Config],
        made: list[Config],
        rules: Rules,
        prune_by: dict[str, Any],
        pre_hook: Callable[..., object] | None,
        post_hook: Callable[..., object] | None,
    ) -> None:
        self.given, self.configs = given, given + made
        self.rules, self.prune_by = rules, prune_by
        self.pre_hook, self.post_hook = pre_hook, post_hook

    def are_needed(self) -> bool:
        hooks = (self.pre_hook, self.post_hook, *(config.pre_hook for config in self.configs))
        return bool(self.rules or self.prune_by or any(hooks))

    def derive(self, values: Values) -> Values:
        return apply_rules(self.rules, values)

    def pruned_configs(self, named: Values, keywords: Values) -> list[Config]:
        configs = self.given
        if prune_early := self.prune_by.get("early_config_prune"):
            # It gets copies, so that a config which it edits is a new one.
            configs = list(prune_early([copy(c) for c in configs], named, **keywords) or ())
        # A model ranks by the sizes, and a reproducible launch takes the first config.
        if (model := self.prune_by.get("perf_model")) and not _core.is_reproducible():
            keep = self.prune_by.get("top_k", 1.0)
            if isinstance(keep, float) and keep <= 1:
                keep = max(int(len(self.given) * keep), 1)
            if not isinstance(keep, int):
                raise ArgumentError(f"top_k must be an int, or a float up to 1.0, not {keep!r}")
            configs = sorted(configs, key=lambda c: model(**named, **keywords, **c.all_kwargs()))
            configs = configs[:keep]
        if not configs:
            raise AutotunerError("prune_configs_by left no config")
        return configs

    def prune(self, given: Values, positional_count: int) -> list[int]:
        items = list(given.items())
        kept = self.pruned_configs(dict(items[:positional_count]), dict(items[positional_count:]))
        if new := [config for config in kept if config not in self.configs]:
            raise NewConfigs(new)
        return [index for index, config in enumerate(self.configs) if config in kept]

    def before_trial(self, values: Values) -> None:
        if self.pre_hook:
            self.pre_hook(values)

    def after_trial(self, values: Values) -> None:
        if self.post_hook:
            self.post_hook(values, exception=None)

    def after_tuning(self, values: Values) -> None:
        if self.pre_hook:
            self.pre_hook(values, reset_only=True)

    def before_launch(self, config: int, values: Values) -> bool:
        """Returns whether the config has a hook."""
        if hook := self.configs[config].pre_hook:
            hook(values)
        return bool(hook)
