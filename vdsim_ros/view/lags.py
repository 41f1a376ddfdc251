"""Measure how late an actuator follows its demand, in constant memory."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

_LONGEST_S, _MOST_SHIFTS, _BLOCK = 1.5, 1500, 1024
_UNEXPLAINED = 0.3  # of the output's variance: with more, the output is no late copy of the demand
_STILL = 1e-8  # variance


class LagMeter:
    """The lag is the shift in time that, with a gain, lays the demand best over the output.

    For a dead time and a first-order lag under slow demands, that is about their sum.
    """

    def __init__(self, dt: float) -> None:
        self._dt, self._shifts = dt, min(round(_LONGEST_S / dt), _MOST_SHIFTS) + 2
        self._demands: list[float] = []
        self._outputs: list[float] = []
        self._cross, self._power = np.zeros(self._shifts), np.zeros(self._shifts)
        self._count, self._sum, self._squares = 0, 0.0, 0.0

    def add(self, demand: float, output: float) -> None:
        """One tick's pair. Before the first, the demand is taken to have been the first output."""
        if not self._demands:
            self._demands = [output] * (self._shifts - 1)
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
        misfit = self._squares - self._cross**2 / np.maximum(self._power, 1e-30)
        best = int(np.argmin(misfit))
        if best == self._shifts - 1 or not misfit[best] < _UNEXPLAINED * spread:
            return None
        if not best:
            return 0.0
        before, at, after = misfit[best - 1 : best + 2]
        return self._dt * float(best + (before - after) / (2 * (before - 2 * at + after) or 1.0))

    def _sum_up(self) -> None:
        if count := len(self._outputs):
            outputs = np.array(self._outputs)
            shifted = sliding_window_view(np.array(self._demands), count)[::-1]
            self._cross += np.einsum("ij,j->i", shifted, outputs)
            self._power += np.einsum("ij,ij->i", shifted, shifted)
            self._count, self._sum = self._count + count, self._sum + outputs.sum()
            self._squares += outputs @ outputs
            self._demands, self._outputs = self._demands[count:], []
