"""Which topics a report reads, and what it draws from each."""

import math
from collections import deque
from collections.abc import Callable, Sequence
from typing import Any

from vdsim_ros.core import topics, values
from vdsim_ros.core.geometry import wrap, yaw_of
from vdsim_ros.core.topics import Topic
from vdsim_ros.core.values import OK, SECOND, Joints, Odometry, X, Y, Z
from vdsim_ros.formation import topics as formation_topics
from vdsim_ros.plant.truth_feeds import acceleration_topic
from vdsim_ros.turret import topics as turret_topics
from vdsim_ros.view.sheet import Chart, Sheet

Reader = Callable[[float, Any], None]
"""Takes a time in seconds and a value."""

_COMMANDS, _SENSORS = "Commanded against realised", "Sensors against truth"
_FOLLOWED = {
    "steer": Chart(_COMMANDS, "Steering", "rad"),
    "speed": Chart(_COMMANDS, "Speed", "m/s"),
    "throttle": Chart(_COMMANDS, "Throttle", ""),
    "brake": Chart(_COMMANDS, "Brake", ""),
    "accel": Chart(_COMMANDS, "Acceleration", "m/s²"),
    "yaw_rate": Chart(_COMMANDS, "Yaw rate", "rad/s"),
    "curvature": Chart(_COMMANDS, "Curvature", "1/m"),
    "azimuth": Chart(_COMMANDS, "Turret azimuth", "rad"),
    "elevation": Chart(_COMMANDS, "Turret elevation", "rad"),
}
_SPEED, _YAW_RATE = Chart(_SENSORS, "Speed", "m/s"), Chart(_SENSORS, "Yaw rate", "rad/s")
_LATERAL, _STEER = (
    Chart(_SENSORS, "Lateral acceleration", "m/s²"),
    Chart(_SENSORS, "Steering", "rad"),
)
_POSITION, _HEADING = (
    Chart(_SENSORS, "Position error", "m"),
    Chart(_SENSORS, "Heading error", "rad"),
)
_ROUND_TRIP, _LOSS = Chart("Link", "Round trip", "ms"), Chart("Link", "Frames lost", "%")
_SLOT = Chart("Formation", "Distance from the slot", "m")
_MISS = Chart("Shots", "Miss distance", "m", "dots")
_PLAIN_SPEED, _PLAIN_TURN = (
    Chart("Odometry", "Speed", "m/s"),
    Chart("Odometry", "Yaw rate", "rad/s"),
)
CHARTS = [
    *(_SLOT, _MISS, *_FOLLOWED.values(), _SPEED, _YAW_RATE, _LATERAL, _STEER, _POSITION, _HEADING),
    *(_ROUND_TRIP, _LOSS, _PLAIN_SPEED, _PLAIN_TURN),
]
_TICKS_KEPT = 200
_CRAWL = 0.5  # m/s, under which a curvature means little


