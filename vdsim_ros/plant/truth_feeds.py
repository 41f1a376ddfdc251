"""One vehicle's true state, as topics."""

from vdsim_ros.actuators.settings import CHANNELS
from vdsim_ros.core import topics
from vdsim_ros.core.topics import Topic
from vdsim_ros.core.values import Joints, Odometry, Vector
from vdsim_ros.engine.fleet import Fleet
from vdsim_ros.plant.feeds import Feed
from vdsim_ros.scenario.setup import Vehicle
from vdsim_ros.vehicle.readout import Contact, Summary, Tire

SUMMARY_FIELDS = tuple(Summary.__annotations__)
WHEEL_FIELDS = tuple(name.lower() for name in (*Tire.__annotations__, *Contact.__annotations__))
_ACCEL = slice(SUMMARY_FIELDS.index("ax"), SUMMARY_FIELDS.index("ay") + 1)
_PEDALS = slice(SUMMARY_FIELDS.index("steer"), SUMMARY_FIELDS.index("brake") + 1)
_DRIVETRAIN = slice(SUMMARY_FIELDS.index("gear"), None)


def true_odometry(fleet: Fleet, index: int, now: int) -> Odometry:
    frame = fleet.frame.read(index)
    return Odometry(now, frame[:3], frame[3:7], frame[7:10], frame[10:])


def acceleration_topic(vehicle: str) -> Topic:
    return Topic(f"{vehicle}/truth/accel", Vector, topics.base_link(vehicle))


def wheel_names(vehicle: Vehicle) -> list[str]:
    return [f"{corner.name}_{field}" for corner in vehicle.layout.corners for field in WHEEL_FIELDS]


def truth_feeds(vehicle: Vehicle, fleet: Fleet, index: int, detail_period: int) -> list[Feed]:
    name, summary, of_wheels = vehicle.name, fleet.summary.read, wheel_names(vehicle)

    def acceleration(now: int) -> Vector:
        ax, ay = summary(index)[_ACCEL]
        return Vector(now, (ax, ay, 0.0))

    def actuators(now: int) -> Joints:
        realised = summary(index)[_PEDALS]
        if vehicle.entry.turret:
            realised += fleet.turret_angles(index)
        return Joints(now, CHANNELS[: len(realised)], realised)

    def demand(now: int) -> Joints:
        count = len(CHANNELS) if vehicle.entry.turret else 3
        return Joints(now, CHANNELS[:count], fleet.demand.read(index)[:count])

    def drivetrain(now: int) -> Joints:
        return Joints(
            now, SUMMARY_FIELDS[_DRIVETRAIN], list(map(float, summary(index)[_DRIVETRAIN]))
        )

    def wheels(now: int) -> Joints:
        return Joints(
            now, of_wheels, [float(value) for row in fleet.wheels(index) for value in row]
        )

    return [
        Feed(topics.truth(name), lambda now: true_odometry(fleet, index, now)),
        Feed(acceleration_topic(name), acceleration),
        Feed(topics.joints(name, "truth/demand"), demand),
        Feed(topics.joints(name, "truth/actuators"), actuators),
        Feed(topics.joints(name, "truth/drivetrain"), drivetrain, detail_period),
        Feed(topics.joints(name, "truth/wheels"), wheels, detail_period),
    ]
