"""Hand one rung of the command ladder to a car."""

from collections.abc import Sequence

import numpy as np

from vdsim_ros.control import orders
from vdsim_ros.control.held import HeldCommand
from vdsim_ros.control.ladder import Cmd, CmdL1, CmdL8
from vdsim_ros.control.path import Path
from vdsim_ros.core.errors import InputError

Instruction = tuple[orders.Order, Path | None]


def read_command(command: Cmd, torque_names: Sequence[str], gears: int) -> Instruction:
    """Raises InputError, and so changes nothing, for a command that is not finite or does not fit."""
    if not isinstance(command, Cmd):
        raise TypeError(f"a command must be one of CmdL1 to CmdL8, got {type(command).__name__}")
    path = None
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
        values, path = {"speed": command.speed}, Path(np.array(command.path))
    else:
        pairs = ((name, getattr(command, name)) for name in command.__match_args__)
        values = {name: value for name, value in pairs if value is not None}
        if "yaw_rate" in values:
            del values["steer"]
    values = {"handbrake": 0.0} | {name: float(value) for name, value in values.items()}
    orders.check_numbers(values)
    return orders.make_order(values, torque_names, gears), path


def obey(held: HeldCommand, instruction: Instruction) -> None:
    order, path = instruction
    held.take(order)
    if path:
        held.follow(path)
