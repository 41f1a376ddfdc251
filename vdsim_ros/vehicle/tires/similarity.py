"""Magic-formula tyre with combined slip (Pacejka, Tire and Vehicle Dynamics, the similarity method).

Both slips are scaled by their stiffness and joined into one size, at which each pure curve is read.
Road friction moves the peak and leaves the stiffness. Forces always oppose the sliding, so a tyre
never adds energy. There is no camber, aligning moment or relaxation length.
"""

import math

from vdsim_ros.kernel.jit import jittable
from vdsim_ros.vehicle.records import Chassis, Curve, Wheel, WheelMotion


@jittable
def secant_slopes(one: Curve, other: Curve, slip: float) -> tuple[float, float]:
    """Each curve's value at `slip`, divided by `slip`. The processor works on both at once."""
    if slip < 1e-9:
        return one.peak, other.peak
    x, y = slip / one.shape, slip / other.shape
    x, y = x - one.curvature * (x - math.atan(x)), y - other.curvature * (y - math.atan(y))
    x, y = one.shape * math.atan(x), other.shape * math.atan(y)
    return one.peak * math.sin(x) / slip, other.peak * math.sin(y) / slip


@jittable
def tire_slip_forces(
    chassis: Chassis, wheel: Wheel, state: WheelMotion, ahead: float, aside: float
) -> None:
    """Slips, lateral force and longitudinal stiffness, from the hub's velocity in wheel axes."""
    per_speed = 1.0 / max(abs(ahead), chassis.low_speed)
    state.speed = ahead
    state.slip_ratio = (state.spin * wheel.radius - ahead) * per_speed
    state.slip_tangent = aside * per_speed
    along, across = wheel.slip_gain_x * state.slip_ratio, wheel.slip_gain_y * state.slip_tangent
    slip = math.sqrt(along * along + across * across) / state.mu
    overload = state.load / wheel.static_load - 1.0
    load = state.load * max(1.0 - chassis.load_sensitivity * overload, 0.3)
    lengthwise, sideways = secant_slopes(chassis.longitudinal, chassis.lateral, slip)
    state.secant = load * lengthwise * wheel.slip_gain_x * per_speed
    side = sideways * across
    state.fy, used = -load * side, side / chassis.lateral.peak
    state.grip = (
        load * chassis.longitudinal.peak * math.sqrt(max(state.mu * state.mu - used * used, 0.0))
    )
