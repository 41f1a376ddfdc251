"""Magic-formula tyre with combined slip (Pacejka, Tire and Vehicle Dynamics, the similarity method).

Both slips are scaled by their stiffness and joined into one size, at which each pure curve is read.
Road friction moves the peak and leaves the stiffness. Forces always oppose the sliding, so a tyre
never adds energy. There is no camber, aligning moment or relaxation length.
"""

import math

from vdsim_ros.kernel.jit import jittable
from vdsim_ros.vehicle.records import Chassis, Curve, Wheel, WheelMotion


@jittable
def secant_slope(curve: Curve, slip: float) -> float:
    """The curve's value at `slip`, divided by `slip`."""
    if slip < 1e-9:
        return curve.peak
    x = slip / curve.shape
    bent = x - curve.curvature * (x - math.atan(x))
    return curve.peak * math.sin(curve.shape * math.atan(bent)) / slip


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
    state.secant = load * secant_slope(chassis.longitudinal, slip) * wheel.slip_gain_x * per_speed
    side = secant_slope(chassis.lateral, slip) * across
    state.fy, used = -load * side, side / chassis.lateral.peak
    state.grip = (
        load * chassis.longitudinal.peak * math.sqrt(max(state.mu * state.mu - used * used, 0.0))
    )
