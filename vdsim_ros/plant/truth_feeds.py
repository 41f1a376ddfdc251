"""One vehicle's true state, as topics."""

import itertools
from collections.abc import Iterator
from operator import attrgetter

from vdsim_ros.actuators.settings import DRIVING_CHANNELS
from vdsim_ros.core import topics
from vdsim_ros.core.topics import Feed, Topic
from vdsim_ros.core.values import Battery, Joints, Vector
from vdsim_ros.engine.simulation import Simulation
from vdsim_ros.engine.states import battery_of, tire_conditions
from vdsim_ros.kernel.records import fields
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


def truth_feeds(
    vehicle: Vehicle, simulation: Simulation, index: int, detail_period: int
) -> list[Feed]:
    name, of_wheels = vehicle.name, tuple(wheel_names(vehicle))
    extra = tuple(vehicle.entry.extra_channels())
    channels = DRIVING_CHANNELS + extra
    carrier, summary, demands = (
        simulation.carriers[index],
        simulation.summary.view,
        simulation.states.port("demand"),
    )
    forward, sideways = (simulation.states.port("summary", key).read for key in ("ax", "ay"))
    pick_driving, pick_demand = attrgetter(*DRIVING_CHANNELS), attrgetter(*channels)

    def acceleration(now: int) -> Vector:
        return tuple.__new__(Vector, (now, (forward(index), sideways(index), 0.0)))

    def actuators(now: int) -> Joints:
        others = carrier.channel_outputs(extra) if extra else ()
        return Joints(now, channels, pick_driving(summary(index)) + others)

    def drivetrain(now: int) -> Joints:
        return Joints(now, _DRIVETRAIN, list(map(float, attrgetter(*_DRIVETRAIN)(summary(index)))))

    def wheels(now: int) -> Joints:
        return Joints(now, of_wheels, list(map(float, itertools.chain(*simulation.wheels(index)))))

    return [
        Feed(topics.truth(name), carrier.truth),
        Feed(acceleration_topic(name), acceleration),
        Feed(
            topics.joints(name, "truth/demand"),
            lambda t: Joints(t, channels, pick_demand(demands.view(index))),
        ),
        Feed(topics.joints(name, "truth/actuators"), actuators),
        Feed(topics.joints(name, "truth/drivetrain"), drivetrain, detail_period),
        Feed(topics.joints(name, "truth/wheels"), wheels, detail_period),
        *_detail_feeds(vehicle, simulation, index, detail_period),
    ]


def _detail_feeds(
    vehicle: Vehicle, simulation: Simulation, index: int, period: int
) -> Iterator[Feed]:
    """The state of the tyres and of any battery. Checks need `truth/battery` in every tick."""
    if not vehicle.detailed:
        return
    name, corners, pack = vehicle.name, vehicle.layout.corners, vehicle.entry.model.battery

    def tires(now: int) -> Joints:
        rows = zip(corners, tire_conditions(simulation, index), strict=True)
        named = {
            f"{c.name}_{key}": value for c, row in rows for key, value in row._asdict().items()
        }
        return Joints(now, list(named), list(named.values()))

    def battery(now: int) -> Battery:
        state, capacity = battery_of(simulation).view(index), pack.capacity_ah if pack else 0.0
        return Battery(now, state.voltage, -state.current, state.charge * capacity, capacity)

    yield Feed(topics.joints(name, "truth/tires"), tires, period)
    if pack:
        names = tuple(fields(BatteryMotion))
        yield Feed(topics.battery(name), battery, period)
        yield Feed(
            topics.joints(name, "truth/battery"),
            lambda now: Joints(now, names, battery_of(simulation).read(index)),
        )
