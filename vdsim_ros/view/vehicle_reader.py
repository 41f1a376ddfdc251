"""Which of a vehicle's topics a page reads, and what it draws from each."""

import functools
import itertools
import math
from collections import deque
from collections.abc import Callable
from typing import Any

from vdsim_ros.control.path import Cursor
from vdsim_ros.core import topics, values
from vdsim_ros.core.geometry import wrap
from vdsim_ros.core.topics import Topic
from vdsim_ros.core.values import Joints, Odometry, X, Y, Z
from vdsim_ros.plant.truth_feeds import acceleration_topic
from vdsim_ros.scenario.setup import Setup, Vehicle
from vdsim_ros.view.canvas import Canvas, Chart, DrawnSensor, thin_cloud
from vdsim_ros.view.lags import LagMeter
from vdsim_ros.view.scenery import reference_path

Reader = Callable[[float, Any], None]
"""Takes a time in seconds and a value."""

_RANKS = itertools.count(1_000_000)  # after the checks' charts, and then in the order of this file
_TICKS_KEPT = 200
_CRAWL = 0.5  # m/s, under which a curvature means little
_USUAL_DETECTIONS = 50


def _chart(section: str, title: str, unit: str, style: str = "line") -> Chart:
    return Chart(section, title, unit, style, next(_RANKS))


_COMMANDS, _SENSORS, _WHEELS = "Commanded against realised", "Sensors against truth", "Wheels"
PATH_ERROR = _chart("Path", "Distance from the path", "m")
SLOT_ERROR = _chart("Formation", "Distance from the slot", "m")
_MISS = _chart("Shots", "Miss distance", "m", "dots")
_FOLLOWED = {
    "steer": _chart(_COMMANDS, "Steering", "rad"),
    "speed": _chart(_COMMANDS, "Speed", "m/s"),
    "throttle": _chart(_COMMANDS, "Throttle", ""),
    "brake": _chart(_COMMANDS, "Brake", ""),
    "accel": _chart(_COMMANDS, "Acceleration", "m/s²"),
    "yaw_rate": _chart(_COMMANDS, "Yaw rate", "rad/s"),
    "curvature": _chart(_COMMANDS, "Curvature", "1/m"),
    "azimuth": _chart(_COMMANDS, "Azimuth", "rad"),
    "elevation": _chart(_COMMANDS, "Elevation", "rad"),
}
_SPEED, _YAW_RATE = _chart(_SENSORS, "Speed", "m/s"), _chart(_SENSORS, "Yaw rate", "rad/s")
_LATERAL = _chart(_SENSORS, "Lateral acceleration", "m/s²")
_STEER = _chart(_SENSORS, "Steering", "rad")
_POSITION = _chart(_SENSORS, "Position error", "m")
_HEADING = _chart(_SENSORS, "Heading error", "rad")
_OF_WHEELS = {
    "kappa": _chart(_WHEELS, "Slip ratio", ""),
    "alpha": _chart(_WHEELS, "Slip angle", "rad"),
    "drive_torque": _chart(_WHEELS, "Drive torque", "N m"),
    "brake_torque": _chart(_WHEELS, "Brake torque", "N m"),
    "fz": _chart(_WHEELS, "Load", "N"),
}
_FRICTION = _chart(_WHEELS, "Friction under the wheel", "")
_CHARGE, _POWER = _chart("Battery", "Charge", "%"), _chart("Battery", "Power drawn", "kW")
_VOLTAGE, _CURRENT = _chart("Battery", "Voltage", "V"), _chart("Battery", "Current drawn", "A")
_ROUND_TRIP, _LOSS = _chart("Link", "Round trip", "ms"), _chart("Link", "Frames lost", "%")


