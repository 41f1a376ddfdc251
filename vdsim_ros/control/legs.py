"""What a path's shape and speeds ask of a driver: where to reverse, where to stop, where to end."""

import itertools
import math

import numpy as np

from vdsim_ros.control.path import Leg, Path, as_complex, turns_of
from vdsim_ros.core.errors import InputError
from vdsim_ros.world.track.polyline import before_overlap, is_loop
from vdsim_ros.world.track.repeats import find_repeat

STANDSTILL = 0.05  # m/s; a path's speed below this is 0
CUSP = math.radians(150)  # with no negative speed to say so; a lesser turn is a sharp corner
_LONGEST_STOP = 2.0  # m of zero speed that still count as one stop
_PULLING_AWAY = 0.5  # m/s; the plan's speed at a stop, where the driver brakes by itself
_LONGEST_FIRST_GUESS = 18.5  # wheelbases in reverse, which is 50 m for a sedan
_SETTLING = 0.1  # of a lap's length


def plan_path(
    points: np.ndarray,
    speeds: np.ndarray | None,
    closed: bool | None,
    wheelbase: float,
    *,
    recorded: bool = False,
) -> tuple[Path, list[str]]:
    """The path with its legs, and remarks on what was decided.

    In a `recorded` path, a negative speed where the path goes straight on is noise.
    """
    remarks, may_lap = [], closed is not False
    if speeds is not None:
        speeds = np.where(np.abs(speeds) < STANDSTILL, 0.0, speeds)
        if not speeds.any():
            raise InputError(f"has no speed above {STANDSTILL:g} m/s, forwards or in reverse")
        end = int(np.flatnonzero(speeds)[-1]) + 2
        if (rest := np.hypot(*np.diff(points[end - 1 :], axis=0).T).sum()) > _LONGEST_STOP:
            remarks.append(f"its last {rest:.0f} m have speed 0, so it ends before them")
            points, speeds, closed = points[:end], speeds[:end], bool(closed)
    path = _with_speeds(Path(points, False), speeds)
    if start := _lap_start(path):
        remarks.append(
            f"its first {path.distances[start]:.2g} m turn back before the lap, and are left out; "
            "negative speeds there would have them driven in reverse"
        )
        row = path.kept[start]
        points, speeds = points[row:], None if speeds is None else speeds[row:]
        path = _with_speeds(Path(points, False), speeds)
    places = as_complex(path.points)
    if closed is None:
        closed = is_loop(places) and len(_legs(path, recorded, wheelbase)) == 1
    if closed:
        count = int(np.r_[path.kept, len(points)][before_overlap(places)])
        path = _with_speeds(Path(points[:count], True), None if speeds is None else speeds[:count])
    path.set_legs(_legs(path, recorded, wheelbase))
    if may_lap and len(path.legs) == 1 and (repeat := find_repeat(path.places)):
        path.repeat = repeat
        remarks.append(f"it {repeat.describe()}, which are counted and timed one by one")
    if path.speeds is not None:
        path.speeds = np.abs(path.speeds)
        _add_stops(path, path.speeds)
    if backward := sum(leg.end - leg.start for leg in path.legs if leg.direction < 0):
        remarks.append(f"{backward:.4g} m are driven in reverse")
    return path, remarks


def _with_speeds(path: Path, speeds: np.ndarray | None) -> Path:
    """A point that is given twice, once with speed 0, is a stop."""
    if speeds is not None:
        rows = path.kept[:-1] if path.closed else path.kept
        kept = np.where(np.minimum.reduceat(np.abs(speeds), rows) == 0, 0.0, speeds[rows])
        path.speeds = np.r_[kept, kept[0]] if path.closed else kept
    return path


def _lap_start(path: Path) -> int:
    """The point at which a lap begins, if the position first settles by moving to and fro."""
    places = as_complex(path.points)
    cusps = np.flatnonzero(turns_of(places) > CUSP) + 1
    if not len(cusps) or (path.speeds is not None and path.speeds.min() < 0):
        return 0
    before, gap = path.distances[cusps[-1]], abs(places[-1] - places[cusps[-1]])
    return int(cusps[-1]) if max(before, gap) < _SETTLING * (path.length - before) else 0


def _legs(path: Path, recorded: bool, wheelbase: float) -> list[Leg]:
    """The stretches between changes of direction."""
    places = as_complex(path.points)
    turns, last, speeds = turns_of(places), len(places) - 1, path.speeds
    directions: list[int] = []
    if speeds is not None and speeds.min() < 0:
        ends = [0, *(np.flatnonzero(turns > math.pi / 2) + 1).tolist(), last]
        directions = [
            _direction(path, speeds, start, end, recorded)
            for start, end in itertools.pairwise(ends)
        ]
    if -1 not in directions:
        ends = [0, *(np.flatnonzero(turns > CUSP) + 1).tolist(), last]
        if path.closed:
            seam = turns_of(places[[-2, 0, 1]])[0] > CUSP
            if (len(ends) + seam) % 2:  # an odd number of cusps cannot be lapped
                ends = [0, last]
        lengths = np.diff([path.distances[end] for end in ends])
        longest = max(3 * lengths[::2].sum(), _LONGEST_FIRST_GUESS * wheelbase)
        first = -1 if lengths[1::2].sum() > longest else 1
        directions = [first * (-1) ** index for index in range(len(lengths))]
    legs: list[Leg] = []
    for start, end, direction in zip(ends, ends[1:], directions, strict=False):
        if legs and legs[-1].direction == direction:
            legs[-1] = legs[-1]._replace(end=path.distances[end])
        else:
            legs.append(Leg(path.distances[start], path.distances[end], direction))
    return legs


def _direction(path: Path, speeds: np.ndarray, start: int, end: int, recorded: bool) -> int:
    """The point at a cusp may carry the sign of either leg, so the points between cusps decide."""
    inner = speeds[start + (start > 0) : end + (end == len(speeds) - 1)]
    if not inner.any():
        inner = speeds[end : end + 1] if speeds[end] else speeds[start : start + 1]
    if not recorded and inner.min() < 0 < inner.max():
        signs = np.sign(inner)
        row = start + (start > 0) + int(np.flatnonzero(signs == -signs[signs != 0][0])[0])
        x, y = path.points[row]
        raise InputError(
            f"the speed changes sign at ({x:.6g}, {y:.6g}), but the path does not turn back there; "
            "list the points in the order in which they are driven"
        )
    return -1 if inner.sum() < 0 else 1


def _add_stops(path: Path, speeds: np.ndarray) -> None:
    """Each run of zeros is one stop, at its first point. Zeros at the start mean a start from rest."""
    edges = np.diff(np.r_[0, speeds == 0, 0])
    for first, after in np.flatnonzero(edges).reshape(-1, 2).tolist():
        start, end = path.distances[first], path.distances[after - 1]
        if first and end - start > _LONGEST_STOP and path.dead_end is None:
            path.dead_end = Leg(start, end, 0)
        at_cusp = any(start - _LONGEST_STOP / 10 <= cusp <= end for cusp in path.cusps)
        if (
            first
            and (not at_cusp or end - start > _LONGEST_STOP)
            and (path.closed or after < len(speeds))
        ):
            path.stops.append(start)
        beside = max(speeds[max(first - 1, 0)], speeds[min(after, len(speeds) - 1)])
        speeds[first:after] = min(beside, _PULLING_AWAY)
