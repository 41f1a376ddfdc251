"""Turn a command message into an order for one or both axes, or say why it is refused."""

import functools
import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from vdsim_ros.control import cascade
from vdsim_ros.control.path import Path
from vdsim_ros.core.errors import InputError, suggest
from vdsim_ros.core.values import Joints

LATERAL = {"steer": cascade.STEER, "yaw_rate": cascade.YAW_RATE, "curvature": cascade.CURVATURE}
LATERAL_NAMES = {mode: name for name, mode in LATERAL.items()}
FORWARD = {  # the names of a mode's `forward` and `brake` values
    cascade.PEDALS: ("throttle", "brake"),
    cascade.ACCEL: ("accel", "eased"),  # the second leaves it to the guide's gentler loop
    cascade.SPEED: ("speed",),
    cascade.FORCE: ("force",),
    cascade.TORQUES: ("drive_torque", "brake_torque"),
}
LEVERS = ("handbrake", "gear")
POSITIONS = ("azimuth", "elevation")  # the channels that move equipment
POSITIONS_TOPIC = "cmd/turret"
_MODE_OF = {name: mode for mode, names in FORWARD.items() for name in names}
NAMES = (*LATERAL, *_MODE_OF, *LEVERS)
LARGEST = 1e9
CANNOT_SPIN = "it is asked to turn at zero speed, which a vehicle with a steered axle cannot do"
_NO_AXLE = "has no meaning for a vehicle with no steered axle"


class Order(NamedTuple):
    """An axis that is None is not commanded. `forward` is mode, forward value and brake value."""

    lateral: tuple[int, float] | None = None
    forward: tuple[int, float, float] | None = None
    torques: Sequence[tuple[float, float]] = ()
    handbrake: float | None = None
    gear: int | None = None
    path: Path | None = None  # to steer along
    positions: Mapping[str, float] | None = None


COASTING = (cascade.PEDALS, 0.0, 0.0)


@functools.lru_cache(maxsize=256)
def axis_of(name: str) -> str:
    """The axis that a command's name belongs to. Any other name, such as `gear`, is its own."""
    if name in LATERAL or name == "path":
        return "lateral"
    return "longitudinal" if name in _MODE_OF or name.endswith(("_wheel", "_brake")) else name


def forward_values(mode: int, amounts: Sequence[float]) -> dict[str, float]:
    """A longitudinal command by the names of `cmd/actuators`."""
    pairs = zip(FORWARD.get(mode, ()), amounts, strict=False)
    return {name: value for name, value in pairs if value or name != "eased"}


def asks_to_spin(held: cascade.Command) -> bool:
    """Whether a command has a yaw rate, and a speed of zero."""
    turns = held.lateral_mode == cascade.YAW_RATE and held.lateral != 0
    return turns and held.forward_mode == cascade.SPEED and not held.forward


def check_numbers(values: Mapping[str, float]) -> None:
    """This comes before any clamping, which would turn NaN into a limit."""
    for name, value in values.items():
        if not abs(value) <= LARGEST:
            raise InputError(f"{name} must be a finite number within {LARGEST:g}, got {value}")


def named_values(message: Joints, effort_names: Sequence[str] = ()) -> dict[str, float]:
    """Each name's position, or its effort if it is one of `effort_names`."""
    values = {}
    for index, name in enumerate(message.names):
        column = message.effort if name in effort_names else message.position
        if index >= len(column):
            field = "effort" if name in effort_names else "position"
            raise InputError(f"'{name}' has no value in `{field}`")
        values[name] = column[index]
    if len(values) < len(message.names):
        raise InputError("a name is repeated")
    check_numbers(values)
    if not abs(sum(message.position) + sum(message.velocity) + sum(message.effort)) < math.inf:
        raise InputError("every number in the message must be finite")
    return values


def torque_names(wheel_joints: Sequence[str]) -> list[str]:
    """Each wheel's joint, for its motor, and then that wheel's brake."""
    return [
        name for joint in wheel_joints for name in (joint, joint.removesuffix("wheel") + "brake")
    ]


def check_for_sides(order: Order) -> None:
    """Refuse what has no meaning for a vehicle with no steered axle. A `steer` of 0 means straight on."""
    mode, turn = order.lateral or (cascade.STEER, 0.0)
    if mode == cascade.STEER and turn:
        raise InputError(f"`steer` {_NO_AXLE}; give `yaw_rate` or `curvature`")
    if order.forward and order.forward[0] in (cascade.FORCE, cascade.TORQUES):
        name = FORWARD[order.forward[0]][0]
        raise InputError(f"`{name}` {_NO_AXLE}; give `speed`, or the torque of each wheel")
    if order.torques and turn:
        raise InputError(f"the wheels' torques turn it, so `{LATERAL_NAMES[mode]}` must be 0")


def make_order(values: Mapping[str, float], torques: Sequence[str], gears: int) -> Order:
    """`values` are finite, `torques` come from `torque_names`, and `gears` is the top gear."""
    lateral, mode, positions = None, None, {}
    for name, value in values.items():
        if name in LATERAL:
            if lateral:
                raise InputError(f"only one of {', '.join(LATERAL)} may be given")
            lateral = (LATERAL[name], value)
        elif name in _MODE_OF or name in torques:
            wanted = _MODE_OF.get(name, cascade.WHEEL_TORQUES)
            if mode not in (None, wanted):
                raise InputError(f"'{name}' cannot be given with another longitudinal command")
            mode = wanted
        elif name in POSITIONS:
            positions[name] = value
        elif name not in LEVERS:
            raise InputError(f"'{name}' is not a command; {suggest(name, [*NAMES, *torques])}")
    gear = values.get("gear")
    if gear is not None and not (gear == int(gear) and -1 <= gear <= max(gears, 1)):
        raise InputError(f"gear must be a whole number from -1 to {max(gears, 1)}, got {gear:g}")
    forward, pairs = None, []
    if mode == cascade.WHEEL_TORQUES:
        given = [values.get(name, 0.0) for name in torques]
        forward, pairs = (mode, 0.0, 0.0), list(zip(given[::2], given[1::2], strict=True))
    elif mode is not None:
        amount, *brake = [values.get(name, 0.0) for name in FORWARD[mode]]
        forward = (mode, amount, brake.pop() if brake else 0.0)
    lever = None if gear is None else int(gear)
    return Order(lateral, forward, pairs, values.get("handbrake"), lever, None, positions)
