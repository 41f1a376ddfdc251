"""One formation on the move: its leader, its route and its members, a planning step at a time."""

import math
from collections.abc import Sequence

from vdsim_ros.core.geometry import clamp
from vdsim_ros.formation.avoidance import REACTION_S, standstill_gap
from vdsim_ros.formation.leader import Leader, Limits
from vdsim_ros.formation.member import Command, Member, Surroundings
from vdsim_ros.formation.navigator import Navigator
from vdsim_ros.formation.route import Course
from vdsim_ros.formation.search import Discs
from vdsim_ros.formation.settings import FormationParams
from vdsim_ros.formation.shapes import matrix_of
from vdsim_ros.formation.stops import allot_stops
from vdsim_ros.formation.tracks import Body, Crowd, Track
from vdsim_ros.formation.traffic import GiveWay

_SUPERVISION_PERIOD_S = 0.25  # period of routing, giving way and swapping slots


def least_spacing(bodies: Sequence[Body]) -> float:
    """At this distance between slots in line, a queue could not move at all."""
    nose = max(body.nose_station + 1.1 * body.radius + standstill_gap(body) for body in bodies)
    return nose + max(body.radius - body.tail_station for body in bodies)


class Team:
    """`blocked` says why it has given up, if it has. It gives way to the vehicles in `senior`."""

    def __init__(
        self,
        params: FormationParams,
        tracks: dict[str, Track],
        senior: Sequence[Track],
        obstacles: Discs,
    ) -> None:
        self._params, self._tracks, self._senior = params, list(tracks.values()), senior
        self._obstacles = obstacles
        own = [tracks[name] for name in params.members]
        limits = Limits.of([track.body for track in own])
        fastest = 1.4 * params.speed
        self._reach = fastest * REACTION_S + fastest**2 / (3.5 * limits.decel) + 3 * limits.length
        self._least = least_spacing([track.body for track in own])
        self._standing = min(track.standing for track in own)
        self.members = [Member(i, track, params, self._reach) for i, track in enumerate(own)]
        self.leader = _initial_leader(own, matrix_of(params, params.shape), limits, obstacles)
        for member in self.members:
            member.distance = self.leader.offset(member.index).real
        self.navigator = Navigator(self.leader, params, obstacles)
        self.give_way = GiveWay()
        self.live: list[Member] = []
        self.arrived, self.blocked = False, ""
        self.top_speed = params.speed
        self._supervise_in_s = self._stalled_s = self._progress = self._pull_out = 0.0
        self._queued: list[complex] = []

    @property
    def has_failed(self) -> bool:
        """Whether it has given up, on the goal or on a member."""
        return bool(self.blocked) or any(member.health.failure for member in self.members)

    def go_to(self, goal: complex) -> None:
        self.navigator.go_to(goal)
        self.arrived, self.blocked, self._stalled_s, self._supervise_in_s = False, "", 0.0, 0.0
        for member in self.members:
            member.health.clear()

    def step(self, dt: float) -> list[Command]:
        """A command for each member, `dt` after the last."""
        leader = self.leader
        if not leader.speed:  # a node that is late must not set off without its members
            dt = min(dt, _SUPERVISION_PERIOD_S)
        leader.move(dt, self.navigator.stop)
        self.live = [member for member in self.members if not member.trouble]
        team = {member.track: member.distance for member in self.live}
        self._supervise_in_s -= dt
        if self._supervise_in_s <= 0:
            self._supervise(team)
        for member in self.members:
            member.locate(leader)
        self._judge(dt)
        leader.pace(self._allowed_speed(), self.top_speed, self.navigator.stop, dt)
        crowd = Crowd(self._tracks, self._reach)
        resting = self.arrived or self.blocked or not (leader.distance or leader.accel)
        orderly = {
            member.track: complex(member.distance, member.left)
            for member in (self.live if leader.distance >= leader.arrangement.end else ())
            if member.error < leader.limits.length / 4 and not member.escaping
        }
        commands = []
        for member in self.members:
            if member.track not in team or resting:
                commands.append(member.halt())
                continue
            vehicles = self._neighbours(member.track, crowd, orderly)
            around = Surroundings(self._obstacles, vehicles, team, self._pull_out)
            commands.append(member.drive(leader, around, dt))
        return commands

    def _neighbours(self, me: Track, crowd: Crowd, orderly: dict[Track, complex]) -> list[Track]:
        """The vehicles to avoid. Among members in their slots, that is only those ahead in the lane."""
        place, width = orderly.get(me), 2 * self.leader.limits.clearance
        found = []
        for other in crowd.near(me.point):
            if place is not None and other in orderly and (other.heading / me.heading).real > 0.9:
                apart = orderly[other] - place
                if apart.real <= 0 or abs(apart.imag) > width:
                    continue
            if other is not me:
                found.append(other)
        return found

    def _supervise(self, team: dict[Track, float]) -> None:
        leader, self._supervise_in_s = self.leader, _SUPERVISION_PERIOD_S - 1e-6
        if self.arrived or self.blocked:
            return
        parked = [track for track in self._tracks if track.parked and track not in team]
        self.navigator.update(parked, _SUPERVISION_PERIOD_S)
        self.give_way.update(leader, [m.index for m in self.live], self._senior, self.top_speed)
        muddled = any(member.error > self._params.spacing / 2 for member in self.live)
        if muddled and not any(member.escaping for member in self.live):
            places = {m.index: complex(m.distance - leader.distance, m.left) for m in self.live}
            leader.arrangement.reassign(places, leader.distance)
        allot_stops(
            leader, self.live, parked if self.navigator.complete else [], self._params.spacing
        )
        if leader.arrangement.target is not self._queued:
            self._queued = leader.arrangement.target
            gap = _closest_in_line(self._queued, 2 * leader.limits.clearance) - self._least
            self._pull_out = clamp(0.6 * gap, 0.0, 0.6 * leader.limits.turning)
            self.top_speed = clamp(0.9 * gap / REACTION_S, 4 * self._standing, self._params.speed)

    def _allowed_speed(self) -> float:
        """The leader slows once a member lags by half a spacing, and waits at two."""
        if self.blocked or not self.live:
            return 0.0
        lag = max(member.lag for member in self.live) / self._params.spacing
        return self.top_speed * min(clamp((2.0 - lag) / 1.5, 0.0, 1.0), self.give_way.share)

    def _judge(self, dt: float) -> None:
        leader, navigator = self.leader, self.navigator
        if self.arrived or self.blocked or not navigator.has_goal:
            return
        at_end = not leader.speed and leader.distance >= leader.route.end - 1e-2
        standing = all(abs(member.track.speed) < member.track.standing for member in self.members)
        stride = min(leader.limits.length, self.top_speed * self._params.patience_s / 4)
        if leader.distance > self._progress + stride or not self.give_way.share:
            self._progress, self._stalled_s = leader.distance, 0.0
        self._stalled_s += dt / 4 if any(member.escaping for member in self.live) else dt
        if at_end and navigator.complete and self.live and all(m.settled for m in self.live):
            self.arrived = True
        elif at_end and navigator.problem and standing:
            self.blocked = navigator.problem
        elif self._stalled_s > self._params.patience_s:
            self.blocked = self._diagnose()

    def _diagnose(self) -> str:
        if not self.live:
            return "no member can drive"
        if self.navigator.obstructor:
            return f"there is no way past {self.navigator.obstructor}"
        worst = max(self.live, key=lambda member: member.error)
        return self.navigator.problem or f"{worst.track.name} finds no way to its slot"


