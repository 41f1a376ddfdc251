"""The `fire_control` part: the Lacrimosa ballistics computer, working from topics alone.

It aims the turret at a simulated target, and permits simulated shots only while nothing refuses.
Out of reach it follows the target, and while locked it rests at the lock position.
"""

import math
from typing import Any, NamedTuple

from vdsim_ros.core import topics
from vdsim_ros.core.geometry import Quat, Vec3, add, compose, from_euler, inverse, rotate, wrap
from vdsim_ros.core.part import Outbox, Part
from vdsim_ros.core.values import (
    OK,
    SECOND,
    UNKNOWN_VARIANCE,
    WARN,
    YAW,
    Flag,
    Joints,
    Odometry,
    Status,
    X,
    nanoseconds,
)
from vdsim_ros.turret import mount
from vdsim_ros.turret import topics as turret_topics
from vdsim_ros.turret.ballistics import aim_at, angles_of, direction
from vdsim_ros.turret.guns import GUNS
from vdsim_ros.turret.settings import AXES, TurretParams

_MUZZLE_ROUNDS = 12
_MUZZLE_TOLERANCE = 1e-3  # m
_REPORTED = (*AXES, "time_of_flight", "range", "error")


class AimSolution(NamedTuple):
    """Angles from the hull. Out of reach, `time_of_flight` is None and they point at the target."""

    azimuth: float
    elevation: float
    time_of_flight: float | None
    range: float

    @property
    def angles(self) -> tuple[float, float]:
        return self.azimuth, self.elevation


class _Encoders(NamedTuple):
    stamp: int
    angles: tuple[float, ...]


def lay_turret(
    params: TurretParams,
    own: Odometry,
    target: Odometry,
    wind: Vec3,
    when: int,
    guess: tuple[float, float],
) -> AimSolution:
    """The aim for a shot that leaves at the stamp `when`. The muzzle moves with the aim."""
    base, hull, own_velocity = _extrapolate(own, when)
    place, _, velocity = _extrapolate(target, when)
    muzzle = mount.muzzle_place(params, base, hull, *guess)
    for _ in range(_MUZZLE_ROUNDS):
        sight = add(place, muzzle, -1.0)
        aim = aim_at(GUNS[params.gun], sight, velocity, own_velocity, wind)
        line = direction(aim.azimuth, aim.elevation) if aim else sight
        angles = angles_of(rotate(inverse(hull), line))
        assumed, muzzle = muzzle, mount.muzzle_place(params, base, hull, *angles)
        if math.dist(assumed, muzzle) < _MUZZLE_TOLERANCE:
            return AimSolution(*angles, aim.time_of_flight if aim else None, math.hypot(*sight))
    centre = add(
        base, rotate(hull, params.mount.vector())
    )  # the target is within the barrel's sweep
    sight = add(place, centre, -1.0)
    return AimSolution(*angles_of(rotate(inverse(hull), sight)), None, math.hypot(*sight))


def _extrapolate(odom: Odometry, when: int) -> tuple[Vec3, Quat, Vec3]:
    """Position, attitude and map velocity at another moment."""
    dt, velocity = (when - odom.stamp) / SECOND, rotate(odom.orientation, odom.linear)
    wx, wy, wz = odom.angular
    attitude = compose(odom.orientation, from_euler(wx * dt, wy * dt, wz * dt))
    return add(odom.position, velocity, dt), attitude, velocity


def _is_finite(value: Any) -> bool:
    if isinstance(value, Odometry):
        unit = abs(math.hypot(*value.orientation) - 1) < 1e-3
        known = max(value.pose_variance[X], value.pose_variance[YAW], *value.twist_variance)
        motion = (value.stamp, value.position, value.orientation, value.linear, value.angular)
        return unit and known < UNKNOWN_VARIANCE and _is_finite(motion)
    _stamp, *parts = value
    return all(abs(number) < 1e12 for part in parts for number in part)


