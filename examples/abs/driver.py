"""A driver who only steers, to stay on the line y = 0."""

from typing import Any


def steer(car: Any) -> dict[str, float]:
    return {"steer": -0.08 * car.y - 1.0 * car.yaw - 0.2 * car.yaw_rate}