def _initial_leader(
    tracks: Sequence[Track], matrix: Sequence[complex], limits: Limits, obstacles: Discs
) -> Leader:
    """A leader at the head of the vehicles, facing as they do, with a slot where each stands."""
    heard = [track for track in tracks if track.discs]
    facing = sum(track.heading for track in heard)
    heading = facing / abs(facing) if abs(facing) > 0.3 * len(heard) else heard[0].heading
    places = [track.point / heading for track in heard]
    origin = complex(
        max(place.real for place in places) - max(offset.real for offset in matrix),
        sum(p.imag for p in places) / len(places) - sum(o.imag for o in matrix) / len(matrix),
    )
    if obstacles.gap(origin * heading) < limits.clearance:
        origin = max(places, key=lambda place: place.real)
    offsets = [t.point / heading - origin if t.discs else matrix[i] for i, t in enumerate(tracks)]
    leader = Leader(Course(origin * heading, heading), offsets, limits)
    speed = sum(track.speed for track in heard) / len(heard)
    leader.speed = speed if speed > 3 * min(track.standing for track in tracks) else 0.0
    return leader


def _closest_in_line(offsets: Sequence[complex], width: float) -> float:
    ordered = sorted(offsets, key=lambda offset: offset.real)
    closest = math.inf
    for index, rear in enumerate(ordered):
        for front in ordered[index + 1 :]:
            if front.real - rear.real >= closest:
                break
            if abs(front.imag - rear.imag) < width / 2:
                closest = front.real - rear.real
    return closest
