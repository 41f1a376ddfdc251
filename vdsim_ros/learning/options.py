"""The options of an environment, as docs/learning.md describes them."""

import math
from collections.abc import Callable, Mapping, Sequence
from numbers import Real
from typing import Any

import attr
import numpy as np

from vdsim_ros.core.errors import InputError, suggest
from vdsim_ros.scenario.loading import Overrides


@attr.define(kw_only=True)
class EnvOptions:
    overrides: Overrides = ()
    actions: Sequence[str] | Mapping[str, Any] | None = None
    observations: Sequence[str] | None = None
    reward: Callable[[Any], Any] | None = None
    randomize: Mapping[str, Any] = attr.Factory(dict)
    random_start: bool = False
    step_s: float | None = None


def _are_names(given: Any, kinds: Any) -> bool:
    """A set is never among the `kinds`, because its order differs from one process to the next."""
    return isinstance(given, kinds) and all(isinstance(name, str) for name in given)


_REQUIREMENTS: dict[str, tuple[Callable[[Any], bool], str]] = {
    "overrides": (
        lambda given: _are_names(given, list | tuple | Mapping),
        "a mapping, such as {'world.mu': 0.8}",
    ),
    "actions": (
        lambda given: _are_names(given, list | tuple | Mapping) and len(set(given)) == len(given),
        "a list of different names, such as ['steer', 'speed'], or a mapping",
    ),
    "observations": (
        lambda given: _are_names(given, list | tuple) and 0 < len(set(given)) == len(given),
        "a list of different names, such as ['scan', 'vx']",
    ),
    "reward": (callable, "a function"),
    "randomize": (
        lambda given: _are_names(given, Mapping),
        "a mapping, such as {'world.mu': (0.6, 1.1)}",
    ),
    "random_start": (lambda given: isinstance(given, bool | np.bool_), "True or False"),
    "step_s": (lambda given: is_number(given) and 0 < given <= 60, "above 0 and at most 60"),
}


def checked_options(given: Mapping[str, Any]) -> EnvOptions:
    """An option that is None keeps its default."""
    for key, value in given.items():
        if key not in _REQUIREMENTS:
            raise TypeError(f"an environment has no option '{key}'; {suggest(key, _REQUIREMENTS)}")
        is_met, requirement = _REQUIREMENTS[key]
        if value is not None and not is_met(value):
            raise InputError(f"{key} must be {requirement}, got {value!r}")
    return EnvOptions(**{key: value for key, value in given.items() if value is not None})


def is_number(given: Any) -> bool:
    return isinstance(given, Real) and not isinstance(given, bool)


def is_range(given: Any) -> bool:
    """Whether it is two finite numbers in rising order."""
    if not (isinstance(given, list | tuple) and len(given) == 2):
        return False
    low, high = given
    return all(is_number(end) and math.isfinite(end) for end in given) and low < high
