"""`cmd/joints`: commands to single joints, as ros2_control's topic-based hardware sends them.

It lists every joint by name, but adds a value to an array only for the joints that have that
command interface. So four names may come with two positions and two velocities. Before a
controller is active, and after, the values are NaN.
"""

import math
from collections.abc import Mapping, Sequence

from vdsim_ros.control.orders import check_numbers
from vdsim_ros.core.errors import InputError, suggest
from vdsim_ros.core.values import Joints
from vdsim_ros.vehicle.layout import Corner, Layout


class JointCommands:
    """`renamed` maps our joints' names to the user's."""

    def __init__(self, layout: Layout, renamed: Mapping[str, str]) -> None:
        self._layout = layout
        self._steering: dict[str, Corner | None] = {} if layout.by_sides else {"steer": None}
        self._steering |= {f"{c.name}_steer": c for c in layout.corners if c.axle.steered}
        self._wheels = {name: number for number, name in enumerate(layout.wheel_joints)}
        self._ours = {renamed.get(name, name): name for name in (*self._steering, *self._wheels)}

    def translate(self, message: Joints, steering: float) -> Joints:
        """The same command in the form of `cmd/actuators`. `steering` is the present angle."""
        for name in message.names:
            if name not in self._ours:
                raise InputError(f"'{name}' is not a joint; {suggest(name, self._ours)}")
        names = [self._ours[name] for name in message.names]
        angles = _of(names, self._steering, message.position, "position")
        spins = _of(names, self._wheels, message.velocity, "velocity")
        torques = _of(names, self._wheels, message.effort, "effort")
        check_numbers(angles | spins | torques)
        if spins and torques:
            raise InputError("the wheels take a velocity or an effort, and not both")
        given = {}
        if angles:
            steering = given["steer"] = sum(map(self._centre_angle, angles, angles.values())) / len(
                angles
            )
        if spins:
            numbered = [(self._wheels[name], spin) for name, spin in spins.items()]
            if self._layout.by_sides:
                given["speed"], given["yaw_rate"] = self._twist_of(numbered)
            else:
                given["speed"] = self._layout.rolling_speed(numbered, steering)
        efforts = [0.0] * len(given) + list(torques.values())
        positions = [*given.values(), *[0.0] * len(torques)]
        return Joints(message.stamp, [*given, *torques], positions, (), efforts)

    def _twist_of(self, spins: list[tuple[int, float]]) -> tuple[float, float]:
        corners = [self._layout.corners[wheel] for wheel, _ in spins]
        if casters := [corner.name for corner in corners if corner.axle.caster]:
            raise InputError(f"'{casters[0]}_wheel' is a caster, and takes no velocity")
        if len({corner.y > 0 for corner in corners}) < 2:
            raise InputError("needs a velocity for a wheel on each side")
        return self._layout.twist_of_sides(spins)

    def _centre_angle(self, name: str, angle: float) -> float:
        corner = self._steering[name]
        return self._layout.centre_angle(corner, angle) if corner else angle


def _of(
    names: Sequence[str], kind: Mapping[str, object], values: Sequence[float], field: str
) -> dict[str, float]:
    """The values of one kind of joint, from an array with an entry for each of them, or for all."""
    own = [name for name in names if name in kind]
    if not values:
        return {}
    if len(values) not in (len(own), len(names)) or not own:
        raise InputError(
            f"has {len(values)} values in `{field}`, and {len(own)} joints that take one; steering "
            "takes a position, and wheels a velocity or an effort"
        )
    pairs = zip(own if len(values) == len(own) else names, values, strict=True)
    return {name: value for name, value in pairs if name in kind and not math.isnan(value)}
