"""A user's own stage at the end of a channel: any object with `step(u, dt)`."""

import math
from typing import Any

from vdsim_ros.core.errors import RunError, under_key
from vdsim_ros.core.plugins import create


class UserStage:
    """A private copy of the user's object, so that no two vehicles share its state."""

    def __init__(self, channel: str, prototype: Any) -> None:
        self._channel = channel
        with under_key("user"):
            self._stage = create(prototype, ["step(u, dt)"])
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
