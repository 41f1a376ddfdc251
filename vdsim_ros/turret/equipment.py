"""The turret on a vehicle: its sensors' topics, and the simulated shots that it fires and scores."""

from collections import deque
from collections.abc import Iterable, Mapping
from typing import Any

from vdsim_ros.core import topics
from vdsim_ros.core.errors import SettingError, suggest
from vdsim_ros.core.geometry import ZERO, Vec3, add, rotate
from vdsim_ros.core.topics import Feed
from vdsim_ros.core.values import SECOND, Joints, Marker, Odometry, Pose, Vector, nanoseconds
from vdsim_ros.sensors import model as groups
from vdsim_ros.sensors.carrier import Carrier
from vdsim_ros.sensors.delivery import SensorSample
from vdsim_ros.sensors.equipment import Equipment
from vdsim_ros.turret import mount
from vdsim_ros.turret import topics as turret_topics
from vdsim_ros.turret.guns import GUNS
from vdsim_ros.turret.settings import AXES, TurretParams
from vdsim_ros.turret.shots import Shot

_PERMIT_LIFE = nanoseconds(0.1)
_SCORE = ("miss", "hit", "time_of_flight", "x", "y", "z")
_BLACK, _ORANGE, _YELLOW = (0.1, 0.1, 0.1, 1.0), (1.0, 0.55, 0.1, 0.9), (1.0, 0.9, 0.2, 1.0)


