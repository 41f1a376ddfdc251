"""The steady forces of each tyre model, behind one function.

Linear: force is stiffness times slip, cut off at the friction circle.
LuGre: the lumped model of Canudas-de-Wit and others (Vehicle System Dynamics 39, 2003). At a sliding
velocity v, each bristle's deflection follows z' = v - (s |v| / g(v) + 2 |rim speed| / L) z, where g is
Stribeck's curve. The force is the load times (s z + viscous v).
"""

import math

from vdsim_ros.core.geometry import clamp
from vdsim_ros.kernel.jit import jittable
from vdsim_ros.vehicle.tires.magic_formula import formula_forces
from vdsim_ros.vehicle.tires.records import (
    FILE,
    LINEAR,
    LUGRE,
    Bristles,
    TireContact,
    TireFit,
    TireModel,
)
from vdsim_ros.vehicle.tires.similarity import secant_slopes

_FULL_ROLLING = 3.0  # times the low speed: from here on, a file's forces at zero slip are whole


@jittable
def steady_forces(
    model: TireModel, fit: TireFit, contact: TireContact, low_speed: float
) -> tuple[float, float, float]:
    """Fx, Fy and Mz of a built-in model."""
    if model.kind == FILE:
        mirror = contact.side * model.formula_side
        rolling = clamp(contact.speed / (_FULL_ROLLING * low_speed), -1.0, 1.0)
        fx, fy, mz = formula_forces(
            model.formula,
            contact.slip_ratio,
            mirror * model.formula_sign * contact.slip_tangent,
            contact.load,
            mirror * contact.camber,
            contact.mu,
            rolling * abs(rolling),
        )
        return fx, mirror * fy, mirror * mz
    if model.kind == LINEAR:
        fx, fy = _linear(fit, contact)
    elif model.kind == LUGRE:
        fx, fy = _lugre(model.lugre, contact, low_speed)
    else:
        fx, fy = _similarity(model, fit, contact)
    return fx, fy, 0.0


@jittable
def _similarity(model: TireModel, fit: TireFit, contact: TireContact) -> tuple[float, float]:
    along = fit.stiffness_x / (fit.static_load * model.longitudinal.peak) * contact.slip_ratio
    across = fit.stiffness_y / (fit.static_load * model.lateral.peak) * contact.slip_tangent
    slip = math.sqrt(along * along + across * across) / contact.mu
    overload = contact.load / fit.static_load - 1.0
    load = contact.load * max(1.0 - model.load_sensitivity * overload, 0.3)
    lengthwise, sideways = secant_slopes(model.longitudinal, model.lateral, slip)
    return (
        load * lengthwise * along,
        -load * sideways * across,
    )


@jittable
def _linear(fit: TireFit, contact: TireContact) -> tuple[float, float]:
    fx, fy = fit.stiffness_x * contact.slip_ratio, -fit.stiffness_y * contact.slip_tangent
    size, most = math.sqrt(fx * fx + fy * fy), fit.peak_y * contact.mu * contact.load
    scale = most / size if size > most else 1.0
    return scale * fx, scale * fy


@jittable
def bristle_rates(
    bristles: Bristles, contact: TireContact, low_speed: float
) -> tuple[float, float]:
    """How quickly the two deflections approach their steady values, in 1/s."""
    reference = max(abs(contact.speed), low_speed)
    ratio, tangent = contact.slip_ratio, contact.slip_tangent
    sliding = reference * math.sqrt(ratio * ratio + tangent * tangent)
    fall = math.exp(-math.sqrt(sliding / bristles.stribeck_speed))
    friction = contact.mu * (bristles.sliding + (bristles.static - bristles.sliding) * fall)
    renewal = 2 * max(abs(contact.speed + reference * ratio), low_speed) / bristles.patch_length
    return (
        bristles.stiffness_x * sliding / friction + renewal,
        bristles.stiffness_y * sliding / friction + renewal,
    )


@jittable
def _lugre(bristles: Bristles, contact: TireContact, low_speed: float) -> tuple[float, float]:
    rate_x, rate_y = bristle_rates(bristles, contact, low_speed)
    scale = contact.load * max(abs(contact.speed), low_speed)
    return (
        scale * contact.slip_ratio * (bristles.stiffness_x / rate_x + bristles.viscous),
        -scale * contact.slip_tangent * (bristles.stiffness_y / rate_y + bristles.viscous),
    )
