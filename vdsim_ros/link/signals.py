"""The one list of the signals that a link can carry, whatever its protocol.

Nothing of fire control is here, and nothing may be added: no trigger, permit or target of it.
"""

import math
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from vdsim_ros.control import assist, orders
from vdsim_ros.core.errors import InputError, SettingError
from vdsim_ros.link.settings import HardwareSettings
from vdsim_ros.vehicle.layout import Layout

SETPOINT, DRIVER, CLOCK, BOARD = "hardware/setpoint", "driver", "clock", "board"
TIME, ASKED = "time", "asked_"
_LARGEST = 1e9
_PEDAL_OVERTRAVEL = 0.25  # a measured pedal may read a little beyond its ends


class LinkSignal(NamedTuple):
    """`source` is the topic under the vehicle that the value comes from, or one of the names above.

    A value from the board that is not within `low` and `high` fails the link.
    """

    unit: str
    source: str
    low: float = -_LARGEST
    high: float = _LARGEST


_MEASURED: dict[str, dict[str, tuple[str, ...]]] = {
    "odom": {
        "m/s": ("speed", "lateral_speed"),
        "rad/s": ("yaw_rate",),
        "rad": ("heading", "roll", "pitch"),
        "m": ("x", "y", "z"),
    },
    "joint_states": {"rad": ("steer",)},
    "imu": {"m/s^2": ("accel_x", "accel_y", "accel_z"), "rad/s": ("gyro_x", "gyro_y", "gyro_z")},
    "gnss/fix": {"deg": ("latitude", "longitude"), "m": ("altitude",), "1": ("gnss_valid",)},
    "gnss/vel": {"m/s": ("velocity_east", "velocity_north", "velocity_up")},
    DRIVER: {"m/s": ("target_speed",), "rad": ("target_heading",)},
    CLOCK: {"s": (TIME,)},
}
_STEER = LinkSignal("rad", BOARD, -math.pi / 2, math.pi / 2)
_PEDAL = LinkSignal("1", BOARD, 0.0, 1.0)
_MEASURED_PEDAL = LinkSignal("1", BOARD, -_PEDAL_OVERTRAVEL, 1 + _PEDAL_OVERTRAVEL)
_TORQUE = LinkSignal("N m", BOARD)
_BOARD_CLOCK = LinkSignal("s", BOARD, 0.0, 1e10)
_COMMANDS = {
    "steer": _STEER,
    "yaw_rate": LinkSignal("rad/s", BOARD),
    "curvature": LinkSignal("1/m", BOARD),
    "throttle": _PEDAL,
    "brake": _PEDAL,
    "accel": LinkSignal("m/s^2", BOARD),
    "eased": _PEDAL,
    "speed": LinkSignal("m/s", BOARD),
    "force": LinkSignal("N", BOARD),
    "drive_torque": _TORQUE,
    "brake_torque": _TORQUE,
    "handbrake": _PEDAL,
    "gear": LinkSignal("1", BOARD, -1.0, 100.0),
}
_ASKED = {
    name: signal for name, signal in _COMMANDS.items() if name not in (*orders.LEVERS, "eased")
}
_POSITIONS = {"steer": _STEER, "throttle": _MEASURED_PEDAL, "brake": _MEASURED_PEDAL}


def rim_speed_name(wheel_joint: str) -> str:
    """The name of a wheel's spin times its radius, such as `front_left_speed`."""
    return wheel_joint.removesuffix("wheel") + "speed"


def is_longitudinal(command: str) -> bool:
    """Whether the name of a command is one that drives or brakes the vehicle."""
    return command not in orders.LATERAL and command not in orders.LEVERS


def torque_names(layout: Layout | None) -> list[str]:
    """The names of each wheel's drive torque and brake torque."""
    return orders.torque_names(layout.wheel_joints) if layout else []


def outgoing(
    settings: HardwareSettings, layout: Layout | None, detectors: Sequence[str] = ()
) -> dict[str, LinkSignal]:
    """What can be sent. In actuator mode, a real channel's name stands for its setpoint."""
    found = {
        name: LinkSignal(unit, source)
        for source, by_unit in _MEASURED.items()
        for unit, names in by_unit.items()
        for name in names
        if source != DRIVER or settings.drives
    }
    asked = {**_ASKED, **dict.fromkeys(torque_names(layout), _TORQUE)}
    if layout and layout.by_sides:
        del found["steer"], asked["steer"]
    for name, command in asked.items() if settings.assists else ():
        found[ASKED + name] = LinkSignal(command.unit, assist.ASKED)
    for joint in layout.wheel_joints if layout else ():
        found[joint] = LinkSignal("rad/s", "joint_states")
        found[rim_speed_name(joint)] = LinkSignal("m/s", "joint_states")
    for name in detectors:
        for figure, unit in (("range", "m"), ("range_rate", "m/s")):
            found[f"{name}_{figure}"] = LinkSignal(unit, f"{name}/nearest")
    for name, position in _real_channels(settings).items():
        found[name] = LinkSignal(position.unit, SETPOINT)
    return found


def incoming(settings: HardwareSettings, layout: Layout | None) -> dict[str, LinkSignal]:
    """What can be received: commands or measured positions, and the board's own clock."""
    if settings.mode == "actuator":
        return {**_real_channels(settings), TIME: _BOARD_CLOCK}
    commands = {**_ASKED, **dict.fromkeys(assist.FLAGS, _PEDAL)} if settings.assists else _COMMANDS
    return {**commands, **dict.fromkeys(torque_names(layout), _TORQUE), TIME: _BOARD_CLOCK}


def check_commands(names: Collection[str], layout: Layout | None, key: str) -> None:
    """Refuse the setting `key` unless these, all that a board sends, command the vehicle."""
    if not set(names) - {TIME, *orders.LEVERS, *assist.FLAGS}:
        raise SettingError(key, "must carry a command, such as steer, throttle or speed")
    try:
        check_together(names, layout)
    except InputError as error:
        raise SettingError(key, str(error)) from None


def check_together(names: Iterable[str], layout: Layout | None) -> None:
    """Raises InputError unless the vehicle can take these received signals in one command."""
    commands = sorted(set(names) - {TIME, *assist.FLAGS})
    order = orders.make_order(dict.fromkeys(commands, 1.0), torque_names(layout), 1)
    if layout and layout.by_sides:
        orders.check_for_sides(order)


def _real_channels(settings: HardwareSettings) -> dict[str, LinkSignal]:
    real = settings.channels if settings.mode == "actuator" else ()
    return {name: signal for name, signal in _POSITIONS.items() if name in real}
