"""What a logger's sensors read of the plant's motion, and the parameters that describe them.

Each sensor has a first-order lag. A lateral one also sits at some distance ahead of the centre of
mass, and has a zero of its own. These belong to the log, so they are fitted but not written.
"""

import math
from collections.abc import Collection

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.signal import lfilter

from vdsim_ros.analysis.fit.log_replay import LateralMotion
from vdsim_ros.analysis.fit.solver import Parameter, Values

LATERAL = {"lateral_accel": "m/s^2", "lateral_speed": "m/s"}
FIRST_VALUES = {
    "steer_delay_s": 0.0,
    "yaw_rate_offset": 0.0,
    "lateral_accel_x": 0.0,
    "lateral_accel_lag_s": 0.02,
    "lateral_accel_gain": 1.0,
    "lateral_accel_lead": 0.0,
    "lateral_accel_offset": 0.0,
    "lateral_speed_x": 0.0,
    "lateral_speed_lag_s": 0.02,
    "lateral_speed_angle": 0.0,
}


def parameters(roles: Collection[str], start: Values) -> list[Parameter]:
    """Those of the lateral sensors among `roles`."""
    length = start["front"] + start["rear"]
    found = []
    for role in (role for role in LATERAL if role in roles):
        found += [
            Parameter(f"{role}_x", "m", -2 * length, 2 * length, length / 4),
            Parameter(f"{role}_lag_s", "s", 0, 2, 0.1),
        ]
    if "lateral_accel" in roles:
        found += [
            Parameter("lateral_accel_gain", "", 0.7, 1.4, 0.2),  # a rolling body adds some gravity
            # Per unit of steering rate: the front tyres' force may come a little early or late.
            Parameter("lateral_accel_lead", "m/(s rad)", -5, 5, 0.5),
            Parameter("lateral_accel_offset", "m/s^2", -3, 3, 0.5),
        ]
    if "lateral_speed" in roles:
        found.append(Parameter("lateral_speed_angle", "rad", -0.2, 0.2, 0.01))
    if found:
        found += [
            Parameter("yaw_rate_offset", "rad/s", -0.1, 0.1, 0.02),
            Parameter("steer_delay_s", "s", -0.2, 0.2, 0.05),
        ]
    return [parameter._replace(nuisance=True) for parameter in found]


def predict(role: str, motion: LateralMotion, values: Values, times: np.ndarray) -> np.ndarray:
    """The reading of `yaw_rate`, `lateral_accel` or `lateral_speed` at `times`."""
    grid = motion.ticks
    if role == "yaw_rate":
        true, lag, zero = motion.yaw_rate, values["sensor_lag_s"], values["yaw_rate_offset"]
    elif role == "lateral_accel":
        grid, lag, zero = motion.middles, values[f"{role}_lag_s"], values[f"{role}_offset"]
        true = (
            values[f"{role}_gain"] * motion.lateral_accel + values[f"{role}_x"] * motion.yaw_accel
        )
        true = true + values[f"{role}_lead"] * motion.steer_rate
    else:
        true = motion.lateral_speed + values[f"{role}_x"] * motion.yaw_rate
        true = true + values[f"{role}_angle"] * np.interp(grid, motion.middles, motion.speed)
        lag, zero = values[f"{role}_lag_s"], 0.0
    if lag > 0:  # exact for a signal that is linear between ticks
        step = float(motion.ticks[1])
        decay = math.exp(-step / lag)
        ramp = lag / step * (1 - decay)
        true = true[0] + lfilter([1 - ramp, ramp - decay], [1, -decay], true - true[0])
    when = (times - values["steer_delay_s"]).clip(grid[0], grid[-1])
    return np.asarray(CubicSpline(grid, true)(when) + zero)
