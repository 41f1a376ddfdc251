"""A URDF made from a vehicle's settings. Its joints are those of `joint_states`."""

import math
from collections.abc import Iterator, Sequence
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from vdsim_ros.core.geometry import ZERO
from vdsim_ros.scenario.interfaces import PLAIN
from vdsim_ros.scenario.setup import Vehicle
from vdsim_ros.sensors.equipment import UrdfJoint, Visual
from vdsim_ros.vehicle.layout import Layout

_Y, _Z = (0, 1, 0), (0, 0, 1)
_NAMING_KEYS = {"link": "name", "joint": "name", "parent": "link", "child": "link"}
_SIZE_KEYS = {"cylinder": ("radius", "length"), "sphere": ("radius",)}


def body_box(vehicle: Vehicle) -> Visual:
    """The body as a box that reaches from its underside to the roof, in `base_link`."""
    layout = vehicle.layout
    clearance = layout.clearance
    height = max(layout.height - clearance, 0.2 * clearance)
    centre = (layout.body_center, 0.0, clearance + height / 2)
    return Visual("box", (layout.length, layout.width, height), centre)


def make_urdf(vehicle: Vehicle) -> str:
    model, interface = vehicle.entry.model, vehicle.entry.interface or PLAIN
    robot = Element("robot", name=vehicle.name)
    _add_visual(SubElement(robot, "link", name="base_link"), body_box(vehicle))
    centre, *others = urdf_joints(vehicle)
    inertial = SubElement(_add_joint(robot, centre), "inertial")
    SubElement(inertial, "mass", value=_text([model.mass]))
    moments = {"ixx": model.inertia.roll, "iyy": model.inertia.pitch, "izz": model.inertia.yaw}
    SubElement(
        inertial, "inertia", {k: _text([v]) for k, v in moments.items()}, ixy="0", ixz="0", iyz="0"
    )
    for joint in others:
        _add_joint(robot, joint)
    for element in robot.iter():
        if key := _NAMING_KEYS.get(element.tag):
            renamed = interface.joints if element.tag == "joint" else interface.frames
            element.set(key, renamed.get(element.attrib[key], element.attrib[key]).lstrip("/"))
    ElementTree.indent(robot)
    return ElementTree.tostring(robot, encoding="unicode")


def urdf_joints(vehicle: Vehicle) -> Iterator[UrdfJoint]:
    """The centre of mass comes first."""
    model, layout = vehicle.entry.model, vehicle.layout
    yield UrdfJoint("center_of_mass", "base_link", (layout.rear, 0, model.com_height))
    yield from _running_gear(layout, model.max_steer)
    for name, params in vehicle.entry.equipment().items():
        yield from params.urdf_joints(name)


def _running_gear(layout: Layout, max_steer: float) -> Iterator[UrdfJoint]:
    front = (layout.wheelbase, 0, layout.corners[0].wheel.radius)
    if not layout.by_sides:
        yield UrdfJoint("steer", "base_link", front, _Z, (-max_steer, max_steer))
    for corner in layout.corners:
        parent, wheel = "base_link", corner.wheel
        hub = (corner.x + layout.rear, corner.y, wheel.radius)
        if corner in layout.steered:
            limits = (-wheel.steer_limit, wheel.steer_limit)
            yield UrdfJoint(f"{corner.name}_steer", parent, hub, _Z, limits)
            parent, hub = f"{corner.name}_steer_link", ZERO
        tire = Visual("cylinder", (wheel.radius, wheel.width), rpy=(math.pi / 2, 0, 0))
        if corner.axle.caster:
            tire = Visual("sphere", (wheel.radius,))
        yield UrdfJoint(f"{corner.name}_wheel", parent, hub, _Y, visual=tire)


def _add_joint(robot: Element, given: UrdfJoint) -> Element:
    """Adds the joint and its child link, and returns the link."""
    kind = "fixed" if given.axis is None else "revolute" if given.limits else "continuous"
    joint = SubElement(robot, "joint", name=given.name, type=kind)
    SubElement(joint, "parent", link=given.parent)
    SubElement(joint, "child", link=f"{given.name}_link")
    SubElement(joint, "origin", xyz=_text(given.place))
    if given.axis:
        SubElement(joint, "axis", xyz=_text(given.axis))
    if given.limits:
        lower, upper = (_text([limit]) for limit in given.limits)
        SubElement(joint, "limit", lower=lower, upper=upper, effort="0", velocity="0")
    link = SubElement(robot, "link", name=f"{given.name}_link")
    if given.visual:
        _add_visual(link, given.visual)
    return link


def _add_visual(link: Element, given: Visual) -> None:
    visual = SubElement(link, "visual")
    SubElement(visual, "origin", xyz=_text(given.place), rpy=_text(given.rpy))
    size = {"size": _text(given.size)}
    if given.shape in _SIZE_KEYS:
        size = dict(zip(_SIZE_KEYS[given.shape], _text(given.size).split(), strict=True))
    SubElement(SubElement(visual, "geometry"), given.shape, size)


def _text(numbers: Sequence[float]) -> str:
    return " ".join(f"{number:.6g}" for number in numbers)
