"""Read the topics of a run onto a canvas. A report and the live page both do it this way."""

import functools
import json
import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from vdsim_ros.checks.monitor import Monitor
from vdsim_ros.checks.verdicts import Verdict
from vdsim_ros.core import topics, values
from vdsim_ros.core.changes import read_change
from vdsim_ros.core.geometry import yaw_of
from vdsim_ros.core.topics import Topic
from vdsim_ros.core.values import OK, SECOND, Odometry, Status, X, Y
from vdsim_ros.formation import topics as formation_topics
from vdsim_ros.plant.plant import EXTRA_FAULTS
from vdsim_ros.scenario.setup import Setup
from vdsim_ros.view.canvas import Canvas, Chart
from vdsim_ros.view.check_traces import CheckTrace, trace_of
from vdsim_ros.view.vehicle_reader import SLOT_ERROR, Reader, VehicleReader

_PLAN_POINTS = 100
_PLAIN_SPEED, _PLAIN_TURN = (
    Chart("Odometry", "Speed", "m/s"),
    Chart("Odometry", "Yaw rate", "rad/s", rank=1),
)


class RunReader:
    """`topics` are all that it reads. Of those, `details` and `sensors` can be done without.

    `prefix` starts the run's own names on /diagnostics, which all runs share. `statuses`, `faults`,
    `touching`, `changed` and `progress` hold the latest that was said of each. `refusal` is what a
    formation is refusing now, and `touched` whether anybody has acted on the run from a page.
    """

    def __init__(self, canvas: Canvas, setup: Setup, prefix: str = "") -> None:
        self._canvas, self._setup, self._prefix = canvas, setup, prefix
        self.vehicles = {
            name: VehicleReader(canvas, setup, v) for name, v in setup.vehicles.items()
        }
        self.monitor = Monitor(setup, endless=False)
        self.traces = [trace_of(canvas, setup, *pair) for pair in enumerate(self.monitor.checks)]
        self.now = 0
        self.statuses: dict[str, Status] = {}
        self.faults: set[str] = set()
        self.touching: dict[str, str] = {}
        self.changed: dict[str, Any] = {}
        self.progress: dict[str, dict[str, float]] = {}
        self.refusal, self.touched = "", False
        self._goals: dict[str, tuple[float, ...] | None] = {}
        self._sent: dict[str, int] = {}
        self._driven: set[str] = set()
        self._assisted: set[str] = set()
        self._levels: dict[str, int] = {}
        self._clock = topics.truth(next(iter(setup.vehicles))).name
        self._cones = [tuple(cone) for cone in setup.scene.track.cones] if setup.scene.track else []
        self._lying: set[tuple[float, ...]] = set(self._cones)
        outline, sensors = self._world_readers(), self._cone_reader()
        details = {name: vehicle.details() for name, vehicle in self.vehicles.items()}
        for vehicle in self.vehicles.values():
            outline |= vehicle.outline()
            sensors |= vehicle.sensors()
        self._traces_of: dict[str, list[CheckTrace]] = defaultdict(list)
        for trace in self.traces:
            for topic in trace.measure.inputs:
                self._traces_of[topic.name].append(trace)
        every = outline | sensors | {t: r for own in details.values() for t, r in own.items()}
        judged = (topic for trace in self.traces for topic in trace.measure.inputs)
        self._readers = {topic.name: read for topic, read in every.items()}
        self.topics = {topic.name: topic for topic in (*every, *judged)}
        self.sensors = {topic.name for topic in sensors}
        self.details = {
            name: {topic.name for topic in own} - set(self._traces_of)
            for name, own in details.items()
        }

    def take(self, topic: str, value: Any) -> None:
        """A value counts at its own stamp. One that has none, or a user's, counts at the latest."""
        stamp = getattr(value, "stamp", self.now)
        if self.topics[topic].from_user:
            stamp = self.now
        elif topic != topics.DIAGNOSTICS.name:
            self.now = max(self.now, stamp)
        if read := self._readers.get(topic):
            read(stamp / SECOND, value)
        for trace in self._traces_of.get(topic, ()):
            trace.take(topic, value, stamp)
        if topic == self._clock:
            for trace in self.traces:
                trace.tick(stamp)

    def finish(self) -> None:
        for trace in self.traces:
            trace.look(self.now)

    def describe(self, verdicts: Sequence[Verdict]) -> list[dict[str, Any]]:
        """The run's own verdicts, each with what its trace knows. One on the whole run has none."""
        found, traces = [], list(self.traces)
        for verdict in verdicts:
            same = (t for t in traces if (t.name, t.params.type) == (verdict.name, verdict.type))
            if trace := next(same, None):
                traces.remove(trace)
                found.append(trace.describe(verdict))
            else:
                found.append(verdict._asdict() | {"number": None, "worst": None})
        return found

    def _world_readers(self) -> dict[Topic, Reader]:
        found: dict[Topic, Reader] = {
            topics.FAULTS: self._faults,
            topics.CONTACTS: self._contacts,
            topics.DIAGNOSTICS: self._diagnostics,
            topics.RESETS: self._reset,
            topics.CHANGES: self._change,
            topics.ACTIONS: self._action,
        }
        found |= {topics.STEPS: self._steps, topics.ASSISTS: self._assists}
        for name, plan in self._setup.scenario.plan_topics().items():
            found[topics.GOALS] = self._sent_goals
            found[topics.plan(plan)] = functools.partial(self._plan, name)
        for name in self._setup.scenario.actors:
            found[topics.actor(name)] = functools.partial(self._actor, name)
        for name, target in self._setup.targets.items():
            found[target.topic(name)] = functools.partial(self._target, name)
        for name, formation in self._setup.scenario.formations.items():
            found[formation_topics.slots(name)] = functools.partial(self._slots, formation.members)
            found[formation_topics.progress(name)] = functools.partial(self._progress, name)
        return found

    def _cone_reader(self) -> dict[Topic, Reader]:
        return {topics.MARKERS: self._markers} if self._cones else {}

    def _steps(self, time: float, report: values.Report) -> None:
        self.monitor.receive(topics.STEPS.name, report)
        for status in report.statuses:
            if dict(status.values).get("stamp") == str(report.stamp):
                self._canvas.note(time, f"{status.name} is taken")
            elif status.level == values.ERROR:
                self._canvas.note(time, f"{status.name} {status.message}")

    def _sent_goals(self, time: float, report: values.Report) -> None:
        """A goal that has failed stays on the map."""
        before, self._sent = self._sent, {status.name: status.level for status in report.statuses}
        for status in report.statuses:
            if status.level != before.get(status.name):
                notes = dict(status.values)
                name, (x, y, yaw) = notes["vehicle"], (float(notes[k]) for k in ("x", "y", "yaw"))
                self._set_goal(name, time, None if status.level == OK else (x, y, yaw))
                if status.level != values.WARN:
                    self._canvas.note(time, f"the goal of {status.name} {status.message}")

    def _plan(self, name: str, time: float, plan: values.Route) -> None:
        """It may come before the word that its goal was accepted."""
        if not topics.frame_problem(plan.frame):
            kept = [*plan.points[:: len(plan.points) // _PLAN_POINTS + 1], *plan.points[-1:]]
            line = [(round(x, 3), round(y, 3)) for x, y, _ in kept if math.isfinite(x + y)]
            self._canvas.set_state(f"plan {name}", time, line=line)

    def _assists(self, time: float, report: values.Report) -> None:
        before, self._assisted = self._assisted, {status.name for status in report.statuses}
        for name in sorted(self._assisted ^ before):
            deed = "steps in" if name in self._assisted else "hands back"
            self._canvas.note(time, f"the assist of {name} {deed}")

    def _actor(self, name: str, time: float, odom: Odometry) -> None:
        self._canvas.place("actor", name, time, *odom.xy, odom.yaw, odom.speed)

    def _target(self, name: str, time: float, odom: Odometry) -> None:
        self._canvas.place("target", name, time, *odom.xy, odom.yaw, math.hypot(*odom.linear))

    def _slots(self, members: Sequence[str], time: float, slots: values.Poses) -> None:
        for member, (place, turn) in zip(members, slots.poses, strict=False):
            self._canvas.place("slot", member, time, place[X], place[Y], yaw_of(turn), 0.0)
            if truth := self.vehicles[member].truth_at(slots.stamp):
                error = math.dist((place[X], place[Y]), truth.xy)
                self._canvas.plot("", SLOT_ERROR, member, time, error)

    def _progress(self, name: str, time: float, progress: values.Joints) -> None:
        """The goal is the one that the formation says it has, whatever was asked of it."""
        figures = self.progress[name] = progress.positions()
        x, y = (figures.get(key, math.nan) for key in ("goal_x", "goal_y"))
        self._set_goal(name, time, (x, y) if math.isfinite(x + y) else None)

    def _set_goal(self, name: str, time: float, goal: tuple[float, ...] | None) -> None:
        """`goal` is x and y, and for Nav2 the yaw too."""
        if goal != self._goals.get(name):
            self._goals[name] = goal
            self._canvas.set_state(f"goal {name}", time, place=goal)
            if not goal and name in self._setup.scenario.plan_topics():
                self._canvas.set_state(f"plan {name}", time, line=[])
            if goal:
                self._canvas.note(time, "{} is sent to ({:.1f}, {:.1f})".format(name, *goal))

    def _markers(self, time: float, markers: values.Markers) -> None:
        """Keeps how the cones differ from the track's own."""
        drawn = [marker for marker in markers.markers if marker.group == "cones"]
        lying = {(x, y, marker.number) for marker in drawn for x, y, _ in marker.points}
        if drawn and lying != self._lying:
            self._lying = {*lying}
            gone = [index for index, cone in enumerate(self._cones) if cone not in lying]
            moved = [{"x": x, "y": y, "kind": k} for x, y, k in lying.difference(self._cones)]
            self._canvas.set_state("cones", time, gone=gone, moved=moved)

    def _faults(self, time: float, report: values.Report) -> None:
        before, self.faults = self.faults, {status.name for status in report.statuses}
        for name in sorted(self.faults ^ before):
            self._canvas.note(time, f"fault {'begins' if name in self.faults else 'ends'}: {name}")
            owner, _, kind = name.partition(" ")
            if kind.startswith("actuator") and owner in self.vehicles:
                self.vehicles[owner].split_lags()

    def _contacts(self, time: float, report: values.Report) -> None:
        self.touching = {status.name: status.message for status in report.statuses}
        for status in report.statuses:
            self._canvas.note(time, f"{status.name} {status.message}")

    def _diagnostics(self, time: float, report: values.Report) -> None:
        for status in report.statuses:
            if status.name.startswith(self._prefix):
                name = status.name.removeprefix(self._prefix)
                self.statuses[name] = status = self._without_own_conflict(name, status)
                if report.stamp and status.level != self._levels.get(name, OK):
                    self._levels[name] = status.level
                    self._canvas.note(time, f"{name}: {status.message}")
        self.refusal = "; ".join(
            f"{name} {note}"
            for name in self._setup.scenario.formations
            if (planner := self.statuses.get(f"formations/{name}/formation"))
            for note in planner.message.split("; ")
            if note.startswith("refused")
        )

    def _without_own_conflict(self, name: str, status: Status) -> Status:
        """A page sends a speed and a brake in turn, which the plant takes for two sources."""
        vehicle = name.removesuffix("/commands")
        if vehicle not in self._driven:
            return status
        own = "axis: " + topics.command(vehicle).name.removeprefix(f"{vehicle}/")
        notes = [note for note in status.message.split("; ") if not note.endswith(own)]
        level = status.level if notes else OK
        return status._replace(level=level, message="; ".join(notes) or "commanded")

    def _reset(self, time: float, _: values.Clock) -> None:
        self._canvas.note(time, "the plant is reset")
        for name in self._goals:
            self._set_goal(name, time, None)
        for vehicle in self.vehicles.values():
            vehicle.restart()
        for trace in self.traces:
            trace.measure.restart()

    def _action(self, time: float, text: values.Text) -> None:
        self.touched = True
        if text.data.startswith("drove "):
            self._driven.add(text.data.removeprefix("drove "))
        if not text.data.startswith(("set ", "moved ", "gave ", "switched ", "reset")):
            self._canvas.note(time, f"by hand: {text.data}")  # the others are told by their effects

    def _change(self, time: float, text: values.Text) -> None:
        if not (change := read_change(text)):
            return
        time = change.stamp / SECOND
        for key, value in change.settings.items():
            self.changed[key] = value
            if key != EXTRA_FAULTS:
                self._canvas.note(time, f"{key} is set to {json.dumps(value)}")
            for name, vehicle in self.vehicles.items():
                if key.startswith(f"vehicles.{name}.actuator."):
                    vehicle.split_lags()
        for name in filter(self.vehicles.__contains__, change.moves):
            x, y, _ = change.moves[name]
            self.vehicles[name].restart()
            self._canvas.note(time, f"{name} is moved to ({x:.1f}, {y:.1f})")
            for trace in self.traces:
                trace.measure.moved(name, change.stamp)


def odometry_reader(canvas: Canvas, name: str) -> Reader:
    """For a bag that is not one of our runs."""

    def read(time: float, odom: Odometry) -> None:
        canvas.place("vehicle", name, time, *odom.xy, odom.yaw, odom.speed)
        canvas.plot(name, _PLAIN_SPEED, "forward", time, odom.speed)
        canvas.plot(name, _PLAIN_TURN, "about z", time, odom.yaw_rate)

    return read
