"""What any tyre model can remember: relaxation, temperature and wear.

Each slip lags by its relaxation length: length * slip' = speed * (kinematic slip - slip). Toward
rest that would leave the car on undamped springs, so no lag lasts longer than the speed divided by
18 m/s². A length of 0.5 m is therefore whole from 3 m/s.

The work of sliding and of rolling heats one mass, which the air cools. Wear is the work of sliding
as a share of the tyre's life. Both scale the friction that the model is given.
"""

import math

from vdsim_ros.kernel.jit import jittable
from vdsim_ros.vehicle.curves import look_up
from vdsim_ros.vehicle.records import Chassis, WheelMotion
from vdsim_ros.vehicle.tires.models import bristle_rates, steady_forces
from vdsim_ros.vehicle.tires.records import LUGRE, USER, TireAgeing, TireFit, TireModel, TireMotion

_LAG_LIMIT = 18.0  # m/s²


@jittable
def _lag_gain(rate: float, speed: float, dt: float) -> float:
    """The share of the way that a first-order lag goes in one substep."""
    return -math.expm1(-dt * max(rate, _LAG_LIMIT / max(speed, 1e-9)))


@jittable
def find_contact(
    chassis: Chassis,
    model: TireModel,
    fit: TireFit,
    wheel: WheelMotion,
    share: float,
    tire: TireMotion,
) -> None:
    """Fill the tyre's `contact` from the modelled wheel, of whose load it has this `share`."""
    contact, ageing, speed = tire.contact, model.ageing, abs(wheel.speed)
    along = _lag_gain(speed / fit.relaxation_x, speed, chassis.dt) if fit.relaxation_x else 1.0
    across = _lag_gain(speed / fit.relaxation_y, speed, chassis.dt) if fit.relaxation_y else 1.0
    contact.slip_ratio = along * wheel.slip_ratio + (1 - along) * contact.slip_ratio
    contact.slip_tangent = across * wheel.slip_tangent + (1 - across) * contact.slip_tangent
    contact.load, contact.speed, tire.response = share * wheel.load, wheel.speed, along
    contact.mu = wheel.mu * (1 - ageing.grip_loss * tire.wear)
    if ageing.capacity:
        contact.mu *= look_up(ageing.grip, tire.temperature)


@jittable
def find_force(chassis: Chassis, model: TireModel, fit: TireFit, tire: TireMotion) -> None:
    """Fill the tyre's `force`, unless a user's class has done so."""
    contact, force, speed = tire.contact, tire.force, abs(tire.contact.speed)
    if contact.load <= 0:
        force.fx = force.fy = force.mz = tire.bristle_x = tire.bristle_y = 0.0
    elif model.kind != USER:
        force.fx, force.fy, force.mz = steady_forces(model, fit, contact, chassis.low_speed)
        if model.kind == LUGRE:  # the deflections are kept as force per unit of load
            rate_x, rate_y = bristle_rates(model.lugre, contact, chassis.low_speed)
            along = _lag_gain(rate_x, speed, chassis.dt)
            across = _lag_gain(rate_y, speed, chassis.dt)
            tire.bristle_x += along * (force.fx / contact.load - tire.bristle_x)
            tire.bristle_y += across * (force.fy / contact.load - tire.bristle_y)
            force.fx, force.fy = contact.load * tire.bristle_x, contact.load * tire.bristle_y
            tire.response *= along


@jittable
def age(chassis: Chassis, ageing: TireAgeing, rolling_resistance: float, tire: TireMotion) -> None:
    contact, force, dt = tire.contact, tire.force, chassis.dt
    speed = abs(contact.speed)
    sliding = abs(force.fx * contact.slip_ratio) + abs(force.fy * contact.slip_tangent)
    sliding *= max(speed, chassis.low_speed)
    if ageing.capacity:
        heating = ageing.share * sliding + rolling_resistance * contact.load * speed
        cooling = ageing.cooling + ageing.cooling_per_speed * speed
        heat = ageing.capacity * tire.temperature + dt * (heating + cooling * ageing.ambient)
        tire.temperature = heat / (ageing.capacity + dt * cooling)
    if ageing.life:
        tire.wear = min(tire.wear + dt * sliding / ageing.life, 1.0)
