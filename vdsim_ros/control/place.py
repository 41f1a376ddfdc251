"""A vehicle's place on a path with legs, as the compiled driver and a `Cursor` both keep it.

It searches only near its last place, so a path that crosses itself cannot mislead it. On a path with
cusps it keeps to one leg, until the vehicle goes back from near that leg's end.
"""

import math

from vdsim_ros.kernel.jit import jittable
from vdsim_ros.kernel.records import Record
from vdsim_ros.world.track.line import (
    SAME_PLACE,
    Segment,
    nearest_within,
    point_on,
    search_reach,
    segment_near,
)

_NEAR_CUSP = 3.0  # m, within which a vehicle that goes back is taken to be on the next leg


class Span(Record):
    """A leg: a stretch between two distances along a path. `direction` is 1, or -1 in reverse."""

    start: float
    end: float
    direction: int


class Place(Record):
    """Distances along a closed path keep rising from lap to lap, and so do those of its legs."""

    length: float
    closed: int
    has_cusps: int
    keeps_leg: int  # then it changes leg only by `enter_leg`
    x: float
    y: float
    start: float  # the distance from which its laps count
    distance: float
    error: float
    segment: int  # where the last search began
    leg_start: float
    leg_end: float
    direction: int
    furthest: float


@jittable
def follow_path(
    place: Place, segments: list[Segment], legs: list[Span], x: float, y: float
) -> None:
    reach = search_reach(math.hypot(x - place.x, y - place.y), place.error, place.length)
    start, end = place.distance - reach, place.distance + reach
    place.x, place.y = x, y
    if place.has_cusps:
        end = min(end, place.leg_end - SAME_PLACE)
        _project(place, segments, min(max(start, place.leg_start + SAME_PLACE), end), end)
        _leave_leg_at_its_end(place, segments, legs)
    else:
        _project(place, segments, start, end)


@jittable
def _project(place: Place, segments: list[Segment], start: float, end: float) -> None:
    """Find the nearest place on the segments from `start` to `end`."""
    length, closed = place.length, place.closed
    lap = math.floor(start / length) if closed else 0
    place.segment = first = segment_near(segments, start - lap * length, place.segment)
    along, offset = nearest_within(segments, length, closed, lap, first, end, place.x, place.y)
    place.distance, place.error = along, abs(offset)


@jittable
def _leave_leg_at_its_end(place: Place, segments: list[Segment], legs: list[Span]) -> None:
    place.furthest = max(place.furthest, place.distance)
    short = place.leg_end - place.furthest
    near = min(_NEAR_CUSP, (place.leg_end - place.leg_start) / 2)
    if (short < near and not place.keeps_leg) or short < 2 * SAME_PLACE:
        start, end, direction = _leg_at(place, legs, place.leg_end)
        if direction == place.direction:  # the start of another lap
            leaves = short < 2 * SAME_PLACE and start != place.leg_start
        else:
            went_back = place.furthest - place.distance
            leaves = not place.keeps_leg and went_back > min(near, end - place.leg_end) / 30
        if leaves:
            enter_leg(place, legs, place.leg_end)
            _project(place, segments, place.distance, place.distance + near)


@jittable
def _leg_at(place: Place, legs: list[Span], distance: float) -> tuple[float, float, int]:
    """The leg that goes on from `distance`, with its ends counted in the same lap."""
    base = math.floor(distance / place.length + 1e-12) * place.length if place.closed else 0.0
    index = 0
    while index + 1 < len(legs) and legs[index + 1].start <= distance - base + SAME_PLACE:
        index += 1
    return base + legs[index].start, base + legs[index].end, legs[index].direction


@jittable
def enter_leg(place: Place, legs: list[Span], distance: float) -> None:
    """Go on to the leg that begins at `distance`, if that is another."""
    start, end, direction = _leg_at(place, legs, distance)
    if place.has_cusps and start > place.leg_start + SAME_PLACE:
        place.leg_start, place.leg_end, place.direction = start, end, direction
        place.distance = start + SAME_PLACE


@jittable
def remaining(place: Place, laps: float) -> float:
    """The distance to the end of an open path, or of `laps` laps from where it started."""
    if place.closed:
        return place.start + laps * place.length - place.distance
    return place.length - place.distance


@jittable
def ahead_on_leg(
    place: Place, segments: list[Segment], distance: float, span: float
) -> tuple[float, float]:
    """x and y at `distance`. Past the end of a manoeuvre's leg, its last `span` bends on."""
    if distance <= place.leg_end or not place.has_cusps:
        return _point_at(place, segments, distance)
    half, end = min(span, place.leg_end - place.leg_start) / 2, place.leg_end - SAME_PLACE
    first_x, first_y = _point_at(place, segments, end - 1.999 * half)
    middle_x, middle_y = _point_at(place, segments, end - half)
    last_x, last_y = _point_at(place, segments, end)
    east, north = last_x - middle_x, last_y - middle_y
    east_before, north_before = middle_x - first_x, middle_y - first_y
    turn = math.atan2(
        north * east_before - east * north_before, east * east_before + north * north_before
    )
    beyond = distance - place.leg_end
    bearing = math.atan2(north, east) + turn / half * (half + beyond) / 2
    return last_x + beyond * math.cos(bearing), last_y + beyond * math.sin(bearing)


@jittable
def _point_at(place: Place, segments: list[Segment], distance: float) -> tuple[float, float]:
    within = distance % place.length if place.closed else distance
    return point_on(segments[segment_near(segments, within, place.segment)], within)


@jittable
def arc_to(goal: tuple[float, float], x: float, y: float, yaw: float) -> float:
    """The curvature of the arc from a pose to a point."""
    goal_x, goal_y = goal
    bearing = math.atan2(goal_y - y, goal_x - x) - yaw
    chord = max(math.hypot(goal_x - x, goal_y - y), SAME_PLACE)
    if math.cos(bearing) < 0:  # it lies behind: turn as hard as the car can
        return math.copysign(1e3, math.sin(bearing))
    return 2 * math.sin(bearing) / chord
