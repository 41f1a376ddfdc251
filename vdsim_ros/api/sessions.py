"""Sessions: cars stepped from Python, with the names of VDSim's guide."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import attr
import numpy as np

from vdsim_ros.actuators.settings import ActuatorParams
from vdsim_ros.api.vector_session import (
    MAX_ENVIRONMENTS,
    VecSession,
    for_each,
    plain,
    spread_seeds,
    whole,
)
from vdsim_ros.control.ladder import Cmd
from vdsim_ros.control.settings import CascadeGains, NetworkParams
from vdsim_ros.core.errors import InputError, SettingError, under_key
from vdsim_ros.core.settings import dump, load
from vdsim_ros.engine.car import CarParams, TimingParams, equipment_keys
from vdsim_ros.engine.faults import FaultParams
from vdsim_ros.engine.snapshot import Snapshot
from vdsim_ros.engine.states import CarStatus, MeasuredState, TireCondition, VehicleState
from vdsim_ros.engine.threads import MAX_THREADS
from vdsim_ros.scenario.catalog import expand_equipment, load_preset, load_tire, load_vehicle
from vdsim_ros.scenario.scene_files import SceneFiles
from vdsim_ros.sensors.settings import SensorParams
from vdsim_ros.vehicle.powertrain.battery import BatteryMotion
from vdsim_ros.vehicle.readout import WheelState
from vdsim_ros.world.settings import SceneParams


class SimSession:
    """One car. Make one with `make_sim_session` or `make_direct_control_session`."""

    def __init__(self, cars: VecSession) -> None:
        self._cars = cars

    @property
    def control_dt(self) -> float:
        return self._cars.control_dt

    def reset(
        self, start: Sequence[float] | Mapping[str, float] | None = None, seed: int | None = None
    ) -> None:
        """`start` is [x, y, yaw, vx, vy, yaw_rate] of `base_link`, or some of those by name."""
        self._cars.reset([start], seed)

    def set_input(self, command: Cmd) -> None:
        self._cars.set_input([command])

    def tick(self, count: int = 1) -> None:
        self._cars.tick(count)

    def state(self) -> VehicleState:
        return self._cars.state()[0]

    def wheels(self) -> list[WheelState]:
        return self._cars.wheels()[0]

    def tires(self) -> list[TireCondition]:
        return self._cars.tires()[0]

    def battery(self) -> BatteryMotion:
        return self._cars.battery()[0]

    def measured_state(self) -> MeasuredState:
        return self._cars.measured_state()[0]

    def reading(self, name: str) -> Any:
        """The newest output of the piece of equipment with this name."""
        return self._cars.reading(name)[0]

    def reading_time(self, name: str) -> float:
        return self._cars.reading_time(name)[0]

    def scan(self, name: str) -> np.ndarray:
        """The newest ranges of the lidar with this name, in metres: by beam, or by ring and beam."""
        return self._cars.scan(name)[0]

    def touching(self) -> bool:
        """Whether the car touched a wall, an obstacle or the terrain in the last tick."""
        return self._cars.touching()[0]

    def status(self) -> CarStatus:
        return self._cars.status()[0]

    def move(self, x: float, y: float, yaw: float) -> None:
        """Put the car at a pose, at rest. Its faults, energy, charge and tyre wear go on."""
        self._cars.move([x, y, yaw])

    def actuator(self) -> ActuatorParams:
        return self._cars.actuator()[0]

    def set_actuator(self, actuator: Any) -> None:
        self._cars.set_actuator([actuator])

    def cascade_gains(self) -> CascadeGains:
        return self._cars.cascade_gains()[0]

    def set_cascade_gains(self, gains: CascadeGains | Mapping[str, Any]) -> None:
        self._cars.set_cascade_gains([gains])

    def snapshot(self) -> Snapshot:
        return self._cars.snapshot()

    def restore(self, snapshot: Snapshot) -> None:
        self._cars.restore(snapshot)


@attr.define
class DirectControlSessionOptions:
    """The references are the wheel torques, in N m, that count as full throttle and full brake."""

    actuator: Any = attr.Factory(ActuatorParams)
    drive_torque_ref: float | None = None
    brake_torque_ref: float | None = None


def make_vec_session(
    vehicle: Any,
    tire: Any = None,
    level: str | Sequence[str] = "L2",
    sensors: Any = None,
    actuator: Any = None,
    seed: int | Sequence[int] = 0,
    *,
    num_envs: int | None = None,
    network: Any = None,
    world: Any = None,
    control_dt: float = 0.01,
    substep_dt: float = 0.001,
    reaction_time_s: float = 0.0,
    drive_torque_ref: float | None = None,
    brake_torque_ref: float | None = None,
    threads: int | None = None,
    faults: Sequence[Any] = (),
    ideal_drive: bool = False,
    **equipment: Any,
) -> VecSession:
    """Independent cars in one scene. Each argument before `num_envs`, and `network`, may be a list.

    Settings may be objects, mappings, bundled names or paths. They are checked and copied.
    `equipment` takes a scenario's keys for what a vehicle carries, and every car gets the same.
    `threads` share the cars; by default there are as many as the work and the cores allow.
    `faults` are as in a scenario, and count from each car's own reset.
    With `ideal_drive`, commanded torques and forces may pass what the engine can give.
    """
    for key in equipment.keys() - set(equipment_keys()):
        raise TypeError(f"make_vec_session() got an unexpected keyword argument '{key}'")
    each = (vehicle, tire, level, sensors, actuator, plain(seed), network)
    longest = max((len(given) for given in each if isinstance(given, list | tuple)), default=1)
    count = whole("num_envs", longest if num_envs is None else num_envs, 1, MAX_ENVIRONMENTS)
    if not 0 <= reaction_time_s <= 5:
        raise InputError(f"reaction_time_s must be from 0 to 5, got {reaction_time_s!r}")
    if threads is not None:
        threads = whole("threads", threads, 1, MAX_THREADS)
    equipment = expand_equipment(equipment, Path())
    references = {"drive_torque_ref": drive_torque_ref, "brake_torque_ref": brake_torque_ref}
    columns = []
    for key, given, convert in (
        ("level", level, lambda item: load(CarParams, references | equipment | {"level": item})),
        ("vehicle", vehicle, load_vehicle),
        ("tire", tire, lambda item: None if item is None else load_tire(item)),
        ("sensors", sensors, lambda item: load_preset(SensorParams, item)),
        ("actuator", actuator, lambda item: load_preset(ActuatorParams, item)),
        ("network", network, lambda item: load(NetworkParams, item)),
    ):
        with under_key("" if key == "level" else key):
            columns.append(for_each(given, count, key, convert))
    made: dict[tuple[int, ...], CarParams] = {}
    for row in zip(*columns, strict=True):
        if (identity := tuple(map(id, row))) not in made:
            car, model, own_tire, *rest = row
            parts = dict(zip(("sensors", "actuator", "network"), rest, strict=True))
            made[identity] = attr.evolve(
                car, model=attr.evolve(model, tire=own_tire or model.tire), **parts
            )
    cars = [made[tuple(map(id, row))] for row in zip(*columns, strict=True)]
    with under_key("world"):
        params = load(SceneParams, _paths_as_text(dump(world)))
    scene = SceneFiles(Path()).load(params)
    timing = load(TimingParams, {"control_dt": control_dt, "substep_dt": substep_dt})
    planned = [_checked_fault(number, fault) for number, fault in enumerate(faults)]
    return VecSession(
        cars,
        scene,
        timing,
        spread_seeds(seed, count),
        reaction_time_s,
        threads,
        planned,
        ideal_drive,
    )


def _checked_fault(number: int, given: Any) -> FaultParams:
    with under_key(f"faults.{number}"):
        fault = load(FaultParams, given)
        if fault.vehicle or fault.type.startswith("link"):
            raise SettingError("", "can have no `vehicle` or link, since a session has none")
    return fault


def _paths_as_text(world: Any) -> Any:
    if not isinstance(world, Mapping):
        return world
    return {key: str(value) if isinstance(value, Path) else value for key, value in world.items()}


def make_sim_session(
    vehicle: Any,
    tire: Any = None,
    level: str = "L2",
    sensors: Any = None,
    actuator: Any = None,
    seed: int = 0,
    **options: Any,
) -> SimSession:
    """One car. `options` are the keyword arguments of `make_vec_session`."""
    return SimSession(
        make_vec_session(vehicle, tire, level, sensors, actuator, seed, num_envs=1, **options)
    )


def make_direct_control_session(
    vehicle: Any,
    tire: Any = None,
    level: str = "L2",
    options: DirectControlSessionOptions | None = None,
    **more: Any,
) -> SimSession:
    """One car for CmdL1: the wheel torques pass through the pedal channels of `options.actuator`."""
    given = attr.asdict(options or DirectControlSessionOptions(), recurse=False)
    return make_sim_session(vehicle, tire, level, **(given | {"ideal_drive": True} | more))
