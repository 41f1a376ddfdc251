"""The virtual leader: a point that moves along the route, and carries the slots with it.

Slots are laid out along the route, so a formation bends with it, and each member has a lane.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from vdsim_ros.core.geometry import clamp
from vdsim_ros.formation.route import Course
from vdsim_ros.formation.shapes import Arrangement
from vdsim_ros.formation.tracks import Body

_SPEED_GAIN = 1.5  # 1/s
_CLOSING_UP = 1.4  # the most that a slot's speed may be in a change of shape, over the formation's
_OUTER_LANE = 1.2  # the most that a lane's speed may be in a bend, over the formation's


class Limits(NamedTuple):
    """What every member can do, with enough in hand to correct an error."""

    accel: float
    decel: float
    lateral_accel: float
    turning: float
    clearance: float
    length: float

    @classmethod
    def of(cls, bodies: Sequence[Body]) -> "Limits":
        return cls(
            0.65 * min(body.handling.accel for body in bodies),
            0.75 * min(body.handling.decel for body in bodies),
            0.8 * min(body.handling.lateral_accel for body in bodies),
            max(body.turning for body in bodies),
            max(body.clearance for body in bodies),
            max(body.length for body in bodies),
        )


class Leader:
    """The virtual leader: a point that moves along the route, and from which the slots are measured."""

    def __init__(self, route: Course, offsets: Sequence[complex], limits: Limits) -> None:
        self.route, self.arrangement, self.limits = route, Arrangement(offsets), limits
        self.distance = self.speed = self.accel = 0.0

    @property
    def stopping_distance(self) -> float:
        return self.speed**2 / (2 * self.limits.decel)

    def offset(self, member: int) -> complex:
        return self.arrangement.offset(member, self.distance)

    def offsets(self) -> list[complex]:
        return self.arrangement.offsets(self.distance)

    def slot(self, member: int, ahead: float = 0.0) -> tuple[complex, complex]:
        """Point and heading of a slot, once the leader has gone `ahead` further."""
        offset = self.arrangement.offset(member, self.distance + ahead)
        point, heading = self.route.at(self.distance + ahead + offset.real)
        return point + 1j * offset.imag * heading, heading

    def lane(self, member: int, distance: float) -> float:
        """How far left of the route a member should be, at `distance` along it."""
        if self.distance >= self.arrangement.end:
            return self.arrangement.target[member].imag
        then = distance - self.offset(member).real
        then = distance - self.arrangement.offset(member, then).real
        return self.arrangement.offset(member, max(then, self.distance)).imag

    def move(self, dt: float, stop: float) -> None:
        """Go on for `dt` at the acceleration last chosen, but not past `stop` if it can be helped."""
        speed = max(self.speed + self.accel * dt, 0.0)
        step = dt * (self.speed + speed) / 2
        if self.distance + step >= stop - 1e-3 and speed <= 4 * self.limits.decel * dt:
            step, speed = max(stop - self.distance, 0.0), 0.0
        self.distance, self.speed = self.distance + step, speed

    def pace(self, top: float, cruise: float, stop: float, dt: float) -> None:
        """Choose the acceleration: toward `top`, slowing for bends, and to stand at `stop`."""
        limits, offsets = self.limits, self.offsets()
        if self.distance < self.arrangement.end:
            top = min(top, _CLOSING_UP * cruise / self.arrangement.fastest)
        places = [self.distance + offset.real for offset in offsets]
        sight = max(places) + self.stopping_distance + 2 * self.speed
        for start, end, curvature in self.route.bends(min(places), sight):
            for member, place in enumerate(places):
                if place < end:
                    outer = 1 + curvature * abs(self.lane(member, max(start, place)))
                    squared = limits.lateral_accel / (curvature * outer)
                    squared = min(squared, (_OUTER_LANE * cruise / outer) ** 2)
                    room = max(start - place - self.speed / _SPEED_GAIN, 0.0)
                    top = min(top, math.sqrt(squared + 2 * limits.decel * room))
        accel = clamp(_SPEED_GAIN * (top - self.speed), -limits.decel, limits.accel)
        if not top:
            accel = -limits.decel
        remaining = stop - self.distance
        if remaining <= 1e-3:
            accel = -1.3 * limits.decel
        elif self.stopping_distance >= remaining - self.speed * dt:
            accel = min(accel, -min(self.speed**2 / (2 * remaining), 1.3 * limits.decel))
        self.accel = accel if self.speed or accel > 0 else 0.0
