"""The command ladder for Python. Steering is the mean road-wheel angle in radians, positive left."""

from collections.abc import Sequence

import attr
import numpy as np

from vdsim_ros.control import orders
from vdsim_ros.control.path import Path
from vdsim_ros.core.errors import InputError


@attr.define
class CmdL1:
    """Torques in N m for each wheel, front to rear and left first. An empty list is all zero."""

    motor_torque: Sequence[float] = ()
    brake_torque: Sequence[float] = ()
    steer: float = 0.0


@attr.define
class CmdL2:
    """Total torques in N m at the wheels, shared as the differentials and brakes share them."""

    drive_torque: float = 0.0
    brake_torque: float = 0.0
    steer: float = 0.0


@attr.define
class CmdL3:
    """Total force in N. A negative force brakes, and never reverses."""

    force: float = 0.0
    steer: float = 0.0


@attr.define
class CmdL4:
    """Pedals from 0 to 1. Gear is -1, 0 or 1 to n; None leaves it as it is."""

    throttle: float = 0.0
    brake: float = 0.0
    steer: float = 0.0
    gear: int | None = None
    handbrake: float = 0.0


@attr.define
class CmdL5:
    """Acceleration in m/s². A `yaw_rate` in rad/s takes the place of `steer`."""

    accel: float = 0.0
    steer: float = 0.0
    yaw_rate: float | None = None


@attr.define
class CmdL6:
    """Speed in m/s, negative to reverse. A `yaw_rate` in rad/s takes the place of `steer`."""

    speed: float = 0.0
    steer: float = 0.0
    yaw_rate: float | None = None


@attr.define
class CmdL7:
    """Speed in m/s, and curvature in 1/m."""

    speed: float = 0.0
    curvature: float = 0.0


@attr.define
class CmdL8:
    """Speed in m/s along points (x, y). A path that ends near its start is a lap."""

    speed: float = 0.0
    path: Sequence[Sequence[float]] = ()


Cmd = CmdL1 | CmdL2 | CmdL3 | CmdL4 | CmdL5 | CmdL6 | CmdL7 | CmdL8


def order_of(command: Cmd, torque_names: Sequence[str], gears: int) -> orders.Order:
    """The order that a command gives. Raises InputError if it is not finite or does not fit the car."""
    values = named_values_of(command, torque_names)
    orders.check_numbers(values)
    order = orders.make_order(values, torque_names, gears)
    return (
        order._replace(path=Path(np.array(command.path))) if isinstance(command, CmdL8) else order
    )


def named_values_of(command: Cmd, torque_names: Sequence[str]) -> dict[str, float]:
    """A command under the names of `cmd/actuators`, without its path."""
    if not isinstance(command, Cmd):
        raise TypeError(f"a command must be one of CmdL1 to CmdL8, got {type(command).__name__}")
    if isinstance(command, CmdL1):
        values = {"steer": command.steer}
        for field, names in (
            ("motor_torque", torque_names[::2]),
            ("brake_torque", torque_names[1::2]),
        ):
            given = getattr(command, field)
            if len(given) not in (0, len(names)):
                raise InputError(f"{field} must have {len(names)} values, got {len(given)}")
            values.update(zip(names, given if len(given) else [0.0] * len(names), strict=True))
    elif isinstance(command, CmdL8):
        values = {"speed": command.speed}
    else:
        pairs = ((name, getattr(command, name)) for name in command.__match_args__)
        values = {name: value for name, value in pairs if value is not None}
        if "yaw_rate" in values:
            del values["steer"]
    return {"handbrake": 0.0} | {name: float(value) for name, value in values.items()}
