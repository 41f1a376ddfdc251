"""Everything that defines one simulated car, and its translation into the kernel's `Model`."""

import math
from typing import Literal

import attrs

from vdsim_ros.actuators.chain import build_channel
from vdsim_ros.actuators.settings import CHANNELS, ActuatorParams
from vdsim_ros.control.cascade import build_cascade
from vdsim_ros.control.network import build_network
from vdsim_ros.control.settings import CascadeGains, HandlingParams, NetworkParams
from vdsim_ros.core.errors import SettingError, under_key
from vdsim_ros.core.settings import group, setting
from vdsim_ros.engine.kernel import Model
from vdsim_ros.sensors.model import build_sensors
from vdsim_ros.sensors.settings import SensorParams
from vdsim_ros.vehicle.build import build_chassis
from vdsim_ros.vehicle.settings import ChassisParams, Level

MAX_SUBSTEPS = 10_000


@attrs.define
class VehicleParams(ChassisParams):
    """A vehicle file: the machine, and the gains and handling that suit it."""

    schema: Literal["vehicle_v1"] = setting("vehicle_v1", "", "The format of this file")
    gains: CascadeGains = group(CascadeGains, "The cascade's gains")
    handling: HandlingParams = group(HandlingParams, "How drivers and planners handle it")


@attrs.define
class CarParams:
    model: VehicleParams = group(
        VehicleParams, "A bundled name, a vehicle file, or a mapping with `base` and overrides"
    )
    level: Level = setting("L2", "", "Kinematic, single track, planar, or with suspension")
    actuator: ActuatorParams = group(ActuatorParams, "A `preset` and overrides; ideal by default")
    sensors: SensorParams = group(SensorParams, "A `preset` and overrides; ideal by default")
    network: NetworkParams = group(NetworkParams, "Delay and loss of commands")
    drive_torque_ref: float | None = setting(
        None,
        "N m",
        "Wheel torque that counts as full throttle; by default the most in first",
        above=0,
    )
    brake_torque_ref: float | None = setting(
        None, "N m", "Wheel torque that counts as full brake; by default the brakes' own", above=0
    )


@attrs.define
class TimingParams:
    control_dt: float = setting(0.01, "s", "Length of a tick", low=1e-4, high=1)
    substep_dt: float = setting(
        0.001, "s", "Longest step of the physics; shortened to divide a tick", low=1e-6, high=0.02
    )

    def check(self) -> None:
        if self.substeps > MAX_SUBSTEPS:
            requirement = f"must give at most {MAX_SUBSTEPS} substeps in a tick"
            raise SettingError("substep_dt", requirement, self.substep_dt)

    @property
    def substeps(self) -> int:
        return math.ceil(self.control_dt / self.substep_dt - 1e-9)

    @property
    def substep(self) -> float:
        return self.control_dt / self.substeps


def sensors_of(car: CarParams) -> SensorParams:
    """The sensor settings that are in force."""
    return car.sensors if car.sensors.enabled else SensorParams()


def build_model(car: CarParams, timing: TimingParams) -> Model:
    """Raises SettingError for settings that do not suit the timing."""
    with under_key("model"):
        chassis = build_chassis(car.model, car.level, timing.substep)
    with under_key("network"):
        network = build_network(car.network, timing.control_dt)
    channels = []
    for name in CHANNELS:
        with under_key(f"actuator.{name}"):
            channels.append(
                build_channel(getattr(car.actuator, name), timing.substep, timing.substeps)
            )
    cascade = build_cascade(car.model.gains, chassis, timing.control_dt)
    cascade.drive_reference = car.drive_torque_ref or cascade.drive_reference
    cascade.brake_reference = car.brake_torque_ref or cascade.brake_reference
    return Model(
        substeps=timing.substeps,
        sensing=1,
        cascade=cascade,
        network=network,
        channels=channels,
        sensors=build_sensors(sensors_of(car), timing.control_dt),
        chassis=chassis,
    )
