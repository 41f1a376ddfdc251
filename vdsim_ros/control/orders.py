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
CANNOT_SPIN = "it is asked to turn at zero speed, which a steered axle cannot do"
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
    _, names, position, velocity, effort = message
    values = dict(zip(names, position, strict=False))
    if effort or len(position) < len(names) or not values.keys().isdisjoint(effort_names):
        values = {name: _value_at(message, i, name in effort_names) for i, name in enumerate(names)}
    if len(values) < len(names):
        raise InputError("a name is repeated")
    if not (size := sum(map(abs, (*position, *velocity, *effort)))) <= LARGEST:
        check_numbers(values)
        if not size < math.inf:
            raise InputError("every number in the message must be finite")
    return values


def _value_at(message: Joints, index: int, is_effort: bool) -> float:
    field, column = ("effort", message.effort) if is_effort else ("position", message.position)
    if index >= len(column):
        raise InputError(f"'{message.names[index]}' has no value in `{field}`")
    return column[index]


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


class _Form(NamedTuple):
    """Where each part of an order is among the values of its names. -1 stands for a zero."""

    lateral: tuple[int, int] | None  # the mode, and the place of its value
    forward: tuple[int, int, int] | None
    torques: list[tuple[int, int]]
    is_plain: bool  # with no lever and no position


@functools.lru_cache(maxsize=256)
def _form_of(names: tuple[str, ...], torques: tuple[str, ...]) -> _Form:
    lateral, mode = None, None
    for place, name in enumerate(names):
        if name in LATERAL:
            if lateral:
                raise InputError(f"only one of {', '.join(LATERAL)} may be given")
            lateral = (LATERAL[name], place)
        elif name in _MODE_OF or name in torques:
            wanted = _MODE_OF.get(name, cascade.WHEEL_TORQUES)
            if mode not in (None, wanted):
                raise InputError(f"'{name}' cannot be given with another longitudinal command")
            mode = wanted
        elif name not in (*LEVERS, *POSITIONS):
            raise InputError(f"'{name}' is not a command; {suggest(name, [*NAMES, *torques])}")
    places, forward, pairs = {name: place for place, name in enumerate(names)}, None, []
    if mode == cascade.WHEEL_TORQUES:
        given = [places.get(name, -1) for name in torques]
        forward, pairs = (mode, -1, -1), list(zip(given[::2], given[1::2], strict=True))
    elif mode is not None:
        amount, *brake = [places.get(name, -1) for name in FORWARD[mode]]
        forward = (mode, amount, brake.pop() if brake else -1)
    return _Form(lateral, forward, pairs, places.keys().isdisjoint((*LEVERS, *POSITIONS)))


def make_order(values: Mapping[str, float], torques: Sequence[str], gears: int) -> Order:
    """`values` are finite, `torques` come from `torque_names`, and `gears` is the top gear."""
    steers, drives, wheels, is_plain = _form_of(tuple(values), tuple(torques))
    given = [*values.values(), 0.0]
    lateral = steers and (steers[0], given[steers[1]])
    forward = drives and (drives[0], given[drives[1]], given[drives[2]])
    pairs = [(given[motor], given[brake]) for motor, brake in wheels] if wheels else []
    if is_plain:
        return tuple.__new__(Order, (lateral, forward, pairs, None, None, None, None))
    gear = values.get("gear")
    if gear is not None and not (gear == int(gear) and -1 <= gear <= max(gears, 1)):
        raise InputError(f"gear must be a whole number from -1 to {max(gears, 1)}, got {gear:g}")
    positions = {name: value for name, value in values.items() if name in POSITIONS}
    lever = None if gear is None else int(gear)
    return Order(lateral, forward, pairs, values.get("handbrake"), lever, None, positions)
