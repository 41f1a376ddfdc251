"""Keep a bounded number of points of a stream of any length."""

import math
from array import array

import numpy as np

_SLACK = 8  # a series is thinned when it holds this many times its share


class Series:
    """A value against time. Thinning keeps the lowest and highest of each span, so no peak is lost."""

    def __init__(self, most: int) -> None:
        self._most = most
        self._times, self._values = array("d"), array("d")

    def add(self, time: float, value: float) -> None:
        if math.isfinite(value):
            self._times.append(time)
            self._values.append(value)
            if len(self._times) > _SLACK * self._most:
                times, values = self._thinned(2 * self._most)
                self._times, self._values = array("d", times), array("d", values)

    def points(self) -> tuple[list[float], list[float]]:
        times, values = self._thinned(self._most)
        return [round(t, 3) for t in times], [round(float(f"{v:.4g}"), 9) for v in values]

    def _thinned(self, most: int) -> tuple[list[float], list[float]]:
        times, values = np.array(self._times), np.array(self._values)
        kept = np.argsort(times, kind="stable")
        if len(times) > most:
            spans = ((times - times.min()) / (np.ptp(times) or 1.0) * (most // 2 - 1)).astype(int)
            order = np.lexsort((values, spans))
            edges = np.flatnonzero(np.diff(spans[order]))
            kept = np.unique(order[np.concatenate([[0, -1], edges, edges + 1])])
            kept = kept[np.argsort(times[kept], kind="stable")]
        return times[kept].tolist(), values[kept].tolist()


class Frames:
    """Rows that start with a time. Every second one is dropped whenever there are too many."""

    def __init__(self, most: int) -> None:
        self._most, self._stride, self.count = most, 1, 0
        self._rows: list[tuple[float, ...]] = []
        self._last: tuple[float, ...] = ()

    def add(self, *row: float) -> None:
        if not math.isfinite(sum(row)):
            return
        if not self.count % self._stride:
            self._rows.append(row)
            if len(self._rows) > self._most:
                self._rows, self._stride = self._rows[::2], 2 * self._stride
        self.count, self._last = self.count + 1, row

    def columns(self) -> list[list[float]]:
        rows = self._rows + [self._last] * bool(self._rows and self._rows[-1] is not self._last)
        return [[round(cell, 3) for cell in column] for column in zip(*sorted(rows), strict=True)]
