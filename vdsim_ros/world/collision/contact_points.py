"""Where a box touches a circle or another box: points, normals and depths."""

import math

from vdsim_ros.core.geometry import clamp
from vdsim_ros.kernel.jit import jittable
from vdsim_ros.kernel.records import Record
from vdsim_ros.world.collision.shapes import Circle, RigidBox, into_box, middle_of, out_of_box

FIXED = -1  # in place of a box's index, for a wall or an obstacle
_PARALLEL = 0.999  # the least cosine between two normals of one flat contact


class ContactPoint(Record):
    """The unit normal points from `other` toward `box`."""

    box: int
    other: int
    x: float
    y: float
    normal_x: float
    normal_y: float
    push: float  # the impulse along the normal
    rub: float  # and across it


class Manifold(Record):
    """How many contact points have been found, and the deepest overlap among them."""

    count: int
    depth: float
    other: int
    normal_x: float
    normal_y: float


@jittable
def add_point(
    found: Manifold,
    points: list[ContactPoint],
    pair: tuple[int, int],
    place: tuple[float, float],
    normal: tuple[float, float],
    depth: float,
) -> None:
    """Of the points along one flat contact only the two ends are kept, as they bear all of it."""
    (box, other), (x, y), (normal_x, normal_y) = pair, place, normal
    if depth > found.depth:
        found.depth, found.other, found.normal_x, found.normal_y = depth, other, normal_x, normal_y
    low = high = -1
    least, most = math.inf, -math.inf
    for index in range(found.count - 1, -1, -1):
        point = points[index]
        if point.box != box or point.other != other:
            break
        if point.normal_x * normal_x + point.normal_y * normal_y > _PARALLEL:
            along = (point.y - y) * normal_x - (point.x - x) * normal_y
            if along < least:
                low, least = index, along
            if along >= most:
                high, most = index, along
    if least <= 0 <= most or (low == high and found.count == len(points)):
        return
    slot = found.count if low == high else low if least > 0 else high
    found.count = max(found.count, slot + 1)
    point = points[slot]
    point.box, point.other, point.x, point.y = box, other, x, y
    point.normal_x, point.normal_y, point.push, point.rub = normal_x, normal_y, 0.0, 0.0


@jittable
def circle_overlap(box: RigidBox, circle: Circle) -> tuple[float, float, float]:
    """The depth, which is negative if they are apart, and the normal toward the box."""
    ahead, left = into_box(box, circle.x, circle.y)
    past_end, past_side = abs(ahead) - box.half_length, abs(left) - box.half_width
    gap = max(past_end, past_side)
    along, across = (1.0, 0.0) if past_end > past_side else (0.0, 1.0)
    if past_end > 0 and past_side > 0:
        gap = math.sqrt(past_end * past_end + past_side * past_side)
        along, across = past_end / gap, past_side / gap
    along, across = -math.copysign(along, ahead), -math.copysign(across, left)
    return (
        circle.radius - gap,
        along * box.cos - across * box.sin,
        along * box.sin + across * box.cos,
    )


@jittable
def _side_overlap(box: RigidBox, other: RigidBox) -> tuple[float, float, float]:
    """The least depth of `other` behind a side of `box`, and that side's normal in its axes."""
    x, y = middle_of(other)
    ahead, left = into_box(box, x, y)
    cos = abs(box.cos * other.cos + box.sin * other.sin)
    sin = abs(box.cos * other.sin - box.sin * other.cos)
    at_end = box.half_length + cos * other.half_length + sin * other.half_width - abs(ahead)
    at_side = box.half_width + sin * other.half_length + cos * other.half_width - abs(left)
    if at_end < at_side:
        return at_end, math.copysign(1.0, ahead), 0.0
    return at_side, 0.0, math.copysign(1.0, left)


@jittable
def touch_boxes(
    found: Manifold,
    points: list[ContactPoint],
    boxes: list[RigidBox],
    pair: tuple[int, int],
    margin: float,
) -> bool:
    """Clip the nearest edge of one box to the side of the other that it overlaps least."""
    first, second = pair
    own, _, _ = _side_overlap(boxes[first], boxes[second])
    theirs, _, _ = _side_overlap(boxes[second], boxes[first])
    if min(own, theirs) <= -margin:
        return False
    face, edge = (boxes[first], boxes[second]) if own < theirs else (boxes[second], boxes[first])
    depth, along, across = _side_overlap(face, edge)
    out_x, out_y = along * face.cos - across * face.sin, along * face.sin + across * face.cos
    normal = (-out_x, -out_y) if own < theirs else (out_x, out_y)
    height = face.half_length if along else face.half_width
    half = face.half_width if along else face.half_length
    start_out, start_side = _edge_end(face, edge, out_x, out_y, -1.0)
    end_out, end_side = _edge_end(face, edge, out_x, out_y, 1.0)
    slope = (end_out - start_out) / (end_side - start_side)
    sides = (clamp(start_side, -half, half), clamp(end_side, -half, half))
    nearest = math.inf
    for side in sides:
        nearest = min(nearest, start_out + slope * (side - start_side))
    x, y = middle_of(face)
    for side in sides:
        out = start_out + slope * (side - start_side)
        if out <= max(height + margin, nearest):
            place = (x + out * out_x - side * out_y, y + out * out_y + side * out_x)
            add_point(found, points, pair, place, normal, depth)
    return True


@jittable
def _edge_end(
    face: RigidBox, edge: RigidBox, out_x: float, out_y: float, end: float
) -> tuple[float, float]:
    """One end of the side of `edge` that faces against `out`: along `out`, and across it."""
    along, across = out_x * edge.cos + out_y * edge.sin, out_y * edge.cos - out_x * edge.sin
    ahead, left = end * edge.half_length, -math.copysign(edge.half_width, across)
    if abs(along) > abs(across):
        ahead, left = -math.copysign(edge.half_length, along), end * edge.half_width
    x, y = out_of_box(edge, ahead, left)
    middle_x, middle_y = middle_of(face)
    x, y = x - middle_x, y - middle_y
    return x * out_x + y * out_y, y * out_x - x * out_y
