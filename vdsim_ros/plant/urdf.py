"""A URDF made from a vehicle's settings. Its joints are those of `joint_states`."""

import math
from collections.abc import Sequence
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from vdsim_ros.scenario.setup import Vehicle
from vdsim_ros.turret.settings import TurretParams

_Y, _Z = (0, 1, 0), (0, 0, 1)
_NOWHERE = (0, 0, 0)


def make_urdf(vehicle: Vehicle) -> str:
    model, layout = vehicle.entry.model, vehicle.layout
    robot = Element("robot", name=vehicle.name)
    clearance = layout.corners[0].wheel.radius
    height = max(model.body.height - clearance, 0.2 * clearance)
    base = SubElement(robot, "link", name="base_link")
    centre = (layout.body_center, 0, clearance + height / 2)
    _visual(base, centre, _NOWHERE, "box", size=_text((layout.length, layout.width, height)))
    mass = _joint(robot, "center_of_mass", "base_link", (layout.rear, 0, model.com_height), None)
    inertial = SubElement(mass, "inertial")
    SubElement(inertial, "mass", value=_text([model.mass]))
    moments = {"ixx": model.inertia.roll, "iyy": model.inertia.pitch, "izz": model.inertia.yaw}
    SubElement(
        inertial, "inertia", {k: _text([v]) for k, v in moments.items()}, ixy="0", ixz="0", iyz="0"
    )
    _joint(
        robot,
        "steer",
        "base_link",
        (layout.wheelbase, 0, clearance),
        _Z,
        (-model.max_steer, model.max_steer),
    )
    for corner in layout.corners:
        parent, wheel = "base_link", corner.wheel
        hub: Sequence[float] = (corner.x + layout.rear, corner.y, wheel.radius)
        if corner.axle.steered:
            _joint(
                robot,
                f"{corner.name}_steer",
                parent,
                hub,
                _Z,
                (-wheel.steer_limit, wheel.steer_limit),
            )
            parent, hub = f"{corner.name}_steer_link", _NOWHERE
        link = _joint(robot, f"{corner.name}_wheel", parent, hub, _Y)
        size = {"radius": _text([wheel.radius]), "length": _text([wheel.width])}
        _visual(link, _NOWHERE, (math.pi / 2, 0, 0), "cylinder", **size)
    if vehicle.entry.turret:
        _turret(robot, vehicle.entry.turret)
    ElementTree.indent(robot)
    return ElementTree.tostring(robot, encoding="unicode")


def _turret(robot: Element, turret: TurretParams) -> None:
    arc = turret.travel
    limits = None if arc.azimuth_min is None else (arc.azimuth_min, arc.azimuth_max or 0.0)
    ring = _joint(robot, "azimuth", "base_link", turret.mount.vector(), _Z, limits)
    _visual(ring, _NOWHERE, _NOWHERE, "cylinder", radius="0.5", length="0.3")
    limits = (arc.elevation_min, arc.elevation_max)
    barrel = _joint(robot, "elevation", "azimuth_link", turret.pivot.vector(), (0, -1, 0), limits)
    x, y, z = turret.muzzle.vector()
    length = max(x, 0.5)
    _visual(barrel, (length / 2, y, z), _NOWHERE, "box", size=_text((length, 0.12, 0.12)))


def _joint(
    robot: Element,
    name: str,
    parent: str,
    place: Sequence[float],
    axis: Sequence[float] | None,
    limits: tuple[float, float] | None = None,
) -> Element:
    """Adds the joint and its child link, and returns the link."""
    kind = "fixed" if axis is None else "revolute" if limits else "continuous"
    joint = SubElement(robot, "joint", name=name, type=kind)
    SubElement(joint, "parent", link=parent)
    SubElement(joint, "child", link=f"{name}_link")
    SubElement(joint, "origin", xyz=_text(place))
    if axis:
        SubElement(joint, "axis", xyz=_text(axis))
    if limits:
        SubElement(
            joint,
            "limit",
            lower=_text(limits[:1]),
            upper=_text(limits[1:]),
            effort="0",
            velocity="0",
        )
    return SubElement(robot, "link", name=f"{name}_link")


def _visual(
    link: Element, place: Sequence[float], turn: Sequence[float], shape: str, **size: str
) -> None:
    visual = SubElement(link, "visual")
    SubElement(visual, "origin", xyz=_text(place), rpy=_text(turn))
    SubElement(SubElement(visual, "geometry"), shape, size)


def _text(numbers: Sequence[float]) -> str:
    return " ".join(f"{number:.6g}" for number in numbers)
