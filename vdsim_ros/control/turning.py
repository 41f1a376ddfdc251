"""The lateral command by which a driver or a planner holds a curvature."""

from vdsim_ros.control.cascade import steering_for
from vdsim_ros.core.geometry import clamp
from vdsim_ros.kernel.jit import jittable
from vdsim_ros.kernel.records import Record, fields
from vdsim_ros.vehicle.layout import Layout


class Turning(Record):
    """The figures of a `Layout` that decide it."""

    by_sides: int
    max_curvature: float
    max_steer: float
    turn_base: float
    understeer: float


def turning_of(layout: Layout) -> Turning:
    return Turning(**{name: getattr(layout, name) for name in fields(Turning)})


def lateral_name(layout: Layout) -> str:
    return "curvature" if layout.by_sides else "steer"


@jittable
def lateral_for(car: Turning | Layout, curvature: float, speed: float, direction: int) -> float:
    """The value of that command. `curvature` is as seen in the `direction` of travel."""
    if car.by_sides:
        return clamp(direction * curvature, -car.max_curvature, car.max_curvature)
    understeer = car.understeer if direction > 0 else 0.0
    steer = direction * steering_for(car.turn_base, understeer, curvature, speed)
    return clamp(steer, -car.max_steer, car.max_steer)
