"""The `formation` part: it turns topics into a team's inputs, and the team's state into topics."""

import cmath
import typing
from collections.abc import Sequence
from typing import Any

import attr

from vdsim_ros.core import topics
from vdsim_ros.core.errors import suggest
from vdsim_ros.core.geometry import Quat, Vec3, from_euler
from vdsim_ros.core.part import Outbox, Part
from vdsim_ros.core.values import (
    ERROR,
    OK,
    SECOND,
    WARN,
    Joints,
    Odometry,
    Pose,
    Poses,
    Status,
    Text,
    nanoseconds,
)
from vdsim_ros.formation import topics as formation_topics
from vdsim_ros.formation.search import Discs
from vdsim_ros.formation.settings import FormationParams, Shape
from vdsim_ros.formation.shapes import assign
from vdsim_ros.formation.team import Team
from vdsim_ros.formation.tracks import Body, Track
from vdsim_ros.world.settings import FARTHEST

_REPORT = nanoseconds(0.1)
_OF_TOP_SPEED = 0.9  # of a robot, which needs the rest to regain its slot
_REMEMBER = 5 * SECOND  # how long a refusal stays in the diagnostics
_FIGURES = ("arrived", "blocked", "members", "remaining_m", "slot_error_m", "single_file")


def goal_problem(goal: complex, obstacles: Discs, clearance: float) -> str:
    """Why no vehicle can stand at `goal`, or nothing."""
    if not (abs(goal.real) <= FARTHEST and abs(goal.imag) <= FARTHEST):
        return f"must be finite, and within {FARTHEST:g} m"
    if (gap := obstacles.gap(goal)) >= clearance:
        return ""
    obstacle = f"obstacle {obstacles.gaps(goal).argmin()}"
    if gap < 0:
        return f"is inside {obstacle}"
    return f"is {gap:.2g} m from {obstacle}, and the members need {clearance:.2g} m"


class FormationPlanner(Part):
    """`bodies` holds every vehicle of the world. It gives way to those named in `senior`."""

    def __init__(
        self,
        name: str,
        params: FormationParams,
        bodies: dict[str, Body],
        senior: Sequence[str],
        obstacles: Discs,
    ) -> None:
        self.name, self._obstacles = f"formations/{name}/formation", obstacles
        fastest = min(bodies[member].layout.top_speed for member in params.members)
        self._params = attr.evolve(params, speed=min(params.speed, _OF_TOP_SPEED * fastest))
        self._asked_speed = params.speed
        self._tracks = {key: Track(key, body, params.stale_s) for key, body in bodies.items()}
        self._senior = [self._tracks[key] for key in senior]
        self._by_topic = {topics.odom(key).name: track for key, track in self._tracks.items()}
        self._clearance = max(bodies[member].clearance for member in params.members)
        self.clocks = [topics.odom(member) for member in params.members]
        self.inputs = [
            *map(topics.odom, bodies),
            formation_topics.goal(name),
            formation_topics.shape(name),
            *([formation_topics.RVIZ_GOAL] if params.rviz_goal else []),
        ]
        self._commands = [topics.command(member) for member in params.members]
        self._reports = [
            make(name)
            for make in (formation_topics.leader, formation_topics.slots, formation_topics.progress)
        ]
        self.outputs = [*self._commands, *self._reports]
        self.period = nanoseconds(1 / params.rate_hz)
        self.restart()

    def prepare(self) -> None:
        assign([0j], [0j])  # which imports SciPy

    def restart(self) -> None:
        for track in self._tracks.values():
            track.restart()
        self.team: Team | None = None
        self._changes = sorted(self._params.changes, key=lambda change: change.at_s)
        self._goal: complex | None = None
        self._last_goal: complex | None = None
        self._sent_to: complex | None = None
        self._shape: str | None = None
        self._refusal: tuple[int, str] | None = None
        self._started: int | None = None
        self._now = self._reported = -SECOND

    def moved(self, vehicle: str) -> None:
        if vehicle in self._tracks:
            self._tracks[vehicle].restart()

    def receive(self, topic: str, value: Any) -> None:
        if track := self._by_topic.get(topic):
            track.odom = value
        elif isinstance(value, Pose):
            x, y, _ = value.position
            goal = complex(x, y)
            problem = topics.frame_problem(value.frame)
            if problem := problem or goal_problem(goal, self._obstacles, self._clearance):
                self._refusal = (self._now, f"refused a goal that {problem}")
            elif goal != self._last_goal or (self.team and self.team.has_failed):
                self._goal = self._last_goal = goal
        elif isinstance(value, Text):
            shapes = [s for s in typing.get_args(Shape) if s != "matrix" or self._params.matrix]
            if value.data in shapes:
                self._shape = value.data
            else:
                hint = suggest(value.data, shapes)
                self._refusal = (self._now, f"refused the shape '{value.data[:40]}'; {hint}")

    def step(self, now: int) -> Outbox:
        if now // self.period == self._now // self.period:
            return []
        if self._started is None:
            self._started = self._now = now
        dt, self._now = (now - self._now) / SECOND, now
        for track in self._tracks.values():
            track.update(now, dt)
        elapsed = (now - self._started) / SECOND
        if not self.team:
            heard = [bool(self._tracks[member].discs) for member in self._params.members]
            if not (all(heard) or (any(heard) and elapsed > self._params.stale_s)):
                return []
            self.team, dt = Team(self._params, self._tracks, self._senior, self._obstacles), 0.0
        self._pass_orders(self.team, elapsed)
        outbox: Outbox = [
            (topic.name, Joints(now, *command))
            for topic, command in zip(self._commands, self.team.step(dt), strict=True)
        ]
        if now // _REPORT != self._reported // _REPORT:
            self._reported = now
            outbox += zip(
                (t.name for t in self._reports), _report(self.team, now, self._sent_to), strict=True
            )
        return outbox

    def status(self) -> list[Status]:
        team = self.team
        notes = []
        if self._refusal:
            stamp, reason = self._refusal
            if self._now - stamp < _REMEMBER:
                notes.append(reason)
        if not team:
            return [Status(self.name, WARN, "; ".join(["waiting for odometry", *notes]))]
        notes += [f"{m.track.name} {m.trouble}, and is left out" for m in team.members if m.trouble]
        if team.top_speed < self._params.speed:
            notes.append(f"slots this close allow only {team.top_speed:.1f} m/s")
        elif team.top_speed < self._asked_speed:
            notes.append(f"its slowest member allows only {team.top_speed:.2g} m/s")
        level = ERROR if team.blocked else WARN if notes or team.navigator.problem else OK
        return [Status(self.name, level, "; ".join([_activity(team), *notes]))]

    def _pass_orders(self, team: Team, elapsed: float) -> None:
        while self._changes and self._changes[0].at_s <= elapsed:
            self._shape = self._changes.pop(0).shape
        if self._shape not in (None, team.navigator.shape):
            team.navigator.set_shape(str(self._shape))
        if self._goal is not None:
            team.go_to(self._goal)
            self._sent_to = self._goal
        self._goal = self._shape = None


