"""Everything that defines one simulated car, and its translation into the kernel's `CarModel`."""

import functools
import math
import typing
from typing import Any, Literal

import attr

from vdsim_ros.actuators.chain import ChannelModel, build_channel
from vdsim_ros.actuators.settings import CHANNELS, PEDALS, ActuatorParams
from vdsim_ros.control.cascade import build_cascade, build_pedal
from vdsim_ros.control.network import build_network
from vdsim_ros.control.settings import CascadeGains, HandlingParams, NetworkParams
from vdsim_ros.core.errors import SettingError, suggest, under_key
from vdsim_ros.core.settings import check_name, group, setting
from vdsim_ros.engine.records import CarModel
from vdsim_ros.sensors.cone_detector import ConeDetectorParams
from vdsim_ros.sensors.equipment import EquipmentParams, Travel
from vdsim_ros.sensors.lidar import LidarParams
from vdsim_ros.sensors.model import build_sensors
from vdsim_ros.sensors.object_detector import ObjectDetectorParams
from vdsim_ros.sensors.sampled import SampledParams
from vdsim_ros.sensors.settings import GROUPS, SensorParams
from vdsim_ros.turret.settings import TurretParams
from vdsim_ros.vehicle.build import build_chassis, build_wheels
from vdsim_ros.vehicle.settings import ChassisParams, Level

MAX_SUBSTEPS = 10_000
MAX_EQUIPMENT = 32
_TAKEN_NAMES = {  # under a vehicle, by its own topics, frames, nodes and sensor groups
    *("odom", "imu", "gnss", "joint_states", "truth", "cmd", "cmd_vel", "robot_description"),
    *("base", "center_of_mass", "hardware", "driver", "bridge", "fire_control", "shots"),
    *("laps", "penalties", "battery"),
    *GROUPS,
    *CHANNELS,
}


@attr.define
class VehicleParams(ChassisParams):
    """A vehicle file: the machine, and the gains and handling that suit it."""

    schema: Literal["vehicle_v1"] = setting("vehicle_v1", "", "The format of this file")
    gains: CascadeGains = group(CascadeGains, "The cascade's gains")
    handling: HandlingParams = group(HandlingParams, "How drivers and planners handle it")


@attr.define
class CarParams:
    """One car: its vehicle file, level of detail, actuators, sensors and equipment."""

    model: VehicleParams = group(
        VehicleParams, "A bundled name, a vehicle file, or a mapping with `base` and overrides"
    )
    level: Level = setting(
        "L2", "", "The model: kinematic, single track, planar, or with suspension"
    )
    actuator: ActuatorParams = group(
        ActuatorParams, "The actuators, as a `preset` and overrides; ideal by default"
    )
    sensors: SensorParams = group(
        SensorParams, "The sensors' errors, as a `preset` and overrides; ideal by default"
    )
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

    # Equipment, one line for each kind: `X | None` if a vehicle can have one, else `dict[str, X]`.
    turret: TurretParams | None = setting(None, "", "A turret from the game Stormworks")
    lidars: dict[str, LidarParams] = setting({}, "", "Lidars by name, each with any `preset`")
    cone_detectors: dict[str, ConeDetectorParams] = setting({}, "", "Cone detectors, by name")
    object_detectors: dict[str, ObjectDetectorParams] = setting(
        {}, "", "Detectors of simulated vehicles and actors, by name"
    )

    def check(self) -> None:
        taken = set(_TAKEN_NAMES)
        for key in equipment_keys():
            if isinstance(named := getattr(self, key), dict):
                with under_key(key):
                    if len(named) > MAX_EQUIPMENT:
                        raise SettingError("", f"must be at most {MAX_EQUIPMENT}", len(named))
                    for name in named:
                        check_name(name)
                        if name in taken or name.endswith(("_wheel", "_steer")):
                            raise SettingError(name, "this name is in use on the vehicle already")
                        taken.add(name)

    def is_like(self, other: "CarParams") -> bool:
        """Whether one model does for both, wherever they start and whoever drives them."""
        names = attr.fields_dict(CarParams)
        return self is other or all(getattr(self, name) == getattr(other, name) for name in names)

    @property
    def joins_wheels(self) -> bool:
        """Whether its level has no left and right."""
        return self.level in ("K", "L1")

    def check_wheel(self, name: str, *, actuated: bool) -> None:
        """For a wheel whose sensor or, if `actuated`, whose brake or drive differs from the rest."""
        if name not in (names := self.model.wheel_names()):
            raise SettingError("", f"must name a wheel; {suggest(name, names)}", name)
        if actuated and self.joins_wheels:
            problem = f"needs level L2 or L3, since {self.level} joins the wheels of an axle"
            raise SettingError("", problem, name)
        if actuated and self.model.axles[name.rpartition("_")[0]].caster:
            raise SettingError("", "is a caster, with no brake or drive", name)

    def check_pedal(self, pedal: str, name: str) -> None:
        """The `throttle` or the `brake` must reach the wheel with this name."""
        wheel = build_wheels(self.model)[self.model.wheel_names().index(name)]
        if pedal == "throttle" and not wheel.drive_share and not self.model.subsystems.drivetrain:
            raise SettingError("", "is not driven, so the fault would have no effect", name)
        if pedal == "brake" and not wheel.brake_torque:
            raise SettingError("", "has no brake, so the fault would have no effect", name)

    def equipment(self) -> dict[str, EquipmentParams]:
        """The settings of each piece of equipment, by its name."""
        found: dict[str, EquipmentParams] = {}
        for key in equipment_keys():
            if given := getattr(self, key):
                found |= given if isinstance(given, dict) else {key: given}
        return found

    def named_sensors(self) -> dict[str, SampledParams]:
        """The pieces of equipment that are sensors."""
        return {k: item for k, item in self.equipment().items() if isinstance(item, SampledParams)}

    def equipment_key(self, name: str) -> str:
        """The dotted key of a piece of equipment's settings."""
        for key in equipment_keys():
            if isinstance(given := getattr(self, key), dict) and name in given:
                return f"{key}.{name}"
        return name

    def with_equipment(self, name: str, params: EquipmentParams) -> "CarParams":
        """A copy in which one piece of equipment has other settings."""
        key, _, inner = self.equipment_key(name).partition(".")
        value: Any = getattr(self, key) | {name: params} if inner else params
        return attr.evolve(self, **{key: value})

    def extra_channels(self) -> dict[str, Travel]:
        """The actuator channels that its equipment adds to the steering and the pedals."""
        return {k: v for item in self.equipment().values() for k, v in item.channels().items()}


