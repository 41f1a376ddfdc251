"""Decide what a car does when commands come from several topics, late, broken or not at all.

The newest command owns its axis. Each axis has its own timeout: past it, the throttle closes and the
brakes come on, or the steering stays where it is. A refused command changes nothing, so it does not
feed the timeout either.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from vdsim_ros.control import cascade, orders
from vdsim_ros.control.drive_limits import DriveLimits
from vdsim_ros.control.path import Path
from vdsim_ros.control.settings import CommandParams
from vdsim_ros.core.errors import InputError
from vdsim_ros.core.topics import frame_problem
from vdsim_ros.core.values import (
    OK,
    SECOND,
    WARN,
    Drive,
    Joints,
    Number,
    Route,
    Status,
    nanoseconds,
)
from vdsim_ros.vehicle.layout import Layout

_RECENT = 2 * SECOND  # how long a refusal or a conflict stays in the diagnostics
_STEP = "a step"


class _Notice(NamedTuple):
    stamp: int
    text: str


class _Axis:
    def __init__(self, name: str, timeout_s: float, now: int) -> None:
        self.name, self.timeout = name, nanoseconds(timeout_s)
        self.deadline: float = now + self.timeout
        self.expired, self._fed_at = False, now
        self.is_reserved = False  # for steps
        self.source: Any = None
        self.conflict: _Notice | None = None
        self._seen: dict[Any, int] = {}

    def feed(self, source: tuple[str, Any], now: int) -> None:
        """A source that comes back while another is live is a conflict; a handover is not."""
        if source != self.source:
            if now - self._seen.get(source, -self.timeout - 1) <= self.timeout:
                both = sorted({topic for topic, _ in (source, self.source)})
                self.conflict = _Notice(now, " and ".join(both))
            self._seen = {self.source: self._fed_at}
        self.source, self.deadline, self.expired = source, now + self.timeout, False
        self._fed_at = now

    def refuse_if_reserved(self) -> None:
        if self.is_reserved:
            raise InputError(f"a step holds the {self.name} axis, so command only the other one")


class Arbiter:
    def __init__(
        self,
        params: CommandParams,
        layout: Layout,
        gears: int,
        held: Callable[[], cascade.Command],
        take: Callable[[orders.Order], None],
    ) -> None:
        """`held` gives the command that is in force, and `take` changes it."""
        self._params, self._gears, self._held, self._hold = params, gears, held, take
        self.torque_names = tuple(orders.torque_names(layout.wheel_joints))
        self._by_sides = layout.by_sides
        self.refused = 0
        self._refusal: _Notice | None = None
        self.restart(0)

    def restart(self, now: int) -> None:
        """Forget every command. The count of refusals goes on."""
        params = self._params
        self.limits = DriveLimits(self._held, self._hold)
        self._lateral = _Axis("lateral", params.lateral_timeout_s, now)
        self._forward = _Axis("longitudinal", params.longitudinal_timeout_s, now)
        self._pedals: dict[str, tuple[int, float]] = {}
        self._has_reserved = False
        self._by_angle = self._held().lateral_mode == cascade.STEER  # which an assist can hide

    def receive(self, topic: str, value: Any, now: int) -> None:
        """`topic` is the name under the vehicle, such as `cmd/steer`."""
        try:
            if isinstance(value, Route):
                if problem := frame_problem(value.frame):
                    raise InputError(problem)
                self._lateral.refuse_if_reserved()
                self._hold(orders.Order(path=Path(np.array(value.points))))
                self._lateral.feed((topic, None), now)
                self._by_angle = False
                self._lateral.deadline = math.inf  # a path is held to its end
                self.limits.cancel_steering()
            elif topic == orders.POSITIONS_TOPIC:
                self._move_equipment(orders.named_values(value))
            else:
                self._take(topic, value, now)
        except InputError as error:
            self.refuse(f"{topic}: {error}", now)

    def keep(self, message: Joints, now: int, *, reserve: bool) -> None:
        """Take a step's checked command, which never times out. With `reserve`, no topic replaces it."""
        for axis in self._axes_of(self._take(_STEP, message, now)):
            axis.deadline, axis.is_reserved = math.inf, reserve
        self._has_reserved |= reserve

    def _axes_of(self, order: orders.Order) -> list[_Axis]:
        return [self._lateral] * bool(order.lateral) + [self._forward] * bool(order.forward)

    def refuse(self, reason: str, now: int) -> None:
        self.refused += 1
        self._refusal = _Notice(now, reason)

    @property
    def last_refusal(self) -> str:
        return self._refusal.text if self._refusal else ""

    def commanded_axes(self) -> tuple[bool, bool]:
        """Whether a command is in force on the longitudinal axis, and on the lateral one."""
        forward, lateral = self._forward, self._lateral
        return (
            forward.source is not None and not forward.expired,
            lateral.source is not None and not lateral.expired,
        )

    def park(self) -> None:
        """Act as if the longitudinal timeout had passed already."""
        self._forward.deadline = -1

    def expire(self, now: int, steering: float) -> None:
        """Apply the timeouts. `steering` is the angle that was last demanded."""
        if now > self._forward.deadline and not self._forward.expired:
            self._forward.expired = True
            self.limits.cancel_speed()
            self._hold(orders.Order(forward=(cascade.PEDALS, 0.0, self._params.timeout_brake)))
        if now > self._lateral.deadline and not self._lateral.expired:
            self._lateral.expired = True
            self.limits.cancel_steering()
            if not self._by_angle:
                self._hold(orders.Order(lateral=(cascade.STEER, steering)))

    def needs_expiry(self, now: int) -> bool:
        return now > self._forward.deadline or now > self._lateral.deadline

    def status(self, name: str, now: int) -> Status:
        notes = []
        for axis, result in (
            (self._forward, "throttle off, brake on"),
            (self._lateral, "going straight" if self._by_sides else "steering held"),
        ):
            if axis.expired:
                since = f"for over {axis.timeout / SECOND:g} s" if axis.source else "yet"
                notes.append(f"no {axis.name} command {since}: {result}")
            if axis.conflict and now - axis.conflict.stamp < _RECENT:
                notes.append(f"two live sources on the {axis.name} axis: {axis.conflict.text}")
        if self._refusal and now - self._refusal.stamp < _RECENT:
            notes.append(f"refused a command on {self._refusal.text}")
        if (held := self._held()).forward > 0 and (held.handbrake or not held.gear):
            notes.append("the handbrake is on" if held.handbrake else "in neutral")
        if orders.asks_to_spin(held) and not self._by_sides:
            notes.append(orders.CANNOT_SPIN)
        counts = [("refused", str(self.refused))]
        return Status(name, WARN if notes else OK, "; ".join(notes) or "commanded", counts)

    def _take(self, topic: str, value: Any, now: int) -> orders.Order:
        source: tuple[str, Any] = (topic, None)
        if isinstance(value, Joints):
            values = orders.named_values(value, self.torque_names)
            source = (topic, tuple(values))
        else:
            values = _values_of(topic, value)
            orders.check_numbers(values)
            if isinstance(value, Number) and topic != "cmd/steer":
                values, source = (
                    self._with_other_pedal(values, now),
                    ("cmd/throttle, cmd/brake", None),
                )
        order = orders.make_order(values, self.torque_names, self._gears)
        if self._by_sides:
            orders.check_for_sides(order)
        if self._has_reserved and topic != _STEP:
            for axis in self._axes_of(order):
                axis.refuse_if_reserved()
        self._hold(order)
        if isinstance(value, Drive):
            self.limits.take(value)
        elif self.limits.active:
            if order.lateral:
                self.limits.cancel_steering()
            if order.forward:
                self.limits.cancel_speed(keep_gear=order.gear is not None)
        if order.lateral:
            self._lateral.feed(source, now)
            self._by_angle = order.lateral[0] == cascade.STEER
        if order.forward:
            self._forward.feed(source, now)
        return order

    def _with_other_pedal(self, values: dict[str, float], now: int) -> dict[str, float]:
        """A pedal on its own topic keeps its value until it is older than the timeout."""
        self._pedals.update({name: (now, value) for name, value in values.items()})
        oldest = now - self._forward.timeout
        return {name: value for name, (stamp, value) in self._pedals.items() if stamp >= oldest}

    def _move_equipment(self, values: dict[str, float]) -> None:
        if others := [name for name in values if name not in orders.POSITIONS]:
            raise InputError(f"takes azimuth and elevation, got {', '.join(others)}")
        self._hold(orders.Order(positions=values))


def _values_of(topic: str, value: Any) -> dict[str, float]:
    if isinstance(value, Number):
        return {topic.removeprefix("cmd/"): value.data}
    others = value.limits if isinstance(value, Drive) else value.unused
    orders.check_numbers({"every field": sum(map(abs, others))})
    if isinstance(value, Drive):
        return {"steer": value.steer, "speed": value.speed}
    return {"yaw_rate": value.yaw_rate, "speed": value.speed}
