"""The scans of a planar lidar: its beams, what they meet, and their errors.

Noise is a hash of the seed, the tick and the beam, so a scan has no state, and costs no Python.
"""

import functools
import math
from statistics import NormalDist
from typing import TYPE_CHECKING, Annotated

import numpy as np

from vdsim_ros.core.compiler import can_compile, kernel_on
from vdsim_ros.core.geometry import clamp, wrap
from vdsim_ros.core.jit import stage
from vdsim_ros.core.records import Record
from vdsim_ros.core.store import Store
from vdsim_ros.world.rays import LANES, RayBundle, cast_at_box, cast_at_circle, cast_at_walls
from vdsim_ros.world.shapes import Circle, RigidBox, out_of_box, reach_of
from vdsim_ros.world.walls import WallGrid
from vdsim_ros.world.world import World

if TYPE_CHECKING:
    from vdsim_ros.sensors.lidar import LidarParams

_WORD = 2**32 - 1
_BIN_BITS = 22  # of a word; the other 10 pick one of the normal distribution's bins
_BINS = 1024


class Optics(Record):
    """A lidar's settings, and which of the world's shapes are in its vehicle's world."""

    beams: int
    x: float
    y: float
    first_angle: float  # from the vehicle's heading
    increment: float
    time_increment: float
    range_min: float
    range_max: float
    miss: float
    noise_std: float
    drop_below: int  # a word under this is a dropout
    shared: int
    circle_count: int
    circle_stride: int
    grid: WallGrid


class BeamFan(Record):
    """The beams of one bundle: their directions on the vehicle, and their errors in this scan."""

    ahead: Annotated[list[float], LANES]
    left: Annotated[list[float], LANES]
    word: Annotated[list[int], LANES]
    lost: Annotated[list[int], LANES]
    noise: Annotated[list[float], LANES]


class Scanner:
    """One for each kind of lidar in a world. It serves any number of vehicles, one at a time."""

    def __init__(self, world: World, params: "LidarParams") -> None:
        count, compiled = params.beams, can_compile()
        optics = Store(Optics, 1, compiled)
        optics.put(
            0,
            Optics(
                beams=count,
                grid=world.scene.walls.grid,
                x=params.x,
                y=params.y,
                first_angle=params.yaw - params.fov / 2,
                increment=params.increment,
                time_increment=params.time_increment,
                range_min=params.range_min,
                range_max=params.range_max,
                miss=math.inf if params.miss_range is None else params.miss_range,
                noise_std=params.noise_std,
                drop_below=round(params.drop_rate * (_WORD + 1)),
                shared=int(world.shared),
                circle_count=len(world.scene.circles),
                circle_stride=world.circle_stride,
            ),
        )
        bundles = math.ceil(count / LANES)
        fans = Store(BeamFan, bundles, compiled)
        angles = params.yaw + np.linspace(-params.fov / 2, params.fov / 2, count)
        for index, row in enumerate(np.pad(angles, (0, -count % LANES), "edge").reshape(-1, LANES)):
            fans.put(index, BeamFan(ahead=list(map(math.cos, row)), left=list(map(math.sin, row))))
        ranges = np.zeros(bundles * LANES, np.float32)
        shapes = (world.scene.walls.squares, world.circles.data, world.boxes.data)
        work = (Store(RayBundle, bundles, compiled).data, np.zeros(bundles, np.int64))
        self.buffers = (optics.data, fans.data, _bin_edges(), *shapes, *work)
        self._scan = kernel_on(scan, *self.buffers, ranges)
        self._ranges = ranges[:count]

    def scan(self, vehicle: int, seed: int, tick: int, bias: float = 0.0) -> np.ndarray:
        """The ranges in metres, from where the vehicle's box is now. `seed` is below 2**63."""
        self._scan(vehicle, seed, tick, bias)
        return self._ranges.copy()


@functools.cache
def _bin_edges() -> np.ndarray:
    """Quantiles of the normal distribution. The two outer bins are worked out when they occur."""
    return np.array([0.0, *(NormalDist().inv_cdf(k / _BINS) for k in range(1, _BINS)), 0.0])


