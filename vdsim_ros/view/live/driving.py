"""Drive a vehicle by hand. It stops as soon as the hand lets go, or is no longer heard from."""

import math
import time
from collections.abc import Callable
from typing import Any

from vdsim_ros.core import topics
from vdsim_ros.core.geometry import STANDING, clamp
from vdsim_ros.core.topics import Topic
from vdsim_ros.core.values import Joints, nanoseconds
from vdsim_ros.scenario.setup import Setup, Vehicle

SILENCE_S = 0.5
_PERIOD = nanoseconds(0.02)
_BRAKE = 0.7
_PATIENCE = nanoseconds(2.0)  # with a brake that no longer slows the vehicle
_CORNERING = 6.0  # m/s² that full lock asks for, at most
_SPINNING = 1.5  # rad/s, for a vehicle that turns by its sides
_REVERSE = 0.4  # of the top speed


def commander_of(setup: Setup, name: str) -> str:
    """Who commands a vehicle, so that a hand cannot, or nothing."""
    scenario, entry = setup.scenario, setup.vehicles[name].entry
    if entry.hardware and entry.hardware.drives:
        return "its board"
    if entry.driver:
        return f"its driver. To drive it yourself, start with --set vehicles.{name}.driver=null"
    found = [f"the formation {key}" for key, f in scenario.formations.items() if name in f.members]
    found += [f"the node {key}" for key, c in scenario.commanders().items() if c.vehicle == name]
    found += ["the scenario's steps"] * (name in scenario.scripted())
    return next(iter(found), "")


class Hand:
    """The commands for one vehicle. `owner` is the tab that holds it, if one does."""

    def __init__(self, vehicle: Vehicle, publish: Callable[[Topic, Any], None]) -> None:
        self._layout, self._topic, self._publish = (
            vehicle.layout,
            topics.command(vehicle.name),
            publish,
        )
        self.owner: object = None
        self._speed = self._turn = self._heard = 0.0
        self._stopping, self._due = False, 0
        self._slowest, self._slowed_at = math.inf, 0

    def hold(self, owner: object, forward: float, turn: float, top_speed: float) -> None:
        """`forward` and `turn` are from -1 to 1, and positive ahead and to the left."""
        self._speed = forward * top_speed * (_REVERSE if forward < 0 else 1.0)
        self.owner, self._turn, self._heard = owner, turn, time.monotonic()

    def let_go(self) -> None:
        if self.owner:
            self.owner, self._stopping, self._due = None, True, 0
            self._slowest = math.inf

    def command(self, now: int, speed: float) -> None:
        """Publish what is due at this stamp, for a vehicle that has this speed."""
        if self.owner and time.monotonic() > self._heard + SILENCE_S:
            self.let_go()
        if now < self._due or not (self.owner or self._stopping):
            return
        self._due = now + _PERIOD
        given = {"speed": self._speed} if self.owner and self._speed else {"brake": _BRAKE}
        layout = self._layout
        if self.owner and layout.by_sides:  # it backs as a car does, with the tail to that side
            rate = min(_SPINNING * layout.skid, _CORNERING / max(abs(speed), STANDING))
            speed_asked = clamp(self._speed, -layout.top_speed, layout.top_speed)
            given = {
                "speed": speed_asked,
                "yaw_rate": math.copysign(rate, self._speed or 1) * self._turn,
            }
        elif self.owner:
            lock = math.atan2(layout.wheelbase * _CORNERING, speed * speed)
            given["steer"] = self._turn * clamp(lock, 0.0, layout.max_steer)
        self._stopping = self._stopping and self._is_slowing(now, abs(speed))
        self._publish(self._topic, Joints(now, list(given), list(given.values())))

    def _is_slowing(self, now: int, speed: float) -> bool:
        """If it is not, a node may be driving it, which must not be left to fight the brake."""
        if speed < self._slowest - STANDING:
            self._slowest, self._slowed_at = speed, now
        return speed > STANDING and now - self._slowed_at < _PATIENCE
