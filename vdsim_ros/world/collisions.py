"""One tick of collisions: boxes against walls, obstacles, cones and each other.

Each box is swept from where it was to where its own dynamics took it, in steps too short to pass
through anything. One that meets nothing ends exactly there. One that overlaps something solid is
pushed out, takes the impulses, and coasts for the rest of the tick.
"""

import math

from vdsim_ros.core.geometry import clamp
from vdsim_ros.core.jit import stage
from vdsim_ros.core.records import Record
from vdsim_ros.world.impulses import stop_approach
from vdsim_ros.world.shapes import (
    OBSTACLE,
    Circle,
    RigidBox,
    into_box,
    out_of_box,
    place_box,
    reach_of,
)
from vdsim_ros.world.touching import (
    FIXED,
    ContactPoint,
    Manifold,
    add_point,
    circle_overlap,
    touch_boxes,
)
from vdsim_ros.world.wall_contact import touch_walls, wall_within
from vdsim_ros.world.walls import WallGrid

_STEP_SHARE = 0.25  # of the smallest half side
_MOST_STEPS = 100_000
_MOST_PUSHES = 24
_GAP = 1e-4  # m, left after a push
_SKIN = 5e-4  # m, within which two bodies bear on each other


class Collider(Record):
    """The rules of collisions, and their work space."""

    dt: float
    solid: int
    restitution: float
    friction: float
    touching: int  # how many boxes touched something in the last tick
    grid: WallGrid
    found: Manifold


class Sweep(Record):
    """One box's way through a tick. The caller gives the pose at its end."""

    end_x: float
    end_y: float
    end_yaw: float
    travel: float  # of the corner that moves farthest
    near: int  # whether it may meet something
    hit: int  # whether it has, so that the box's own pose and velocity now hold
    pushed: int  # whether it was still being pushed out of an overlap
    last_x: float  # before the present step
    last_y: float
    last_yaw: float
    vx: float  # before the present impact
    vy: float
    yaw_rate: float


@stage
def collide(
    rules: Collider,
    squares: list[int],
    circles: list[Circle],
    boxes: list[RigidBox],
    sweeps: list[Sweep],
    points: list[ContactPoint],
) -> None:
    """Boxes come with their poses at the start of the tick, and their velocities at its end."""
    steps = _plan(rules, squares, circles, boxes, sweeps)
    for step in range(steps):
        for index in range(len(boxes)):
            _move(boxes[index], sweeps[index], rules.dt / steps, steps - step)
        if rules.solid and _separate(rules, squares, circles, boxes, sweeps, points):
            _rebound(rules, squares, circles, boxes, sweeps, points)
            if _roll_on(boxes, sweeps, rules.dt / steps):
                _separate(rules, squares, circles, boxes, sweeps, points)
        for index in range(len(boxes)):
            box = boxes[index]
            if sweeps[index].near:
                _knock_cones(circles, box, index)
                if not rules.solid:
                    rules.found.count = 0
                    box.on_wall |= touch_walls(
                        rules.found, points, rules.grid, squares, box, index, 0.0
                    )
    for index in range(len(boxes)):
        box, sweep = boxes[index], sweeps[index]
        if not sweep.hit:
            place_box(box, sweep.end_x, sweep.end_y, sweep.end_yaw)
        if box.on_wall or box.on_circle or box.on_box:
            rules.touching += 1


