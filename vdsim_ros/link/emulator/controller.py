"""The emulated board's speed and heading controller: the law of the SpeedHeading sketch.

Steering is pure pursuit towards the target heading, for a point that lies further ahead at speed.
The pedals share one PI loop on speed. The gains are tuned for `generic_sedan`.
"""

import math
from collections.abc import Collection

from vdsim_ros.control.assist import ACTIVE
from vdsim_ros.core.geometry import GRAVITY, clamp, wrap
from vdsim_ros.core.values import SECOND
from vdsim_ros.link.calibration import Calibration
from vdsim_ros.link.emulator.assist import EmergencyBrake
from vdsim_ros.link.protocols.base import LinkSpec, Signals
from vdsim_ros.link.protocols.vdsim.protocol import (
    DRIVING,
    PER_SPEED,
    PER_UNIT,
    ControlInputs,
    counts,
)
from vdsim_ros.link.signals import ASKED, TIME

WHEELBASE = 2.7  # m
LOOK_AHEAD = 4.0  # m, at the least
LOOK_AHEAD_TIME = 0.8  # s
SPEED_GAIN = 0.4  # pedal travel for 1 m/s
SPEED_INTEGRAL_GAIN = 0.1  # pedal travel for 1 m
SIDE_GAIN = 2.0  # pedal travel for each 1 m/s that a side lacks in a turn
INTEGRAL_LIMIT = 0.3  # pedal travel
STANDSTILL = 0.045  # m/s; a lower target means stop
HOLDING_BRAKE = 0.3  # pedal travel
FULL_PEDAL = 4.0  # m/s², for the commands that are not pedals
_SEDAN_MASS, _SEDAN_RADIUS = 1500.0, 0.32


class SpeedHeading:
    """The look-ahead grows and shrinks with the wheelbase."""

    def __init__(self, wheelbase: float = WHEELBASE) -> None:
        self._wheelbase = wheelbase
        self._integral = 0.0

    def __call__(self, inputs: ControlInputs, elapsed_us: int) -> tuple[int, int, int]:
        """Steer, throttle and brake, in counts."""
        speed, target = inputs.speed / PER_SPEED, inputs.target_speed / PER_SPEED
        steer = self.steer(speed, (inputs.target_heading - inputs.heading) / PER_UNIT)
        pedal = self.pedal(speed, target, elapsed_us / 1e6)
        return counts(steer), counts(max(pedal, 0.0)), counts(max(-pedal, 0.0))

    def steer(self, speed: float, bearing: float) -> float:
        """`bearing` is the target heading less the heading."""
        bearing = clamp(wrap(bearing), -math.pi / 2, math.pi / 2)
        look_ahead = max(LOOK_AHEAD * (self._wheelbase / WHEELBASE), LOOK_AHEAD_TIME * speed)
        return math.atan(2 * self._wheelbase * math.sin(bearing) / look_ahead)

    def pedal(self, speed: float, target: float, dt: float) -> float:
        """Positive is throttle, and negative is brake."""
        if dt == 0 or target < STANDSTILL:
            self._integral = 0.0
        if target < STANDSTILL:
            return -clamp(SPEED_GAIN * abs(speed), HOLDING_BRAKE, 1.0)
        error = target - speed
        pedal = SPEED_GAIN * error + self._integral
        if abs(pedal) < 1:
            grown = self._integral + SPEED_INTEGRAL_GAIN * error * dt
            self._integral = clamp(grown, -INTEGRAL_LIMIT, INTEGRAL_LIMIT)
        return clamp(pedal, -1.0, 1.0)


class CommandSource:
    """The same law for a foreign protocol, in whichever commands its messages carry."""

    def __init__(self, spec: LinkSpec, names: Collection[str]) -> None:
        self._settings, layout = spec.settings, spec.layout
        self._wheelbase = layout.turn_base if layout else WHEELBASE
        self._mass, self._radius = _SEDAN_MASS, _SEDAN_RADIUS
        if layout:
            self._mass = sum(corner.static_load for corner in layout.corners) / GRAVITY
            self._radius = next(c for c in layout.corners if not c.axle.caster).wheel.radius
        self._law = SpeedHeading(self._wheelbase)
        self._time, self._pedal, self._names = 0, 0.0, set(names) - {TIME}
        self._sides: dict[str, float] = {}  # the y of each wheel, if their torques must steer
        if layout and layout.by_sides:
            wheels = zip(layout.wheel_joints, layout.corners, strict=True)
            self._sides = {name: corner.y for name, corner in wheels if name in names}
        self._calibrations = [
            (place, name, Calibration(getattr(spec.settings, name)))
            for place, name in enumerate(DRIVING)
            if name in names
        ]
        self._assist = EmergencyBrake(spec) if spec.settings.assists else None

    def commands(self, signals: Signals, now: int) -> dict[str, float]:
        """A value for each of its names, calibrated as the board's own would be."""
        speed, heading = signals.get("speed", 0.0), signals.get("heading", 0.0)
        if self._assist:
            return self._as_assist(self._assist.brakes(signals), signals)
        target = signals.get("target_speed", self._settings.device.cruise_speed)
        steer = self._law.steer(speed, signals.get("target_heading", heading) - heading)
        if now > self._time:
            self._pedal = self._law.pedal(speed, target, (now - self._time) / SECOND)
            self._time = now
        found = self._in_its_forms(steer, self._pedal, target, speed)
        for name, y in self._sides.items():
            turn = found["yaw_rate"] - signals.get("yaw_rate", 0.0)
            pedal = clamp(self._pedal - SIDE_GAIN * turn * y, -1.0, 1.0)
            found[name] = self._mass * FULL_PEDAL * pedal * self._radius / len(self._sides)
        return found

    def _as_assist(self, brakes: bool, signals: Signals) -> dict[str, float]:
        """Until it brakes, it passes on what is asked. It never steers by itself."""
        steer, throttle, brake, target = (
            signals.get(ASKED + name, 0.0) for name in ("steer", "throttle", "brake", "speed")
        )
        pedal, target = (-1.0, 0.0) if brakes else (throttle - brake, target)
        found = self._in_its_forms(steer, pedal, target, signals.get("speed", 0.0))
        return found | {ACTIVE: brakes, "longitudinal_active": brakes, "lateral_active": 0.0}

    def _in_its_forms(
        self, steer: float, pedal: float, target: float, speed: float
    ) -> dict[str, float]:
        found = {"speed": target, "gear": 1.0, "handbrake": 0.0, "eased": 0.0}
        plain = (steer, pedal, 0.0) if pedal > 0 else (steer, 0.0, -pedal)
        for place, name, calibration in self._calibrations:
            found[name] = calibration.to_board(plain[place])
        if self._names <= found.keys():
            return found
        accel = (GRAVITY if self._assist and pedal < 0 else FULL_PEDAL) * pedal
        curvature, torque = math.tan(steer) / self._wheelbase, self._mass * accel * self._radius
        found |= {"curvature": curvature, "yaw_rate": curvature * speed}
        found |= {"accel": accel, "force": self._mass * accel}
        found |= {"drive_torque": max(torque, 0.0), "brake_torque": max(-torque, 0.0)}
        for ending, total in (("_wheel", found["drive_torque"]), ("_brake", found["brake_torque"])):
            wheels = [name for name in self._names if name.endswith(ending)]
            found |= {name: total / len(wheels) for name in wheels}
        return found
