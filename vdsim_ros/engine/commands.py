"""One slot for each car, which holds its command until the next. Every way of driving ends here."""

import functools
import itertools
import logging
from collections import deque
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from vdsim_ros.control import cascade, orders
from vdsim_ros.control.cascade import Command
from vdsim_ros.control.held import HeldCommand
from vdsim_ros.control.orders import Order
from vdsim_ros.core.errors import InputError
from vdsim_ros.core.geometry import clamp
from vdsim_ros.core.store import Column
from vdsim_ros.vehicle.equipment import Travel
from vdsim_ros.vehicle.settings import MAX_WHEELS

if TYPE_CHECKING:
    from vdsim_ros.engine.fleet import Fleet

_log = logging.getLogger(__name__)


class _Delayed(NamedTuple):
    due: int  # the car's tick
    held: list[Any]  # the state of a HeldCommand


class _Target(NamedTuple):
    """A field of every car's record, and the column that fills it or, without one, a constant."""

    field: np.ndarray
    column: int | None
    constant: float = 0.0


class CommandSlots:
    """The kernel's `Command` records, and the paths and delayed commands that go with them.

    There are three ways in. `take` gives one car an order, and `take_array` gives one to every car.
    A caller with rules of its own, such as timeouts, changes `held(index)` and calls `commit`.
    """

    def __init__(self, fleet: "Fleet", count: int) -> None:
        self._fleet, port = fleet, fleet.states.port
        self._command: Column[Command] = port("command")
        self._torques = [port("torques", "wheels", wheel) for wheel in range(MAX_WHEELS)]
        self.reaction_ticks = 0  # by which `take` and `take_array` delay every order
        self._held = [HeldCommand(1) for _ in range(count)]
        self._travels: dict[int, dict[str, Travel]] = {}
        self._delayed: dict[int, deque[_Delayed]] = {}
        self._kernel_is_newer = [False] * count
        self.pending: set[int] = set()  # the cars that `update` must visit before each tick
        self._wheels_at: tuple[int, tuple[tuple[str, ...], int]] | None = None
        self._writer_of = functools.cache(fleet.states.fixed_writer)
        self._motorless: set[str] = set()  # wheels whose torque is lost, until that has been said
        self._plan_for = functools.lru_cache(maxsize=16)(self._plan)

    def restart(self, index: int, travels: dict[str, Travel]) -> None:
        """Empty the slot of a car that has just been placed."""
        held = self._held[index] = HeldCommand(self._command.view(index).gear or 1)
        self._kernel_is_newer[index] = False
        self._delayed.pop(index, None)
        self.pending.discard(index)
        if motors := self._fleet.cars[index].model.motors:
            layout = self._fleet.layouts[index]
            driven = {wheel for name in motors for wheel in layout.wheels_of(name)}
            self._motorless |= {n for i, n in enumerate(layout.wheel_joints) if i not in driven}
        if travels:
            self._travels[index] = travels
            held.positions |= {name: travel.start for name, travel in travels.items()}
            self.commit(index)

    def held(self, index: int) -> HeldCommand:
        """The command in force. It is the same object until the car is placed again."""
        if self._kernel_is_newer[index]:
            self._kernel_is_newer[index] = False
            wheels = self._torques[: len(self._fleet.layouts[index].corners)]
            self._held[index].copy_from(self._command.view(index), [w.read(index) for w in wheels])
        return self._held[index]

    def commit(self, index: int) -> None:
        """Put `held(index)` in force from the next tick on."""
        held = self._held[index]
        if held.cursor:
            self.pending.add(index)
        if index in self._travels:
            for name, travel in self._travels[index].items():
                held.positions[name] = clamp(held.positions[name], travel.low, travel.high)
        self._command.write(index, held.fields())
        if held.torques:
            for wheel, pair in zip(self._torques, held.torques, strict=False):
                wheel.write(index, pair)
            if self._motorless and self._fleet.cars[index].model.motors:
                joints = zip(self._fleet.layouts[index].wheel_joints, held.torques, strict=False)
                self._name_lost_torque(name for name, (drive, _) in joints if drive)

    def _name_lost_torque(self, driven: Iterable[str]) -> None:
        if lost := sorted(self._motorless.intersection(driven)):
            _log.warning("%s: no motor drives there, so its torque is lost", ", ".join(lost))
            self._motorless.difference_update(lost)

    def take(self, index: int, order: Order) -> None:
        if not self.reaction_ticks:
            self.held(index).take(order)
            return self.commit(index)
        queue, planned = self._delayed.setdefault(index, deque()), HeldCommand(1)
        planned.set_state(queue[-1].held if queue else self.held(index).get_state())
        planned.take(order)
        due = self._fleet.ticks.read(index) + self.reaction_ticks
        queue.append(_Delayed(due, planned.get_state()))
        self.pending.add(index)

    def take_force(self, index: int, steer: float, force: float, gear: int) -> None:
        """The quickest way in, for a car that is given nothing else: no delay, path or check."""
        self._kernel_is_newer[index] = True
        self._writer_of(index, "command")(*cascade.force_command(steer, force, gear))

    def take_array(self, names: Sequence[str], rows: np.ndarray) -> None:
        """A row for each car and a column for each name of `cmd/actuators`: all, or none if one is bad.

        Compiled, and with no reaction time, driving commands take no Python work for each car.
        """
        fleet, (torques, gears) = self._fleet, self._shared_wheels()
        if not np.abs(rows).max(initial=0.0) <= orders.LARGEST:
            orders.check_numbers(dict(zip(names, np.abs(rows).max(axis=0), strict=True)))
        form, targets = self._plan_for(tuple(names), torques)
        for gear in np.unique(rows[:, list(names).index("gear")]) if form.gear is not None else ():
            orders.make_order({"gear": float(gear)}, (), gears)
        if form.torques and self._motorless:
            self._name_lost_torque(itertools.compress(names, np.abs(rows).sum(axis=0)))
        if form.positions and len(self._travels) < len(rows):
            raise InputError(f"'{min(form.positions)}' needs equipment that it can move")
        slow = (
            self.reaction_ticks or form.positions or not isinstance(fleet.states.data, np.ndarray)
        )
        singly = list(range(len(rows)) if slow else self.pending)
        for index in singly:
            values = dict(zip(names, rows[index].tolist(), strict=True))
            self.take(index, orders.make_order(values, torques, gears))
        if not slow:
            for field, column, constant in targets:
                field[:] = constant if column is None else rows[:, column]
            self._kernel_is_newer = [True] * len(rows)
            for index in singly:
                self._kernel_is_newer[index] = False

    def update(self) -> None:
        """Release the commands whose reaction time is over, and steer along paths."""
        fleet = self._fleet
        for index in list(self.pending):
            held, queue = self.held(index), self._delayed.get(index)
            while queue and queue[0].due <= fleet.ticks.read(index):
                cursor = held.cursor
                held.set_state(queue.popleft().held)
                if cursor and held.cursor:  # keep the place if the path is the same
                    path, held.cursor = held.cursor.path, cursor
                    held.follow(path)
            if held.cursor:
                car = fleet.cars[index]
                lag_s = car.actuator.steer.mean_delay_s()
                held.steer_along(fleet.summary.view(index), car.model.gains, lag_s)
            elif not queue:
                self.pending.discard(index)
            self.commit(index)

    def get_state(self) -> dict[str, Any]:
        cars = range(len(self._held))
        return {
            "held": [self.held(index).get_state() for index in cars],
            "waiting": [list(self._delayed.get(index, ())) for index in cars],
        }

    def set_state(self, state: dict[str, Any]) -> None:
        for held, saved in zip(self._held, state["held"], strict=True):
            held.set_state(saved)
        self._delayed = {
            index: deque(map(_Delayed._make, queue))
            for index, queue in enumerate(state["waiting"])
            if queue
        }
        self._kernel_is_newer = [False] * len(self._held)
        self.pending = set(range(len(self._held)))

    def _shared_wheels(self) -> tuple[tuple[str, ...], int]:
        """The names of the wheels' torques, if all cars have the same, and the lowest top gear."""
        fleet = self._fleet
        revision, found = self._wheels_at or (-1, ((), 0))
        if revision != fleet.revision:
            joints, *others = {tuple(layout.wheel_joints) for layout in fleet.layouts.values()}
            torques = () if others else tuple(orders.torque_names(joints))
            found = (torques, min(fleet.gears.values()))
            self._wheels_at = (fleet.revision, found)
        return found

    def _plan(
        self, names: tuple[str, ...], torques: tuple[str, ...]
    ) -> tuple[Order, list[_Target]]:
        """An order with these names, which gives the modes, and the fields that its columns fill."""
        columns = {name: column for column, name in enumerate(names)}
        if len(columns) < len(names):
            raise InputError("a name is repeated")
        form = orders.make_order(dict.fromkeys(names, 0.0), torques, 1)
        if not isinstance(states := self._fleet.states.data, np.ndarray):
            return form, []
        command = states["command"]
        targets = [_Target(command[name], columns[name]) for name in orders.LEVERS if name in names]
        if form.lateral:
            mode, _ = form.lateral
            targets.append(_Target(command["lateral_mode"], None, mode))
            targets.append(_Target(command["lateral"], columns[orders.LATERAL_NAMES[mode]]))
        if form.forward:
            mode, _, _ = form.forward
            named = dict(zip(("forward", "brake"), orders.FORWARD.get(mode, ()), strict=False))
            targets.append(_Target(command["forward_mode"], None, mode))
            for field in ("forward", "brake"):
                targets.append(_Target(command[field], columns.get(named.get(field, ""))))
        wheels = states["torques"]["wheels"]
        for number, name in enumerate(torques if form.torques else ()):
            field = "brake" if number % 2 else "motor"
            targets.append(_Target(wheels[field][:, number // 2], columns.get(name)))
        return form, targets
