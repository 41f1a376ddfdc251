"""One tick of collisions: boxes against walls, obstacles, cones and each other.

Each box is swept from where it was to where its own dynamics took it, in steps too short to pass
through anything. One that meets nothing ends exactly there. One that overlaps something solid is
pushed out, takes the impulses, and coasts for the rest of the tick. In a world that is not solid it
passes through, and is only found to have touched.
"""

import math

from vdsim_ros.core.geometry import clamp
from vdsim_ros.kernel.jit import jittable
from vdsim_ros.kernel.records import Record
from vdsim_ros.world.collision.contact_points import (
    FIXED,
    ContactPoint,
    Manifold,
    add_point,
    circle_overlap,
    touch_boxes,
)
from vdsim_ros.world.collision.impulses import stop_approach
from vdsim_ros.world.collision.shapes import (
    OBSTACLE,
    Circle,
    RigidBox,
    into_box,
    out_of_box,
    place_box,
    reach_of,
)
from vdsim_ros.world.collision.wall_contact import touch_walls, wall_within
from vdsim_ros.world.collision.walls import WallGrid

_STEP_SHARE = 0.25  # of the smallest half side
_MOST_STEPS = 100_000
_MOST_PUSHES = 24
_GAP = 1e-4  # m, left after a push
_SKIN = 5e-4  # m, within which two bodies bear on each other
WALL = 0
TERRAIN, CIRCLE, BOX = -2, -1, 1


class Collider(Record):
    """The rules of collisions, and their work space."""

    dt: float
    solid: int
    detects: int  # whether boxes that are not solid are found to touch
    restitution: float
    friction: float
    touch_count: int  # of the last tick
    grid: WallGrid
    found: Manifold


class Touch(Record):
    """A box touched the `other` of a `kind`, which is an obstacle, an earlier box, a wall or the terrain."""

    box: int
    kind: int
    other: int
    speed: float  # of the box, relative to the other, before any impulse


class Sweep(Record):
    """One box's way through a tick. The caller gives the pose at its end."""

    end_x: float
    end_y: float
    end_yaw: float
    travel: float  # of the corner that moves farthest
    near: int  # whether it may meet something
    hit: int  # whether it has, so that the box's own pose and velocity now hold
    touching: int
    cones_hit: int
    pushed: int  # whether it was still being pushed out of an overlap
    last_x: float  # before the present step
    last_y: float
    last_yaw: float
    vx: float  # before the present impact
    vy: float
    yaw_rate: float


@jittable
def collide(
    rules: Collider,
    squares: list[int],
    circles: list[Circle],
    boxes: list[RigidBox],
    sweeps: list[Sweep],
    points: list[ContactPoint],
    touches: list[Touch],
) -> None:
    """Boxes come with their poses at the start of the tick, and their velocities at its end."""
    rules.touch_count = 0
    steps = _plan(rules, squares, circles, boxes, sweeps)
    things = (rules, squares, circles, boxes, sweeps, points, touches)
    for step in range(steps):
        for index in range(len(boxes)):
            _move(boxes[index], sweeps[index], rules.dt / steps, steps - step)
        if rules.solid and _separate(*things):
            _rebound(*things)
            if _roll_on(boxes, sweeps, rules.dt / steps):
                _separate(*things)
        for index in range(len(boxes)):
            if sweeps[index].near:
                if not boxes[index].scripted:
                    sweeps[index].cones_hit += _knock_cones(circles, boxes[index], index)
                if rules.detects and not rules.solid:
                    rules.found.count = 0
                    find_touches(*things, index, 0.0)
    for index in range(len(boxes)):
        box, sweep = boxes[index], sweeps[index]
        if box.scripted or not sweep.hit:
            place_box(box, sweep.end_x, sweep.end_y, sweep.end_yaw)


@jittable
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
        sweep.touching = sweep.cones_hit = sweep.hit = 0
        sweep.travel = math.sqrt((sweep.end_x - box.x) ** 2 + (sweep.end_y - box.y) ** 2)
        sweep.travel += reach_of(box) * abs(sweep.end_yaw - box.yaw)
        reach = reach_of(box) + sweep.travel
        sweep.near = int(wall_within(rules.grid, squares, box.x, box.y, reach))
        for circle in circles:
            if _within(box, circle.x, circle.y, reach + circle.radius):
                sweep.near = 1
        for number in range(index if rules.solid or rules.detects else 0):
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


@jittable
def _within(box: RigidBox, x: float, y: float, reach: float) -> bool:
    return abs(x - box.x) < reach and abs(y - box.y) < reach


@jittable
def _move(box: RigidBox, sweep: Sweep, dt: float, steps_left: int) -> None:
    sweep.last_x, sweep.last_y, sweep.last_yaw = box.x, box.y, box.yaw
    if sweep.hit and not box.scripted:
        place_box(box, box.x + dt * box.vx, box.y + dt * box.vy, box.yaw + dt * box.yaw_rate)
    else:
        x, y = (
            box.x + (sweep.end_x - box.x) / steps_left,
            box.y + (sweep.end_y - box.y) / steps_left,
        )
        place_box(box, x, y, box.yaw + (sweep.end_yaw - box.yaw) / steps_left)


