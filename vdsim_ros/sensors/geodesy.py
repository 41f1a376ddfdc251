"""From the map's east, north and up to latitude, longitude and altitude on WGS 84.

A run converts one point at a time, at which an array library is many times slower. The
latitude is two rounds of Bowring's formula (Survey Review 23(181), 1976).
"""

import math

from vdsim_ros.core.geometry import Vec3

_EQUATORIAL = 6378137.0  # m
_AXIS_RATIO = 1 - 1 / 298.257223563
_ECCENTRICITY_SQUARED = 1 - _AXIS_RATIO**2


def to_geodetic(point: Vec3, origin: Vec3) -> Vec3:
    """`origin` and the result are degrees north, degrees east and metres above the ellipsoid."""
    (east, north, up), (latitude, longitude, altitude) = point, origin
    sin, cos = math.sin(math.radians(latitude)), math.cos(math.radians(latitude))
    normal = _EQUATORIAL / math.sqrt(1 - _ECCENTRICITY_SQUARED * sin * sin)
    outward = (
        normal + altitude + up
    ) * cos - north * sin  # from the axis, in the origin's meridian
    height = (normal * _AXIS_RATIO**2 + altitude + up) * sin + north * cos
    radius, reach = math.hypot(outward, east), _ECCENTRICITY_SQUARED * _EQUATORIAL
    reduced = math.atan2(height, _AXIS_RATIO * radius)
    for _ in range(2):
        angle = math.atan2(
            height + reach / _AXIS_RATIO * math.sin(reduced) ** 3,
            radius - reach * math.cos(reduced) ** 3,
        )
        sin, cos = math.sin(angle), math.cos(angle)
        reduced = math.atan2(_AXIS_RATIO * sin, cos)
    surface = _EQUATORIAL * math.sqrt(1 - _ECCENTRICITY_SQUARED * sin * sin)
    longitude = math.remainder(longitude + math.degrees(math.atan2(east, outward)), 360)
    return math.degrees(angle), longitude, radius * cos + height * sin - surface
