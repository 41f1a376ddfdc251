"""Many independent cars, stepped together from Python."""

import copy
import math
from collections.abc import Callable, Mapping, Sequence
from numbers import Integral, Real
from typing import Any, TypeVar

import attr
import numpy as np

from vdsim_ros.actuators.settings import ActuatorParams
from vdsim_ros.control.ladder import Cmd, order_of
from vdsim_ros.control.orders import check_numbers, torque_names
from vdsim_ros.control.settings import CascadeGains
from vdsim_ros.core.errors import InputError, suggest, under_key
from vdsim_ros.core.settings import load
from vdsim_ros.engine.arrays import StateArrays, column_names
from vdsim_ros.engine.car import CarParams, TimingParams, build_model
from vdsim_ros.engine.faults import FaultParams
from vdsim_ros.engine.simulation import Simulation, Start
from vdsim_ros.engine.snapshot import Snapshot, restore_snapshot, take_snapshot
from vdsim_ros.engine.states import (
    CarStatus,
    MeasuredState,
    TireCondition,
    VehicleState,
    battery_of,
    car_status,
    measured_state,
    tire_conditions,
)
from vdsim_ros.scenario.catalog import load_preset, load_vehicle
from vdsim_ros.vehicle.powertrain.battery import BatteryMotion
from vdsim_ros.vehicle.readout import WheelState
from vdsim_ros.world.world import Scene

T = TypeVar("T")
MAX_ENVIRONMENTS = 20_000
_START_KEYS = ("x", "y", "yaw", "vx", "vy", "yaw_rate")
_FASTEST_START = 1e3


