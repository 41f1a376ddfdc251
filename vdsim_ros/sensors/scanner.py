"""The scans of a planar lidar on a road, which are level in the map, and the errors of every lidar.

Noise is a hash of the seed, the tick and the beam, so a scan has no state, and costs no Python.
"""

import functools
import math
from statistics import NormalDist
from typing import Annotated, Any, Protocol

import numpy as np

from vdsim_ros.core.geometry import clamp, wrap
from vdsim_ros.kernel.jit import jittable
from vdsim_ros.kernel.records import Record
from vdsim_ros.world.collision.rays import (
    LANES,
    RayBundle,
    cast_at_box,
    cast_at_circle,
    cast_at_walls,
)
from vdsim_ros.world.collision.shapes import Circle, RigidBox, out_of_box, reach_of
from vdsim_ros.world.collision.walls import WallGrid

_WORD = 2**32 - 1
_BIN_BITS = 22  # of a word; the other 10 pick one of the normal distribution's bins
_BINS = 1024


class Optics(Record):
    """One lidar's settings, and where its `row` of ranges and its `fan` begin, counted in bundles."""

    beams: int
    rings: int  # 0 for a planar lidar
    in_space: int  # whether `space_scanner` takes its scans
    x: float
    y: float
    z: float
    lowest: float  # the first ring's angle, upward
    ring_step: float
    first_angle: float  # from the vehicle's heading
    increment: float
    time_increment: float
    range_min: float
    range_max: float
    miss: float
    noise_std: float
    drop_below: int  # a word under this is a dropout
    per_tick: float  # scans
    bias: float
    row: int
    fan: int
    seed: int  # below 2**63
    taken: int  # the tick of the scan in its row


class BeamFan(Record):
    """The directions of one bundle's beams, on the vehicle."""

    ahead: Annotated[list[float], LANES]
    left: Annotated[list[float], LANES]


class BeamErrors(Record):
    """Work space for one bundle's errors."""

    word: Annotated[list[int], LANES]
    lost: Annotated[list[int], LANES]
    noise: Annotated[list[float], LANES]


class Hits(Protocol):
    distance: list[float]


def optics_of(params: Any, per_tick: float, row: int, fan: int) -> Optics:
    lowest, *higher = params.elevations().tolist()
    same = (
        "beams",
        "x",
        "y",
        "increment",
        "time_increment",
        "range_min",
        "range_max",
        "noise_std",
        "bias",
    )
    return Optics(
        rings=params.rings or 0,
        lowest=lowest,
        ring_step=higher[0] - lowest if higher else 0.0,
        first_angle=params.yaw - params.fov / 2,
        miss=math.inf if params.miss_range is None else params.miss_range,
        drop_below=round(params.drop_rate * (_WORD + 1)),
        per_tick=per_tick,
        row=row,
        fan=fan,
        **{name: getattr(params, name) for name in same},
    )


@functools.cache
def normal_quantiles(needed: bool) -> np.ndarray:
    """The edges of bins. The two outer ones are worked out when they occur."""
    inner = (NormalDist().inv_cdf(k / _BINS) for k in range(1, _BINS * needed))
    return np.array([0.0, *inner, 0.0])


@jittable
def is_due(per_tick: float, tick: int, to_come: int) -> bool:
    """A sample is left out if another replaces it in the ticks `to_come` before it can be read."""
    number = math.floor(tick * per_tick + 1e-9)
    is_new = tick == 0 or math.floor((tick - 1) * per_tick + 1e-9) < number
    return is_new and number == math.floor((tick + to_come) * per_tick + 1e-9)


