"""Clean a recorded path of jitter, standstills and small back-steps. Any other is left as it is.

Points are complex numbers here. Jitter is told from bends by its sign: a point's offset from the
chord of its neighbours changes side at random, where in a bend it keeps to one side.
"""

import itertools
import math
from typing import NamedTuple

import numpy as np

from vdsim_ros.control.legs import CUSP, STANDSTILL
from vdsim_ros.control.path import SAME_PLACE, as_complex, turns_of

_FEWEST_POINTS = 20  # for statistics of jitter and outliers
_REVERSAL = math.radians(110)
_JITTER_SHARE = 0.02  # of a step; less does not disturb a driver
_SIDE_CHANGES = (0.55, 0.93)  # white noise gives 0.73, and a drawn slalom 1
_LARGEST_JITTER = 3.0  # m
_STANDING = 0.3  # m/s, as a satellite receiver reads it at rest
_DRIFTING = 1.0  # m/s, as it may while its position drifts
_LONGEST_WINDOW = 24.0  # m; it cuts a hairpin of 8 m radius by about 0.15 m
_PASSES = 20


class Cleaned(NamedTuple):
    """`jitter` is the standard deviation that was found across the path, in metres."""

    points: np.ndarray
    speeds: np.ndarray | None
    jitter: float


def clean(points: np.ndarray, speeds: np.ndarray | None) -> Cleaned | None:
    """None if the path needs no cleaning. `points` has the columns x and y, in metres."""
    places = as_complex(points)
    drifts = [] if speeds is None else _drifts(places, speeds)
    if speeds is not None and drifts:
        speeds = speeds.copy()
        for rows in drifts:
            places[rows], speeds[rows] = places[rows].mean(), 0.0
    moved = places[np.r_[True, np.abs(np.diff(places)) > SAME_PLACE]]
    if len(moved) < 4:
        return None
    jitter = _jitter(moved)
    extent = math.hypot(*np.ptp(points, axis=0))
    shortest = max(8 * jitter, min(0.01 * extent, 1.0))  # a shorter leg is a back-step
    steps_back = len(_without_back_steps(moved, None, shortest)) < len(moved)
    if not (jitter or drifts or steps_back or _outliers(moved).any() or _scribbles(moved).any()):
        return None
    radius = max(4 * jitter, shortest / 2 if steps_back else SAME_PLACE)
    starts = _clusters(places, radius)
    counts = np.diff(starts, append=len(places))
    places = np.add.reduceat(places, starts) / counts
    if speeds is not None:
        standing = np.minimum.reduceat(np.abs(speeds), starts) < min(
            _STANDING, 0.03 * np.abs(speeds).max()
        )
        speeds = np.where(standing, 0.0, np.add.reduceat(speeds, starts) / counts)
    kept = np.flatnonzero(~_outliers(places))
    for _ in range(_PASSES):  # dropping a scribble's tip may leave another
        if not (tips := _scribbles(places[kept])).any():
            break
        kept = kept[~tips]
    kept = kept[
        _without_back_steps(places[kept], None if speeds is None else speeds[kept], shortest)
    ]
    if speeds is not None:  # a standstill among the points that go is still a stop
        speeds = np.where(np.minimum.reduceat(np.abs(speeds), kept) == 0, 0.0, speeds[kept])
    places = _smoothed(places[kept], jitter)
    return Cleaned(np.c_[places.real, places.imag], speeds, jitter)


def _drifts(places: np.ndarray, speeds: np.ndarray) -> list[slice]:
    """The rows in which a receiver at rest drifts smoothly about, and reads a small speed."""
    slow = (speeds > -STANDSTILL) & (speeds < min(_DRIFTING, 0.03 * speeds.max()))
    found = []
    for first, after in np.flatnonzero(np.diff(np.r_[0, slow, 0])).reshape(-1, 2).tolist():
        run = places[first:after]
        run = run[np.r_[True, np.abs(np.diff(run)) > SAME_PLACE]]
        near = np.abs(run - run.mean()).max() < _LARGEST_JITTER
        if len(run) >= _FEWEST_POINTS and near and turns_of(run).sum() > math.pi:
            found.append(slice(first, after))
    return found


def _jitter(places: np.ndarray) -> float:
    """The standard deviation of white noise across the path, or 0 if there is none to speak of."""
    if len(places) < _FEWEST_POINTS:
        return 0.0
    chords = places[2:] - places[:-2]
    offsets = ((places[1:-1] - places[:-2]) * np.exp(-1j * np.angle(chords))).imag
    changes = float(np.mean(offsets[1:] * offsets[:-1] < 0))
    # 1.48 turns a median into a deviation, and these differences have five times the variance.
    jitter = 1.48 * _median_step(offsets) / math.sqrt(5)
    least = _JITTER_SHARE * _median_step(places)
    random = _SIDE_CHANGES[0] < changes < _SIDE_CHANGES[1]
    return jitter if random and least < jitter < _LARGEST_JITTER else 0.0


