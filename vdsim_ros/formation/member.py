"""Drive one vehicle to its slot.

It steers along its lane, which is the leader's route shifted sideways, by pure pursuit. Its speed
follows the leader's and its own slot error, never the error of the car ahead, so errors do not
grow down a column. When local avoidance stalls it, it plans a detour of its own back to the lane.
"""

import cmath
import math
from collections.abc import Sequence
from typing import NamedTuple

from vdsim_ros.control.estimate import predict
from vdsim_ros.control.turning import lateral_for, lateral_name
from vdsim_ros.core.geometry import clamp
from vdsim_ros.formation.avoidance import (
    free_distance,
    hindrance,
    keep_apart,
    sidestep,
    standstill_gap,
)
from vdsim_ros.formation.health import Health
from vdsim_ros.formation.leader import Leader
from vdsim_ros.formation.potential import Disc
from vdsim_ros.formation.route import Course
from vdsim_ros.formation.search import Discs, Trip, find_route
from vdsim_ros.formation.settings import FormationParams
from vdsim_ros.formation.tracks import Track

_SLOT_GAIN = 0.6  # 1/s
_SPEED_GAIN = 1.6  # 1/s
_SAFETY_GAIN = 4.0  # 1/s
_PEDAL_LAG_S = 0.3
_CATCH_UP = 0.4  # of the formation's speed
_RETRY_S = 2.0
_BACKING_S = 8.0

Command = tuple[Sequence[str], Sequence[float]]


class Surroundings(NamedTuple):
    """All obstacles, the vehicles near one member, and how far along each live member is.

    `pull_out` is the room to leave behind a standing vehicle.
    """

    obstacles: Discs
    vehicles: Sequence[Track]
    team: dict[Track, float]
    pull_out: float


