"""Local avoidance: potential fields bend a vehicle's course, and a safe speed keeps its gaps."""

import cmath
import math
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from vdsim_ros.core.geometry import clamp
from vdsim_ros.formation.potential import Disc, repulsion
from vdsim_ros.formation.tracks import Body, Track

REACTION_S = 0.3
_MERGING_S = 1.3
_CROSSING = math.cos(0.35)  # headings further apart than this are on crossing courses


class Hindrance(NamedTuple):
    """The highest safe speed, and the vehicle that sets it, if one does."""

    speed: float
    vehicle: Track | None = None


def standstill_gap(body: Body) -> float:
    """Between the covering discs of two vehicles in a queue."""
    return 0.2 * body.length


def sidestep(me: Track, aim: complex, discs: Sequence[Disc]) -> complex:
    """How far the potential field moves the point that a vehicle steers at."""
    body = me.body
    reach = body.clearance - body.radius
    grown = [(centre, radius + body.radius) for centre, radius in discs]
    force = repulsion(aim, grown, reach) + repulsion(me.nose, grown, reach)
    push = 0.1 * reach**4 * (force / me.heading).imag
    return 1j * me.heading * clamp(push, -reach, reach)


def keep_apart(me: Track, aim: complex, vehicles: Iterable[Track]) -> complex:
    """The point to steer at, moved out of the lane of any vehicle that is alongside."""
    for other in vehicles:
        local = (me.point - other.point) / other.heading
        lengths, radii = me.body.length + other.body.length, me.body.radius + other.body.radius
        alongside = abs(local.real) < 0.7 * lengths and abs(local.imag) > 0.6 * radii
        if alongside and (other.heading / me.heading).real > 0.5:
            side = math.copysign(1.0, local.imag) * 1j * other.heading
            short = 1.35 * radii - ((aim - other.point) / side).real
            if short > 0 and abs(local.imag) < 2 * radii:
                aim += short * side
    return aim


def free_distance(
    me: Track, curvature: float, discs: Iterable[Disc], backward: bool = False
) -> float:
    """How far the vehicle can go on an arc before it touches one of the discs."""
    body, free = me.body, math.inf
    radius = 1 / math.copysign(max(abs(curvature), 1e-4), curvature)
    pivot = me.point + 1j * radius * me.heading
    sense = -1.0 if (radius < 0) != backward else 1.0
    arms = [me.tail - pivot, me.nose - pivot]
    for centre, size in discs:
        toward, touch = centre - pivot, size + 1.1 * body.radius
        span = abs(toward) or 1e-9
        for arm in arms:
            swing = abs(arm)
            if abs(span - swing) < touch:
                middle = sense * cmath.phase(toward / arm)
                if middle > 0:
                    cosine = (swing**2 + span**2 - touch**2) / (2 * swing * span)
                    angle = middle - math.acos(clamp(cosine, -1.0, 1.0))
                    free = min(free, max(angle, 0.0) * abs(radius))
    return free


def _merging_distance(me: Track, other: Track) -> float:
    """If the two are about to share a lane and the other is ahead, the gap that there will be."""
    between = (me.heading + other.heading) / abs(me.heading + other.heading)
    apart = (other.point - me.point) / between
    drift = ((other.speed * other.heading - me.speed * me.heading) / between).imag
    radii = me.body.radius + other.body.radius
    beside = abs(apart.imag) + _MERGING_S * min(math.copysign(1.0, apart.imag) * drift, 0.0)
    if apart.real < 0 or beside > 1.1 * radii:
        return math.inf
    return apart.real + other.body.tail_station - me.body.nose_station - radii


def hindrance(
    me: Track,
    curvature: float,
    obstacles: Sequence[Disc],
    vehicles: Iterable[Track],
    precedes: Callable[[Track], bool],
    pull_out: float,
) -> Hindrance:
    """Gipps's rule: go no faster than lets you stop short of where the thing ahead could stop.

    A vehicle on a crossing course also takes up the ground that it is about to cover, unless this
    one `precedes` it, and so does one that reverses. Behind a slow vehicle it leaves `pull_out`
    more, to steer round if need be.
    """
    body = me.body
    decel, gap = 1.4 * body.handling.decel, standstill_gap(body)
    room, blocker = math.inf, None
    if obstacles:
        room = free_distance(me, curvature, obstacles) - gap / 2
    for other in vehicles:
        discs, alike = other.discs, (other.heading / me.heading).real
        behind = ((other.point - me.point) / me.heading).real < 0
        farthest, _ = discs[-1]  # its nose, or the end of the ground that it may have covered
        if behind and alike > 0 and ((farthest - me.point) / me.heading).real < 0:
            continue
        if alike < _CROSSING and abs(other.speed) > 3 * other.standing and not precedes(other):
            nose, velocity = other.nose, other.speed * other.heading
            discs = [*discs, *((nose + 0.3 * i * velocity, other.body.radius) for i in range(1, 7))]
        if other.speed < -3 * other.standing:
            tail, velocity = other.tail, other.speed * other.heading
            discs = [*discs, *((tail + 0.5 * i * velocity, other.body.radius) for i in (1, 2, 3))]
        free = free_distance(me, curvature, discs)
        if alike > 0.3 and other.speed > 3 * other.standing:
            free = min(free, _merging_distance(me, other))
        free -= gap
        along = alike * other.speed
        if alike > _CROSSING or other.parked:
            free -= pull_out * clamp(1 - along / body.length, 0.0, 1.0)
        free += along * abs(along) / (2 * (max(decel, other.braking) if along > 0 else decel))
        if free < room:
            room, blocker = free, other
    lag = decel * REACTION_S
    return Hindrance(math.sqrt(lag**2 + 2 * decel * max(room, 0.0)) - lag, blocker)
