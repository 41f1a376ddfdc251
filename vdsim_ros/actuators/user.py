"""A user's own stage at the end of a channel: any object with `step(u, dt)`."""

import copy
import importlib
import math
from collections.abc import Mapping
from typing import Any

from vdsim_ros.core.errors import RunError, SettingError


def check_reference(spec: Any) -> None:
    """Check the form `{class: "module:Name", args: {}}` without running any of its code."""
    if not (
        isinstance(spec, Mapping)
        and set(spec) <= {"class", "args"}
        and all(str(spec.get("class", "")).partition(":"))
        and isinstance(spec.get("args") or {}, Mapping)
    ):
        raise SettingError("user", 'must have the form {class: "module:Name", args: {}}', spec)


class UserStage:
    """A private copy of the user's object, so that no two vehicles share its state."""

    def __init__(self, channel: str, prototype: Any) -> None:
        self._channel = channel
        self._stage = _create(prototype) if isinstance(prototype, Mapping) else prototype
        if not callable(getattr(self._stage, "step", None)):
            raise TypeError(f"the user stage of {channel} needs a method step(u, dt)")
        self._stage = copy.deepcopy(self._stage)
        if hasattr(self._stage, "reset"):
            self._stage.reset()

    def step(self, value: float, dt: float) -> float:
        output = self._stage.step(value, dt)
        try:
            if math.isfinite(output):
                return float(output)
        except TypeError:
            pass
        raise RunError(
            f"the user stage of {self._channel} must return a finite number, got {output!r}"
        )

    def get_state(self) -> list[float]:
        state = self._stage.get_state() if hasattr(self._stage, "get_state") else []
        return [float(value) for value in state]

    def set_state(self, state: list[float]) -> None:
        if hasattr(self._stage, "set_state"):
            self._stage.set_state(list(state))


def _create(spec: Mapping[str, Any]) -> Any:
    check_reference(spec)
    module, _, name = spec["class"].partition(":")
    try:
        stage = getattr(importlib.import_module(module), name)(**(spec.get("args") or {}))
    except Exception as error:  # the user's code may raise anything
        problem = f"cannot be created: {type(error).__name__}: {error}"
        raise SettingError("user.class", problem, spec["class"]) from error
    if not callable(getattr(stage, "step", None)):
        raise SettingError("user.class", "needs a method step(u, dt)", spec["class"])
    return stage
