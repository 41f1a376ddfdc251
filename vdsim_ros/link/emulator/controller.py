"""The emulated board's speed and heading controller: the law of the SpeedHeading sketch.

Steering is pure pursuit towards the target heading, for a point that lies further ahead at speed.
The pedals share one PI loop on speed. The gains are tuned for `generic_sedan`.
"""

import math

from vdsim_ros.core.geometry import clamp, wrap
from vdsim_ros.link.protocols.vdsim.protocol import PER_SPEED, PER_UNIT, ControlInputs, counts

WHEELBASE = 2.7  # m
LOOK_AHEAD = 4.0  # m, at the least
LOOK_AHEAD_TIME = 0.8  # s
SPEED_GAIN = 0.4  # pedal travel for 1 m/s
SPEED_INTEGRAL_GAIN = 0.1  # pedal travel for 1 m
INTEGRAL_LIMIT = 0.3  # pedal travel
STANDSTILL = 0.045  # m/s; a lower target means stop
HOLDING_BRAKE = 0.3  # pedal travel


class SpeedHeading:
    def __init__(self) -> None:
        self._integral = 0.0

    def __call__(self, sensors: ControlInputs, elapsed_us: int) -> tuple[int, int, int]:
        """Steer, throttle and brake, in counts."""
        speed, target = sensors.speed / PER_SPEED, sensors.target_speed / PER_SPEED
        bearing = wrap((sensors.target_heading - sensors.heading) / PER_UNIT)
        bearing = clamp(bearing, -math.pi / 2, math.pi / 2)
        look_ahead = max(LOOK_AHEAD, LOOK_AHEAD_TIME * speed)
        steer = math.atan(2 * WHEELBASE * math.sin(bearing) / look_ahead)
        pedal = self._pedal(speed, target, elapsed_us / 1e6)
        return counts(steer), counts(max(pedal, 0.0)), counts(max(-pedal, 0.0))

    def _pedal(self, speed: float, target: float, dt: float) -> float:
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
