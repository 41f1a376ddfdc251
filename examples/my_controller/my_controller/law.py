"""The control law, which needs no ROS."""

import math


def keep_lane(y: float, yaw: float) -> dict[str, float]:
    """Commands that hold the line y = 0 at 15 m/s."""
    return {"steer": -0.03 * y - 0.5 * math.sin(yaw), "speed": 15.0}