@jittable
def scan(
    lidar: Optics,
    all_fans: list[BeamFan],
    edges: list[float],
    grid: WallGrid,
    squares: list[int],
    circles: list[Circle],
    boxes: list[RigidBox],
    all_bundles: list[RayBundle],
    live: list[int],
    errors: BeamErrors,
    ranges: list[float],
    vehicle: int,
    tick: int,
) -> None:
    """The ranges in metres, from where the box `vehicle` is now."""
    box, bundles = boxes[vehicle], all_bundles[: (lidar.beams + LANES - 1) // LANES]
    fans, lidar.taken = all_fans[lidar.fan : lidar.fan + len(bundles)], tick
    if lidar.time_increment:
        _aim_in_turn(lidar, box, fans, bundles)
    else:
        _aim_at_once(lidar, box, fans, bundles)
    cast_at_walls(grid, squares, bundles, live, lidar.range_max)
    for circle in circles:
        first, width = _angles_of(lidar, box, circle.x, circle.y, circle.radius)
        for turn in range(-1, 2 if width else -1):
            low, high = _within(lidar, len(bundles), first + turn * math.tau, width)
            for rays in bundles[low:high]:
                cast_at_circle(rays, circle)
    for number in range(len(boxes)):
        other = boxes[number]
        first, width = _angles_of(lidar, box, other.x, other.y, reach_of(other))
        for turn in range(-1, 2 if width and number != vehicle else -1):
            low, high = _within(lidar, len(bundles), first + turn * math.tau, width)
            for rays in bundles[low:high]:
                cast_at_box(rays, other)
    key = key_of(lidar, tick)
    for index in range(len(bundles)):
        draw_errors(lidar, edges, errors, key, index * LANES)
        read_out(lidar, errors, bundles[index], ranges[(lidar.row + index) * LANES :])


@jittable
def _aim_at_once(
    lidar: Optics, box: RigidBox, fans: list[BeamFan], bundles: list[RayBundle]
) -> None:
    (x, y), cos, sin = _mount(lidar, box), box.cos, box.sin
    for index in range(len(bundles)):
        fan, rays = fans[index], bundles[index]
        for lane in range(LANES):
            ahead, left = fan.ahead[lane], fan.left[lane]
            rays.x[lane], rays.y[lane] = x, y
            rays.dx[lane], rays.dy[lane] = ahead * cos - left * sin, ahead * sin + left * cos


@jittable
def _aim_in_turn(
    lidar: Optics, box: RigidBox, fans: list[BeamFan], bundles: list[RayBundle]
) -> None:
    """Each beam left from where the lidar was, had the vehicle kept its speed and its rate of turn."""
    (x, y), cos, sin, back = _mount(lidar, box), box.cos, box.sin, -lidar.time_increment
    turn_cos, turn_sin = math.cos(back * box.yaw_rate), math.sin(back * box.yaw_rate)
    step_x = back * (box.vx - box.yaw_rate * (y - box.y))
    step_y = back * (box.vy + box.yaw_rate * (x - box.x))
    for beam in range(lidar.beams - 1, -1, -1):
        fan, rays, lane = fans[beam // LANES], bundles[beam // LANES], beam % LANES
        ahead, left = fan.ahead[lane], fan.left[lane]
        rays.x[lane], rays.y[lane] = x, y
        rays.dx[lane], rays.dy[lane] = ahead * cos - left * sin, ahead * sin + left * cos
        x, y = x + step_x, y + step_y
        step_x, step_y = (
            step_x * turn_cos - step_y * turn_sin,
            step_x * turn_sin + step_y * turn_cos,
        )
        cos, sin = cos * turn_cos - sin * turn_sin, cos * turn_sin + sin * turn_cos


@jittable
def _mount(lidar: Optics, box: RigidBox) -> tuple[float, float]:
    return out_of_box(box, lidar.x - box.rear - box.offset, lidar.y)


@jittable
def _angles_of(
    lidar: Optics, box: RigidBox, x: float, y: float, radius: float
) -> tuple[float, float]:
    """The angles at which a disc may be met: the first, from the first beam, and their width."""
    (own_x, own_y), sweep = _mount(lidar, box), lidar.time_increment * lidar.beams
    arm = abs(lidar.x - box.rear) + abs(lidar.y)
    radius += sweep * (abs(box.vx) + abs(box.vy) + abs(box.yaw_rate) * arm)
    distance = math.sqrt((x - own_x) ** 2 + (y - own_y) ** 2)
    if not distance - radius <= lidar.range_max:
        return 0.0, 0.0
    half = math.asin(radius / distance) if radius < distance else math.pi
    half = min(half + sweep * abs(box.yaw_rate), math.pi) + 1e-9
    bearing = math.atan2(y - own_y, x - own_x) - box.yaw - lidar.first_angle
    return math.pi + wrap(bearing - math.pi) - half, 2 * half


@jittable
def _within(lidar: Optics, bundles: int, first: float, width: float) -> tuple[int, int]:
    """The range of the bundles that have a beam within these angles."""
    span, count = LANES * lidar.increment, 1.0 * bundles
    start, stop = clamp(first / span, 0.0, count), clamp((first + width) / span + 1, 0.0, count)
    return int(start), int(stop)


@jittable
def key_of(lidar: Optics, tick: int) -> int:
    """What chooses the errors of one scan."""
    return _mix(_mix((lidar.seed ^ tick) & _WORD) ^ (lidar.seed >> 32))


@jittable
def draw_errors(
    lidar: Optics, edges: list[float], errors: BeamErrors, key: int, first: int
) -> None:
    stride, drop_below = _mix(key) >> 1 | 1, lidar.drop_below
    for lane in range(LANES):
        word = errors.word[lane] = _mix((key + (first + lane) * stride) & _WORD)
        errors.lost[lane] = _mix(word) < drop_below
    for lane in range(LANES if lidar.noise_std else 0):
        errors.noise[lane] = _normal(edges, errors.word[lane])


@jittable
def read_out(lidar: Optics, errors: BeamErrors, rays: Hits, ranges: list[float]) -> None:
    """Too near reads -inf, as REP 117 asks. Noise never takes a return out of the valid ranges."""
    low, high, miss, noise_std = lidar.range_min, lidar.range_max, lidar.miss, lidar.noise_std
    bias = lidar.bias
    for lane in range(LANES):
        distance = rays.distance[lane]
        reading = clamp(distance + bias + noise_std * errors.noise[lane], low, high)
        reading = -math.inf if distance < low else reading
        ranges[lane] = miss if (errors.lost[lane] > 0) | (distance > high) else reading


@jittable
def _mix(word: int) -> int:
    """A 32-bit hash with Wellons's constants, whose products fit a signed 64-bit integer."""
    word = (word ^ word >> 16) * 0x21F0AAAD & _WORD
    word = (word ^ word >> 15) * 0x735A2D97 & _WORD
    return word ^ word >> 15


@jittable
def _normal(edges: list[float], word: int) -> float:
    """The normal quantile of a word. The tails are Abramowitz and Stegun's 26.2.22."""
    place = word >> _BIN_BITS
    if 0 < place < _BINS - 1:
        share = (word & (1 << _BIN_BITS) - 1) / (1 << _BIN_BITS)
        return edges[place] + share * (edges[place + 1] - edges[place])
    root = math.sqrt(-2 * math.log((min(word, _WORD - word) + 0.5) / (_WORD + 1)))
    tail = root - (2.30753 + 0.27061 * root) / (1 + root * (0.99229 + 0.04481 * root))
    return tail if place else -tail
