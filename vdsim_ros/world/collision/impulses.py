"""The impulses of an impact between rigid boxes, with Coulomb friction and restitution.

First the impulses that stop every approach are found, point by point in turn (Catto, Iterative
Dynamics with Temporal Coherence, 2005). Restitution then multiplies them all by 1 + e. Unlike
Newton's rule applied at each point, that cannot add energy when there is friction.

A light box between a heavy one and a wall would take many thousands of passes to stop the heavy one.
So what is left of such an approach is stopped as if no box had under a tenth of the heaviest's mass.
"""

import math

from vdsim_ros.core.geometry import clamp
from vdsim_ros.kernel.jit import jittable
from vdsim_ros.world.collision.contact_points import FIXED, ContactPoint
from vdsim_ros.world.collision.shapes import RigidBox

_MOST_PASSES = 200
_SETTLED = 1e-9  # m/s
_MASS_RATIO = 10.0


@jittable
def stop_approach(boxes: list[RigidBox], points: list[ContactPoint], friction: float) -> None:
    """Change the velocities as an impact with no restitution would."""
    if _settle(boxes, points, friction, math.inf):
        return
    least, most = math.inf, 0.0
    for point in points:
        point.push = point.rub = 0.0
        for index in (point.box, point.other):
            if index != FIXED and not boxes[index].scripted:
                inverse_mass = boxes[index].inverse_mass
                least, most = min(least, inverse_mass), max(most, inverse_mass)
    if most > _MASS_RATIO * least:
        _settle(boxes, points, friction, _MASS_RATIO * least)


@jittable
def _settle(boxes: list[RigidBox], points: list[ContactPoint], friction: float, cap: float) -> bool:
    """Whether every approach has stopped. No box's inverse mass counts as more than `cap`."""
    for _ in range(_MOST_PASSES):
        largest = 0.0
        for point in points:
            x, y = point.normal_x, point.normal_y
            speed, mobility = _response(boxes, point, x, y, cap)
            change = max(point.push - speed / mobility, 0.0) - point.push
            point.push += change
            _strike(boxes, point, change * x, change * y, cap)
            largest = max(largest, abs(change) * mobility)
            speed, mobility = _response(boxes, point, -y, x, cap)
            limit = friction * point.push
            change = clamp(point.rub - speed / mobility, -limit, limit) - point.rub
            point.rub += change
            _strike(boxes, point, -change * y, change * x, cap)
            largest = max(largest, abs(change) * mobility)
        if largest < _SETTLED:
            return True
    return False


@jittable
def _response(
    boxes: list[RigidBox], point: ContactPoint, x: float, y: float, cap: float
) -> tuple[float, float]:
    """The speed of parting along a direction, and how much a unit impulse adds to it."""
    speed = mobility = 0.0
    for index, sign in ((point.box, 1.0), (point.other, -1.0)):
        if index != FIXED:
            box = boxes[index]
            arm = (point.x - box.x) * y - (point.y - box.y) * x
            speed += sign * (box.vx * x + box.vy * y + box.yaw_rate * arm)
            share = min(cap / box.inverse_mass, 1.0)
            mobility += share * (box.inverse_mass + box.inverse_inertia * arm * arm)
    return speed, mobility


@jittable
def _strike(boxes: list[RigidBox], point: ContactPoint, x: float, y: float, cap: float) -> None:
    for index, sign in ((point.box, 1.0), (point.other, -1.0)):
        if index != FIXED:
            box = boxes[index]
            share = sign * min(cap / box.inverse_mass, 1.0)
            box.vx += share * box.inverse_mass * x
            box.vy += share * box.inverse_mass * y
            moment = (point.x - box.x) * y - (point.y - box.y) * x
            box.yaw_rate += share * box.inverse_inertia * moment
