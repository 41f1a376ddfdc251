"""Other road users, which do exactly what they are told. Their motion is in closed form."""

import cmath
import math
from collections.abc import Mapping
from typing import Literal

import attr
import numpy as np

from vdsim_ros.core.errors import SettingError, suggest
from vdsim_ros.core.settings import group, setting
from vdsim_ros.world.collision.outlines import CLASSES, Outline
from vdsim_ros.world.settings import FARTHEST
from vdsim_ros.world.track import polyline

SIZES = {  # length, width and height; all but the truck's are those of Euro NCAP's targets
    "car": (4.023, 1.712, 1.427),
    "truck": (12.0, 2.55, 3.8),
    "pedestrian": (0.6, 0.5, 1.8),
    "cyclist": (1.89, 0.5, 1.2),
}
_FASTEST = 200.0
_RANGES = {
    "speed": (0, _FASTEST),
    "accel": (-1e3, 1e3),
    "offset": (-1e3, 1e3),
    "over_s": (0.1, 1e4),
}


@attr.define
class ActorStart:
    x: float | None = setting(None, "m", "East, of its middle", low=-FARTHEST, high=FARTHEST)
    y: float | None = setting(None, "m", "North, of its middle", low=-FARTHEST, high=FARTHEST)
    yaw: float | None = setting(None, "rad", "By default it heads along x", low=-1e3, high=1e3)
    speed: float = setting(0.0, "m/s", "It keeps this until a step says more", low=0, high=_FASTEST)


@attr.define
class ActorParams:
    kind: Literal["car", "truck", "pedestrian", "cyclist"] = setting(
        "car", "", "Its class and size"
    )
    start: ActorStart = group(ActorStart, "Where it starts, and how fast")
    path: str | None = setting(
        None, "", "It starts on this path's first point, and stops at its end"
    )
    length: float | None = setting(None, "m", "By default that of its kind", low=0.05, high=100)
    width: float | None = setting(None, "m", "By default that of its kind", low=0.05, high=100)
    height: float | None = setting(None, "m", "By default that of its kind", low=0.05, high=100)

    def check(self) -> None:
        for key in ("x", "y", "yaw") if self.path else ():
            if getattr(self.start, key) is not None:
                raise SettingError(f"start.{key}", "cannot be given with a `path`")

    @property
    def size(self) -> tuple[float, float, float]:
        length, width, height = SIZES[self.kind]
        return self.length or length, self.width or width, self.height or height


def check_actor_command(command: Mapping[str, float]) -> None:
    for name, value in command.items():
        if name not in _RANGES:
            raise SettingError(name, f"is no command of an actor; {suggest(name, _RANGES)}")
        low, high = _RANGES[name]
        if not low <= value <= high:
            raise SettingError(name, f"must be from {low:g} to {high:g}", value)
    if ("offset" in command) != ("over_s" in command):
        raise SettingError("", "a change of lane needs both `offset` and `over_s`")
    if "speed" in command and command.get("accel") == 0:
        raise SettingError("accel", "cannot be 0 beside `speed`, which would never be reached")


class Actor:
    """It goes along its line, at an offset to the left of it. `go_to` brings the rest up to date."""

    def __init__(self, params: ActorParams, line: np.ndarray | None, closed: bool = False) -> None:
        """`line` has the points of its path as complex numbers."""
        self.params, self._line, self._closed = params, line, closed
        start, (length, width, _) = params.start, params.size
        self._origin, self._ahead = (
            complex(start.x or 0, start.y or 0),
            cmath.rect(1, start.yaw or 0),
        )
        self._halves, self._kind = (length / 2, width / 2), CLASSES.index(params.kind)
        if line is not None:
            self._along, self._tangents = polyline.distances(line), polyline.tangents(line, closed)
        self._end = self._along[-1] if line is not None and not closed else math.inf
        self.restart()

    def restart(self) -> None:
        speed = self.params.start.speed
        self._run = (0.0, 0.0, speed, 0.0, speed)  # from a time, distance and speed; rate; goal
        self._change = (0.0, 1.0, 0.0, 0.0)  # from a time, for so long, from an offset, to one
        self.yaw = cmath.phase(self._on_line(0.0)[1])
        self.go_to(0.0)

    def command(self, given: Mapping[str, float]) -> None:
        """From now on. With both `speed` and `accel`, the size of `accel` is the rate of the change."""
        if "accel" in given:
            accel = given["accel"]
            goal = given.get("speed", _FASTEST if accel > 0 else 0.0 if accel else self.speed)
            rate = math.copysign(accel, goal - self.speed)
            self._run = (self._time, self._distance, self.speed, rate, goal)
        elif "speed" in given:
            self._run = (self._time, self._distance, given["speed"], 0.0, given["speed"])
        if "offset" in given:
            self._change = (self._time, given["over_s"], self._offset, given["offset"])
        self.go_to(self._time)

    def go_to(self, time: float) -> None:
        since, distance, speed, rate, goal = self._run
        changing = min(time - since, (goal - speed) / rate) if rate else 0.0
        distance += (speed + rate * changing / 2) * changing + goal * (time - since - changing)
        settled = not rate or changing < time - since or goal == speed
        speed, self.accel = (goal, 0.0) if settled else (speed + rate * changing, rate)
        if distance >= self._end:
            distance, speed, self.accel = self._end, 0.0, 0.0
        since, span, first, last = self._change
        phase = math.pi * min((time - since) / span, 1.0)
        offset = first + (last - first) * (1 - math.cos(phase)) / 2
        sideways = (last - first) * math.pi / span * math.sin(phase) / 2 if phase < math.pi else 0.0
        place, ahead = self._on_line(distance)
        velocity = complex(speed, sideways) * ahead
        heading = velocity / abs(velocity) if speed and sideways else ahead
        self._time, self._distance, self._offset, self.speed = time, distance, offset, speed
        self.yaw += math.remainder(cmath.phase(heading) - self.yaw, math.tau)
        middle = place + 1j * offset * ahead
        self.outline = Outline(middle, heading, *self._halves, velocity, self._kind)

    def _on_line(self, distance: float) -> tuple[complex, complex]:
        if self._line is None:
            return self._origin + distance * self._ahead, self._ahead
        distance = distance % self._along[-1] if self._closed else distance
        place, ahead = (np.interp(distance, self._along, of) for of in (self._line, self._tangents))
        return complex(place), cmath.rect(1, cmath.phase(ahead))