@stage
def _plan(
    rules: Collider,
    squares: list[int],
    circles: list[Circle],
    boxes: list[RigidBox],
    sweeps: list[Sweep],
) -> int:
    """Mark the boxes that may meet something, and return the number of steps that they need."""
    for index in range(len(boxes)):
        box, sweep = boxes[index], sweeps[index]
        box.on_wall = box.on_circle = box.on_box = sweep.hit = 0
        sweep.travel = math.sqrt((sweep.end_x - box.x) ** 2 + (sweep.end_y - box.y) ** 2)
        sweep.travel += reach_of(box) * abs(sweep.end_yaw - box.yaw)
        reach = reach_of(box) + sweep.travel
        sweep.near = int(wall_within(rules.grid, squares, box.x, box.y, reach))
        for circle in circles:
            if _within(box, circle.x, circle.y, reach + circle.radius):
                sweep.near = 1
        for number in range(index if rules.solid else 0):
            other = boxes[number]
            if _within(box, other.x, other.y, reach + reach_of(other) + sweeps[number].travel):
                sweep.near = sweeps[number].near = 1
    farthest, smallest = 0.0, math.inf
    for index in range(len(boxes)):
        if sweeps[index].near and sweeps[index].travel < math.inf:
            farthest = max(farthest, sweeps[index].travel)
            smallest = min(smallest, boxes[index].half_length, boxes[index].half_width)
    if smallest == math.inf:
        return 0
    return 1 + int(min(farthest / (_STEP_SHARE * smallest), _MOST_STEPS))


@stage
def _within(box: RigidBox, x: float, y: float, reach: float) -> bool:
    return abs(x - box.x) < reach and abs(y - box.y) < reach


@stage
def _move(box: RigidBox, sweep: Sweep, dt: float, steps_left: int) -> None:
    sweep.last_x, sweep.last_y, sweep.last_yaw = box.x, box.y, box.yaw
    if sweep.hit:
        place_box(box, box.x + dt * box.vx, box.y + dt * box.vy, box.yaw + dt * box.yaw_rate)
    else:
        x, y = (
            box.x + (sweep.end_x - box.x) / steps_left,
            box.y + (sweep.end_y - box.y) / steps_left,
        )
        place_box(box, x, y, box.yaw + (sweep.end_yaw - box.yaw) / steps_left)


@stage
def _touch(
    rules: Collider,
    squares: list[int],
    circles: list[Circle],
    boxes: list[RigidBox],
    points: list[ContactPoint],
    index: int,
    margin: float,
) -> None:
    """Add the points at which one box is within `margin` of anything solid."""
    box, found = boxes[index], rules.found
    reach = reach_of(box) + margin
    if touch_walls(found, points, rules.grid, squares, box, index, margin):
        box.on_wall = 1
    for number in range(len(circles)):
        circle = circles[number]
        if circle.kind == OBSTACLE and _within(box, circle.x, circle.y, reach + circle.radius):
            depth, x, y = circle_overlap(box, circle)
            if depth > -margin:
                box.on_circle = number + 1
                place = (circle.x + x * circle.radius, circle.y + y * circle.radius)
                add_point(found, points, (index, FIXED), place, (x, y), depth)
    for number in range(index):
        other = boxes[number]
        near = _within(box, other.x, other.y, reach + reach_of(other))
        if near and touch_boxes(found, points, boxes, (index, number), margin):
            box.on_box, other.on_box = number + 1, index + 1


@stage
def _separate(
    rules: Collider,
    squares: list[int],
    circles: list[Circle],
    boxes: list[RigidBox],
    sweeps: list[Sweep],
    points: list[ContactPoint],
) -> bool:
    """Push overlapping boxes apart, and return whether there were any. Wedged boxes stop."""
    found = rules.found
    for attempt in range(_MOST_PUSHES):
        pushed = False
        if attempt <= _MOST_PUSHES // 2:  # those pushed after that are the wedged ones
            for sweep in sweeps:
                sweep.pushed = 0
        for index in range(len(boxes)):
            if sweeps[index].near or attempt:
                found.count, found.depth = 0, 0.0
                _touch(rules, squares, circles, boxes, points, index, 0.0)
                if found.depth > 0:
                    pushed, way = True, found.depth + _GAP
                    if found.other != FIXED:
                        way *= 0.5
                        _shift(boxes[found.other], sweeps[found.other], found, -way)
                    _shift(boxes[index], sweeps[index], found, way)
        if not pushed:
            return attempt > 0
    for index in range(len(boxes)):
        box, sweep = boxes[index], sweeps[index]
        if sweep.pushed:
            place_box(box, sweep.last_x, sweep.last_y, sweep.last_yaw)
            box.vx = box.vy = box.yaw_rate = 0.0
    return True


