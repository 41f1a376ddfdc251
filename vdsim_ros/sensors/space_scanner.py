"""The scans of a lidar that rolls and pitches with its vehicle: one with rings, or any on terrain.

A scan is taken in sectors of `LANES` neighbouring beams. Each sector lists the solids in its view, and then
casts its rings from the lowest up. The errors are those of `scanner`.
"""

import math
from typing import Annotated

from vdsim_ros.core.geometry import Quat, Vec3, add, clamp, compose, cross, rotate
from vdsim_ros.kernel.jit import jittable
from vdsim_ros.kernel.records import Record
from vdsim_ros.sensors.scanner import BeamErrors, BeamFan, Optics, draw_errors, key_of, read_out
from vdsim_ros.vehicle.readout import BodyState, orientation_of, position_of
from vdsim_ros.world.collision.rays import LANES, RayBundle, smaller
from vdsim_ros.world.collision.solids import (
    Solid,
    SpaceRays,
    cast_at_ground,
    cast_at_solid,
    cast_at_standing_walls,
    origin_of,
)
from vdsim_ros.world.collision.walls import WallGrid
from vdsim_ros.world.ground.road import Plane
from vdsim_ros.world.ground.skyline import Skyline, steepest_of

ENDLESS = 1e9  # m: the height of all things, to a planar lidar
_Floats = Annotated[list[float], LANES]


class Sector(Record):
    """One ring's rays, and the lidar's axes in the map at each beam: out along the beam, and up."""

    rays: SpaceRays
    out_x: _Floats
    out_y: _Floats
    out_z: _Floats
    up_x: _Floats
    up_y: _Floats
    up_z: _Floats
    clear: _Floats  # how far out the rings above are known to meet no terrain


class Sighting(Record):
    """A solid that a sector's rings from `low` to `high` may meet."""

    solid: int
    low: float
    high: float


class Backdrop(Record):
    """The ground and the walls."""

    skyline: Skyline
    walls: WallGrid
    wall_height: float


@jittable
def scan_space(
    lidar: Optics,
    fans: list[BeamFan],
    edges: list[float],
    frame: BodyState,
    backdrop: Backdrop,
    plane: Plane,
    heights: list[float],
    peaks: list[float],
    squares: list[int],
    solids: list[Solid],
    sightings: list[Sighting],
    sector: Sector,
    shadows: list[RayBundle],
    live: list[int],
    errors: BeamErrors,
    ranges: list[float],
    tick: int,
) -> None:
    """Fill the lidar's rows: the ranges of each ring and then, if it has rings, their intensities."""
    sectors, rings, rays = (lidar.beams + LANES - 1) // LANES, max(lidar.rings, 1), sector.rays
    key, limit, lidar.taken = key_of(lidar, tick), lidar.range_max, tick
    step_cos, step_sin = math.cos(lidar.ring_step), math.sin(lidar.ring_step)
    ground = (rays, backdrop.skyline, plane, heights, peaks, limit)
    steepest, wall_height = steepest_of(backdrop.skyline, plane), backdrop.wall_height
    for number in range(sectors):
        _place_sector(lidar, frame, fans[lidar.fan + number], number * LANES, sector)
        in_view = sightings[: _sight(lidar, frame, sector, solids, sightings)]
        cos, sin = math.cos(lidar.lowest), math.sin(lidar.lowest)
        for ring in range(rings):
            _aim(sector, cos, sin)
            cast_at_ground(*ground)
            if backdrop.skyline.grid.columns:
                _note_clear(sector, cos, steepest, limit)
            for seen in in_view:
                if seen.low <= ring <= seen.high:
                    cast_at_solid(rays, solids[seen.solid])
            if backdrop.walls.columns:
                height = wall_height if lidar.rings else ENDLESS
                cast_at_standing_walls(*ground, backdrop.walls, squares, height, shadows, live)
            first = (ring * sectors + number) * LANES
            row = ranges[lidar.row * LANES + first :]
            if _any_within(rays, limit):
                draw_errors(lidar, edges, errors, key, first)
            read_out(lidar, errors, rays, row)
            if lidar.rings:
                _read_intensities(lidar, errors, rays, row[rings * sectors * LANES :])
            cos, sin = cos * step_cos - sin * step_sin, sin * step_cos + cos * step_sin


@jittable
def _length(vector: Vec3) -> float:
    return math.sqrt(_dot(vector, vector))


@jittable
def _dot(a: Vec3, b: Vec3) -> float:
    (ax, ay, az), (bx, by, bz) = a, b
    return ax * bx + ay * by + az * bz


@jittable
def _pose_before(frame: BodyState, time: float) -> tuple[Vec3, Quat]:
    """Where `base_link` was at a time up to 0, had it kept its speed and its rates of turn."""
    turn = (frame.wx * time, frame.wy * time, frame.wz * time)
    way, orientation = (frame.vx * time, frame.vy * time, frame.vz * time), orientation_of(frame)
    angle = _length(turn)
    if not angle > 1e-9:
        return add(position_of(frame), rotate(orientation, way), 1.0), orientation
    (x, y, z), cos, sin = turn, math.cos(angle / 2), math.sin(angle / 2) / angle
    aside = cross(turn, way)
    way = add(add(way, aside, 2 * sin * sin), cross(turn, aside), (1 - 2 * sin * cos) / angle**2)
    turned = compose(orientation, (x * sin, y * sin, z * sin, cos))
    return add(position_of(frame), rotate(orientation, way), 1.0), turned


