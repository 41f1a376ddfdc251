"""What stands or moves on the ground, seen from above: circles, and boxes with mass."""

import math

from vdsim_ros.kernel.jit import jittable
from vdsim_ros.kernel.records import Record

OBSTACLE = -1
UNKNOWN_CONE, YELLOW, BLUE, SMALL_ORANGE, BIG_ORANGE = range(5)
CONE_COLOURS = (  # red, green, blue and opacity, by class
    (0.6, 0.6, 0.6, 1.0),
    (1.0, 0.85, 0.0, 1.0),
    (0.1, 0.3, 1.0, 1.0),
    (1.0, 0.55, 0.1, 1.0),
    (1.0, 0.35, 0.0, 1.0),
)


class Circle(Record):
    """An obstacle or a cone. `kind` is OBSTACLE, or the cone's class."""

    x: float
    y: float
    radius: float
    height: float
    kind: int
    hit_by: int  # the number, from 1, of the first box that hit this cone


class RigidBox(Record):
    """A vehicle's outline. The position and velocity are those of its centre of mass, in the map."""

    x: float
    y: float
    yaw: float
    cos: float
    sin: float
    vx: float
    vy: float
    yaw_rate: float
    offset: float  # from the centre of mass forward to the middle of the outline
    rear: float  # from the centre of mass back to base_link
    half_length: float
    half_width: float
    height: float  # of the roof above the ground
    clearance: float  # of the underside
    inverse_mass: float
    inverse_inertia: float  # 0 for a kinematic vehicle, which an impulse cannot spin
    scripted: int  # whether it is an actor, which meets only vehicles, and which nothing moves


@jittable
def place_box(box: RigidBox, x: float, y: float, yaw: float) -> None:
    box.x, box.y, box.yaw, box.cos, box.sin = x, y, yaw, math.cos(yaw), math.sin(yaw)


@jittable
def middle_of(box: RigidBox) -> tuple[float, float]:
    return box.x + box.offset * box.cos, box.y + box.offset * box.sin


@jittable
def reach_of(box: RigidBox) -> float:
    """The distance from the centre of mass to the farthest corner."""
    length = box.half_length + abs(box.offset)
    return math.sqrt(length * length + box.half_width * box.half_width)


@jittable
def into_box(box: RigidBox, x: float, y: float) -> tuple[float, float]:
    """A point of the map as distances ahead of, and left of, the middle of the outline."""
    east, north = x - box.x, y - box.y
    return east * box.cos + north * box.sin - box.offset, north * box.cos - east * box.sin


@jittable
def out_of_box(box: RigidBox, ahead: float, left: float) -> tuple[float, float]:
    """The inverse of `into_box`."""
    along = ahead + box.offset
    return box.x + along * box.cos - left * box.sin, box.y + along * box.sin + left * box.cos
