"""Exact distances along rays in space: to the ground, to walls with a height, to cones and to boxes.

As in `rays`, a bundle's loops have no branches where they need none, so that they become vector
instructions.
"""

import math
from typing import Annotated

from vdsim_ros.core.geometry import Vec3, rotate
from vdsim_ros.kernel.jit import jittable
from vdsim_ros.kernel.records import Record
from vdsim_ros.world.collision.rays import LANES, RayBundle, cast_at_walls, larger, slab, smaller
from vdsim_ros.world.collision.walls import WallGrid
from vdsim_ros.world.ground.road import Plane
from vdsim_ros.world.ground.skyline import (
    Skyline,
    distance_to_plane,
    distance_to_terrain,
    first_root,
)

GROUND_INTENSITY, WALL_INTENSITY, VEHICLE_INTENSITY, CONE_INTENSITY = 10.0, 40.0, 60.0, 100.0
"""Percentages of diffuse reflection, all guessed. An obstacle has that of a wall."""
_ON_TOP = 1e-6  # m along a ray
_Floats = Annotated[list[float], LANES]


class SpaceRays(Record):
    """Origins and unit directions in the map, and the distance and intensity of the nearest hits."""

    x: _Floats
    y: _Floats
    z: _Floats
    dx: _Floats
    dy: _Floats
    dz: _Floats
    distance: _Floats
    intensity: _Floats
    start: _Floats  # the distance from which to search


class Solid(Record):
    """A turned box or, if it has a `radius`, an upright cone or cylinder. x, y and z are its middle."""

    x: float
    y: float
    z: float
    half_length: float
    half_width: float
    half_height: float
    radius: float  # at the middle
    taper: float  # radius lost for each metre of height
    qx: float
    qy: float
    qz: float
    qw: float
    reach: float  # from the middle to its farthest point
    intensity: float


@jittable
def origin_of(rays: SpaceRays, lane: int) -> Vec3:
    return (rays.x[lane], rays.y[lane], rays.z[lane])


@jittable
def way_of(rays: SpaceRays, lane: int) -> Vec3:
    return (rays.dx[lane], rays.dy[lane], rays.dz[lane])


@jittable
def cast_at_ground(
    rays: SpaceRays,
    skyline: Skyline,
    plane: Plane,
    heights: list[float],
    peaks: list[float],
    limit: float,
) -> None:
    """Set each ray's distance. None meets the terrain before its `start`."""
    if skyline.grid.columns:
        for lane in range(LANES):
            origin, way, start = origin_of(rays, lane), way_of(rays, lane), rays.start[lane]
            rays.distance[lane] = (
                distance_to_terrain(skyline, plane, heights, peaks, origin, way, start, limit)
                if start < limit
                else math.inf
            )
    else:
        for lane in range(LANES):
            origin, way = origin_of(rays, lane), way_of(rays, lane)
            rays.distance[lane] = distance_to_plane(plane, origin, way, 0.0)
    for lane in range(LANES):
        rays.intensity[lane] = GROUND_INTENSITY


@jittable
def cast_at_standing_walls(
    rays: SpaceRays,
    skyline: Skyline,
    plane: Plane,
    heights: list[float],
    peaks: list[float],
    limit: float,
    grid: WallGrid,
    squares: list[int],
    height: float,
    shadows: list[RayBundle],
    live: list[int],
) -> None:
    """Shorten the rays that meet a wall, whose top is `height` above the ground.

    A ray's shadow finds the next wall. A ray that passes over it searches on from where it has come down
    to that height. `shadows` and `live` are work space for one bundle.
    """
    shadow, searching = shadows[0], True
    for lane in range(LANES):
        rays.start[lane] = 0.0
    while searching:
        cast_at_walls(grid, squares, shadows, live, _cast_shadows(rays, shadow, limit))
        searching = False
        for lane in range(LANES):
            wall = rays.start[lane] + shadow.distance[lane] / _level_share(rays, lane)
            end, rays.start[lane] = smaller(rays.distance[lane], limit), math.inf
            if wall < end:
                lowered, way = (
                    (rays.x[lane], rays.y[lane], rays.z[lane] - height),
                    way_of(rays, lane),
                )
                top = (
                    distance_to_terrain(skyline, plane, heights, peaks, lowered, way, wall, end)
                    if skyline.grid.columns
                    else distance_to_plane(plane, lowered, way, wall)
                )
                if top <= wall + _ON_TOP:
                    rays.distance[lane], rays.intensity[lane] = wall, WALL_INTENSITY
                elif top < end:
                    rays.start[lane], searching = top, True


@jittable
def _level_share(rays: SpaceRays, lane: int) -> float:
    return math.sqrt(rays.dx[lane] * rays.dx[lane] + rays.dy[lane] * rays.dy[lane]) + 1e-30


@jittable
def _cast_shadows(rays: SpaceRays, shadow: RayBundle, limit: float) -> float:
    """The rays as seen from above, from their `start`. Returns the longest way that one has left."""
    for lane in range(LANES):
        start, share = smaller(rays.start[lane], limit), _level_share(rays, lane)
        shadow.x[lane] = rays.x[lane] + start * rays.dx[lane]
        shadow.y[lane] = rays.y[lane] + start * rays.dy[lane]
        shadow.dx[lane], shadow.dy[lane] = rays.dx[lane] / share, rays.dy[lane] / share
    longest = 0.0
    for lane in range(LANES):
        longest = larger(smaller(rays.distance[lane], limit) - rays.start[lane], longest)
    return longest


@jittable
def cast_at_solid(rays: SpaceRays, solid: Solid) -> None:
    """Shorten the rays that meet it first. From inside, the distance is 0."""
    east, north, up, intensity = solid.x, solid.y, solid.z, solid.intensity
    half_length, half_width, half_height = solid.half_length, solid.half_width, solid.half_height
    radius, taper, back = solid.radius, solid.taper, (-solid.qx, -solid.qy, -solid.qz, solid.qw)
    for lane in range(LANES if radius else 0):
        x, y, z = rays.x[lane] - east, rays.y[lane] - north, rays.z[lane] - up
        dx, dy, dz = way_of(rays, lane)
        enter, leave = slab(z, dz, half_height)
        enter = larger(enter, 0.0)
        x, y, own, growth = (
            x + enter * dx,
            y + enter * dy,
            radius - taper * (z + enter * dz),
            -taper * dz,
        )
        enter += first_root(
            dx * dx + dy * dy - growth * growth,
            2 * (x * dx + y * dy - own * growth),
            x * x + y * y - own * own,
        )
        _shorten(rays, lane, enter, leave, intensity)
    for lane in range(0 if radius else LANES):
        x, y, z = rotate(back, (rays.x[lane] - east, rays.y[lane] - north, rays.z[lane] - up))
        dx, dy, dz = rotate(back, way_of(rays, lane))
        enter_x, leave_x = slab(x, dx, half_length)
        enter_y, leave_y = slab(y, dy, half_width)
        enter_z, leave_z = slab(z, dz, half_height)
        enter = larger(larger(enter_x, enter_y), larger(enter_z, 0.0))
        _shorten(rays, lane, enter, smaller(smaller(leave_x, leave_y), leave_z), intensity)


@jittable
def _shorten(rays: SpaceRays, lane: int, enter: float, leave: float, intensity: float) -> None:
    distance, before = rays.distance[lane], rays.intensity[lane]
    meets = (enter <= leave) & (enter < distance)
    rays.distance[lane] = enter if meets else distance
    rays.intensity[lane] = intensity if meets else before
