"""A steadier planar pose from noisy odometry, for drivers and planners.

It reckons from the measured velocities, and is drawn toward the measured position with a time
constant. A pose to steer by smooths its heading in the same way, so that neither lags, and takes what
they keep being drawn by for a bias of the gyro or of the velocity.
"""

import math

from vdsim_ros.core.geometry import clamp, wrap, yaw_of
from vdsim_ros.core.values import SECOND, UNKNOWN_VARIANCE, Odometry
from vdsim_ros.kernel.jit import jittable
from vdsim_ros.kernel.records import Record, view_of

_JUMP = 25.0  # m; no noise is this large, so the vehicle was moved
_HEADING_JUMP = 0.5  # rad, likewise
_SLIP_LAG = 0.1  # share of `tau_s`; more would take the damping out of a quick lane change
_LEARNING_S = 20.0  # time constant of the biases
_FASTEST_LEARNED = 2.0  # m/s; a faster correction is a jump in the position, and no bias


class Reading(Record):
    """What is used of an Odometry."""

    stamp: int
    x: float
    y: float
    yaw: float
    speed: float
    sideways: float
    yaw_rate: float
    place_variance: float
    yaw_variance: float


class Estimate(Record):
    """`places` and `headings` count the readings since the start, or since a jump."""

    tau_s: float
    stamp: int
    places: int
    headings: int
    x: float
    y: float
    yaw: float
    speed: float
    sideways: float
    yaw_rate: float
    slip: float  # the sideways speed, smoothed
    gyro_bias: float
    east_bias: float
    north_bias: float


def is_sound(odom: Odometry) -> bool:
    """Whether every number that a planner uses is finite."""
    _, position, orientation, linear, angular, _, _ = odom
    return math.isfinite(sum((*position, *orientation, *linear, *angular)))


def reading_of(odom: Odometry) -> tuple[float, ...]:
    """The fields of a `Reading`."""
    stamp, (x, y, _), turn, (speed, sideways, _), (_, _, yaw_rate), (place, *_, heading), _ = odom
    return stamp, x, y, yaw_of(turn), speed, sideways, yaw_rate, place, heading


class PoseFilter(Estimate):
    """An estimate that Python keeps. It has had no reading while `places` is 0."""

    def __init__(self, tau_s: float) -> None:
        vars(self).update(vars(Estimate(tau_s=tau_s)))

    def update(self, odom: Odometry, tau_s: float = math.inf) -> None:
        """A `tau_s` shortens the time constant for this reading."""
        reading = tuple.__new__(_READING, reading_of(odom))
        _correct(self, reading, _reckon(self, odom.stamp), min(self.tau_s, tau_s))


_READING = view_of(Reading)


@jittable
def predict(pose: Estimate, dt: float) -> tuple[float, float, float]:
    """x, y and yaw after `dt` at the present velocities."""
    heading = pose.yaw + 0.5 * dt * pose.yaw_rate
    cos, sin = math.cos(heading), math.sin(heading)
    return (
        pose.x + dt * (pose.speed * cos - pose.sideways * sin),
        pose.y + dt * (pose.speed * sin + pose.sideways * cos),
        wrap(pose.yaw + dt * pose.yaw_rate),
    )


@jittable
def update_to_steer_by(pose: Estimate, reading: Reading) -> float:
    """Returns the seconds since the reading before."""
    dt = _reckon(pose, reading.stamp)
    x, y, yaw = pose.x, pose.y, pose.yaw
    _correct(pose, reading, dt, pose.tau_s)
    if pose.tau_s:
        _steady(pose, dt, x, y, yaw)
    cos, sin = math.cos(pose.yaw), math.sin(pose.yaw)
    pose.speed -= pose.east_bias * cos + pose.north_bias * sin
    pose.sideways -= pose.north_bias * cos - pose.east_bias * sin
    pose.yaw_rate -= pose.gyro_bias
    pose.slip += share_of(dt, _SLIP_LAG * pose.tau_s) * (pose.sideways - pose.slip)
    return dt


@jittable
def _reckon(pose: Estimate, stamp: int) -> float:
    """Move on to `stamp` by dead reckoning. Returns the seconds that have passed."""
    dt = (stamp - pose.stamp) / SECOND if pose.places and stamp >= pose.stamp else 0.0
    pose.x, pose.y, pose.yaw = predict(pose, dt)
    pose.stamp = stamp
    return dt


@jittable
def _correct(pose: Estimate, reading: Reading, dt: float, tau_s: float) -> None:
    pose.speed, pose.sideways, pose.yaw_rate = reading.speed, reading.sideways, reading.yaw_rate
    if reading.yaw_variance < UNKNOWN_VARIANCE or not pose.places:
        pose.yaw = reading.yaw
    if reading.place_variance < UNKNOWN_VARIANCE or not pose.places:
        east, north = reading.x - pose.x, reading.y - pose.y
        pose.places = 1 if math.hypot(east, north) > _JUMP else pose.places + 1
        pull = max(share_of(dt, tau_s), 1 / pose.places)
        pose.x += pull * east
        pose.y += pull * north


@jittable
def _steady(pose: Estimate, dt: float, x: float, y: float, yaw: float) -> None:
    """`x`, `y` and `yaw` are the pose by dead reckoning alone."""
    turned = wrap(pose.yaw - yaw)
    pose.headings = 1 if abs(turned) > _HEADING_JUMP else pose.headings + 1
    pull = max(share_of(dt, pose.tau_s), 1 / pose.headings)
    pose.yaw = wrap(yaw + pull * turned)
    if pose.headings * dt > 2 * pose.tau_s:
        pose.gyro_bias -= pull * turned / _LEARNING_S
    if pose.places * dt > 2 * pose.tau_s:
        most = _FASTEST_LEARNED * dt
        pose.east_bias -= clamp(pose.x - x, -most, most) / _LEARNING_S
        pose.north_bias -= clamp(pose.y - y, -most, most) / _LEARNING_S


@jittable
def share_of(dt: float, tau_s: float) -> float:
    """The share of a gap that a first-order lag closes in `dt`."""
    return dt / (tau_s + dt) if dt else 0.0
