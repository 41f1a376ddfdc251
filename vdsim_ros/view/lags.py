"""Measure how late an actuator follows its demand, in constant memory."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

_LONGEST_S, _MOST_SHIFTS, _BLOCK = 1.5, 1500, 1024
_SMOOTHINGS_S = np.array([0, 15, 30, 45, 60, 80, 100, 125, 150, 200, 250, 300, 400, 500]) / 1000
_UNEXPLAINED = 0.3  # of the output's variance: with more, the output is no late copy of the demand
_STILL = 1e-8  # variance


class LagMeter:
    """The lag is the sum of the dead time and the first-order lag that, with a gain, fit best.

    Only a few first-order lags are tried, and the dead time makes up the difference.
    """

    def __init__(self, dt: float) -> None:
        self._dt, self._shifts = dt, min(round(_LONGEST_S / dt), _MOST_SHIFTS) + 2
        self._demands: list[float] = []
        self._outputs: list[float] = []
        self._smoothed: np.ndarray | None = None  # the latest demands, through each lag
        self._cross, self._power = np.zeros((2, len(_SMOOTHINGS_S), self._shifts))
        self._count, self._sum, self._squares = 0, 0.0, 0.0

    def add(self, demand: float, output: float) -> None:
        """One tick's pair. Before the first, the demand is taken to have been the first output."""
        if self._smoothed is None:
            self._smoothed = np.full((len(_SMOOTHINGS_S), self._shifts - 1), output)
        self._demands.append(demand)
        self._outputs.append(output)
        if len(self._outputs) >= _BLOCK:
            self._sum_up()

    def lag_s(self) -> float | None:
        """None if the actuator did not move, or did not follow."""
        self._sum_up()
        spread = self._squares - self._sum**2 / max(self._count, 1)
        if not spread > _STILL * self._count:
            return None
        misfits = self._squares - self._cross**2 / np.maximum(self._power, 1e-30)
        smoothing, best = np.unravel_index(np.argmin(misfits), misfits.shape)
        misfit, lag = misfits[smoothing], float(_SMOOTHINGS_S[smoothing])
        if best == self._shifts - 1 or not misfit[best] < _UNEXPLAINED * spread:
            return None
        if not best:
            return lag
        before, at, after = misfit[best - 1 : best + 2]
        between = (before - after) / (2 * (before - 2 * at + after) or 1.0)
        return lag + self._dt * float(best + between)

    def _sum_up(self) -> None:
        if (count := len(self._outputs)) and self._smoothed is not None:
            outputs, kept = np.array(self._outputs), _SMOOTHINGS_S / (_SMOOTHINGS_S + self._dt)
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
