"""Each car's command, which the kernel's record holds until the next. Every way of driving ends here."""

import functools
import itertools
import logging
import operator
from collections import deque
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from vdsim_ros.control import cascade, orders
from vdsim_ros.control.cascade import Command
from vdsim_ros.control.orders import POSITIONS, Order
from vdsim_ros.control.path import Cursor, Path
from vdsim_ros.control.steering_along import steer_along
from vdsim_ros.core.errors import InputError
from vdsim_ros.core.geometry import clamp
from vdsim_ros.core.values import Joints
from vdsim_ros.engine.car import CarParams
from vdsim_ros.engine.status import SIGNS, WOULD_YAW
from vdsim_ros.kernel.store import Column, Store
from vdsim_ros.sensors.equipment import Travel
from vdsim_ros.vehicle.layout import Layout

_log = logging.getLogger(__name__)
_Target = tuple[np.ndarray, int | None, float]
"""A field of every car's record, and the column that fills it or, without one, a constant."""


class CommandSlots:
    """`take` gives one car an order, and `take_array` gives one to every car.

    Beside the records it keeps only the paths that cars steer along, and the orders that wait.
    """

    def __init__(
        self,
        states: Store,
        cars: list[CarParams],
        layouts: dict[int, Layout],
        gears: dict[int, int],
    ) -> None:
        self._states, self._cars, self._layouts, self._gears = states, cars, layouts, gears
        self.held: Column[Command] = states.port("command")
        self._torques, self._ticks = states.port("torques", "wheels"), states.port("tick")
        self.reaction_ticks = 0  # by which every order is delayed
        self._travels: dict[int, dict[str, Travel]] = {}
        self._cursors: dict[int, Cursor] = {}
        self._waiting: dict[
            int, deque[tuple[int, Order]]
        ] = {}  # each with the tick at which it is due
        self.pending: set[int] = set()  # the cars that `update` must visit before each tick
        self._motorless: set[str] = set()  # wheels whose torque is lost, until that has been said
        self._by_sides: set[int] = set()
        self._single_track: set[int] = set()  # the cars whose level has no left and right
        self._warns_of_spin = self._warns_of_yaw = True  # until it has
        self._plan_for = functools.lru_cache(maxsize=16)(self._plan)
        self._shared_wheels = functools.cache(self._find_shared_wheels)

    def configure(self, index: int) -> None:
        """The car has other settings."""
        self._shared_wheels.cache_clear()
        (self._by_sides.add if self._layouts[index].by_sides else self._by_sides.discard)(index)
        is_joined = self._cars[index].joins_wheels
        (self._single_track.add if is_joined else self._single_track.discard)(index)
        if travels := self._cars[index].extra_channels():
            self._travels[index] = travels

    def restart(self, index: int) -> None:
        """The car has just been placed."""
        self._cursors.pop(index, None)
        self._waiting.pop(index, None)
        self.pending.discard(index)
        if motors := self._cars[index].model.motors:
            layout = self._layouts[index]
            driven = {wheel for name in motors for wheel in layout.wheels_of(name)}
            self._motorless |= {n for i, n in enumerate(layout.wheel_joints) if i not in driven}

    def check(self, index: int, order: Order) -> None:
        """Raises InputError if the order has no meaning for this car."""
        if index in self._by_sides:
            orders.check_for_sides(order)

    def take(self, index: int, order: Order) -> None:
        if self._by_sides:
            self.check(index, order)
        if not self.reaction_ticks:
            return self._hold(index, order)
        due = self._ticks.read(index) + self.reaction_ticks
        self._waiting.setdefault(index, deque()).append((due, order))
        self.pending.add(index)

    def take_array(self, names: Sequence[str], rows: np.ndarray) -> None:
        """A row for each car and a column for each name of `cmd/actuators`: all, or none if one is bad.

        Compiled, and with no reaction time, driving commands take no Python work for each car.
        """
        torques, gears = self._shared_wheels()
        if not np.abs(rows).max(initial=0.0) <= orders.LARGEST:
            orders.check_numbers(dict(zip(names, np.abs(rows).max(axis=0), strict=True)))
        form, targets = self._plan_for(tuple(names), torques)
        for gear in np.unique(rows[:, list(names).index("gear")]) if form.gear is not None else ():
            orders.make_order({"gear": float(gear)}, (), gears)
        if self._by_sides:
            widest = np.abs(rows[list(self._by_sides)]).max(axis=0).tolist()
            orders.check_for_sides(
                orders.make_order(dict(zip(names, widest, strict=True)), torques, gears)
            )
        if self._warns_of_spin and "yaw_rate" in names and "speed" in names:
            turn, speed = (rows[:, list(names).index(name)] for name in ("yaw_rate", "speed"))
            self._name_spin(np.flatnonzero((speed == 0) & (turn != 0)).tolist())
        if form.torques and self._motorless:
            self._name_lost_torque(itertools.compress(names, np.abs(rows).sum(axis=0)))
        if form.torques and self._single_track and self._warns_of_yaw:
            given = dict(zip(names, rows[list(self._single_track)].T, strict=True))
            sides = [given.get(name, 0.0) for name in torques]  # an axle has four
            self._name_lost_yaw(np.any(sides[i] != sides[i ^ 2]) for i in range(len(sides)))
        if form.positions and len(self._travels) < len(rows):
            raise InputError(f"'{min(form.positions)}' needs equipment that it can move")
        singly = self.reaction_ticks or form.positions or not targets
        for index in range(len(rows)) if singly else list(self.pending):
            values = dict(zip(names, rows[index].tolist(), strict=True))
            self.take(index, orders.make_order(values, torques, gears))
        for field, column, constant in () if singly else targets:
            field[:] = constant if column is None else rows[:, column]

    def update(self) -> None:
        """Release the orders whose reaction time is over, and steer along paths."""
        for index in list(self.pending):
            queue = self._waiting.get(index)
            while queue and queue[0][0] <= self._ticks.read(index):
                self._hold(index, queue.popleft()[1])
            if cursor := self._cursors.get(index):
                car, truth = self._cars[index], self._states.port("summary").view(index)
                lag_s = car.actuator.steer.mean_delay_s()
                self.held.write(
                    index, steer_along(cursor, self.held.view(index), truth, car.model.gains, lag_s)
                )
            elif not queue:
                self.pending.discard(index)

    def as_message(self, index: int, stamp: int, extra: dict[str, float]) -> Joints:
        """What is in force, in the form of `cmd/actuators`, with `extra` positions."""
        held = self.held.view(index)
        mode, *amounts = cascade.forward_of(held)
        values = {orders.LATERAL_NAMES[held.lateral_mode]: held.lateral}
        values |= orders.forward_values(mode, amounts)
        values["handbrake"], values["gear"] = held.handbrake, float(held.gear)
        if index in self._travels:
            values["azimuth"], values["elevation"] = held.azimuth, held.elevation
        values |= extra
        if mode != cascade.WHEEL_TORQUES:
            return Joints(stamp, list(values), list(values.values()))
        joints = self._layouts[index].wheel_joints
        efforts = list(itertools.chain(*self._torques.read_list(index, len(joints))))
        names, positions = (
            [*values, *orders.torque_names(joints)],
            [*values.values(), *[0.0] * len(efforts)],
        )
        return Joints(stamp, names, positions, (), [0.0] * len(values) + efforts)

    def get_state(self) -> dict[str, Any]:
        held, waiting = [], []
        for index in range(len(self._cars)):
            cursor = self._cursors.get(index)
            held.append(_stored(Order(path=cursor.path if cursor else None), cursor))
            waiting.append([[due, _stored(order)] for due, order in self._waiting.get(index, ())])
        return {"held": held, "waiting": waiting}

    def set_state(self, state: dict[str, Any]) -> None:
        self._cursors, self.pending = {}, set(range(len(self._cars)))
        for index, (held, waiting) in enumerate(zip(state["held"], state["waiting"], strict=True)):
            self._hold(index, _from_stored(held))
            if cursor := self._cursors.get(index):
                cursor.start, cursor.distance, cursor.error, cursor.last = held[-1][2:]
            self._waiting[index] = deque((due, _from_stored(order)) for due, order in waiting)

    def _hold(self, index: int, order: Order) -> None:
        lateral, forward, torques, handbrake, gear, path, positions = order
        held = list(self.held.read(index))
        if lateral:
            held[cascade.LATERAL_FIELDS], held[cascade.ENDING_FIELDS] = lateral, (0, 0.0)
            self._cursors.pop(index, None)
        if forward:
            held[cascade.FORWARD_FIELDS] = forward
        if handbrake is not None or gear is not None or positions:
            travels = self._travels.get(index, {})
            given = {
                k: clamp(v, travels[k].low, travels[k].high)
                for k, v in (positions or {}).items()
                if k in travels
            }
            for name, value in (given | {"handbrake": handbrake, "gear": gear}).items():
                if value is not None:
                    held[cascade.FIELD_NUMBERS[name]] = value
        if path and not (
            (known := self._cursors.get(index)) and np.array_equal(path.points, known.path.points)
        ):
            self._cursors[index], held[cascade.ENDING_FIELDS] = Cursor(path), (0, 0.0)
            self.pending.add(index)
        self.held.write(index, held)
        if forward and not forward[1] and self._warns_of_spin:
            self._name_spin([index] * orders.asks_to_spin(self.held.view(index)))
        for wheel, pair in enumerate(torques):
            self._states.port("torques", "wheels", wheel).write(index, pair)
        if torques and self._warns_of_yaw and index in self._single_track:
            self._name_lost_yaw(map(operator.ne, torques[::2], torques[1::2]))
        if torques and self._motorless and self._cars[index].model.motors:
            joints = zip(self._layouts[index].wheel_joints, torques, strict=False)
            self._name_lost_torque(name for name, (drive, _) in joints if drive)

    def _name_spin(self, asked: list[int]) -> None:
        if not self._by_sides.issuperset(asked):
            _log.warning("a car cannot follow its command: %s", orders.CANNOT_SPIN)
            self._warns_of_spin = False

    def _name_lost_yaw(self, uneven: Iterable[object]) -> None:
        if any(uneven):
            _log.warning("a car cannot follow its command: %s", SIGNS[WOULD_YAW])
            self._warns_of_yaw = False

    def _name_lost_torque(self, driven: Iterable[str]) -> None:
        if lost := sorted(self._motorless.intersection(driven)):
            _log.warning("%s: no motor drives there, so its torque is lost", ", ".join(lost))
            self._motorless.difference_update(lost)

    def _find_shared_wheels(self) -> tuple[tuple[str, ...], int]:
        """The names of the wheels' torques, if all cars have the same, and the lowest top gear."""
        joints, *others = {tuple(layout.wheel_joints) for layout in self._layouts.values()}
        return () if others else tuple(orders.torque_names(joints)), min(self._gears.values())

    def _plan(
        self, names: tuple[str, ...], torques: tuple[str, ...]
    ) -> tuple[Order, list[_Target]]:
        """An order with these names, which gives the modes, and the fields that its columns fill."""
        columns = {name: column for column, name in enumerate(names)}
        if len(columns) < len(names):
            raise InputError("a name is repeated")
        form = orders.make_order(dict.fromkeys(names, 0.0), torques, 1)
        if not isinstance(states := self._states.data, np.ndarray):
            return form, []
        command, wheels = states["command"], states["torques"]["wheels"]
        targets: list[_Target] = [
            (command[name], columns[name], 0) for name in orders.LEVERS if name in names
        ]
        if form.lateral:
            mode, _ = form.lateral
            targets.append((command["lateral_mode"], None, mode))
            targets.append((command["lateral"], columns[orders.LATERAL_NAMES[mode]], 0))
        if form.forward:
            mode, _, _ = form.forward
            named = dict(zip(("forward", "brake"), orders.FORWARD.get(mode, ()), strict=False))
            targets.append((command["forward_mode"], None, mode))
            targets += [
                (command[f], columns.get(named.get(f, "")), 0) for f in ("forward", "brake")
            ]
        for number, name in enumerate(torques if form.torques else ()):
            targets.append(
                (wheels["brake" if number % 2 else "motor"][:, number // 2], columns.get(name), 0)
            )
        return form, targets


def _stored(order: Order, cursor: Cursor | None = None) -> list[Any]:
    place = [cursor.start, cursor.distance, cursor.error, cursor.last] if cursor else []
    route = order.path and [order.path.points.tolist(), order.path.closed, *place]
    positions = [(order.positions or {}).get(name) for name in POSITIONS]
    return [
        order.lateral,
        order.forward,
        order.torques,
        order.handbrake,
        order.gear,
        positions,
        None,
        route,
    ]


def _from_stored(stored: list[Any]) -> Order:
    lateral, forward, torques, handbrake, gear, positions, _, route = stored
    named = {
        name: value for name, value in zip(POSITIONS, positions, strict=True) if value is not None
    }
    path = Path(np.array(route[0]), route[1]) if route else None
    return Order(None if path else lateral, forward, torques, handbrake, gear, path, named)