@stage
def scan(
    lidars: list[Optics],
    fans: list[BeamFan],
    edges: list[float],
    squares: list[int],
    circles: list[Circle],
    boxes: list[RigidBox],
    bundles: list[RayBundle],
    live: list[int],
    ranges: list[float],
    vehicle: int,
    seed: int,
    tick: int,
    bias: float,
) -> None:
    lidar, box = lidars[0], boxes[vehicle]
    if lidar.time_increment:
        _aim_in_turn(lidar, box, fans, bundles)
    else:
        _aim_at_once(lidar, box, fans, bundles)
    cast_at_walls(lidar.grid, squares, bundles, live, lidar.range_max)
    start = vehicle * lidar.circle_stride
    for circle in circles[start : start + lidar.circle_count]:
        first, width = _angles_of(lidar, box, circle.x, circle.y, circle.radius)
        for turn in range(-1, 2 if width else -1):
            low, high = _within(lidar, len(bundles), first + turn * math.tau, width)
            for rays in bundles[low:high]:
                cast_at_circle(rays, circle)
    for number in range(len(boxes) if lidar.shared else 0):
        other = boxes[number]
        first, width = _angles_of(lidar, box, other.x, other.y, reach_of(other))
        for turn in range(-1, 2 if width and number != vehicle else -1):
            low, high = _within(lidar, len(bundles), first + turn * math.tau, width)
            for rays in bundles[low:high]:
                cast_at_box(rays, other)
    key = _mix(_mix((seed ^ tick) & _WORD) ^ (seed >> 32))
    for index in range(len(bundles)):
        _draw_errors(lidar, edges, fans[index], key, index * LANES)
        _read_out(lidar, fans[index], bundles[index], ranges[index * LANES :], bias)


@stage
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


@stage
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


@stage
def _mount(lidar: Optics, box: RigidBox) -> tuple[float, float]:
    return out_of_box(box, lidar.x - box.rear - box.offset, lidar.y)


@stage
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


@stage
def _within(lidar: Optics, bundles: int, first: float, width: float) -> tuple[int, int]:
    """The range of the bundles that have a beam within these angles."""
    span, count = LANES * lidar.increment, 1.0 * bundles
    start, stop = clamp(first / span, 0.0, count), clamp((first + width) / span + 1, 0.0, count)
    return int(start), int(stop)


@stage
def _draw_errors(lidar: Optics, edges: list[float], fan: BeamFan, key: int, first: int) -> None:
    stride, drop_below = _mix(key) >> 1 | 1, lidar.drop_below
    for lane in range(LANES):
        word = fan.word[lane] = _mix((key + (first + lane) * stride) & _WORD)
        fan.lost[lane] = _mix(word) < drop_below
    for lane in range(LANES if lidar.noise_std else 0):
        fan.noise[lane] = _normal(edges, fan.word[lane])


@stage
def _read_out(
    lidar: Optics, fan: BeamFan, rays: RayBundle, ranges: list[float], bias: float
) -> None:
    """Too near reads -inf, as REP 117 asks. Noise never takes a return out of the valid ranges."""
    low, high, miss, noise_std = lidar.range_min, lidar.range_max, lidar.miss, lidar.noise_std
    for lane in range(LANES):
        distance = rays.distance[lane]
        reading = clamp(distance + bias + noise_std * fan.noise[lane], low, high)
        reading = -math.inf if distance < low else reading
        ranges[lane] = miss if (fan.lost[lane] > 0) | (distance > high) else reading


@stage
def _mix(word: int) -> int:
    """A 32-bit hash with Wellons's constants, whose products fit a signed 64-bit integer."""
    word = (word ^ word >> 16) * 0x21F0AAAD & _WORD
    word = (word ^ word >> 15) * 0x735A2D97 & _WORD
    return word ^ word >> 15


@stage
def _normal(edges: list[float], word: int) -> float:
    """The normal quantile of a word. The tails are Abramowitz and Stegun's 26.2.22."""
    place = word >> _BIN_BITS
    if 0 < place < _BINS - 1:
        share = (word & (1 << _BIN_BITS) - 1) / (1 << _BIN_BITS)
        return edges[place] + share * (edges[place + 1] - edges[place])
    root = math.sqrt(-2 * math.log((min(word, _WORD - word) + 0.5) / (_WORD + 1)))
    tail = root - (2.30753 + 0.27061 * root) / (1 + root * (0.99229 + 0.04481 * root))
    return tail if place else -tail
