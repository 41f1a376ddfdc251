"""One vehicle's sensors, as topics. Each sample is stamped with the time at which it was taken."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

from vdsim_ros.core import topics
from vdsim_ros.core.geometry import IDENTITY, Quat, compose, inverse, rotate
from vdsim_ros.core.topics import MAP, Feed, Topic
from vdsim_ros.core.values import SECOND, Fix, Imu, Joints, Transform, Velocity
from vdsim_ros.engine.car import sensors_of
from vdsim_ros.engine.simulation import Simulation
from vdsim_ros.scenario.interfaces import PLAIN
from vdsim_ros.scenario.setup import Setup, Vehicle
from vdsim_ros.sensors import model
from vdsim_ros.sensors.delivery import SensorSample
from vdsim_ros.sensors.geodesy import to_geodetic
from vdsim_ros.vehicle.readout import pose_and_twist


class SensorFeeds:
    """The feeds and the frames of one vehicle's standard sensors and equipment."""

    def __init__(self, setup: Setup, vehicle: Vehicle, simulation: Simulation, index: int) -> None:
        self._setup, self._vehicle, self._simulation, self._index = (
            setup,
            vehicle,
            simulation,
            index,
        )
        self._instruments = simulation.instruments
        self._carrier = simulation.carriers[index]
        self._equipment = list(simulation.equipment.get(index, {}).values())
        self._started: int | None = None  # the stamp at which the vehicle was placed
        self._turned: list[float] = []  # each wheel's angle, from its measured spin
        self._turned_at = 0
        self._turns: dict[str, tuple[int, Quat]] = {}
        self._wheel_names = self._renamed(vehicle.layout.wheel_joints)
        self._steer_names = self._renamed(("steer", *vehicle.layout.steer_joints))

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
        name, sensors = self._vehicle.name, sensors_of(self._simulation.cars[self._index])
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
        if revision != self._simulation.revision:
            turn = sensors_of(self._simulation.cars[self._index]).mount_of(group).rotation()
            self._turns[group] = (self._simulation.revision, turn)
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
        if not sample or instruments.is_out(index, model.ACCEL, model.GYRO):
            return None
        gyro = instruments.latest(index, model.GYRO) if faster else sample
        accel = sample if faster else instruments.latest(index, model.ACCEL)
        _, orientation, _, _ = pose_and_twist(sample.estimate)
        turn = self._turn_of("imu_gyro")
        return Imu(
            self._carrier.stamp_of(sample.tick, now),
            orientation if turn is IDENTITY else compose(orientation, turn),
            gyro.vector(),
            accel.vector(),
            instruments.variance(index, model.HEADING, sample.tick),
            instruments.variance(index, model.GYRO, gyro.tick),
            instruments.variance(index, model.ACCEL, accel.tick),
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
        groups: list[tuple[int, tuple[str, ...], Sequence[float], Sequence[float]]] = []
        if sample := self._instruments.fresh(self._index, model.WHEELS):
            groups.append(
                (sample.tick, self._wheel_names, self._wheels_turned(sample, now), sample.reading)
            )
        steers = not self._vehicle.layout.by_sides
        if steers and (sample := self._instruments.fresh(self._index, model.STEER)):
            angles = [*sample.reading, *self._vehicle.layout.wheel_angles(*sample.reading)]
            groups.append((sample.tick, self._steer_names, angles, [0.0] * len(angles)))
        for item in self._equipment:
            if measured := item.joint_positions():
                tick, given = measured
                groups.append((tick, self._renamed(given), [*given.values()], [0.0] * len(given)))
        rows: dict[int, tuple[Any, ...]] = {}
        for tick, names, position, velocity in groups:
            listed, positions, velocities = rows.get(tick, ((), (), ()))
            rows[tick] = (listed + names, (*positions, *position), (*velocities, *velocity))
        return [Joints(self._carrier.stamp_of(tick, now), *rows[tick]) for tick in sorted(rows)]

    def _wheels_turned(self, sample: SensorSample, now: int) -> list[float]:
        """Each wheel's angle, after this sample of its spin."""
        stamp, spins = self._carrier.stamp_of(sample.tick, now), sample.reading
        if (started := stamp - sample.tick * self._carrier.dt_ns) != self._started:
            self._started, self._turned_at = started, stamp
            self._turned = [0.0] * len(spins)
        dt, self._turned_at = (stamp - self._turned_at) / SECOND, stamp
        for wheel, spin in enumerate(spins):
            self._turned[wheel] += dt * spin
        return self._turned

    def _renamed(self, joints: Iterable[str]) -> tuple[str, ...]:
        given = (self._vehicle.entry.interface or PLAIN).joints
        return tuple([given.get(name, name) for name in joints])