class FireControl(Part):
    def __init__(self, vehicle: str, params: TurretParams, control_dt: float) -> None:
        self.name, self._params = f"{vehicle}/fire_control", params
        self._lead = nanoseconds(control_dt + params.latency_s)
        angles = topics.joints(vehicle, "joint_states")
        sources = {
            "odometry": topics.odom(vehicle),
            "target": turret_topics.target(str(params.target)),
            "wind": turret_topics.wind(vehicle),
            "turret angle": angles
            if params.angle_source == "encoders"
            else turret_topics.barrel(vehicle),
            "trigger": turret_topics.switch(vehicle, "trigger"),
            "unlock": turret_topics.switch(vehicle, "unlock"),
        }
        self._role = {topic.name: role for role, topic in sources.items()}
        self._chosen = turret_topics.chosen_target(vehicle)
        self._role[self._chosen.name] = "target"
        self.inputs = [*sources.values(), self._chosen]
        self.clocks = [sources["odometry"], sources["target"]]
        self.outputs = [
            topics.joints(vehicle, "cmd/turret"),
            topics.joints(vehicle, "fire_control/aim"),
            turret_topics.switch(vehicle, "permit"),
        ]
        self._switches = {"trigger": params.trigger, "unlock": params.unlock}
        self.restart()

    def restart(self) -> None:
        self._latest: dict[str, Any] = {}
        self._invalid: set[str] = set()
        self._azimuth, self._chosen_at = 0.0, -1
        self._refusals = ["no input yet"]

    def receive(self, topic: str, value: Any) -> None:
        role = self._role[topic]
        if role in self._switches:
            self._switches[role] = value.data
            return
        if topic == self._chosen.name:
            self._chosen_at = value.stamp
        elif role == "target" and value.stamp <= self._chosen_at:
            return
        if isinstance(value, Joints):
            angles = value.positions()
            if not all(axis in angles for axis in AXES):
                return
            value = _Encoders(value.stamp, tuple(angles[axis] for axis in AXES))
        if _is_finite(value):
            self._latest[role] = value
            self._invalid.discard(role)
        else:
            self._invalid.add(role)

    def step(self, now: int) -> Outbox:
        params, (command, report, permit) = self._params, self.outputs
        self._refusals = self._input_faults(now)
        outbox: Outbox = []
        goal = None
        if not self._refusals:
            goal, figures = self._aim(now)
            outbox.append((report.name, Joints(now, _REPORTED, figures)))
        if not self._switches["unlock"]:
            self._refusals.append("locked")
            goal = (params.lock_azimuth, params.lock_elevation)
        if not self._switches["trigger"]:
            self._refusals.append("no trigger")
        if goal:
            angles = mount.fit_to(params.travel, *goal, self._azimuth)
            outbox.append((command.name, Joints(now, AXES, angles)))
        return [*outbox, (permit.name, Flag(not self._refusals))]

    def status(self) -> list[Status]:
        if self._refusals:
            return [Status(self.name, WARN, f"no permit: {'; '.join(self._refusals)}")]
        return [Status(self.name, OK, "permit")]

    def _input_faults(self, now: int) -> list[str]:
        faults = []
        for role in ("odometry", "target", "wind", "turret angle"):
            if role in self._invalid:
                faults.append(f"{role} is not valid")
            elif role not in self._latest:
                faults.append(f"no {role} yet")
            elif abs(now - self._latest[role].stamp) > self._params.stale_s * SECOND:
                faults.append(f"{role} is stale")
        return faults

    def _aim(self, now: int) -> tuple[tuple[float, float], tuple[float, ...]]:
        """The angles to command and the figures to report. Adds what refuses the shot."""
        params, own, target = self._params, self._latest["odometry"], self._latest["target"]
        wind = rotate(own.orientation, add(self._latest["wind"].vector, own.linear))
        if params.angle_source == "encoders":
            present = self._latest["turret angle"].angles
            self._azimuth, _ = present
        else:
            present = mount.angles_between(
                own.orientation, self._latest["turret angle"].orientation
            )
            azimuth, _ = present
            self._azimuth += wrap(azimuth - self._azimuth)
        due = lay_turret(params, own, target, wind, now, present)
        ahead = lay_turret(params, own, target, wind, now + self._lead, due.angles)
        error = 2 * math.asin(min(math.dist(direction(*present), direction(*due.angles)) / 2, 1.0))
        if ahead.time_of_flight is None or due.time_of_flight is None:
            self._refusals.append("out of reach")
        if not mount.is_inside(params.travel, *ahead.angles):
            self._refusals.append("beyond the turret's travel")
        if not (
            mount.is_inside(params.window, *ahead.angles)
            and mount.is_inside(params.window, *present)
        ):
            self._refusals.append("outside the window")
        if error > params.aim_tolerance:
            self._refusals.append("off the aim")
        return ahead.angles, (*ahead.angles, ahead.time_of_flight or 0.0, ahead.range, error)