class Member:
    """`distance` and `left` place it on the leader's route. `lag` is how far its slot is ahead.

    Its slot goes no further along the route than `stop_at`.
    """

    def __init__(self, index: int, track: Track, params: FormationParams, reach: float) -> None:
        self.index, self.track, self._params, self._reach = index, track, params, reach
        self.health = Health(params.speed, params.patience_s)
        self._lateral = lateral_name(track.body.layout)
        self.distance = self.left = self.lag = self.error = 0.0
        self.stop_at = math.inf
        self.detour: Course | None = None
        self._on_detour = self._rejoin = self._steer = 0.0
        self._held_s = self._retry_s = 0.0
        self._backing_from: complex | None = None
        self._nearby: list[Disc] = []
        self._surveyed: complex | None = None
        self._facing, self._beside, self._under_way = 1.0, 0.0, True

    @property
    def trouble(self) -> str:
        """Why it is out of the formation, or nothing."""
        return self.health.failure or ("is silent" if self.track.lost else "")

    @property
    def settled(self) -> bool:
        """Whether it stands as near to its slot as it can get by driving on."""
        near = self.lag < self.track.body.length and not self._is_astray()
        return near and not self.detour and abs(self.track.speed) < self.track.standing

    @property
    def escaping(self) -> bool:
        return self.detour is not None or self._backing_from is not None

    def locate(self, leader: Leader) -> None:
        me = self.track
        self.distance, self.left, heading = leader.route.project(me.point, self.distance)
        slot = min(leader.distance + leader.offset(self.index).real, self.stop_at)
        self._facing = (me.heading / heading).real
        self._beside = self.left - leader.lane(self.index, self.distance)
        self.lag = slot - self.distance
        if self._rejoin > self.stop_at:
            self.detour = None
        if self.detour:
            self._on_detour, _, _ = self.detour.project(me.point, self._on_detour)
            to_go = self.detour.end - self._on_detour
            self.lag = slot - self._rejoin + to_go
            if to_go < me.body.length / 4:
                self.detour, self.distance = None, self._rejoin - to_go
                self._facing, self._beside = 1.0, 0.0
        self._under_way = leader.distance < leader.route.end or self.lag > me.body.length
        self.error = math.hypot(self.lag, self._beside)

    def halt(self) -> Command:
        """Brake to a stop, and hold the brakes. It needs no odometry."""
        self.detour = self._backing_from = None
        self._steer *= 0.9
        return self._command(-self.track.body.handling.decel)

    def drive(self, leader: Leader, around: Surroundings, dt: float) -> Command:
        me, handling = self.track, self.track.body.handling
        if self._surveyed is None or abs(me.point - self._surveyed) > self._reach / 4:
            self._surveyed = me.point
            self._nearby = around.obstacles.near(me.point, 1.25 * self._reach)
        if self._backing_from is not None:
            return self._back_up(self._backing_from, leader, around, dt)
        speed = max(me.speed, 0.0)
        limit = min(me.body.max_curvature, 2 * handling.lateral_accel / max(speed**2, 1e-6))
        curvature = self._pursue(leader, around, speed)
        wanted, feed = self._pace(leader, speed)
        turn = min(abs(curvature), me.body.max_curvature)
        if turn * wanted**2 > 1.3 * handling.lateral_accel:
            wanted, feed = math.sqrt(1.3 * handling.lateral_accel / turn), min(feed, 0.0)
        curvature = clamp(curvature, -limit, limit)
        rank = around.team[me]
        safe, blocker = hindrance(
            me,
            curvature,
            self._nearby,
            around.vehicles,
            lambda o: around.team.get(o, math.inf) < rank,
            0.0 if self.detour else around.pull_out,
        )

        accel = self._accelerate(speed, wanted, feed, safe)
        self.health.watch(me, accel, curvature, limit, dt)
        held = safe < 3 * self.track.standing < wanted and speed < 3 * self.track.standing
        self._held_s = self._held_s + dt if held else 0.0
        self._retry_s -= dt
        stalled = self._held_s > self._patience(blocker, around)
        if self._retry_s <= 0 and (stalled or (not self.detour and self._is_astray())):
            self._escape(leader, around, stalled)
        self._steer = lateral_for(me.body.layout, curvature, speed, 1)
        return self._command(accel)

    def _command(self, accel: float) -> Command:
        return (self._lateral, "accel", "eased"), (self._steer, accel, 1.0)

    def _accelerate(self, speed: float, wanted: float, feed: float, safe: float) -> float:
        """Toward the wanted speed within its limits, or far harder to get under the safe one."""
        handling = self.track.body.handling
        starting = feed > 0 and wanted > 0 and safe > 2 * self.track.standing
        if (
            min(wanted, safe) < self.track.standing
            and speed < 3 * self.track.standing
            and not starting
        ):
            return -handling.decel / 2
        accel = clamp(feed + _SPEED_GAIN * (wanted - speed), -1.6 * handling.decel, handling.accel)
        return max(min(accel, _SAFETY_GAIN * (safe - speed)), -4 * handling.decel)

    def _patience(self, blocker: Track | None, around: Surroundings) -> float:
        """Seconds to wait behind something. They differ, so that two members do not act as one."""
        for_good = blocker is None or (blocker.parked and blocker not in around.team)
        return (0.3 if for_good else 5.0) + 0.1 * (self.index % 8)

    def _is_astray(self) -> bool:
        """Whether it is too far off its lane to steer back to it, or to stop where it is."""
        allowed = self.track.body.turning * (2.5 if self._under_way else 1.0)
        return self._facing < 0.3 or abs(self._beside) > allowed

    def _pursue(self, leader: Leader, around: Surroundings, speed: float) -> float:
        """The curvature that leads to a point ahead on the lane, as the potential field moves it."""
        me, handling = self.track, self.track.body.handling
        x, y, yaw = predict(me.pose, handling.prediction_s)
        ahead = max(handling.lookahead_min, handling.lookahead_s * speed)
        if self.detour:
            aim, _ = self.detour.at(self._on_detour + 0.8 * ahead + speed * handling.prediction_s)
        else:
            ahead = max(ahead, (1 + speed / 4) * min(abs(self._beside), me.body.turning))
            there = self.distance + ahead + speed * handling.prediction_s
            aim = leader.route.place(there, leader.lane(self.index, there))
        close = ahead + speed + 2 * me.body.length
        discs = [d for o in around.vehicles if self._repels(o, close) for d in o.discs]
        if discs or self._nearby:
            aim += sidestep(me, aim, discs + self._nearby)
        aim = keep_apart(me, aim, (o for o in around.vehicles if not (self.detour and o.parked)))
        course = yaw + math.atan2(me.pose.sideways, max(speed, me.body.layout.wheelbase))
        chord = (aim - complex(x, y)) * cmath.rect(1.0, -course)
        if chord.real <= 0:
            return math.copysign(me.body.max_curvature, chord.imag)
        return 2 * chord.imag / abs(chord) ** 2

    def _repels(self, other: Track, reach: float) -> bool:
        """A vehicle that it follows in line is left to the safe speed, or a queue would weave."""
        me = self.track
        local = (other.point - me.point) / me.heading
        in_line = abs(local.imag) < abs(local.real) / 2 and (other.heading / me.heading).real > 0.5
        return abs(local) < reach and (other.parked or not in_line)

    def _pace(self, leader: Leader, speed: float) -> tuple[float, float]:
        """The speed that it wants, and the acceleration of its slot."""
        handling = self.track.body.handling
        pace = feed = 0.0
        at_stop = leader.distance + leader.offset(self.index).real >= self.stop_at
        if (leader.speed or leader.accel) and not at_stop:
            span = max(_PEDAL_LAG_S * 3 * leader.speed, self.track.body.length / 4)
            (back, _), (here, heading), (on, _) = (
                leader.slot(self.index, shift) for shift in (-span, 0.0, span)
            )
            before, after = (((b - a) / heading).real / span for a, b in ((back, here), (here, on)))
            pace = leader.speed * (before + after) / 2
            feed = leader.accel * after + leader.speed**2 * (after - before) / span
        closing = min(_SLOT_GAIN * abs(self.lag), math.sqrt(handling.decel * abs(self.lag)))
        wanted = min(
            pace + math.copysign(closing, self.lag),
            max(pace, self._params.speed) + _CATCH_UP * self._params.speed,
        )
        if self.detour:
            ahead = self._on_detour + speed**2 / handling.decel + self.track.body.length
            bends = [curvature for _, _, curvature in self.detour.bends(self._on_detour, ahead)]
            slowest = math.sqrt(0.5 * handling.lateral_accel / max(bends)) if bends else math.inf
            return clamp(wanted, 0.0, slowest), 0.0
        return (wanted, feed) if wanted > 0 else (0.0, min(feed, 0.0))

    def _escape(self, leader: Leader, around: Surroundings, stalled: bool) -> None:
        """Plan a way back to the lane. Failing that, back away from what is in front."""
        me, body = self.track, self.track.body
        self._retry_s, self._held_s = _RETRY_S, 0.0
        standing = [o for o in around.vehicles if o.parked or (stalled and o.speed < o.standing)]
        discs = around.obstacles.plus([disc for other in standing for disc in other.discs])
        last = min(leader.route.end + leader.offset(self.index).real, self.stop_at)
        best: tuple[float, Course] | None = None
        least_extra = math.inf
        for rejoin in sorted({min(self.distance + n * body.turning, last) for n in (3, 5, 8, 14)}):
            _, heading = leader.route.at(rejoin)
            goal = leader.route.place(rejoin, leader.lane(self.index, rejoin))
            if min(discs.gap(goal), discs.gap(goal + body.length * heading)) < body.clearance:
                continue
            trip = Trip(me.point, me.heading, goal, heading)
            if pieces := find_route(trip, discs, body.clearance, body.turning, squeeze=True):
                detour = Course(me.point, me.heading)
                detour.splice(0.0, pieces)
                extra = detour.end - (rejoin - self.distance)
                if extra < least_extra - body.length:
                    least_extra, best = extra, (rejoin, detour)
                if extra < 2 * body.turning:
                    break
        repeated = stalled and self.detour is not None and self._on_detour < body.length / 4
        if best and not repeated:
            self._rejoin, self.detour = best
            self._on_detour = 0.0
        elif stalled:
            self.detour, self._backing_from = None, me.point

    def _back_up(self, start: complex, leader: Leader, around: Surroundings, dt: float) -> Command:
        """Reverse by a length, or as far as there is room, and then look for a way again."""
        me, body = self.track, self.track.body
        discs = [*self._nearby, *(disc for other in around.vehicles for disc in other.discs)]
        room = free_distance(me, 0.0, discs, backward=True) - standstill_gap(body) + me.speed / 2
        room = min(room, body.length - abs(me.point - start))
        self._held_s += dt
        self._steer = 0.0
        if room > 0.1 * body.length and self._held_s < _BACKING_S:
            return (self._lateral, "speed"), (
                0.0,
                -clamp(room, 2 * self.track.standing, body.length / 3),
            )
        if abs(me.speed) < self.track.standing and self._held_s > _RETRY_S:
            self._backing_from = None
            self._escape(leader, around, stalled=abs(me.point - start) > body.length / 2)
        return self._command(-body.handling.decel)
