"""The lateral command by which a driver or a planner holds a curvature."""

from vdsim_ros.control.cascade import steering_for
from vdsim_ros.core.geometry import clamp
from vdsim_ros.vehicle.layout import Layout


def lateral_name(layout: Layout) -> str:
    return "curvature" if layout.by_sides else "steer"


def lateral_for(layout: Layout, curvature: float, speed: float, direction: int = 1) -> float:
    """The value of that command. `curvature` is as seen in the `direction` of travel."""
    if layout.by_sides:
        return clamp(direction * curvature, -layout.max_curvature, layout.max_curvature)
    understeer = layout.understeer * (direction > 0)
    steer = direction * steering_for(layout.turn_base, understeer, curvature, speed)
    return clamp(steer, -layout.max_steer, layout.max_steer)