@jittable
def find_touches(
    rules: Collider,
    squares: list[int],
    circles: list[Circle],
    boxes: list[RigidBox],
    sweeps: list[Sweep],
    points: list[ContactPoint],
    touches: list[Touch],
    index: int,
    margin: float,
) -> None:
    """Add the points at which one box is within `margin` of a wall, an obstacle or an earlier box."""
    box, found = boxes[index], rules.found
    reach = reach_of(box) + margin
    speed = math.sqrt(box.vx * box.vx + box.vy * box.vy)
    if not box.scripted and touch_walls(found, points, rules.grid, squares, box, index, margin):
        note_touch(rules, sweeps, touches, (index, WALL, 0), speed)
    for number in range(0 if box.scripted else len(circles)):
        circle = circles[number]
        if circle.kind == OBSTACLE and _within(box, circle.x, circle.y, reach + circle.radius):
            depth, x, y = circle_overlap(box, circle)
            if depth > -margin:
                note_touch(rules, sweeps, touches, (index, CIRCLE, number), speed)
                place = (circle.x + x * circle.radius, circle.y + y * circle.radius)
                add_point(found, points, (index, FIXED), place, (x, y), depth)
    for number in range(index):
        other = boxes[number]
        near = not other.scripted and _within(box, other.x, other.y, reach + reach_of(other))
        if near and touch_boxes(found, points, boxes, (index, number), margin):
            speed = math.sqrt((box.vx - other.vx) ** 2 + (box.vy - other.vy) ** 2)
            note_touch(rules, sweeps, touches, (index, BOX, number), speed)
            sweeps[number].touching = 1


@jittable
def note_touch(
    rules: Collider,
    sweeps: list[Sweep],
    touches: list[Touch],
    which: tuple[int, int, int],
    speed: float,
) -> None:
    box, kind, other = which
    sweeps[box].touching = 1
    for known in touches[: rules.touch_count]:
        if known.box == box and known.kind == kind and known.other == other:
            return
    if rules.touch_count < len(touches):
        new, rules.touch_count = touches[rules.touch_count], rules.touch_count + 1
        new.box, new.kind, new.other, new.speed = box, kind, other, speed


@jittable
def _separate(
    rules: Collider,
    squares: list[int],
    circles: list[Circle],
    boxes: list[RigidBox],
    sweeps: list[Sweep],
    points: list[ContactPoint],
    touches: list[Touch],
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
                find_touches(rules, squares, circles, boxes, sweeps, points, touches, index, 0.0)
                if found.depth > 0:
                    pushed, way = True, found.depth + _GAP
                    if found.other != FIXED:
                        way *= 1.0 if boxes[index].scripted else 0.5
                        _shift(boxes[found.other], sweeps[found.other], found, -way)
                    if not boxes[index].scripted:
                        _shift(boxes[index], sweeps[index], found, way)
        if not pushed:
            return attempt > 0
    for index in range(len(boxes)):
        box, sweep = boxes[index], sweeps[index]
        if sweep.pushed:
            place_box(box, sweep.last_x, sweep.last_y, sweep.last_yaw)
            box.vx = box.vy = box.yaw_rate = 0.0
    return True


@jittable
def _shift(box: RigidBox, sweep: Sweep, found: Manifold, way: float) -> None:
    box.x += way * found.normal_x
    box.y += way * found.normal_y
    sweep.near = sweep.hit = sweep.pushed = 1


@jittable
def _rebound(
    rules: Collider,
    squares: list[int],
    circles: list[Circle],
    boxes: list[RigidBox],
    sweeps: list[Sweep],
    points: list[ContactPoint],
    touches: list[Touch],
) -> None:
    rules.found.count = 0
    for index in range(len(boxes)):
        find_touches(rules, squares, circles, boxes, sweeps, points, touches, index, _SKIN)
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


@jittable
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


@jittable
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


@jittable
def _knock_cones(circles: list[Circle], box: RigidBox, index: int) -> int:
    """A cone weighs nothing. It counts once, and is thrown clear to the nearer side."""
    reach, count = reach_of(box), 0
    for cone in circles:
        if cone.kind != OBSTACLE and _within(box, cone.x, cone.y, reach + cone.radius):
            depth, _, _ = circle_overlap(box, cone)
            if depth > 0:
                if not cone.hit_by:
                    cone.hit_by, count = index + 1, count + 1
                ahead, left = into_box(box, cone.x, cone.y)
                aside = math.copysign(box.half_width + 2 * cone.radius, left)
                cone.x, cone.y = out_of_box(box, ahead, aside)
    return count
