"""The command that a car holds until it is given another, at any rung of the ladder."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from vdsim_ros.control import cascade
from vdsim_ros.control.orders import FORWARD, LATERAL_NAMES, POSITIONS, Order
from vdsim_ros.control.path import Cursor, Path, pursue
from vdsim_ros.control.settings import CascadeGains
from vdsim_ros.core.values import Joints
from vdsim_ros.vehicle.readout import Summary

_STOPPING_DECEL = 1.5  # m/s², toward the end of an open path
_STOPPING_LAG_S = 1.0  # of the speed loop
_LOOKAHEAD_PER_LAG = 2.0  # seconds of look-ahead added for each second that the steering lags


class HeldCommand:
    """While `cursor` is set, `steer_along` must be called each tick to turn its path into curvature."""

    def __init__(self, gear: int) -> None:
        self.lateral: tuple[int, float] = (cascade.STEER, 0.0)
        self.forward: tuple[int, float, float] = (cascade.PEDALS, 0.0, 0.0)
        self.torques: Sequence[tuple[float, float]] = ()
        self.handbrake, self.gear = 0.0, gear
        self.positions = dict.fromkeys(POSITIONS, 0.0)
        self.cursor: Cursor | None = None
        self._ending: tuple[int, float, float] | None = None

    def take(self, order: Order) -> None:
        if order.lateral:
            self.lateral, self.cursor, self._ending = order.lateral, None, None
        if order.forward:
            self.forward, self.torques = order.forward, order.torques
        if order.handbrake is not None:
            self.handbrake = order.handbrake
        if order.gear is not None:
            self.gear = order.gear
        if order.positions:
            self.positions.update(order.positions)
        if order.path:
            self.follow(order.path)

    def copy_from(self, command: cascade.Command, torques: Sequence[tuple[float, float]]) -> None:
        """Take over what was written straight to the kernel's records."""
        self.lateral = (command.lateral_mode, command.lateral)
        self.forward = (command.forward_mode, command.forward, command.brake)
        self.torques = torques if command.forward_mode == cascade.WHEEL_TORQUES else ()
        self.handbrake, self.gear = command.handbrake, command.gear
        self.positions = {name: getattr(command, name) for name in POSITIONS}

    def follow(self, path: Path) -> None:
        """The same path again keeps the place on it."""
        if not (self.cursor and np.array_equal(path.points, self.cursor.path.points)):
            self.cursor, self._ending = Cursor(path), None

    def steer_along(self, car: Summary, gains: CascadeGains, lag_s: float) -> None:
        """Steer from where the car will be once its steering, which lags by `lag_s`, has answered.

        A negative speed, or else the reverse gear, drives the path backwards.
        """
        assert self.cursor
        cursor, (mode, amount, _) = self.cursor, self.forward
        wanted = amount if mode == cascade.SPEED else car.vx
        backward = (wanted or car.vx) < 0 if mode == cascade.SPEED else self.gear < 0
        direction = -1.0 if backward else 1.0
        speed, course = direction * car.vx, car.yaw + math.pi * backward
        cursor.follow(car.x, car.y, course)
        seconds = gains.pp_lookahead_k + _LOOKAHEAD_PER_LAG * lag_s
        lookahead = max(gains.pp_lookahead_min, seconds * speed)
        travel, turn = speed * lag_s, car.yaw_rate * lag_s
        x = car.x + travel * math.cos(course + turn / 2)
        y = car.y + travel * math.sin(course + turn / 2)
        curvature = pursue(cursor.path, cursor.distance + travel + lookahead, x, y, course + turn)
        self.lateral = (cascade.CURVATURE, direction * curvature)
        room = max(cursor.remaining(math.inf) - _STOPPING_LAG_S * speed, 0.0)
        limit = math.sqrt(2 * _STOPPING_DECEL * room)
        slows = limit < direction * wanted or not room
        self._ending = (cascade.SPEED, direction * limit, 0.0) if slows else None

    def fields(self) -> tuple[Any, ...]:
        """The kernel's `Command`."""
        return (
            *self.lateral,
            *(self._ending or self.forward),
            self.handbrake,
            self.gear,
            *self.positions.values(),
        )

    def as_message(
        self, stamp: int, torque_names: Sequence[str], extra: dict[str, float]
    ) -> Joints:
        """In the form of `cmd/actuators`, with `extra` positions."""
        mode, *amounts = self._ending or self.forward
        lateral_mode, lateral = self.lateral
        values = {LATERAL_NAMES[lateral_mode]: lateral}
        for place, name in enumerate(FORWARD.get(mode, ())):
            values[name] = amounts[place]
        values["handbrake"], values["gear"] = self.handbrake, float(self.gear)
        values |= extra
        if mode != cascade.WHEEL_TORQUES:
            return Joints(stamp, list(values), list(values.values()))
        efforts = [torque for pair in self.torques for torque in pair]
        positions = [*values.values(), *[0.0] * len(efforts)]
        return Joints(stamp, [*values, *torque_names], positions, (), [0.0] * len(values) + efforts)

    def get_state(self) -> list[Any]:
        route = None
        if cursor := self.cursor:
            place = [cursor.start, cursor.distance, cursor.error, cursor.last]
            route = [cursor.path.points.tolist(), cursor.path.closed, *place]
        held = [self.lateral, self.forward, self.torques, self.handbrake, self.gear]
        return [*held, list(self.positions.values()), self._ending, route]

    def set_state(self, state: list[Any]) -> None:
        lateral, forward, torques, self.handbrake, self.gear, positions, ending, route = state
        self.lateral, self.forward = tuple(lateral), tuple(forward)
        self.positions = dict(zip(self.positions, positions, strict=True))
        self.torques, self._ending = [tuple(pair) for pair in torques], ending and tuple(ending)
        self.cursor = None
        if route:
            points, closed, *place = route
            cursor = self.cursor = Cursor(Path(np.array(points), closed))
            cursor.start, cursor.distance, cursor.error, cursor.last = place
