"""A tyre's steady forces, for plots and for comparing with test data."""

from typing import Any, NamedTuple

import numpy as np

from vdsim_ros.core.errors import InputError
from vdsim_ros.kernel.records import view_of
from vdsim_ros.vehicle.detail.user import UserPart
from vdsim_ros.vehicle.settings import WheelParams
from vdsim_ros.vehicle.tires.build import build_tire, fit_tire
from vdsim_ros.vehicle.tires.magic_formula import formula_forces
from vdsim_ros.vehicle.tires.models import steady_forces
from vdsim_ros.vehicle.tires.records import TireContact
from vdsim_ros.vehicle.tires.settings import TireParams

_LOW_SPEED, _DT = 0.3, 1e-3


class SteadyForces(NamedTuple):
    """Numbers or arrays, in N and N m."""

    fx: Any
    fy: Any
    mz: Any


def tire_forces(
    tire: TireParams,
    slip_ratio: Any,
    slip_angle: Any,
    load: Any,
    camber: Any = 0.0,
    *,
    speed: float = 20.0,
) -> SteadyForces:
    """The forces of a tyre from `load_tire` on a road of friction 1, without heat or wear.

    The arguments are numbers or arrays, in radians and newtons. A file's tyre answers in that file's
    own signs. The other models take each load as the wheel's static one. Only LuGre's feels `speed`.
    """
    if not isinstance(tire, TireParams):
        raise InputError(f"tire must come from load_tire, got {tire!r:.80}")
    given = np.broadcast_arrays(
        *(np.asarray(x, float) for x in (slip_ratio, slip_angle, load, camber))
    )
    ratios, angles, loads, cambers = given
    finite = np.isfinite(given).all() and np.isfinite(speed)
    if not finite or (np.abs([angles, cambers]) > np.pi / 2).any() or (loads < 0).any():
        raise InputError(
            "every argument must be finite, slip_angle and camber within pi/2 radians, and load "
            "at least 0"
        )
    model = build_tire(tire)

    def forces(ratio: float, tangent: float, load: float, camber: float) -> tuple[float, ...]:
        if tire.file or not load:
            return formula_forces(model.formula, ratio, tangent, load, camber, 1.0, 1.0)
        contact = view_of(TireContact)(ratio, tangent, load, camber, speed, 1.0, 1)
        if tire.user is not None:
            return UserPart("tire", tire.user).tire_force(contact, _DT)
        return steady_forces(model, fit_tire(tire, WheelParams(), load), contact, _LOW_SPEED)

    found = np.vectorize(forces, otypes=[float] * 3)(ratios, np.tan(angles), loads, cambers)
    return SteadyForces(*(column if np.ndim(column) else float(column) for column in found))
