"""The path driver's law: pure pursuit, at the speeds of a plan, from stop to stop.

Plain pure pursuit oscillates once steering lags. This steers from where the car will be when the
steering has answered, from a filtered pose, and adds the angle that understeer needs. Like a
person's hands and feet, its outputs move with a short lag, which the prediction allows for.
"""

import math

from vdsim_ros.control.estimate import Estimate, Reading, predict, share_of, update_to_steer_by
from vdsim_ros.control.place import (
    Place,
    Span,
    ahead_on_leg,
    arc_to,
    enter_leg,
    follow_path,
    remaining,
)
from vdsim_ros.control.turning import Turning, lateral_for
from vdsim_ros.core.geometry import clamp
from vdsim_ros.kernel.jit import jittable
from vdsim_ros.kernel.records import Record
from vdsim_ros.world.track.line import SAME_PLACE, Segment

_SPEED_GAIN = 1.2  # 1/s
_PEDAL_LAG_S = 0.35
_HANDS, _FEET = 0.5, 1.5  # their lags, as multiples of `prediction_s`
_EXACT = 1e-8  # a variance below which the pose has no noise, and the hands need no lag
_NUDGE = 0.25  # m/s² for each metre to the next stop, so that lagging pedals can still meet it
_STANDING = 0.3  # m/s; below it, a commanded speed of 0 applies the brakes
_PAUSE_S = 1.0  # at each stop, from then
_PEDAL_STOP_S = 1.0  # the longest stop that is made with a fixed brake pedal


class Guidance(Record):
    """`speed` and `heading` are references for another controller; `steer` and `accel` are ours.

    `steer` is the value of the vehicle's `lateral_name`.
    `accel` counts along `direction`, which is -1 in reverse. While `stopping`, press the `brake`
    pedal, or ask for speed 0 if that is 0.
    """

    steer: float
    accel: float
    speed: float
    heading: float
    direction: int
    stopping: int
    brake: float


class Habits(Record):
    """What stays the same through a drive. Most are the vehicle's `handling`."""

    lateral_accel: float
    accel: float
    decel: float
    lookahead_min: float
    lookahead_s: float
    prediction_s: float
    nearest: float  # the least look-ahead on this path
    wheelbase: float
    stopping_pedal: float
    laps: float
    overrun: float  # the least distance past the last lap, whose start a noisy reading gave
    dead_end: float  # the distance from which no driver can go on
    plan_step: float  # between two of the plan's speeds


class Driver(Record):
    habits: Habits
    turning: Turning
    reading: Reading
    pose: Estimate
    place: Place
    guidance: Guidance
    pause: float  # the distance of the next one
    stopping_s: float
    stood_s: float


@jittable
def guide(
    drivers: list[Driver],
    segments: list[Segment],
    legs: list[Span],
    speeds: list[float],
    pauses: list[float],
) -> None:
    """Turn the one driver's `reading` into its `guidance`. `pauses` are the path's stops and cusps."""
    driver = drivers[0]
    habits, pose, place, out = driver.habits, driver.pose, driver.place, driver.guidance
    is_first = not pose.places
    dt = update_to_steer_by(pose, driver.reading)
    follow_path(place, segments, legs, pose.x, pose.y)
    if is_first:
        driver.pause = _pause_after(place, pauses, place.distance)
    out.direction = place.direction
    speed = max(place.direction * pose.speed, 0.0)
    lookahead = max(habits.nearest, habits.lookahead_s * speed, 1.5 * place.error)
    is_noisy = max(driver.reading.place_variance, driver.reading.yaw_variance) > _EXACT
    hands = _HANDS if is_noisy else 0.0
    curvature = _aim(driver, segments, speed, lookahead, (1 + hands) * habits.prediction_s)
    steer = lateral_for(driver.turning, curvature, speed, place.direction)
    out.steer += share_of(dt, hands * habits.prediction_s) * (steer - out.steer)

    room = _to_next_stop(driver, legs, pauses, dt, speed, lookahead)
    wanted, accel = _pace(driver, speeds, speed, curvature, room)
    accel = 0.0 if out.stopping else clamp(accel, -2 * habits.decel, habits.accel)
    out.accel += share_of(dt, _FEET * habits.prediction_s) * (accel - out.accel)
    out.speed = 0.0 if out.stopping else wanted
    driver.stopping_s = driver.stopping_s + dt if out.stopping else 0.0
    out.brake = _final_brake(driver, speed)


