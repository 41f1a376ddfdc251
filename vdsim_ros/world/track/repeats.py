"""Find the lap in a line that goes round more than once, as a log does. Points are complex numbers."""

from typing import NamedTuple

import numpy as np

from vdsim_ros.world.track import polyline

_STARTS = 16  # that are tried along the first third of a line, which may begin in the pits
_RETURNS = 4  # that are tried from each start, as a figure of eight passes it twice in a lap
_NEAR = 0.02  # of a lap's length: how far apart two passes of one place may be
_NEAR_IN_EXTENT = 0.03  # nor more than this share of the line's extent, or a spiral would be laps
_SLIP = 0.05  # by which the lengths of laps may differ
_SAMPLES = 500


class Repeat(NamedTuple):
    """The first lap, which ends at its start, and the `rows` of the line that its points are from.

    `ends` has the distance along the line at which that lap begins, and at which each lap ends.
    """

    lap: np.ndarray
    rows: np.ndarray
    ends: np.ndarray
    laps: float

    def describe(self) -> str:
        length, start = self.ends[1] - self.ends[0], self.ends[0]
        return f"holds {self.laps:.3g} laps of {length:.5g} m" + (
            f" after its first {start:.5g} m" if start else ""
        )


def find_repeat(line: np.ndarray, aside: float = 0.0) -> Repeat | None:
    """None unless a line without repeated points drives on past a lap, and keeps to that lap.

    The lap begins at the first start that the line passes again about as closely as it does the others.
    Passes that lie within `aside` of each other are always of one place.
    """
    along = polyline.distances(line)
    starts = np.searchsorted(along, np.linspace(0, along[-1] / 3, _STARTS), side="right") - 1
    found = [
        lap
        for start in sorted(set(starts.tolist()))
        if (lap := _lap_from(line, along, start, aside))
    ]
    if not found:
        return None
    usual = sorted(abs(gap) for _, _, gap in found)[len(found) // 2]
    start, ends, gap = next(
        (start, ends, gap)
        for start, ends, gap in found
        if abs(gap) <= max(4 * usual, (ends[0] - along[start]) / 2000)
    )
    length = ends[0] - along[start]
    rows = np.arange(start, np.searchsorted(along, ends[0] - 1e-3 * length))
    closing = np.clip(10 * (along[rows] - ends[0]) / length + 1, 0, 1)  # over its last tenth
    lap = np.r_[line[rows] - gap * closing, line[start]]
    count = len(ends) + (along[-1] - ends[-1]) / length
    return Repeat(lap, np.r_[rows, start], np.r_[along[start], ends], float(count))


def _lap_from(
    line: np.ndarray, along: np.ndarray, start: int, aside: float
) -> tuple[int, np.ndarray, complex] | None:
    """The start, the distances at which laps end, and the way from the start to the first end."""
    offsets = line[start:] - line[start]
    reach = np.abs(offsets)
    heading = offsets[(reach > _NEAR * reach.max()).argmax()]
    ahead = (offsets * np.conj(heading)).real
    rows = np.flatnonzero((ahead[:-1] < 0) & (ahead[1:] >= 0))
    shares = ahead[rows] / (ahead[rows] - ahead[rows + 1])
    gaps = offsets[rows] + shares * (offsets[rows + 1] - offsets[rows])
    ends = along[start + rows] + shares * (along[start + rows + 1] - along[start + rows])
    has_left = np.maximum.accumulate(reach)[rows] > reach.max() / 4
    nears = np.minimum(_NEAR * (ends - along[start]), _NEAR_IN_EXTENT * reach.max()).clip(aside)
    returns = has_left & (np.abs(gaps) <= nears) & (rows > 2)
    for first in np.flatnonzero(returns)[:_RETURNS]:
        length = ends[first] - along[start]
        if _keeps_to_lap(line, along, along[start], ends[first], (aside, nears[first])):
            laps = [ends[first]]
            for end in ends[np.abs(gaps) <= nears[first]]:
                laps += [end] * bool(end - laps[-1] > 0.8 * length)
            return start, np.array(laps), complex(gaps[first])
    return None


def _keeps_to_lap(
    line: np.ndarray, along: np.ndarray, start: float, end: float, limits: tuple[float, float]
) -> bool:
    """Whether what lies on the lap, of the rest of the line, is over twice all that does not.

    The shorter that rest, the nearer it must lie, within the `limits`.
    """
    length, rest = end - start, along[-1] - end
    if rest < _NEAR * length:
        return False
    phases = np.linspace(0, 1, _SAMPLES)
    lap = np.interp(start + phases * length, along, line)
    near = max(np.clip(_NEAR * rest, *limits), length / _SAMPLES)

    def share_on_lap(first: float, last: float) -> float:
        distances = np.linspace(first, last, _SAMPLES // 5)[:, None]
        laps = (distances - start) / length
        in_turn = np.abs((laps - phases + 0.5) % 1 - 0.5) <= _SLIP * np.maximum(laps, 1)
        is_near = np.abs(np.interp(distances, along, line) - lap) <= near
        return float((in_turn & is_near).any(axis=1).mean())

    before, after = share_on_lap(0, start), share_on_lap(end, along[-1])
    return bool(after * rest > 2 * ((1 - before) * start + (1 - after) * rest))
