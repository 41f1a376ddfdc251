"""One vehicle's sensors, as topics. Each sample is stamped with the time at which it was taken."""

import math

from vdsim_ros.core import topics
from vdsim_ros.core.geometry import IDENTITY, Quat, compose, inverse, rotate
from vdsim_ros.core.topics import MAP, Feed, Topic
from vdsim_ros.core.values import SECOND, Fix, Imu, Joints, Transform, Velocity
from vdsim_ros.engine.car import sensors_of
from vdsim_ros.engine.fleet import Fleet
from vdsim_ros.scenario.interfaces import PLAIN
from vdsim_ros.scenario.setup import Setup, Vehicle
from vdsim_ros.sensors import model
from vdsim_ros.sensors.delivery import SensorSample
from vdsim_ros.sensors.geodesy import to_geodetic
from vdsim_ros.vehicle.readout import pose_and_twist


class SensorFeeds:
    """The feeds and the frames of one vehicle's standard sensors and equipment."""

    def __init__(self, setup: Setup, vehicle: Vehicle, fleet: Fleet, index: int) -> None:
        self._setup, self._vehicle, self._fleet, self._index = setup, vehicle, fleet, index
        self._instruments = fleet.instruments
        self._carrier = fleet.carriers[index]
        self._equipment = list(fleet.equipment.get(index, {}).values())
        self._started: int | None = None  # the stamp at which the vehicle was placed
        self._turned: list[float] = []  # each wheel's angle, from its measured spin
        self._turned_at = 0
        self._turns: dict[str, tuple[int, Quat]] = {}
        self._joint_names = (vehicle.entry.interface or PLAIN).joints

    def feeds(self) -> list[Feed]:
        """`odom` comes last: whoever steps on it has the tick's other samples already."""
        name = self._vehicle.name
        feeds = [
            Feed(Topic(f"{name}/imu", Imu, f"{name}/imu_link"), self._imu),
            Feed(Topic(f"{name}/gnss/fix", Fix, f"{name}/gnss_link"), self._fix),
            Feed(Topic(f"{name}/gnss/vel", Velocity, MAP), self._velocity),
            Feed(Topic(f"{name}/gnss/twist", Velocity, f"{name}/gnss_link"), self._twist),
            Feed(topics.joints(name, "joint_states"), self._joints),
        ]
        feeds += [feed for item in self._equipment for feed in item.feeds()]
        return [
            *feeds,
            Feed(topics.odom(name), lambda now: self._instruments.odometry(self._index, now)),
        ]

    def mounts(self) -> list[Transform]:
        name, sensors = self._vehicle.name, sensors_of(self._fleet.cars[self._index])
        return [
            Transform(
                topics.base_link(name),
                f"{name}/{frame}",
                (place.x, place.y, place.z),
                place.rotation(),
            )
            for frame, group in (("imu_link", "imu_gyro"), ("gnss_link", "gnss_pos"))
            for place in [sensors.mount_of(group)]
        ] + [mount for item in self._equipment for mount in item.mounts()]

    def _turn_of(self, group: str) -> Quat:
        """The rotation of a group's mounting, looked up again whenever settings change."""
        revision, turn = self._turns.get(group, (-1, IDENTITY))
        if revision != self._fleet.revision:
            turn = sensors_of(self._fleet.cars[self._index]).mount_of(group).rotation()
            self._turns[group] = (self._fleet.revision, turn)
        return turn

    def _stamp(self, sample: SensorSample, now: int) -> int:
        return self._carrier.stamp_of(sample.tick, now)

    def _variance(self, group: int, sample: SensorSample) -> float:
        return self._instruments.variance(self._index, group, sample.tick)

    def _imu(self, now: int) -> Imu | None:
        """One message for each sample of the faster half, with the other half's latest."""
        instruments, index = self._instruments, self._index
        faster = instruments.rate(index, model.ACCEL) > instruments.rate(index, model.GYRO)
        sample = instruments.fresh(index, model.ACCEL if faster else model.GYRO)
        if (
            not sample
            or instruments.is_out(index, model.ACCEL)
            or instruments.is_out(index, model.GYRO)
        ):
            return None
        gyro = instruments.latest(index, model.GYRO) if faster else sample
        accel = sample if faster else instruments.latest(index, model.ACCEL)
        _, orientation, _, _ = pose_and_twist(sample.estimate)
        return Imu(
            self._stamp(sample, now),
            compose(orientation, self._turn_of("imu_gyro")),
            gyro.vector(),
            accel.vector(),
            self._variance(model.HEADING, sample),
            self._variance(model.GYRO, gyro),
            self._variance(model.ACCEL, accel),
        )

    def _fix(self, now: int) -> Fix | None:
        if self._instruments.is_out(self._index, model.POSITION):
            due = self._instruments.is_due(self._index, model.POSITION)
            return Fix(now, False, math.nan, math.nan, math.nan, 0.0) if due else None
        if not (sample := self._instruments.fresh(self._index, model.POSITION)):
            return None
        origin = self._setup.scenario.world.origin
        place = to_geodetic(sample.vector(), (origin.latitude, origin.longitude, origin.altitude))
        variance = self._variance(model.POSITION, sample)
        return Fix(self._stamp(sample, now), True, *place, variance)

    def _velocity(self, now: int) -> Velocity | None:
        sample = self._instruments.fresh(self._index, model.VELOCITY)
        return sample and Velocity(
            self._stamp(sample, now), sample.vector(), self._variance(model.VELOCITY, sample)
        )

    def _twist(self, now: int) -> Velocity | None:
        """The same in the antenna's own axes, by the measured heading, as filters expect a twist."""
        if not (velocity := self._velocity(now)):
            return None
        sample = self._instruments.latest(self._index, model.VELOCITY)
        _, orientation, _, _ = pose_and_twist(sample.estimate)
        linear = rotate(inverse(compose(orientation, self._turn_of("gnss_pos"))), velocity.linear)
        sideways = self._variance(model.HEADING, sample) * math.hypot(*linear) ** 2
        return Velocity(velocity.stamp, linear, velocity.variance + sideways)

    def _joints(self, now: int) -> list[Joints]:
        """One message for the groups that were sampled together. Only wheels have a velocity."""
        layout, fresh = self._vehicle.layout, self._instruments.fresh
        rows: dict[int, list[tuple[str, float, float]]] = {}
        if sample := fresh(self._index, model.WHEELS):
            stamp = self._stamp(sample, now)
            if (started := self._carrier.stamp_of(0, now)) != self._started:
                self._started, self._turned_at = started, stamp
                self._turned = [0.0] * len(layout.corners)
            dt = (stamp - self._turned_at) / SECOND
            self._turned = [
                a + dt * spin for a, spin in zip(self._turned, sample.reading, strict=True)
            ]
            self._turned_at = stamp
            rows[stamp] = list(zip(layout.wheel_joints, self._turned, sample.reading, strict=True))
        if sample := fresh(self._index, model.STEER):
            names = ("steer", *layout.steer_joints)
            (steer,) = sample.reading
            angles = (steer, *layout.wheel_angles(steer))
            row = rows.setdefault(self._stamp(sample, now), [])
            row += [(name, angle, 0.0) for name, angle in zip(names, angles, strict=True)]
        for item in self._equipment:
            if measured := item.joint_positions():
                tick, positions = measured
                row = rows.setdefault(self._carrier.stamp_of(tick, now), [])
                row += [(name, angle, 0.0) for name, angle in positions.items()]
        if renamed := self._joint_names:
            rows = {t: [(renamed.get(n, n), a, v) for n, a, v in row] for t, row in rows.items()}
        return [Joints(stamp, *zip(*row, strict=True)) for stamp, row in sorted(rows.items())]
