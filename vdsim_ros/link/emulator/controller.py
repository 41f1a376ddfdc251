"""The emulated board's speed and heading controller: the law of the SpeedHeading sketch.

Steering is pure pursuit towards the target heading, for a point that lies further ahead at speed.
The pedals share one PI loop on speed. The gains are tuned for `generic_sedan`.
"""

import math
from collections.abc import Collection

from vdsim_ros.control import orders
from vdsim_ros.control.assist import ACTIVE
from vdsim_ros.core.geometry import GRAVITY, clamp, wrap
from vdsim_ros.core.values import SECOND
from vdsim_ros.link.calibration import Calibration
from vdsim_ros.link.emulator.assist import EmergencyBrake
from vdsim_ros.link.protocols.base import LinkSpec, Signals
from vdsim_ros.link.protocols.vdsim.protocol import PER_SPEED, PER_UNIT, ControlInputs, counts

WHEELBASE = 2.7  # m
LOOK_AHEAD = 4.0  # m, at the least
LOOK_AHEAD_TIME = 0.8  # s
SPEED_GAIN = 0.4  # pedal travel for 1 m/s
SPEED_INTEGRAL_GAIN = 0.1  # pedal travel for 1 m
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

    def __init__(self, spec: LinkSpec) -> None:
        self._settings, layout = spec.settings, spec.layout
        self._wheelbase = layout.turn_base if layout else WHEELBASE
        self._mass, self._radius = _SEDAN_MASS, _SEDAN_RADIUS
        if layout:
            self._mass = sum(corner.static_load for corner in layout.corners) / GRAVITY
            self._radius = layout.corners[0].wheel.radius
        self._law = SpeedHeading(self._wheelbase)
        self._time, self._pedal = 0, 0.0
        self._assist = EmergencyBrake(spec) if spec.settings.assists else None

    def commands(self, signals: Signals, names: Collection[str], now: int) -> dict[str, float]:
        """A value for each of `names`, calibrated as the board's own would be."""
        speed, heading = signals.get("speed", 0.0), signals.get("heading", 0.0)
        if self._assist:
            return self._as_assist(self._assist.brakes(signals), signals, names)
        target = signals.get("target_speed", self._settings.device.cruise_speed)
        steer = self._law.steer(speed, signals.get("target_heading", heading) - heading)
        if now > self._time:
            self._pedal = self._law.pedal(speed, target, (now - self._time) / SECOND)
            self._time = now
        return self._in_every_form(steer, self._pedal, target, speed, names)

    def _as_assist(
        self, brakes: bool, signals: Signals, names: Collection[str]
    ) -> dict[str, float]:
        """Until it brakes, it passes on what is asked. It never steers by itself."""
        asked = {name: signals.get(f"asked_{name}", 0.0) for name in orders.NAMES}
        pedal, target = (
            (-1.0, 0.0) if brakes else (asked["throttle"] - asked["brake"], asked["speed"])
        )
        found = self._in_every_form(asked["steer"], pedal, target, signals.get("speed", 0.0), names)
        return found | {ACTIVE: brakes, "longitudinal_active": brakes, "lateral_active": 0.0}

    def _in_every_form(
        self, steer: float, pedal: float, target: float, speed: float, names: Collection[str]
    ) -> dict[str, float]:
        full = GRAVITY if self._assist and pedal < 0 else FULL_PEDAL
        accel, curvature = full * pedal, math.tan(steer) / self._wheelbase
        torque = self._mass * accel * self._radius
        found = {"steer": steer, "throttle": max(pedal, 0.0), "brake": max(-pedal, 0.0)}
        found = {
            name: Calibration(getattr(self._settings, name)).to_board(value)
            for name, value in found.items()
        }
        found |= {"curvature": curvature, "yaw_rate": curvature * speed, "speed": target}
        found |= {"accel": accel, "force": self._mass * accel, "gear": 1.0, "handbrake": 0.0}
        found |= {"drive_torque": max(torque, 0.0), "brake_torque": max(-torque, 0.0)}
        for ending, total in (("_wheel", found["drive_torque"]), ("_brake", found["brake_torque"])):
            wheels = {name for name in names if name.endswith(ending)}
            found |= {name: total / len(wheels) for name in wheels}
        return found