class VehicleReader:
    """`shots` and `hits` count them all, though a page may draw fewer. `link` is its latest health."""

    def __init__(self, canvas: Canvas, setup: Setup, vehicle: Vehicle) -> None:
        self._canvas, self._vehicle, self.name = canvas, vehicle, vehicle.name
        self._plot = functools.partial(canvas.plot, self.name)
        self._dt, self._path = setup.scenario.control_dt, reference_path(setup, vehicle)
        terrain = setup.scene.terrain
        varied = setup.scenario.world.patches or (terrain and terrain.friction is not None)
        self._of_wheels = _OF_WHEELS | ({"mu": _FRICTION} if varied else {})
        self.recent: deque[Odometry] = deque(maxlen=_TICKS_KEPT)
        self.commanded: dict[str, float] = {}
        self.commanded_at = -math.inf
        self.link: dict[str, float] = {}
        self.lags: dict[str, LagMeter] = {}
        self._demanded = Joints(-1, ())
        self.shots = self.hits = 0
        self._on_track = bool(vehicle.course and setup.scene.track)
        self._penalised: dict[str, float] = {}
        self.restart()

    def restart(self) -> None:
        """The vehicle has been put somewhere else."""
        self._cursor = Cursor(self._path) if self._path else None

    def split_lags(self) -> None:
        """Its actuators have been changed, so their lags may differ from now on."""
        for meter in self.lags.values():
            meter.split()

    def outline(self) -> dict[Topic, Reader]:
        """What the map and the tables need."""
        found: dict[Topic, Reader] = {topics.truth(self.name): self._truth}
        if self._vehicle.course:
            found[topics.laps(self.name)] = self._lap
        if self._on_track:
            found[topics.penalties(self.name)] = self._penalties
        if self._vehicle.entry.hardware:
            found[topics.joints(self.name, "hardware/link")] = self._link
        if self._vehicle.entry.extra_channels():
            found[topics.joints(self.name, "shots")] = self._shot
        return found

    def sensors(self) -> dict[Topic, Reader]:
        """Its named sensors."""
        found: dict[Topic, Reader] = {}
        for name, mount in self._vehicle.entry.named_sensors().items():
            topic, beams = (
                Topic(f"{self.name}/{name}", mount.kind),
                getattr(mount, "beams", _USUAL_DETECTIONS),
            )
            if mount.kind in (values.Scan, values.Cloud, values.Detections):
                sensor = DrawnSensor(self.name, name, mount.x, mount.y, mount.yaw, beams)
                found[topic] = functools.partial(self._see, sensor)
            elif mount.kind is Joints:
                found[topic] = functools.partial(self._named, _STEER._replace(title=name, unit=""))
        return found

    def details(self) -> dict[Topic, Reader]:
        """What only its own charts need."""
        name = self.name
        return {
            acceleration_topic(name): self._acceleration,
            topics.odom(name): self._estimate,
            Topic(f"{name}/imu", values.Imu): self._imu,
            Topic(f"{name}/gnss/vel", values.Velocity): self._gnss,
            topics.joints(name, "cmd/applied"): self._applied,
            topics.joints(name, "truth/demand"): self._demand,
            topics.joints(name, "truth/actuators"): self._realised,
            topics.joints(name, "truth/wheels"): self._wheels,
            topics.joints(name, "hardware/setpoint"): self._setpoint,
            topics.joints(name, "joint_states"): self._encoders,
            topics.battery(name): self._battery,
        }

    def truth_at(self, stamp: int) -> Odometry | None:
        found = next((truth for truth in reversed(self.recent) if truth.stamp <= stamp), None)
        return found if found and found.stamp == stamp else None

    def _see(self, sensor: DrawnSensor, time: float, reading: Any) -> None:
        is_cloud = isinstance(reading, values.Cloud)
        self._canvas.see(sensor, time, thin_cloud(reading) if is_cloud else reading)

    def _truth(self, time: float, truth: Odometry) -> None:
        self.recent.append(truth)
        speed, turn, (x, y) = truth.speed, truth.yaw_rate, truth.xy
        self._canvas.place("vehicle", self.name, time, x, y, truth.yaw, speed)
        self._plot(_FOLLOWED["speed"], "realised", time, speed)
        self._plot(_SPEED, "true", time, math.hypot(truth.linear[X], truth.linear[Y]))
        self._plot(_YAW_RATE, "true", time, turn)
        if "yaw_rate" in self.commanded:
            self._plot(_FOLLOWED["yaw_rate"], "realised", time, turn)
        if "curvature" in self.commanded and abs(speed) > _CRAWL:
            self._plot(_FOLLOWED["curvature"], "realised", time, turn / speed)
        if self._cursor and math.isfinite(x + y):
            self._cursor.follow(x, y, truth.orientation)
            self._canvas.plot("", PATH_ERROR, self.name, time, self._cursor.error)

    def _acceleration(self, time: float, true: values.Vector) -> None:
        self._plot(_LATERAL, "true", time, true.vector[Y])
        if "accel" in self.commanded:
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

    def _named(self, chart: Chart, time: float, joints: Joints) -> None:
        for label, value in joints.positions().items():
            self._plot(chart, label, time, value)

    def _encoders(self, time: float, joints: Joints) -> None:
        self._plot(_STEER, "encoder", time, joints.positions().get("steer", math.nan))

    def _channels(self, joints: Joints) -> dict[str, float]:
        """Those that the vehicle has."""
        named = joints.positions()
        if self._vehicle.layout.by_sides:
            named.pop("steer", None)
        return named

    def _applied(self, time: float, applied: Joints) -> None:
        self.commanded, self.commanded_at = self._channels(applied), time
        self._follow("commanded", time, self.commanded)

    def _demand(self, time: float, demand: Joints) -> None:
        self._demanded = demand
        self._follow("demanded", time, self._channels(demand))

    def _setpoint(self, time: float, setpoint: Joints) -> None:
        self._follow("setpoint", time, self._channels(setpoint))

    def _realised(self, time: float, joints: Joints) -> None:
        realised = self._channels(joints)
        self._follow("realised", time, realised)
        self._plot(_STEER, "true", time, realised.get("steer", math.nan))
        if self._canvas.is_whole and self._demanded.stamp == joints.stamp:
            for channel, demand in self._demanded.positions().items():
                if math.isfinite(demand + (output := realised.get(channel, math.nan))):
                    if channel not in self.lags:
                        self.lags[channel] = LagMeter(self._dt)
                    self.lags[channel].add(demand, output)

    def _follow(self, label: str, time: float, named: dict[str, float]) -> None:
        for key, value in named.items():
            if key in _FOLLOWED:
                self._plot(_FOLLOWED[key], label, time, value)

    def _wheels(self, time: float, wheels: Joints) -> None:
        figures = wheels.positions()
        for corner in self._vehicle.layout.corners:
            label = corner.name.replace("_", " ")
            for field, chart in self._of_wheels.items():
                self._plot(chart, label, time, figures.get(f"{corner.name}_{field}", math.nan))

    def _battery(self, time: float, battery: values.Battery) -> None:
        self._plot(_CHARGE, "battery", time, 100 * battery.charge / (battery.capacity or math.nan))
        self._plot(_POWER, "battery", time, -battery.current * battery.voltage / 1e3)
        self._plot(_VOLTAGE, "battery", time, battery.voltage)
        self._plot(_CURRENT, "battery", time, -battery.current)

    def _link(self, time: float, link: Joints) -> None:
        before, self.link = self.link, link.positions()
        self._plot(_ROUND_TRIP, "median", time, 1e3 * self.link.get("round_trip_s", math.nan))
        self._plot(_LOSS, "recent", time, 100 * self.link.get("loss", math.nan))
        if (armed := bool(self.link.get("armed"))) != bool(before.get("armed")):
            self._canvas.note(time, f"{self.name}: the board is {'armed' if armed else 'disarmed'}")

    def _lap(self, time: float, lap: Joints) -> None:
        if math.isfinite(sum(lap.position)):
            self._canvas.add_lap(lap.positions() | {"vehicle": self.name, "ended": time})

    def _penalties(self, time: float, penalties: Joints) -> None:
        before, self._penalised = self._penalised, penalties.positions()
        for key, deed in (("cones_hit", "hits a cone"), ("off_track", "leaves the track")):
            if self._penalised.get(key, 0) > before.get(key, 0):
                self._canvas.note(time, f"{self.name} {deed}")

    def _shot(self, time: float, score: Joints) -> None:
        shot = score.positions()
        hit = bool(shot.get("hit"))
        self.shots, self.hits = self.shots + 1, self.hits + hit
        self._plot(_MISS, "hit" if hit else "miss", time, shot.get("miss", math.nan))
        x, y = shot.get("x", math.nan), shot.get("y", math.nan)
        self._canvas.place("shots", self.name, time, x, y, hit, 0.0)