def _outliers(places: np.ndarray) -> np.ndarray:
    """Single points that lie far aside, between two that follow on from each other."""
    found = np.zeros(len(places), bool)
    if len(places) >= _FEWEST_POINTS:
        steps = np.abs(np.diff(places))
        nearer = np.minimum(steps[1:-2], steps[2:-1])
        across = np.abs(places[3:-1] - places[1:-3])
        onward = np.abs(places[4:] - places[:-4]) > 1.3 * across  # the tip of a cusp is no outlier
        found[2:-2] = (
            (nearer > 1.2 * across) & (nearer > 2 * np.maximum(steps[:-3], steps[3:])) & onward
        )
    return found


def _scribbles(places: np.ndarray) -> np.ndarray:
    """The points that only look like cusps.

    A receiver that stands draws such a turn next to another sharp one, and then the path goes on.
    """
    if len(places) < _FEWEST_POINTS:
        return np.zeros(len(places), bool)
    turns = turns_of(places)
    sharp = (turns > math.pi / 2) & (turns <= CUSP)
    here = places[3:-3]
    goes_on = ((places[:-6] - here) * np.conj(places[6:] - here)).real < 0
    return np.pad((turns[2:-2] > CUSP) & (sharp[1:-3] | sharp[3:-1]) & goes_on, 3)


def _clusters(places: np.ndarray, radius: float) -> np.ndarray:
    """Where each run of points starts that stay within `radius` of their mean."""
    starts, mean, count = [0], complex(places[0]), 0
    for index, place in enumerate(places.tolist()):
        if abs(place - mean) > radius:
            starts.append(index)
            mean, count = place, 0
        count += 1
        mean += (place - mean) / count
    return np.array(starts)


def _without_back_steps(
    places: np.ndarray, speeds: np.ndarray | None, shortest: float
) -> np.ndarray:
    """The indices that remain. A leg on which the car stood may be ten times `shortest`."""
    kept = np.arange(len(places))
    for _ in range(_PASSES):
        here = places[kept]
        ends = [0, *(np.flatnonzero(turns_of(here) > _REVERSAL) + 1).tolist(), len(here) - 1]
        if len(ends) == 2:
            break
        along = np.r_[0.0, np.cumsum(np.abs(np.diff(here)))]
        stays, done = np.ones(len(here), bool), -1
        for start, end in itertools.pairwise(ends):
            stood = speeds is not None and np.abs(speeds[kept[start : end + 1]]).max() < _STANDING
            if start <= done or along[end] - along[start] >= shortest * (10 if stood else 1):
                continue
            if start == 0:
                stays[:end], done = False, end
                continue
            heading = np.conj(here[start] - here[start - 1])
            while (
                end + 1 < len(here)
                and ((here[end + 1] - here[start]) * heading).real <= 0
                and abs(here[end + 1] - here[start]) < shortest
            ):
                end += 1
            stays[start + 1 : end + 1], done = False, end + 1
        if stays.all() or stays.sum() < 2:
            break
        kept = kept[stays]
    return kept


def _smoothed(places: np.ndarray, jitter: float) -> np.ndarray:
    """Local parabolas, which keep a bend's radius, fitted to each leg between cusps by itself."""
    if not jitter or len(places) < 5:
        return places
    from scipy.signal import savgol_filter

    step = _median_step(places)
    window = min(max(80 * jitter, 7 * step), _LONGEST_WINDOW) / step
    sharp = np.flatnonzero(turns_of(places) > _REVERSAL) + 1
    before, after = (places.take(sharp + shift, mode="clip") - places[sharp] for shift in (-3, 3))
    cusps = sharp[(before * np.conj(after)).real > 0]  # the others are kinks, which noise made
    ends = [0, *cusps.tolist(), len(places) - 1]
    smooth = places.copy()
    for start, end in itertools.pairwise(ends):
        leg = places[start : end + 1]
        if (size := (min(round(window), len(leg)) - 1) | 1) >= 5:
            smooth[start : end + 1] = savgol_filter(leg.real, size, 2) + 1j * savgol_filter(
                leg.imag, size, 2
            )
    return smooth


def _median_step(values: np.ndarray) -> float:
    """`np.median` would import `numpy.ma`, which slows every start."""
    steps = np.sort(np.abs(np.diff(values)))
    return float(steps[(len(steps) - 1) // 2] + steps[len(steps) // 2]) / 2
