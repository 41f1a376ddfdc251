"""Measure how late an actuator follows its demand, in constant memory."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

_LONGEST_DEAD_TIME_S, _MOST_SHIFTS, _BLOCK = 1.5, 1500, 1024
_TAUS_S = np.r_[0.0, np.geomspace(0.005, 4.0, 36)]
_UNEXPLAINED = 0.3  # of the output's variance: with more, the output is no late copy of the demand
_SHORTEST_STRETCH_S, _ACCURACY = 1.0, 0.06
_STILL = 1e-8  # variance


class LagMeter:
    """The lag is the sum of the dead time and the first-order lag that, with a gain, fit best.

    Each whole number of ticks is tried with each of a few time constants, and the best is refined.
    """

    def __init__(self, dt: float) -> None:
        self._dt, self._shifts = dt, min(round(_LONGEST_DEAD_TIME_S / dt), _MOST_SHIFTS) + 2
        self._kept = np.r_[0.0, np.exp(-dt / _TAUS_S[1:])]  # of each lag's output, over a tick
        self._demands: list[float] = []
        self._outputs: list[float] = []
        self._smoothed: np.ndarray | None = None  # the latest demands, through each lag
        self._cross, self._power = np.zeros((2, len(_TAUS_S), self._shifts))
        self._count, self._sum, self._squares = 0, 0.0, 0.0
        self._earlier: list[float] = []
        self._is_split = False

    def add(self, demand: float, output: float) -> None:
        """One tick's pair. Before the first, the demand is taken to have been the first output."""
        if self._smoothed is None:
            self._smoothed = np.full((len(_TAUS_S), self._shifts - 1), output)
        self._demands.append(demand)
        self._outputs.append(output)
        if len(self._outputs) >= _BLOCK:
            self._sum_up()

    def split(self) -> None:
        """Measure afresh from here on. A stretch too short to show a lag is dropped."""
        lag = self.lag_s()
        if lag is not None and self._count * self._dt >= max(_SHORTEST_STRETCH_S, 4 * lag):
            self._earlier.append(lag)
        self._cross[:] = self._power[:] = 0
        self._count, self._sum, self._squares, self._is_split = 0, 0.0, 0.0, True

    def range_s(self) -> tuple[float, float] | None:
        """The least and the greatest lag of its stretches, at the end. They are equal if all agree."""
        if not self._is_split:
            lag = self.lag_s()
            return None if lag is None else (lag, lag)
        self.split()
        if not self._earlier:
            return None
        least, most = min(self._earlier), max(self._earlier)
        alike = most - least < max(self._dt, _ACCURACY * most)
        return ((least + most) / 2,) * 2 if alike else (least, most)

    def lag_s(self) -> float | None:
        """Since the last split. None if the actuator did not move, did not follow, or is too slow."""
        self._sum_up()
        spread = self._squares - self._sum**2 / max(self._count, 1)
        if not spread > _STILL * self._count:
            return None
        misfits = self._squares - self._cross**2 / np.maximum(self._power, 1e-30)
        shifts, least = np.array([_minimum(row) for row in misfits]).T
        best = int(least.argmin())
        too_slow = best == len(_TAUS_S) - 1 or shifts[best] == self._shifts - 1
        if too_slow or not least[best] < _UNEXPLAINED * spread:
            return None
        between, _ = _minimum(least)
        return float(np.interp(between, range(len(_TAUS_S)), _TAUS_S + self._dt * shifts))

    def _sum_up(self) -> None:
        if (count := len(self._outputs)) and self._smoothed is not None:
            outputs, kept = np.array(self._outputs), self._kept
            latest, fresh = self._smoothed[:, -1], []
            for given in np.outer(self._demands, 1 - kept):
                fresh.append(latest := kept * latest + given)
            smoothed = np.c_[self._smoothed, np.transpose(fresh)]
            shifted = sliding_window_view(smoothed, count, axis=1)[:, ::-1]
            self._cross += np.einsum("kij,j->ki", shifted, outputs)
            totals = np.c_[np.zeros(len(kept)), np.cumsum(smoothed**2, axis=1)]
            self._power += (totals[:, count:] - totals[:, :-count])[:, ::-1]
            self._count, self._sum = self._count + count, self._sum + outputs.sum()
            self._squares += outputs @ outputs
            self._smoothed, self._demands, self._outputs = smoothed[:, count:], [], []


def _minimum(values: np.ndarray) -> tuple[float, float]:
    """The index and the value of the lowest, refined by a parabola through it and its neighbours."""
    best = int(values.argmin())
    if not 0 < best < len(values) - 1:
        return best, values[best]
    before, at, after = values[best - 1 : best + 2]
    shift = (before - after) / (2 * (before - 2 * at + after) or 1.0)
    return best + shift, at - (before - after) * shift / 4