@jittable
def _place_sector(
    lidar: Optics, frame: BodyState, fan: BeamFan, first: int, sector: Sector
) -> None:
    rays, mount = sector.rays, (lidar.x, lidar.y, lidar.z)
    for lane in range(LANES):
        time = min(first + lane + 1 - lidar.beams, 0) * lidar.time_increment
        place, turn = _pose_before(frame, time)
        rays.x[lane], rays.y[lane], rays.z[lane] = add(place, rotate(turn, mount), 1.0)
        out = rotate(turn, (fan.ahead[lane], fan.left[lane], 0.0))
        sector.out_x[lane], sector.out_y[lane], sector.out_z[lane] = out
        sector.up_x[lane], sector.up_y[lane], sector.up_z[lane] = rotate(turn, (0.0, 0.0, 1.0))
        sector.clear[lane] = 0.0


@jittable
def _sight(
    lidar: Optics, frame: BodyState, sector: Sector, solids: list[Solid], sightings: list[Sighting]
) -> int:
    """List the solids whose spheres reach into the sector, as its middle beam sees it. Returns how many."""
    lane, count = LANES // 2, 0
    east, north, height = origin_of(sector.rays, lane)
    out = (sector.out_x[lane], sector.out_y[lane], sector.out_z[lane])
    up = up_x, up_y, up_z = (sector.up_x[lane], sector.up_y[lane], sector.up_z[lane])
    left, half = cross(up, out), lane * lidar.increment
    cos, sin = (math.cos(half), math.sin(half)) if half < math.pi / 2 else (0.0, 0.0)
    lever = lidar.range_max + _length((lidar.x, lidar.y, lidar.z))
    sway = _length((frame.vx, frame.vy, frame.vz)) + lever * _length((frame.wx, frame.wy, frame.wz))
    margin, per_up = 1e-6 + lane * lidar.time_increment * sway, 1 / (up_z or 1e-9)
    for number in range(len(solids)):
        solid = solids[number]
        x, y, z, reach = solid.x - east, solid.y - north, solid.z - height, solid.reach + margin
        if not lidar.rings:  # a thing of endless height is met where it crosses the scan's plane
            z, reach = -(x * up_x + y * up_y) * per_up, reach * abs(per_up)
        if abs(_dot((x, y, z), left)) * cos - _dot((x, y, z), out) * sin <= reach:
            distance, seen = _length((x, y, z)), sightings[count]
            seen.solid, seen.low, seen.high = number, 0.0, math.inf
            if reach < distance and lidar.ring_step:
                rise = math.asin(clamp(_dot((x, y, z), up) / distance, -1.0, 1.0)) - lidar.lowest
                size = math.asin(reach / distance)
                seen.low, seen.high = (
                    (rise - size) / lidar.ring_step,
                    (rise + size) / lidar.ring_step,
                )
            count += distance - reach <= lidar.range_max
    return count


@jittable
def _aim(sector: Sector, cos: float, sin: float) -> None:
    rays, per_cos = sector.rays, 1 / max(cos, 1e-12)
    for lane in range(LANES):
        rays.dx[lane] = cos * sector.out_x[lane] + sin * sector.up_x[lane]
        rays.dy[lane] = cos * sector.out_y[lane] + sin * sector.up_y[lane]
        rays.dz[lane] = cos * sector.out_z[lane] + sin * sector.up_z[lane]
        rays.start[lane] = sector.clear[lane] * per_cos


@jittable
def _note_clear(sector: Sector, cos: float, steepest: float, limit: float) -> None:
    """A higher ring lies above this one along the lidar's axis, so it is clear for as far out.

    That holds while no slope is as steep as that axis.
    """
    for lane in range(LANES):
        up, before = sector.up_z[lane], sector.clear[lane]
        clear = smaller(sector.rays.distance[lane], limit) * cos
        holds = (up > 0) & (up * up > steepest * steepest * (1 - up * up)) & (clear > before)
        sector.clear[lane] = clear if holds else before


@jittable
def _any_within(rays: SpaceRays, limit: float) -> bool:
    count = 0
    for lane in range(LANES):
        count += rays.distance[lane] <= limit
    return count > 0


@jittable
def _read_intensities(lidar: Optics, errors: BeamErrors, rays: SpaceRays, row: list[float]) -> None:
    """A beam with no return has 0."""
    low, high = lidar.range_min, lidar.range_max
    for lane in range(LANES):
        distance, intensity = rays.distance[lane], rays.intensity[lane]
        returns = (errors.lost[lane] == 0) & (low <= distance) & (distance <= high)
        row[lane] = intensity if returns else 0.0
