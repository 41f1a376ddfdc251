"""The stages round a collision: from each car's motion to its box in the world, and back.

A body that meets the terrain is only found to touch it.
"""

import math

from vdsim_ros.core.geometry import Vec3, add, rotate, wrap
from vdsim_ros.engine.records import CarState
from vdsim_ros.kernel.jit import jittable
from vdsim_ros.vehicle.readout import BodyState, orientation_of, position_of
from vdsim_ros.world.collision.shapes import RigidBox, place_box
from vdsim_ros.world.collision.sweep import Sweep
from vdsim_ros.world.ground.road import Road, plane_height, to_map
from vdsim_ros.world.ground.terrain import Raster, sample

_MOST_ACROSS, _MOST_ALONG = 8, 64  # gaps between the points of an underside that are tested
_MOST_LENGTHS = 1000.0  # of its way in one tick
_LEAST_UPRIGHT = 0.1  # the cosine of a lean


@jittable
def read_motion(road: Road, state: CarState, box: RigidBox, sweep: Sweep, placing: int) -> None:
    """On a tilted road, the box has the heading that the map shows, and the car's true speed."""
    motion, plane = state.motion, state.plane if state.plane.own else road.plane
    heading = motion.yaw
    if plane.rise_east or plane.rise_north:
        east, north = to_map(plane, math.cos(motion.yaw), math.sin(motion.yaw))
        heading += wrap(math.atan2(north, east) - motion.yaw)
    sweep.end_x, sweep.end_y, sweep.end_yaw = motion.east, motion.north, heading
    cos, sin = math.cos(heading), math.sin(heading)
    box.vx, box.vy = motion.vx * cos - motion.vy * sin, motion.vx * sin + motion.vy * cos
    box.yaw_rate = motion.yaw_rate
    if placing:
        place_box(box, sweep.end_x, sweep.end_y, sweep.end_yaw)


@jittable
def write_motion(state: CarState, box: RigidBox, sweep: Sweep, dt: float) -> None:
    """The impulse also shows in the accelerations, as its mean over the tick."""
    motion, status = state.motion, state.status
    status.touching = sweep.touching
    status.ticks_touching += sweep.touching
    status.cones_hit += sweep.cones_hit
    if sweep.hit:
        cos, sin = math.cos(sweep.end_yaw), math.sin(sweep.end_yaw)
        motion.ax += (box.vx * cos + box.vy * sin - motion.vx) / dt
        motion.ay += (box.vy * cos - box.vx * sin - motion.vy) / dt
        motion.east, motion.north, motion.yaw = box.x, box.y, motion.yaw + box.yaw - sweep.end_yaw
        motion.vx = box.vx * box.cos + box.vy * box.sin
        motion.vy = box.vy * box.cos - box.vx * box.sin
        motion.yaw_rate, motion.standing = box.yaw_rate, 0


@jittable
def meets_terrain(
    road: Road, grid: Raster, heights: list[float], box: RigidBox, frame: BodyState, dt: float
) -> bool:
    """A body that moved more than its length in the tick is also tested at each length of that way.

    There it lies on the higher of its own slope and the ground's chord, so that neither a crest nor a
    dip is taken for a touch.
    """
    place = position_of(frame)
    if _underside_meets(road, grid, heights, box, frame, place):
        return True
    east, north, length = -box.vx * dt, -box.vy * dt, 2 * box.half_length
    travel = math.sqrt(east * east + north * north)
    if not length < travel < math.inf:
        return False
    x, y, _ = place
    chord = _height(road, grid, heights, x + east, y + north) - _height(road, grid, heights, x, y)
    up_x, up_y, up_z = rotate(orientation_of(frame), (0.0, 0.0, 1.0))
    back = (east, north, max(chord, -(up_x * east + up_y * north) / max(up_z, _LEAST_UPRIGHT)))
    for count in range(1, math.ceil(min(travel / length, _MOST_LENGTHS))):
        earlier = add(place, back, count * length / travel)
        if _underside_meets(road, grid, heights, box, frame, earlier):
            return True
    return False


@jittable
def _height(road: Road, grid: Raster, heights: list[float], x: float, y: float) -> float:
    height, _, _ = sample(grid, heights, x, y)
    return height + plane_height(road.plane, x, y)


@jittable
def _underside_meets(
    road: Road, grid: Raster, heights: list[float], box: RigidBox, frame: BodyState, place: Vec3
) -> bool:
    """The underside is tested at every half of a cell, or on fine terrain at every eighth of its width."""
    per_metre = min(2 * max(grid.per_east, grid.per_north), _MOST_ACROSS / (2 * box.half_width))
    along = min(math.ceil(2 * box.half_length * per_metre), _MOST_ALONG)
    across, turn = math.ceil(2 * box.half_width * per_metre), orientation_of(frame)
    back_right = (box.rear + box.offset - box.half_length, -box.half_width, box.clearance)
    corner = add(place, rotate(turn, back_right), 1.0)
    ahead = rotate(turn, (2 * box.half_length / along, 0.0, 0.0))
    left = rotate(turn, (0.0, 2 * box.half_width / across, 0.0))
    for row in range(across + 1):
        for step in range(along + 1):
            x, y, z = add(add(corner, left, 1.0 * row), ahead, 1.0 * step)
            if z < _height(road, grid, heights, x, y):
                return True
    return False
