"""The command ladder for Python. Steering is the mean road-wheel angle in radians, positive left."""

from collections.abc import Sequence

import attrs


@attrs.define
class CmdL1:
    """Torques in N m for each wheel, front to rear and left first. An empty list is all zero."""

    motor_torque: Sequence[float] = ()
    brake_torque: Sequence[float] = ()
    steer: float = 0.0


@attrs.define
class CmdL2:
    """Total torques in N m at the wheels, shared as the differentials and brakes share them."""

    drive_torque: float = 0.0
    brake_torque: float = 0.0
    steer: float = 0.0


@attrs.define
class CmdL3:
    """Total force in N. A negative force brakes, and never reverses."""

    force: float = 0.0
    steer: float = 0.0


@attrs.define
class CmdL4:
    """Pedals from 0 to 1. Gear is -1, 0 or 1 to n; None leaves it as it is."""

    throttle: float = 0.0
    brake: float = 0.0
    steer: float = 0.0
    gear: int | None = None
    handbrake: float = 0.0


@attrs.define
class CmdL5:
    """Acceleration in m/s². A `yaw_rate` in rad/s takes the place of `steer`."""

    accel: float = 0.0
    steer: float = 0.0
    yaw_rate: float | None = None


@attrs.define
class CmdL6:
    """Speed in m/s, negative to reverse. A `yaw_rate` in rad/s takes the place of `steer`."""

    speed: float = 0.0
    steer: float = 0.0
    yaw_rate: float | None = None


@attrs.define
class CmdL7:
    """Speed in m/s, and curvature in 1/m."""

    speed: float = 0.0
    curvature: float = 0.0


@attrs.define
class CmdL8:
    """Speed in m/s along points (x, y). A path that ends near its start is a lap."""

    speed: float = 0.0
    path: Sequence[Sequence[float]] = ()


Cmd = CmdL1 | CmdL2 | CmdL3 | CmdL4 | CmdL5 | CmdL6 | CmdL7 | CmdL8
