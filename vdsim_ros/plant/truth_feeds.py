"""One vehicle's true state, as topics."""

import itertools
from collections.abc import Iterator

from vdsim_ros.actuators.settings import DRIVING_CHANNELS
from vdsim_ros.core import topics
from vdsim_ros.core.records import fields
from vdsim_ros.core.topics import Feed, Topic
from vdsim_ros.core.values import Battery, Joints, Vector
from vdsim_ros.engine.fleet import Fleet
from vdsim_ros.scenario.setup import Vehicle
from vdsim_ros.vehicle.powertrain.battery import BatteryMotion
from vdsim_ros.vehicle.readout import Summary, WheelState

SUMMARY_FIELDS = tuple(fields(Summary))
WHEEL_FIELDS = WheelState._fields
_DRIVETRAIN = ("gear", "engine_speed", "engine_torque", "clutch_torque", "drive_energy")


def acceleration_topic(vehicle: str) -> Topic:
    return Topic(f"{vehicle}/truth/accel", Vector, topics.base_link(vehicle))


def wheel_names(vehicle: Vehicle) -> list[str]:
    return [f"{corner.name}_{field}" for corner in vehicle.layout.corners for field in WHEEL_FIELDS]


def truth_feeds(vehicle: Vehicle, fleet: Fleet, index: int, detail_period: int) -> list[Feed]:
    name, of_wheels = vehicle.name, tuple(wheel_names(vehicle))
    extra = tuple(vehicle.entry.extra_channels())
    channels = DRIVING_CHANNELS + extra
    read_accel, read_driving = (
        fleet.summary.reader("ax", "ay"),
        fleet.summary.reader(*DRIVING_CHANNELS),
    )
    read_demand, read_drivetrain = (
        fleet.demand.reader(*channels),
        fleet.summary.reader(*_DRIVETRAIN),
    )

    def acceleration(now: int) -> Vector:
        ax, ay = read_accel(index)
        return Vector(now, (ax, ay, 0.0))

    def actuators(now: int) -> Joints:
        others = fleet.channel_outputs(index, extra) if extra else ()
        return Joints(now, channels, read_driving(index) + others)

    def drivetrain(now: int) -> Joints:
        return Joints(now, _DRIVETRAIN, list(map(float, read_drivetrain(index))))

    def wheels(now: int) -> Joints:
        return Joints(now, of_wheels, list(map(float, itertools.chain(*fleet.wheels(index)))))

    return [
        Feed(topics.truth(name), lambda now: fleet.true_odometry(index, now)),
        Feed(acceleration_topic(name), acceleration),
        Feed(
            topics.joints(name, "truth/demand"), lambda t: Joints(t, channels, read_demand(index))
        ),
        Feed(topics.joints(name, "truth/actuators"), actuators),
        Feed(topics.joints(name, "truth/drivetrain"), drivetrain, detail_period),
        Feed(topics.joints(name, "truth/wheels"), wheels, detail_period),
        *_detail_feeds(vehicle, fleet, index, detail_period),
    ]


def _detail_feeds(vehicle: Vehicle, fleet: Fleet, index: int, period: int) -> Iterator[Feed]:
    """The state of the tyres and of any battery. Checks need `truth/battery` in every tick."""
    if not (vehicle.detailed and (details := fleet.details)):
        return
    name, corners, pack = vehicle.name, vehicle.layout.corners, vehicle.entry.model.battery

    def tires(now: int) -> Joints:
        rows = zip(corners, details.tires(index), strict=True)
        named = {
            f"{c.name}_{key}": value for c, row in rows for key, value in row._asdict().items()
        }
        return Joints(now, list(named), list(named.values()))

    def battery(now: int) -> Battery:
        state, capacity = details.battery.view(index), pack.capacity_ah if pack else 0.0
        return Battery(now, state.voltage, -state.current, state.charge * capacity, capacity)

    yield Feed(topics.joints(name, "truth/tires"), tires, period)
    if pack:
        names = tuple(fields(BatteryMotion))
        yield Feed(topics.battery(name), battery, period)
        yield Feed(
            topics.joints(name, "truth/battery"),
            lambda now: Joints(now, names, details.battery.read(index)),
        )