def for_each(given: Any, count: int, what: str, convert: Callable[[Any], T]) -> list[T]:
    """One item for each environment. A list of one, or a value that is no list, applies to all."""
    items = given if isinstance(given, list | tuple) else [given]
    if len(items) not in (1, count):
        raise InputError(f"{what} must be a list of 1 or {count}, got {len(items)}")
    return [convert(item) for item in items] * (count // len(items))


def start_state(given: Sequence[float] | Mapping[str, float] | None) -> list[float]:
    """x, y, yaw, vx, vy and yaw rate, from six numbers, from some of them by name, or all zero."""
    if given is None or isinstance(given, Mapping):
        named = dict.fromkeys(_START_KEYS, 0.0) | dict(given or {})
        given = list(named.values())
    if len(given) != len(_START_KEYS):
        raise InputError(f"a start must be {', '.join(_START_KEYS)}, got {given!r}")
    state = [float(value) for value in given]
    check_numbers(dict(zip(_START_KEYS, state, strict=True)))
    if max(map(abs, state[3:])) > _FASTEST_START:
        raise InputError(
            f"the velocities of a start must be within {_FASTEST_START:g}, got {state[3:]}"
        )
    return state


class VecSession:
    """Make one with `make_vec_session`. Every method takes or gives a list or an array, by car."""

    def __init__(
        self,
        cars: list[CarParams],
        scene: Scene,
        timing: TimingParams,
        seeds: list[int],
        reaction_s: float,
        threads: int | None = None,
        faults: Sequence[FaultParams] = (),
        ideal_drive: bool = False,
    ) -> None:
        _check_faults(faults, cars)
        self._simulation = Simulation(
            cars,
            scene,
            timing,
            seeds[0],
            own_roads=any(f.type == "friction" for f in faults),
            threads=threads,
            ideal_drive=ideal_drive,
        )
        self._given, self._seeds, self._faults = list(cars), seeds, faults
        self._simulation.commands.reaction_ticks = round(reaction_s / timing.control_dt)
        self._arrays = StateArrays(self._simulation)
        self.reset()

    def __len__(self) -> int:
        return len(self._given)

    @property
    def control_dt(self) -> float:
        return self._simulation.timing.control_dt

    def reset(
        self,
        start: Any = None,
        seed: int | Sequence[int] | None = None,
        only: Sequence[int] | None = None,
    ) -> None:
        """Start again, with the actuators that the session was made with. Gains and vehicles stay.

        `start` is a list of starts of `base_link`, each [x, y, yaw, vx, vy, yaw_rate] or a mapping.
        `only` lists the environments to reset, or is a mask of them, and leaves the others running.
        """
        starts, chosen = self._starts(start), _chosen(only, len(self))
        seeds = self._seeds if seed is None else spread_seeds(seed, len(self))
        simulation = self._simulation
        for index in chosen:
            self._seeds[index], car = seeds[index], simulation.given[index]
            if car.actuator is not self._given[index].actuator:
                simulation.configure(index, attr.evolve(car, actuator=self._given[index].actuator))
        simulation.start({i: Start("session", seeds[i], starts[i], self._faults) for i in chosen})

    def move(self, poses: Any, only: Sequence[int] | None = None) -> None:
        """Put cars at rest at [x, y, yaw]. Their time, faults, energy, charge and tyre wear go on."""
        poses = plain(poses)
        single = all(isinstance(number, Real) for number in poses)
        states = for_each(
            [poses] if single else poses, len(self), "poses", lambda p: start_state([*p, 0, 0, 0])
        )
        for index in _chosen(only, len(self)):
            x, y, yaw, *_ = states[index]
            self._simulation.move(index, x, y, yaw)

    def _starts(self, start: Any) -> list[list[float]]:
        start = plain(start)
        if start is None and (track := self._simulation.world.scene.track):
            start = [*track.start, 0.0, 0.0, 0.0]
        single = isinstance(start, list | tuple) and all(isinstance(x, Real) for x in start)
        return for_each([start] if single else start, len(self), "start", start_state)

    def set_input(self, commands: Cmd | Sequence[Cmd]) -> None:
        """Each command is held until the next. If one is refused, none is taken."""
        simulation, made = self._simulation, {}
        orders = []
        for index, command in enumerate(for_each(commands, len(self), "commands", lambda c: c)):
            key = (id(command), id(simulation.cars[index].model))
            if key not in made:
                made[key] = order_of(
                    command, self._torque_names(index, command), simulation.gears[index]
                )
                simulation.commands.check(index, made[key])
            orders.append(made[key])
        take = simulation.commands.take
        for index, order in enumerate(orders):
            take(index, order)

    def set_input_array(self, names: Sequence[str], values: Any) -> None:
        """Commands as an array, with a row for each environment and a column for each name.

        The names are those of `cmd/actuators`, such as `("steer", "speed")`. What they leave out
        keeps its value. If one row is refused, none is taken.
        """
        names = column_names(names)
        try:
            rows = np.asarray(values, float)
        except (TypeError, ValueError) as error:
            raise InputError(f"values must be an array of numbers: {error}") from None
        if rows.shape != (len(self), len(names)):
            raise InputError(
                f"values must have the shape {len(self), len(names)}, got {rows.shape}"
            )
        self._simulation.commands.take_array(names, rows)

    def tick(self, count: int = 1) -> None:
        """Advance by `count` ticks of `control_dt`."""
        plain_count = type(count) is int and count >= 0
        self._simulation.tick(count if plain_count else whole("the count of ticks", count, 0))

    def state_array(self, names: Sequence[str] = VehicleState._fields) -> np.ndarray:
        """The true state, with a row for each environment and a column for each name."""
        return self._arrays.true(names)

    def measured_array(self, names: Sequence[str] = MeasuredState._fields) -> np.ndarray:
        """The measured state, likewise. A vector or `wheel_speed` takes several columns."""
        return self._arrays.measured(names)

    def touching_array(self) -> np.ndarray:
        """`touching`, as an array."""
        return np.asarray(self._arrays.field("status", "touching") > 0)

    def status(self) -> list[CarStatus]:
        return [car_status(self._simulation, index) for index in range(len(self))]

    def state(self) -> list[VehicleState]:
        ticks, summary, dt = (
            self._simulation.ticks.read,
            self._simulation.summary.read,
            self.control_dt,
        )
        return [tuple.__new__(VehicleState, (ticks(i) * dt, *summary(i))) for i in range(len(self))]

    def reading_time(self, name: str) -> list[float]:
        """When the newest reading of the sensor with this name was taken, as `state().t` counts."""
        if name not in (known := self._simulation.cars[0].named_sensors()):
            raise InputError(f"the cars have no sensor '{name}'; {suggest(name, known)}")
        sensors: list[Any] = [carried[name] for carried in self._simulation.equipment.values()]
        return [sensor.reading_time() for sensor in sorted(sensors, key=lambda s: s.carrier.index)]

    def wheels(self) -> list[list[WheelState]]:
        return [self._simulation.wheels(index) for index in range(len(self))]

    def tires(self) -> list[list[TireCondition]]:
        """Each tyre's temperature, wear, camber and aligning moment, in the order of `wheels`."""
        if len(self._simulation.detailed) < len(self):
            raise InputError("only a detailed vehicle has these; enable tire.heat, for example")
        return [tire_conditions(self._simulation, index) for index in range(len(self))]

    def battery(self) -> list[BatteryMotion]:
        """The battery's charge, voltage, current and power, and its totals of energy."""
        if not all(car.model.battery for car in self._simulation.cars):
            raise InputError("the vehicle has no `battery`")
        return [battery_of(self._simulation).view(index) for index in range(len(self))]

    def measured_state(self) -> list[MeasuredState]:
        return [measured_state(self._simulation, index) for index in range(len(self))]

    def reading(self, name: str) -> list[Any]:
        """Copies of the newest output of the piece of equipment with this name."""
        return [copy.copy(reading) for reading in self._simulation.readings(name)]

    def scan(self, name: str) -> np.ndarray:
        """The newest ranges of the lidar with this name, in metres, with a row for each car."""
        if name not in (lidars := self._simulation.cars[0].lidars):
            raise InputError(f"the cars have no lidar '{name}'; {suggest(name, lidars)}")
        return np.array(self._simulation.readings(name))

    def touching(self) -> list[bool]:
        """Whether each car touched a wall, an obstacle or the terrain in the last tick."""
        return [bool(self._simulation.status.view(index).touching) for index in range(len(self))]

    def actuator(self) -> list[ActuatorParams]:
        """Copies: change one, and pass it to `set_actuator`."""
        return [load(ActuatorParams, car.actuator) for car in self._simulation.given]

    def set_actuator(self, actuator: Any) -> None:
        """Replace the settings, and keep what the delays, lags and brakes remember."""
        self._replace(
            "actuator",
            for_each(actuator, len(self), "actuator", lambda a: load_preset(ActuatorParams, a)),
        )

    def cascade_gains(self) -> list[CascadeGains]:
        """Copies: change one, and pass it to `set_cascade_gains`."""
        return [load(CascadeGains, car.model.gains) for car in self._simulation.given]

    def set_cascade_gains(self, gains: Any) -> None:
        """The integrators keep their values."""
        loaded = for_each(gains, len(self), "gains", lambda given: load(CascadeGains, given))
        self._replace(
            "model",
            [
                attr.evolve(c.model, gains=g)
                for c, g in zip(self._simulation.given, loaded, strict=True)
            ],
        )

    def set_vehicle(self, vehicle: Any) -> None:
        """Give the environments other vehicles, as for domain randomisation, and reset. Gains stay."""
        loaded = for_each(vehicle, len(self), "vehicle", load_vehicle)
        self._replace(
            "model",
            [
                attr.evolve(v, gains=c.model.gains)
                for c, v in zip(self._simulation.given, loaded, strict=True)
            ],
        )
        self.reset()

    def snapshot(self) -> Snapshot:
        return take_snapshot(self._simulation, **self._simulation.commands.get_state())

    def restore(self, snapshot: Snapshot) -> None:
        """What follows is the same, to the bit, as what followed the snapshot under the same settings."""
        restore_snapshot(self._simulation, snapshot, needs="held")
        self._simulation.commands.set_state(snapshot.rest)

    def _torque_names(self, index: int, command: Cmd) -> list[str]:
        return (
            torque_names(self._simulation.layouts[index].wheel_joints)
            if hasattr(command, "motor_torque")
            else []
        )

    def _replace(self, field: str, values: list[Any]) -> None:
        simulation = self._simulation
        cars = [
            attr.evolve(car, **{field: value})
            for car, value in zip(simulation.given, values, strict=True)
        ]
        for car in cars:
            build_model(car, simulation.timing)
        _check_faults(self._faults if field == "model" else (), cars)
        for index, car in enumerate(cars):
            simulation.configure(index, car)


def _check_faults(faults: Sequence[FaultParams], cars: list[CarParams]) -> None:
    """Each fault strikes every car, so each must have what it names."""
    for index, car in enumerate(cars if faults else ()):
        for number, fault in enumerate(() if index and car.is_like(cars[index - 1]) else faults):
            with under_key(f"faults.{number}"):
                fault.check_sensor(car)


def spread_seeds(seed: Any, count: int) -> list[int]:
    """One seed counts up from environment to environment; a full list is taken as it is."""
    seed = plain(seed)
    seeds = for_each(seed, count, "seed", lambda item: whole("a seed", item, 0))
    listed = isinstance(seed, list | tuple) and len(seed) > 1
    return seeds if listed else [seeds[0] + index for index in range(count)]


def plain(given: Any) -> Any:
    """An array or a range as a list; anything else as it is."""
    return (
        given.tolist()
        if hasattr(given, "tolist")
        else list(given)
        if isinstance(given, range)
        else given
    )


def whole(what: str, value: Any, low: int, high: float = math.inf) -> int:
    if not (isinstance(value, Integral) and low <= int(value) <= high):
        limit = f"from {low} to {high}" if high < math.inf else f"at least {low}"
        raise InputError(f"{what} must be a whole number, {limit}, got {value!r}")
    return int(value)


def _chosen(only: Any, count: int) -> Sequence[int]:
    if only is None:
        return range(count)
    items = [plain(item) for item in only]
    if items and all(isinstance(item, bool) for item in items):
        if len(items) != count:
            raise InputError(f"a mask must have {count} values, got {len(items)}")
        return [index for index, item in enumerate(items) if item]
    return [whole("each of `only`", item, 0, count - 1) for item in items]