class VehicleReader:
    """`shots` and `hits` count them all, though the page may draw fewer."""

    def __init__(self, sheet: Sheet, name: str) -> None:
        self._sheet, self._name = sheet, name
        self._recent: deque[Odometry] = deque(maxlen=_TICKS_KEPT)
        self._commanded: dict[str, float] = {}
        self._armed = False
        self.shots = self.hits = 0

    def readers(self) -> dict[Topic, Reader]:
        name = self._name
        return {
            topics.truth(name): self._truth,
            acceleration_topic(name): self._acceleration,
            topics.odom(name): self._estimate,
            Topic(f"{name}/imu", values.Imu): self._imu,
            Topic(f"{name}/gnss/vel", values.Velocity): self._gnss,
            topics.joints(name, "cmd/applied"): self._applied,
            topics.joints(name, "truth/demand"): self._demand,
            topics.joints(name, "truth/actuators"): self._realised,
            topics.joints(name, "hardware/setpoint"): self._setpoint,
            topics.joints(name, "hardware/link"): self._link,
            topics.joints(name, "joint_states"): self._encoders,
            topics.joints(name, "shots"): self._shot,
        }

    def truth_at(self, stamp: int) -> Odometry | None:
        found = next((truth for truth in reversed(self._recent) if truth.stamp <= stamp), None)
        return found if found and found.stamp == stamp else None

    def _plot(self, chart: Chart, label: str, time: float, value: float) -> None:
        self._sheet.plot(self._name, chart, label, time, value)

    def _truth(self, time: float, truth: Odometry) -> None:
        self._recent.append(truth)
        speed, turn = truth.speed, truth.yaw_rate
        self._sheet.place("vehicle", self._name, time, *truth.xy, truth.yaw)
        self._plot(_FOLLOWED["speed"], "realised", time, speed)
        self._plot(_SPEED, "true", time, math.hypot(truth.linear[X], truth.linear[Y]))
        self._plot(_YAW_RATE, "true", time, turn)
        if "yaw_rate" in self._commanded:
            self._plot(_FOLLOWED["yaw_rate"], "realised", time, turn)
        if "curvature" in self._commanded and abs(speed) > _CRAWL:
            self._plot(_FOLLOWED["curvature"], "realised", time, turn / speed)

    def _acceleration(self, time: float, true: values.Vector) -> None:
        self._plot(_LATERAL, "true", time, true.vector[Y])
        if "accel" in self._commanded:
            self._plot(_FOLLOWED["accel"], "realised", time, true.vector[X])

    def _estimate(self, time: float, odom: Odometry) -> None:
        if truth := self.truth_at(odom.stamp):
            self._plot(_POSITION, "odom", time, math.dist(odom.xy, truth.xy))
            if math.isfinite(turned := odom.yaw - truth.yaw):
                self._plot(_HEADING, "odom", time, wrap(turned))

    def _imu(self, time: float, imu: values.Imu) -> None:
        self._plot(_YAW_RATE, "IMU", time, imu.angular[Z])
        self._plot(_LATERAL, "IMU", time, imu.acceleration[Y])

    def _gnss(self, time: float, velocity: values.Velocity) -> None:
        self._plot(_SPEED, "GNSS", time, math.hypot(velocity.linear[X], velocity.linear[Y]))

    def _encoders(self, time: float, joints: Joints) -> None:
        self._plot(_STEER, "encoder", time, joints.positions().get("steer", math.nan))

    def _applied(self, time: float, applied: Joints) -> None:
        self._commanded = applied.positions()
        self._follow("commanded", time, self._commanded)

    def _demand(self, time: float, demand: Joints) -> None:
        self._follow("demanded", time, demand.positions())

    def _setpoint(self, time: float, setpoint: Joints) -> None:
        self._follow("setpoint", time, setpoint.positions())

    def _realised(self, time: float, joints: Joints) -> None:
        realised = joints.positions()
        self._follow("realised", time, realised)
        self._plot(_STEER, "true", time, realised.get("steer", math.nan))

    def _follow(self, label: str, time: float, named: dict[str, float]) -> None:
        for key, value in named.items():
            if key in _FOLLOWED:
                self._plot(_FOLLOWED[key], label, time, value)

    def _link(self, time: float, link: Joints) -> None:
        figures = link.positions()
        self._plot(_ROUND_TRIP, "median", time, 1e3 * figures.get("round_trip_s", math.nan))
        if (armed := bool(figures.get("armed"))) != self._armed:
            self._armed = armed
            self._sheet.note(time, f"{self._name}: the board is {'armed' if armed else 'disarmed'}")
        self._plot(_LOSS, "recent", time, 100 * figures.get("loss", math.nan))

    def _shot(self, time: float, score: Joints) -> None:
        shot = score.positions()
        hit = bool(shot.get("hit"))
        self.shots, self.hits = self.shots + 1, self.hits + hit
        self._plot(_MISS, "hit" if hit else "miss", time, shot.get("miss", math.nan))
        x, y = shot.get("x", math.nan), shot.get("y", math.nan)
        self._sheet.place("shots", self._name, time, x, y, hit)


def target_readers(sheet: Sheet, name: str) -> dict[Topic, Reader]:
    def read(time: float, odom: Odometry) -> None:
        sheet.place("target", name, time, *odom.xy, odom.yaw)

    return {turret_topics.target(name): read}


def formation_readers(
    sheet: Sheet, name: str, members: Sequence[tuple[str, VehicleReader]]
) -> dict[Topic, Reader]:
    def read(time: float, slots: values.Poses) -> None:
        for (member, reader), (place, turn) in zip(members, slots.poses, strict=False):
            sheet.place("slot", member, time, place[X], place[Y], yaw_of(turn))
            if truth := reader.truth_at(slots.stamp):
                error = math.dist((place[X], place[Y]), truth.xy)
                sheet.plot("", _SLOT, member, time, error)

    return {formation_topics.slots(name): read}


def event_readers(sheet: Sheet, prefix: str) -> dict[Topic, Reader]:
    """`prefix` starts the run's own names on /diagnostics, which all runs share."""
    active: set[str] = set()
    levels: dict[str, int] = {}

    def faults(time: float, report: values.Report) -> None:
        now = {status.name for status in report.statuses}
        for name in sorted(now ^ active):
            sheet.note(time, f"fault {'begins' if name in now else 'ends'}: {name}")
        active.clear()
        active.update(now)

    def contacts(time: float, report: values.Report) -> None:
        for status in report.statuses:
            sheet.note(time, f"{status.name} {status.message}")

    def diagnostics(time: float, report: values.Report) -> None:
        for name, level, message, _ in report.statuses if report.stamp else ():
            if name.startswith(prefix) and level != levels.get(name, OK):
                levels[name] = level
                sheet.note(time, f"{name}: {message}")

    return {
        topics.FAULTS: faults,
        topics.CONTACTS: contacts,
        topics.DIAGNOSTICS: diagnostics,
        topics.RESETS: lambda time, _: sheet.note(time, "the plant is reset"),
        topics.CHANGES: lambda time, text: sheet.note(time, f"settings change: {text.data}"),
    }


def odometry_reader(sheet: Sheet, name: str) -> Reader:
    """For a bag that is not one of our runs."""

    def read(time: float, odom: Odometry) -> None:
        sheet.place("vehicle", name, time, *odom.xy, odom.yaw)
        sheet.plot(name, _PLAIN_SPEED, "forward", time, odom.speed)
        sheet.plot(name, _PLAIN_TURN, "about z", time, odom.yaw_rate)

    return read


def time_of(value: Any, latest: float) -> float:
    """A value's own stamp, or else the latest time that was seen."""
    return getattr(value, "stamp", 0) / SECOND or latest