@jittable
def _final_brake(driver: Driver, speed: float) -> float:
    """The pedal for the last of a stop, where the speed loop would creep past the place.

    A stop that drags on, as it does downhill, goes back to the speed loop.
    """
    fastest = driver.habits.decel * (_PEDAL_STOP_S - driver.stopping_s / 2)
    by_pedal = driver.guidance.stopping and _STANDING < speed < fastest
    return driver.habits.stopping_pedal if by_pedal else 0.0


@jittable
def _aim(
    driver: Driver, segments: list[Segment], speed: float, lookahead: float, lag: float
) -> float:
    """Sets the heading. Returns the curvature to drive, as seen in the direction of travel."""
    pose, place = driver.pose, driver.place
    x, y, yaw = predict(pose, lag)
    goal = ahead_on_leg(place, segments, place.distance + speed * lag + lookahead, lookahead)
    if place.direction > 0:
        course = yaw + math.atan2(pose.slip, max(speed, driver.habits.wheelbase))
    else:
        course = yaw + math.pi
    goal_x, goal_y = goal
    driver.guidance.heading = math.atan2(goal_y - pose.y, goal_x - pose.x)
    return arc_to(goal, x, y, course)


@jittable
def _to_next_stop(
    driver: Driver, legs: list[Span], pauses: list[float], dt: float, speed: float, lookahead: float
) -> float:
    """Keep track of stopping and going on. Returns the distance in which to brake to rest."""
    habits, place, out = driver.habits, driver.place, driver.guidance
    # A lap ends on the move, a little past the line, so that the monitor sees it completed.
    to_end = remaining(place, habits.laps) + (
        max(lookahead, habits.overrun) if place.closed else 0.0
    )
    to_pause = driver.pause - place.distance
    if min(to_end, to_pause) < 0.02 * habits.wheelbase + _PEDAL_LAG_S * speed:
        out.stopping = 1
    if out.stopping and to_pause < to_end and driver.pause < habits.dead_end:
        driver.stood_s = driver.stood_s + dt if speed < _STANDING or driver.stood_s else 0.0
        if driver.stood_s > _PAUSE_S:
            enter_leg(place, legs, driver.pause)
            driver.pause = _pause_after(place, pauses, driver.pause)
            out.stopping, driver.stood_s = 0, 0.0
    return to_pause if place.closed else min(to_end, to_pause)


@jittable
def _pause_after(place: Place, pauses: list[float], distance: float) -> float:
    lap = math.floor((distance + SAME_PLACE) / place.length) if place.closed else 0
    within = distance + SAME_PLACE - lap * place.length if place.closed else distance
    for index in range(len(pauses)):
        if pauses[index] > within:
            return lap * place.length + pauses[index]
    return (lap + 1) * place.length + pauses[0] if place.closed and len(pauses) else math.inf


@jittable
def _pace(
    driver: Driver, speeds: list[float], speed: float, curvature: float, room: float
) -> tuple[float, float]:
    """The speed to aim for, and the acceleration that leads there."""
    habits = driver.habits
    early = _FEET * habits.prediction_s * speed  # the plan's slope is read as far ahead as feet lag
    wanted, soon = _allowed(driver, speeds, room, 0.0), _allowed(driver, speeds, room, early)
    later = _allowed(driver, speeds, room, early + _PEDAL_LAG_S * speed)
    if abs(curvature) > 1e-6 and driver.place.error > habits.lookahead_min / 2:  # finding the path
        turn = min(abs(curvature), driver.turning.max_curvature)
        wanted = soon = later = min(wanted, math.sqrt(habits.lateral_accel / turn))
    accel = (later - soon) / _PEDAL_LAG_S + _SPEED_GAIN * (wanted - speed)
    return min(wanted, later), min(accel, _NUDGE * max(room, 1.0))


@jittable
def _allowed(driver: Driver, speeds: list[float], room: float, ahead: float) -> float:
    """The plan's speed a little `ahead`, or that from which it can still stop within `room`."""
    count, at = len(speeds) - 1, (driver.place.distance + ahead) / driver.habits.plan_step
    at = at % count if driver.place.closed else clamp(at, 0.0, float(count))
    index = int(at) if at < count else count - 1
    planned = speeds[index] + (at - index) * (speeds[index + 1] - speeds[index])
    return min(planned, math.sqrt(driver.habits.decel * max(room - ahead, 0.0)))