def _activity(team: Team) -> str:
    navigator = team.navigator
    if team.blocked:
        return f"stopped: {team.blocked}"
    if team.arrived:
        return "arrived"
    if not navigator.has_goal:
        return "waiting for a goal"
    if navigator.problem:
        return f"stopping: {navigator.problem}"
    if navigator.obstructor:
        return f"waiting for {navigator.obstructor} to move"
    if team.give_way.to:
        return f"giving way to {team.give_way.to[0].name}"
    return (
        "under way, in single file" if navigator.in_file else f"under way, as a {navigator.shape}"
    )


def _pose(point: complex, heading: complex) -> tuple[Vec3, Quat]:
    return (point.real, point.imag, 0.0), from_euler(0.0, 0.0, cmath.phase(heading))


def _report(team: Team, now: int, sent_to: complex | None) -> tuple[Odometry, Poses, Joints]:
    """A member that is left out has its slot where it was last seen."""
    leader = team.leader
    slots = [
        _pose(m.track.point, m.track.heading) if m.trouble else _pose(*leader.slot(m.index))
        for m in team.members
    ]
    standing = all(abs(member.track.speed) < member.track.standing for member in team.live)
    figures = (
        team.arrived,
        bool(team.blocked) and standing,
        len(team.live),
        max(leader.route.end - leader.distance, 0.0),
        max((member.error for member in team.live), default=0.0),
        team.navigator.in_file,
    )
    named = dict(zip(_FIGURES, map(float, figures), strict=True))
    if sent_to is not None:
        named |= {"goal_x": sent_to.real, "goal_y": sent_to.imag}
    named |= {formation_topics.left_out(m.track.name): 1.0 for m in team.members if m.trouble}
    point, heading = leader.route.at(leader.distance)
    _, next_heading = leader.route.at(leader.distance + 1e-3)
    turning = leader.speed * cmath.phase(next_heading / heading) / 1e-3
    return (
        Odometry(now, *_pose(point, heading), (leader.speed, 0.0, 0.0), (0.0, 0.0, turning)),
        Poses(now, slots),
        Joints(now, tuple(named), list(named.values())),
    )