class Turret(Equipment):
    """It fires only under a permit, and only at a simulated target, against which shots are scored.

    Times are in nanoseconds since the run began.
    """

    params: TurretParams

    def __init__(self, params: TurretParams, carrier: Carrier, name: str) -> None:
        super().__init__(params, carrier, name)
        self._targets, self._first_target = carrier.targets, params.target
        self.check_change(params)

    def check_change(self, params: TurretParams) -> None:
        if (params.target or self._first_target) and params.target not in self._targets:
            problem = "needs a scenario that has it in `targets`"
            advice = f"; {suggest(params.target, self._targets)}" if self._targets else ""
            raise SettingError("target", problem + advice, params.target)

    def start(self) -> None:
        self._permitted_until, self._loaded_at = -1, 0
        self.flying: list[Shot] = []
        self.scored: list[Shot] = []
        self._fired_at: dict[Shot, str] = {}
        self._impacts: deque[Vec3] = deque(maxlen=20)

    def receive(self, topic: str, value: Any) -> None:
        now, dt = self.carrier.run_tick * self.carrier.dt_ns, self.carrier.dt_ns
        self._permitted_until = now + max(_PERMIT_LIFE, dt) if value.data else -1

    def step(self) -> None:
        if not (target := self.params.target):
            return
        now, dt = self.carrier.run_tick * self.carrier.dt_ns, self.carrier.dt_ns
        names = {target, *self._fired_at.values()}
        places = {name: self._targets[name].at(now / SECOND)[0] for name in names}
        for shot in self.flying:
            shot.fly(dt / SECOND, places[self._fired_at.get(shot, target)])
        self.scored = [shot for shot in self.flying if shot.over]
        if self.scored:
            self.flying = [shot for shot in self.flying if not shot.over]
            self._fired_at = {shot: name for shot, name in self._fired_at.items() if not shot.over}
            self._impacts.extend(shot.nearest for shot in self.scored)
        if self._loaded_at <= now <= self._permitted_until:
            since = self._loaded_at if now - self._loaded_at < dt else now
            self._loaded_at = since + nanoseconds(1 / self.params.fire_rate_hz)
            self.flying.append(shot := self._fire(places[target]))
            self._fired_at[shot] = target

    def reading(self) -> tuple[float, ...]:
        """The encoders' azimuth and elevation."""
        carrier = self.carrier
        return tuple(carrier.instruments.latest(carrier.index, groups.ENCODERS).reading)

    def feeds(self) -> Iterable[Feed]:
        vehicle = self.carrier.name
        return [
            Feed(topics.joints(vehicle, "shots"), self._scores),
            Feed(turret_topics.wind(vehicle), self._wind),
            Feed(turret_topics.barrel(vehicle), self._measured_barrel),
            Feed(turret_topics.chosen_target(vehicle), self._chosen_target),
        ]

    def joint_positions(self) -> tuple[int, Mapping[str, float]] | None:
        sample = self._fresh(groups.ENCODERS)
        return sample and (sample.tick, dict(zip(AXES, sample.reading, strict=True)))

    def markers(self) -> Iterable[Marker]:
        group, (muzzle, direction, _) = f"{self.carrier.name}/turret", self._true_barrel()
        line = [add(muzzle, direction, -2.0), muzzle]
        yield Marker(group, 0, "line_strip", ZERO, (0.2, 0.0, 0.0), _BLACK, points=line)
        flying, size = [shot.position for shot in self.flying], (0.6, 0.6, 0.6)
        yield Marker(group, 1, "sphere_list", ZERO, size, _YELLOW, points=flying)
        yield Marker(group, 2, "sphere_list", ZERO, size, _ORANGE, points=list(self._impacts))

    def get_state(self) -> Any:
        shots = [[shot.get_state() for shot in group] for group in (self.flying, self.scored)]
        return [self._permitted_until, self._loaded_at, list(self._impacts), shots]

    def set_state(self, state: Any) -> None:
        self.start()
        self._permitted_until, self._loaded_at, impacts, shots = state
        self._impacts.extend(map(tuple, impacts))
        gun = GUNS[self.params.gun]
        self.flying, self.scored = ([Shot.from_state(gun, s) for s in group] for group in shots)

    def _fresh(self, group: int) -> SensorSample | None:
        return self.carrier.instruments.fresh(self.carrier.index, group)

    def _chosen_target(self, now: int) -> Odometry | None:
        if self.params.target == self._first_target:
            return None
        seconds = self.carrier.run_tick * self.carrier.dt_ns / SECOND
        return self._targets[str(self.params.target)].odometry(now, seconds)

    def _wind(self, now: int) -> Vector | None:
        if not (sample := self._fresh(groups.WIND)):
            return None
        return Vector(self.carrier.stamp_of(sample.tick, now), sample.vector())

    def _measured_barrel(self, now: int) -> Pose | None:
        if not (sample := self._fresh(groups.ENCODERS)):
            return None
        base, hull = self.carrier.estimate()
        return Pose(
            self.carrier.stamp_of(sample.tick, now),
            mount.muzzle_place(self.params, base, hull, *sample.reading),
            mount.barrel_attitude(hull, *sample.reading),
        )

    def _scores(self, now: int) -> list[Joints]:
        """The shots that ended in this tick. x, y and z are where each came nearest."""
        radius = self.params.hit_radius
        return [
            Joints(now, _SCORE, (s.miss, float(s.miss <= radius), s.time_of_flight, *s.nearest))
            for s in self.scored
        ]

    def _true_barrel(self) -> tuple[Vec3, Vec3, Vec3]:
        """The muzzle's place, its direction, and the vehicle's velocity, in the map."""
        hull = self.carrier.truth()
        angles = self.carrier.channel_outputs(AXES)
        return (
            mount.muzzle_place(self.params, hull.position, hull.orientation, *angles),
            rotate(mount.barrel_attitude(hull.orientation, *angles), (1.0, 0.0, 0.0)),
            rotate(hull.orientation, hull.linear),
        )

    def _fire(self, target: Vec3) -> Shot:
        gun, plane = GUNS[self.params.gun], self.carrier.world.road.plane
        muzzle, direction, velocity = self._true_barrel()
        wind = (plane.wind_east, plane.wind_north, 0.0)
        return Shot(gun, muzzle, add(velocity, direction, gun.muzzle_speed), wind, target)
