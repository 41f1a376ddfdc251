"""The plant's side of a turret: it fires simulated shots under a permit, flies them and scores them."""

from collections import deque

from vdsim_ros.core.geometry import Vec3, add, rotate
from vdsim_ros.core.values import SECOND, Joints, nanoseconds
from vdsim_ros.engine.fleet import Fleet
from vdsim_ros.plant.truth_feeds import true_odometry
from vdsim_ros.scenario.setup import Setup
from vdsim_ros.turret import mount
from vdsim_ros.turret.guns import GUNS
from vdsim_ros.turret.settings import TurretParams
from vdsim_ros.turret.shots import Shot

_PERMIT_LIFE = nanoseconds(0.1)
_SCORE = ("miss", "hit", "time_of_flight", "x", "y", "z")


class Firing:
    """Without a target there is nothing to score against, so nothing is fired."""

    def __init__(self, setup: Setup, params: TurretParams, fleet: Fleet, index: int) -> None:
        self._params, self._fleet, self._index, self._dt = params, fleet, index, setup.dt
        self._target = setup.targets[params.target] if params.target else None
        self.restart()

    def restart(self) -> None:
        self._permitted_until, self._loaded_at = -1, 0
        self.flying: list[Shot] = []
        self.scored: list[Shot] = []
        self.recent: deque[Shot] = deque(maxlen=20)

    def permit(self, given: bool, now: int) -> None:
        self._permitted_until = now + max(_PERMIT_LIFE, self._dt) if given else -1

    def advance(self, now: int, elapsed: int) -> None:
        """Catch up with a plant that has just reached `now`, `elapsed` after its start."""
        if self._target is None:
            return
        place, _ = self._target.at(elapsed / SECOND)
        for shot in self.flying:
            shot.fly(self._dt / SECOND, place)
        self.scored = [shot for shot in self.flying if shot.over]
        if self.scored:
            self.flying = [shot for shot in self.flying if not shot.over]
            self.recent.extend(self.scored)
        if self._loaded_at <= now <= self._permitted_until:
            since = self._loaded_at if now - self._loaded_at < self._dt else now
            self._loaded_at = since + nanoseconds(1 / self._params.fire_rate_hz)
            self.flying.append(self._fire(now, place))

    def scores(self, now: int) -> list[Joints]:
        """The shots that ended in this tick. x, y and z are where each came nearest."""
        radius = self._params.hit_radius
        return [
            Joints(
                now,
                _SCORE,
                (shot.miss, float(shot.miss <= radius), shot.time_of_flight, *shot.nearest),
            )
            for shot in self.scored
        ]

    def barrel(self, now: int) -> tuple[Vec3, Vec3, Vec3]:
        """The muzzle's true place, its direction, and the vehicle's velocity, in the map."""
        hull, angles = (
            true_odometry(self._fleet, self._index, now),
            self._fleet.turret_angles(self._index),
        )
        return (
            mount.muzzle_place(self._params, hull.position, hull.orientation, *angles),
            rotate(mount.barrel_attitude(hull.orientation, *angles), (1.0, 0.0, 0.0)),
            rotate(hull.orientation, hull.linear),
        )

    def _fire(self, now: int, target: Vec3) -> Shot:
        gun, road = GUNS[self._params.gun], self._fleet.road
        muzzle, direction, velocity = self.barrel(now)
        wind = (road.wind_east, road.wind_north, 0.0)
        return Shot(gun, muzzle, add(velocity, direction, gun.muzzle_speed), wind, target)
