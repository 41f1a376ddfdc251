"""A small stability control for the sedan, as an example. It is not fit for a real vehicle."""

from typing import Any

WHEELBASE, UNDERSTEER = 2.7, 0.002  # m, and rad for each m/s^2
GRIP = 0.85 * 9.81  # m/s^2, up to which the driver's wish counts


def control(
    car: Any, gain: float = 6000.0, margin: float = 0.05, most: float = 1500.0
) -> dict[str, float] | None:
    """Brakes a front wheel against the yaw rate beyond what the steering asks for.

    `gain` is in N m for each rad/s past the `margin`, and `most` in N m. It leaves braking drivers alone.
    """
    if car.vx < 5 or car.asked.get("brake"):
        return None
    wanted = car.vx * car.steer / (WHEELBASE + UNDERSTEER * car.vx**2)
    turn = 1 if car.yaw_rate > 0 else -1
    excess = turn * car.yaw_rate - min(max(turn * wanted, 0), GRIP / car.vx) - margin
    if excess <= 0:
        return None
    return {"front_right_brake" if turn > 0 else "front_left_brake": min(gain * excess, most)}