@functools.cache
def equipment_keys() -> dict[str, type]:
    """The table of equipment: each field of `CarParams` that holds some, with its class of settings."""
    return {
        field.name: kind
        for field in attr.fields(CarParams)
        for kind in typing.get_args(field.type)
        if isinstance(kind, type) and issubclass(kind, EquipmentParams)
    }


@attr.define
class TimingParams:
    """The length of a tick, and of the physics' steps within it."""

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


def actuators_of(car: CarParams) -> ActuatorParams:
    """The actuator settings that are in force.

    With no steered axle, a wheel's throttle is signed. Its limits then hold in both directions, and
    only a negative `out_min` is a limit of its own, on reverse.
    """
    if not car.model.by_sides:
        return car.actuator
    throttle = car.actuator.throttle
    with under_key("actuator.throttle"):
        if throttle.user is not None:
            problem = (
                "needs one throttle, and each wheel of a vehicle with no steered axle has its own"
            )
            raise SettingError("user", problem)
        for key, sign in (("out_min", 1), ("out_max", -1)):
            if sign * (limit := getattr(throttle, key)) > 0:
                problem = "must allow 0, or a vehicle with no steered axle could never stop"
                raise SettingError(key, problem, limit)
    low = max(throttle.out_min or -math.inf, -throttle.out_max)
    return attr.evolve(car.actuator, throttle=attr.evolve(throttle, out_min=low))


def build_wheel_channels(
    car: CarParams, timing: TimingParams
) -> dict[tuple[int, int], ChannelModel]:
    """The chains of wheels that differ from the rest, by the numbers of the pedal and of the wheel."""
    found = {}
    for number, pedal in enumerate(PEDALS):
        channel = getattr(actuators_of(car), pedal)
        for name in channel.wheels:
            with under_key(f"actuator.{pedal}.wheels.{name}"):
                car.check_wheel(name, actuated=True)
                own = build_channel(channel.of_wheel(name), timing.substep, timing.substeps)
            found[number, car.model.wheel_names().index(name)] = own
    return found


def build_model(car: CarParams, timing: TimingParams, *, on_terrain: bool = False) -> CarModel:
    """Raises SettingError for settings that do not suit the timing."""
    detailed = on_terrain or car.model.is_detailed
    free = car.model.why_free(on_terrain) if car.level == "L3" else ""
    with under_key("model"):
        if free and car.model.body.dynamics == "small_angles":
            raise SettingError("body.dynamics", f"must be `free`, because {free}", "small_angles")
        chassis = build_chassis(car.model, car.level, timing.substep, free_body=bool(free))
    with under_key("network"):
        network = build_network(car.network, timing.control_dt)
    actuators, channels = actuators_of(car), []
    for name in CHANNELS:
        with under_key(f"actuator.{name}"):
            channels.append(
                build_channel(getattr(actuators, name), timing.substep, timing.substeps)
            )
    for name in car.sensors.wheel_speed.wheels:
        with under_key(f"sensors.wheel_speed.wheels.{name}"):
            car.check_wheel(name, actuated=False)
    cascade = build_cascade(car.model.gains, chassis, timing.control_dt)
    cascade.throttle, cascade.brake = (
        build_pedal(
            pedal.dead_zone,
            pedal.dead_time_s + car.network.delay_s,
            pedal.mean_delay_s() - pedal.dead_time_s,
            timing.control_dt,
        )
        for pedal in (car.actuator.throttle, car.actuator.brake)
    )
    cascade.drive_reference = car.drive_torque_ref or cascade.drive_reference
    cascade.brake_reference = car.brake_torque_ref or cascade.brake_reference
    return CarModel(
        substeps=timing.substeps,
        sensing=1,
        detailed=int(detailed),
        free_body=int(bool(free)),
        wheels_differ=int(bool(build_wheel_channels(car, timing))),
        cascade=cascade,
        network=network,
        channels=channels,
        sensors=build_sensors(sensors_of(car), timing.control_dt),
        chassis=chassis,
    )
