"""The turret's geometry: azimuth about the hull's z, then elevation, positive up."""

import math

from vdsim_ros.core.geometry import (
    Quat,
    Vec3,
    add,
    clamp,
    compose,
    from_euler,
    inverse,
    rotate,
    wrap,
)
from vdsim_ros.turret.ballistics import angles_of
from vdsim_ros.turret.settings import Arc, TurretParams


def barrel_attitude(hull: Quat, azimuth: float, elevation: float) -> Quat:
    return compose(hull, from_euler(0.0, -elevation, azimuth))


def angles_between(hull: Quat, barrel: Quat) -> tuple[float, float]:
    """The turret's angles from two attitudes, at any roll and pitch, and pointing straight up too."""
    relative = compose(inverse(hull), barrel)
    left_x, left_y, _ = rotate(relative, (0.0, 1.0, 0.0))
    _, elevation = angles_of(rotate(relative, (1.0, 0.0, 0.0)))
    return math.atan2(-left_x, left_y), elevation


def muzzle_place(
    params: TurretParams, base: Vec3, hull: Quat, azimuth: float, elevation: float
) -> Vec3:
    """In the map, given `base_link` there."""
    tilted = rotate(from_euler(0.0, -elevation, 0.0), params.muzzle.vector())
    turned = rotate(from_euler(0.0, 0.0, azimuth), add(params.pivot.vector(), tilted))
    return add(base, rotate(hull, add(params.mount.vector(), turned)))


def fit_to(arc: Arc, azimuth: float, elevation: float, present: float) -> tuple[float, float]:
    """The nearest angles inside the arc.

    A limited azimuth is counted within its arc, so the way there never crosses the forbidden part.
    An unlimited one is counted from `present`, so the way there is the short one.
    """
    elevation = clamp(elevation, arc.elevation_min, arc.elevation_max)
    if arc.azimuth_min is None or arc.azimuth_max is None:
        return present + wrap(azimuth - present), elevation
    middle = (arc.azimuth_min + arc.azimuth_max) / 2
    return clamp(middle + wrap(azimuth - middle), arc.azimuth_min, arc.azimuth_max), elevation


def start_angles(arc: Arc) -> tuple[float, float]:
    """As near to straight ahead as the arc allows."""
    azimuth, elevation = fit_to(arc, 0.0, 0.0, 0.0)
    return (azimuth if abs(azimuth) > 1e-9 else 0.0), elevation


def is_inside(arc: Arc, azimuth: float, elevation: float) -> bool:
    fitted_azimuth, fitted_elevation = fit_to(arc, azimuth, elevation, azimuth)
    return abs(wrap(fitted_azimuth - azimuth)) < 1e-9 and fitted_elevation == elevation
