"""Simulated shots. They fly by Runge-Kutta on the game's equation, v' = a - k v.

This shares nothing with the solver's closed form, so a hit is evidence that the solver is right.
"""

import math
from typing import Any

from vdsim_ros.core.geometry import ZERO, Vec3, add, clamp
from vdsim_ros.core.values import Z
from vdsim_ros.turret.guns import Gun

_LONGEST_STEP = 0.01  # s


class Shot:
    """`miss` is its closest approach to the target so far, and `nearest` where that was."""

    def __init__(self, gun: Gun, position: Vec3, velocity: Vec3, wind: Vec3, target: Vec3) -> None:
        self._gun, self._push = gun, gun.push(wind)
        self.position, self.velocity, self.age = position, velocity, 0.0
        self._target = target
        self.miss, self.nearest, self.time_of_flight = math.dist(position, target), position, 0.0
        self.over = False

    def get_state(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_gun"}

    @classmethod
    def from_state(cls, gun: Gun, state: dict[str, Any]) -> "Shot":
        shot = cls(gun, ZERO, ZERO, ZERO, ZERO)
        vars(shot).update({k: tuple(v) if isinstance(v, list) else v for k, v in state.items()})
        return shot

    def fly(self, dt: float, target: Vec3) -> None:
        """Advance by `dt`, at the end of which the target is at `target`."""
        start, steps = self._target, math.ceil(dt / _LONGEST_STEP - 1e-9)
        moved = add(target, start, -1.0)
        for index in range(1, steps + 1):
            if not self.over:
                self._step(dt / steps, add(start, moved, index / steps))

    def _step(self, dt: float, target: Vec3) -> None:
        before, was = self.position, add(self.position, self._target, -1.0)
        drag, push, v1 = -self._gun.drag, self._push, self.velocity
        a1 = add(push, v1, drag)
        a2 = add(push, v2 := add(v1, a1, dt / 2), drag)
        a3 = add(push, v3 := add(v1, a2, dt / 2), drag)
        a4 = add(push, v4 := add(v1, a3, dt), drag)
        self.position = add(before, add(add(v1, v4), add(v2, v3), 2.0), dt / 6)
        self.velocity = add(v1, add(add(a1, a4), add(a2, a3), 2.0), dt / 6)
        self._target = target

        offset = add(self.position, target, -1.0)
        sweep = add(offset, was, -1.0)
        size = sum(part * part for part in sweep)
        along = -sum(a * b for a, b in zip(was, sweep, strict=True)) / size if size else 0.0
        share = clamp(along, 0.0, min(1.0, (self._gun.lifetime - self.age) / dt))
        if (miss := math.hypot(*add(was, sweep, share))) < self.miss:
            self.miss, self.time_of_flight = miss, self.age + share * dt
            self.nearest = add(before, add(self.position, before, -1.0), share)
        self.age += dt
        past = along < 0 and (offset[Z] < 0 > self.velocity[Z] or self.miss < 1.0)
        self.over = past or self.age >= self._gun.lifetime
