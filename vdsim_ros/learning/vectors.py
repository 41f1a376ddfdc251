"""What the numbers of an action and of an observation mean."""

import logging
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from vdsim_ros.control import orders
from vdsim_ros.core.errors import InputError, suggest
from vdsim_ros.engine.states import MeasuredState
from vdsim_ros.learning.hosts import CarsApart
from vdsim_ros.learning.line_ahead import LineAhead
from vdsim_ros.learning.options import is_number, is_range
from vdsim_ros.learning.task import Task
from vdsim_ros.scenario.setup import Vehicle

LARGEST = 1e9  # of an observation that has no natural bound
_TOP_SPEED = 10.0  # m/s, as for a driver with no `speed`
_SPINNING = 2.0  # rad/s, for a vehicle that turns by its sides
_ROUNDING = 0.05  # of a travel, by which a range may pass it with no warning


class Actions:
    """From numbers between -1 and 1 to commands. `chosen` are the names that an action sets."""

    def __init__(self, given: Sequence[str] | Mapping[str, Any] | None, vehicle: Vehicle) -> None:
        if given is None:
            given = ("yaw_rate" if vehicle.layout.by_sides else "steer", "speed")
        ranges: dict[str, Any] = dict(given) if isinstance(given, Mapping) else dict.fromkeys(given)
        held = {name: float(ranges.pop(name)) for name in given if is_number(ranges[name])}
        torques = orders.torque_names(vehicle.layout.wheel_joints)
        try:
            orders.check_numbers(held)
            form = orders.make_order(dict.fromkeys(ranges, 1.0) | held, torques, vehicle.gears)
            if vehicle.layout.by_sides:
                orders.check_for_sides(form)
        except InputError as error:
            raise InputError(f"actions: {error}") from None
        if form.positions or "gear" in ranges:
            raise InputError("actions: only a held `gear` and commands that drive can be given")
        if not (form.forward and ranges):
            raise InputError(
                "actions: need a name that the policy sets, and a longitudinal command, which may "
                "be held, as in {'steer': None, 'speed': 3}"
            )
        low, high = np.array([_range_of(name, ends, vehicle) for name, ends in ranges.items()]).T
        self.chosen, self.names = tuple(ranges), (*ranges, *held)
        self._middle = np.r_[(low + high) / 2, list(held.values())]
        self._half = (high - low) / 2

    def clipped(self, actions: Any, shape: tuple[int, ...]) -> np.ndarray:
        """The actions as rows, limited to their space."""
        try:
            rows = np.asarray(actions, float)
        except (TypeError, ValueError) as error:
            raise InputError(f"an action must be an array of numbers: {error}") from None
        if rows.shape != shape:
            raise InputError(f"the action must have the shape {shape}, got {rows.shape}")
        if not np.isfinite(rows).all():
            raise InputError(f"an action must be finite, got {rows[~np.isfinite(rows)][0]}")
        return np.minimum(np.maximum(rows, -1.0), 1.0).reshape(-1, len(self.chosen))

    def commands(self, rows: np.ndarray) -> np.ndarray:
        """A column for each of `names`."""
        commands = np.zeros((len(rows), len(self.names)))
        commands[:, : len(self.chosen)] = rows * self._half
        return commands + self._middle


def _range_of(name: str, given: Any, vehicle: Vehicle) -> tuple[float, float]:
    model, driver = vehicle.entry.model, vehicle.entry.driver
    layout = vehicle.layout
    curvature = (
        layout.max_curvature if layout.by_sides else math.tan(model.max_steer) / layout.wheelbase
    )
    travels = {"steer": (-model.max_steer, model.max_steer)}
    travels |= dict.fromkeys(("throttle", "brake", "handbrake"), (0.0, 1.0))
    usual = travels | {
        "curvature": (-curvature, curvature),
        "speed": (0.0, (driver and driver.speed) or min(_TOP_SPEED, layout.top_speed)),
        "accel": (-model.gains.vx.ax_clamp, model.gains.vx.ax_clamp),
    }
    if layout.by_sides:
        usual["yaw_rate"] = (-_SPINNING, _SPINNING)
    if given is None:
        if name not in usual:
            raise InputError(
                f"actions: {name} has no usual range, so give it: {{'{name}': (low, high)}}"
            )
        return usual[name]
    if not is_range(given) or max(map(abs, given)) > orders.LARGEST:
        raise InputError(f"actions: {name} must be (low, high) or a number, got {given!r}")
    (low, high), (least, most) = given, travels.get(name, (-math.inf, math.inf))
    if max(least - low, high - most) > _ROUNDING * (most - least):
        problem = f"{name} goes only from {least:.3g} to {most:.3g}, so part of {given!r}"
        logging.getLogger(__name__).warning("warning: actions: %s has no effect", problem)
    return low, high


class Observations:
    """One flat row for each car. `slices` says where each name's numbers lie in it."""

    def __init__(self, task: Task, host: CarsApart, count: int, actions: int) -> None:
        self._host, self._count, entry = host, count, task.vehicle.entry
        self._sensors = entry.named_sensors()
        self._ahead: LineAhead | None = None
        self._action = np.zeros((count, actions))
        readers: dict[str, Callable[[str], np.ndarray]] = {
            **dict.fromkeys(MeasuredState._fields, self._measured),
            "line": self._line_ahead,
            "action": lambda _: self._action,
            **dict.fromkeys(self._sensors, self._named),
        }
        if task.vehicle.layout.by_sides:
            del readers["steer"]
        for name in task.observed:
            if name not in readers:
                raise InputError(
                    f"observations: '{name}' is not measured; {suggest(name, readers)}"
                )
        self._readers = {name: readers[name] for name in task.observed}
        self.start([])
        self.slices, size = {}, 0
        for name, read in self._readers.items():
            self.slices[name] = slice(size, size := size + read(name).shape[1])
        self.low, self.high = np.full((2, size), [[-LARGEST], [LARGEST]], np.float32)
        for name, place in self.slices.items():
            if name in self._sensors and (bounds := self._sensors[name].bounds()):
                self.low[place], self.high[place] = bounds
            elif name == "action":
                self.low[place], self.high[place] = -1.0, 1.0

    def start(self, cars: Sequence[int]) -> None:
        if "line" not in self._readers:
            return
        simulation = self._host.simulation
        if not simulation.line:
            raise InputError(
                "observations: 'line' needs a `world.track`, or a path for the vehicle"
            )
        if not self._ahead or self._ahead.line is not simulation.line:
            self._ahead = LineAhead(simulation.line, self._count, simulation.layouts[0].length)
        for index in cars:
            self._ahead.places.port().write(index, simulation.progress.read(index))

    def read(self, action: np.ndarray) -> np.ndarray:
        """A miss reads as the lidar's `range_max`, and anything too near as 0."""
        rows, self._action = np.empty((self._count, len(self.low)), np.float32), action
        for name, read in self._readers.items():
            values, place = read(name), self.slices[name]
            if values.shape[1] != place.stop - place.start:
                raise InputError(f"randomize: '{name}' must have the same size in every episode")
            rows[:, place] = values
        return np.minimum(np.maximum(rows, self.low, out=rows), self.high, out=rows)

    def _measured(self, name: str) -> np.ndarray:
        return self._host.arrays.measured((name,))[: self._count]

    def _line_ahead(self, _: str) -> np.ndarray:
        assert self._ahead
        return self._ahead.seen_from(self._host.arrays.measured(("x", "y", "yaw"))[: self._count])

    def _named(self, name: str) -> np.ndarray:
        return self._sensors[name].observed(self._host.simulation.readings(name)[: self._count])