@stage
def _shift(box: RigidBox, sweep: Sweep, found: Manifold, way: float) -> None:
    box.x += way * found.normal_x
    box.y += way * found.normal_y
    sweep.near = sweep.hit = sweep.pushed = 1


@stage
def _rebound(
    rules: Collider,
    squares: list[int],
    circles: list[Circle],
    boxes: list[RigidBox],
    sweeps: list[Sweep],
    points: list[ContactPoint],
) -> None:
    rules.found.count = 0
    for index in range(len(boxes)):
        _touch(rules, squares, circles, boxes, points, index, _SKIN)
    touching = points[: rules.found.count]
    for point in touching:
        sweeps[point.box].hit = sweeps[point.box].near = 1
        if point.other != FIXED:
            sweeps[point.other].hit = sweeps[point.other].near = 1
    for index in range(len(boxes)):
        box, sweep = boxes[index], sweeps[index]
        if sweep.hit and not box.inverse_inertia:
            box.yaw_rate = 0.0
        sweep.vx, sweep.vy, sweep.yaw_rate = box.vx, box.vy, box.yaw_rate
    stop_approach(boxes, touching, rules.friction)
    scale = min(1 + rules.restitution, _scale_without_gain(boxes, sweeps))
    for index in range(len(boxes)):
        box, sweep = boxes[index], sweeps[index]
        box.vx = sweep.vx + scale * (box.vx - sweep.vx)
        box.vy = sweep.vy + scale * (box.vy - sweep.vy)
        box.yaw_rate = sweep.yaw_rate + scale * (box.yaw_rate - sweep.yaw_rate)


@stage
def _scale_without_gain(boxes: list[RigidBox], sweeps: list[Sweep]) -> float:
    """The largest multiple of the impulses that adds no energy: 2 or more, once they have settled."""
    slope = curvature = 0.0
    for index in range(len(boxes)):
        box, sweep = boxes[index], sweeps[index]
        x, y, spin = box.vx - sweep.vx, box.vy - sweep.vy, box.yaw_rate - sweep.yaw_rate
        slope += (sweep.vx * x + sweep.vy * y) / box.inverse_mass
        curvature += (x * x + y * y) / box.inverse_mass
        if box.inverse_inertia:
            slope += sweep.yaw_rate * spin / box.inverse_inertia
            curvature += spin * spin / box.inverse_inertia
    return max(-2 * slope / curvature, 0.0) if curvature > 0 else 0.0


@stage
def _roll_on(boxes: list[RigidBox], sweeps: list[Sweep], dt: float) -> bool:
    """A kinematic vehicle cannot skid: it turns toward a glancing course, and loses the rest."""
    turned = False
    for index in range(len(boxes)):
        box = boxes[index]
        if sweeps[index].hit and not box.inverse_inertia:
            ahead, left = box.vx * box.cos + box.vy * box.sin, box.vy * box.cos - box.vx * box.sin
            if 0 < abs(left) < abs(ahead):
                most = 8 * abs(ahead) * dt / box.half_length
                place_box(box, box.x, box.y, box.yaw + clamp(math.atan(left / ahead), -most, most))
                ahead, turned = box.vx * box.cos + box.vy * box.sin, True
            box.vx, box.vy = ahead * box.cos, ahead * box.sin
    return turned


@stage
def _knock_cones(circles: list[Circle], box: RigidBox, index: int) -> None:
    """A cone weighs nothing. It counts once, and is thrown clear to the nearer side."""
    reach = reach_of(box)
    for cone in circles:
        if cone.kind != OBSTACLE and _within(box, cone.x, cone.y, reach + cone.radius):
            depth, _, _ = circle_overlap(box, cone)
            if depth > 0:
                if not cone.hit_by:
                    cone.hit_by, box.cones_hit = index + 1, box.cones_hit + 1
                ahead, left = into_box(box, cone.x, cone.y)
                aside = math.copysign(box.half_width + 2 * cone.radius, left)
                cone.x, cone.y = out_of_box(box, ahead, aside)
