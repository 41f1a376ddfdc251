"""The impulses of an impact between rigid boxes, with Coulomb friction and restitution.

First the impulses that stop every approach are found, point by point in turn (Catto, Iterative
Dynamics with Temporal Coherence, 2005). Restitution then multiplies them all by 1 + e. Unlike
Newton's rule applied at each point, that cannot add energy when there is friction.
"""

from vdsim_ros.core.geometry import clamp
from vdsim_ros.core.jit import stage
from vdsim_ros.world.shapes import RigidBox
from vdsim_ros.world.touching import FIXED, ContactPoint

_MOST_PASSES = 200
_SETTLED = 1e-9  # m/s


@stage
def stop_approach(boxes: list[RigidBox], points: list[ContactPoint], friction: float) -> None:
    """Change the velocities as an impact with no restitution would."""
    for _ in range(_MOST_PASSES):
        largest = 0.0
        for point in points:
            x, y = point.normal_x, point.normal_y
            speed, mobility = _response(boxes, point, x, y)
            change = max(point.push - speed / mobility, 0.0) - point.push
            point.push += change
            _strike(boxes, point, change * x, change * y)
            largest = max(largest, abs(change) * mobility)
            speed, mobility = _response(boxes, point, -y, x)
            limit = friction * point.push
            change = clamp(point.rub - speed / mobility, -limit, limit) - point.rub
            point.rub += change
            _strike(boxes, point, -change * y, change * x)
            largest = max(largest, abs(change) * mobility)
        if largest < _SETTLED:
            return


@stage
def _response(
    boxes: list[RigidBox], point: ContactPoint, x: float, y: float
) -> tuple[float, float]:
    """The speed of parting along a direction, and how much a unit impulse adds to it."""
    speed = mobility = 0.0
    for index, sign in ((point.box, 1.0), (point.other, -1.0)):
        if index != FIXED:
            box = boxes[index]
            arm = (point.x - box.x) * y - (point.y - box.y) * x
            speed += sign * (box.vx * x + box.vy * y + box.yaw_rate * arm)
            mobility += box.inverse_mass + box.inverse_inertia * arm * arm
    return speed, mobility


@stage
def _strike(boxes: list[RigidBox], point: ContactPoint, x: float, y: float) -> None:
    for index, sign in ((point.box, 1.0), (point.other, -1.0)):
        if index != FIXED:
            box = boxes[index]
            box.vx += sign * box.inverse_mass * x
            box.vy += sign * box.inverse_mass * y
            moment = (point.x - box.x) * y - (point.y - box.y) * x
            box.yaw_rate += sign * box.inverse_inertia * moment
